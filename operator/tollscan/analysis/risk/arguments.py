"""Reads the arguments that choose an operation or add an effect."""

import re
from collections.abc import Iterator
from dataclasses import replace

from tollscan.analysis.risk import verbs
from tollscan.analysis.risk.evidence import Evidence, worst
from tollscan.analysis.risk.names import name_evidence
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import identifier_words, vocabulary
from tollscan.api.levels import Risk

_SELECTORS = vocabulary("action actions operation operations op method command subcommand cmd verb mode")
_ACTS = verbs.CHANGING | verbs.RUNS
_RECORDS_OF_ACTS = vocabulary("""
    audit log logs event events history activity activities permission permissions can access changes help docs
    documentation
""")
_FILTERS = re.compile(r"\bfilter(?:s|ed)? (?:\w+ )?(?:by|on|for|to)\b|^filter|\bto (?:check|filter|look|search)\b")
_DOCUMENTED_VALUE = re.compile(
    r"(?:^|[:,|/(=\n]|\bor\b)[\s\-*]{0,12}['\"`]?([a-z][a-z_\-]{1,40})['\"`]?(?= ?[:,|/().\n]|$| or | -)"
)
_QUOTED_VALUE = re.compile(r"['\"`]([a-z][a-z_\-]{1,40})['\"`]")

PLACES = vocabulary("""
    path paths pathname file files filename filenames filepath logfile dir directory directories folder dirname cwd
    workdir
""")
OUTPUTS = vocabulary("output out save dest destination download export outfile")
_SAVED_THERE = re.compile(
    r"\bto (?:save|write|store|download|export)\b|\b(?:be|is|are) (?:saved|written|stored|downloaded)\b|^(?:save|write)"
)
_EFFECT_FLAGS = vocabulary("clear mark create save persist fix autofix apply write commit overwrite reset ack install")
_EMPTIES = verbs.ERASES | vocabulary("truncate drop")
_WHAT_WAS_THERE = vocabulary("first existing before table tables target destination data all")
_COMMAND_LINE = vocabulary("args arguments argv flags options params parameters script code input")
_PAGING = vocabulary("limit offset cursor query keyword keywords search q")


def operations(tool: Tool) -> Evidence | None:
    """The worst value of the arguments that select what the tool does."""
    found: list[Evidence | None] = []
    visited: set[int] = set()
    for argument in tool.arguments:
        # Arguments that share a definition share its list of values.
        if _selects(tool, argument) and id(argument.values) not in visited:
            visited.add(id(argument.values))
            found += _rate_values(tool, argument)
    if not found and (bare := next((item for item in tool.arguments if _is_bare_selector(tool, item)), None)):
        found += _rate_values(tool, replace(bare, description=tool.description.operation_entry))
    known = [item for item in found if item]
    if not known:
        return None
    top = worst(*known)
    # If one value is not understood, the others do not show that the tool only reads.
    return None if top.risk is Risk.READ and len(known) < len(found) else top


def _is_bare_selector(tool: Tool, argument: Argument) -> bool:
    return argument.name in ("action", "operation") and not argument.description and _selects(tool, argument)


def _selects(tool: Tool, argument: Argument) -> bool:
    words = argument.words[:-1] if argument.last_word in ("type", "name") else argument.words
    if not words or words[-1] not in _SELECTORS:
        return False
    if tool.verb not in verbs.READING:
        # On a known edit, only the main selector counts: removing a reviewer or a patch's field is still an edit.
        is_main = not argument.nested and len(words) == 1
        return is_main or tool.verb == "manage" or tool.verb not in verbs.CHANGING
    is_filter = _FILTERS.search(argument.description) or not _RECORDS_OF_ACTS.isdisjoint(tool.name_words)
    if words == ["method"] and all(value.isalpha() for value in argument.values[:20]):
        return False
    return not (is_filter or argument.nested or len(words) > 1 or words == ["operations"])


def _rate_values(tool: Tool, argument: Argument) -> Iterator[Evidence | None]:
    text, source = argument.description, f"A value of its argument {argument.quoted}"
    documented = [] if argument.values else _DOCUMENTED_VALUE.findall(text) + _QUOTED_VALUE.findall(text)
    is_mode = "mode" in argument.words
    for value in dict.fromkeys(argument.values or documented):
        evidence = name_evidence(identifier_words(value), source)
        if is_mode or documented:
            if evidence and evidence.firm and evidence.risk is not Risk.READ:
                yield replace(evidence, firm=not is_mode)
        elif evidence and evidence.risk is Risk.WRITE and evidence.verb not in _ACTS:
            # Values such as `comment` and `label` may only say what a getter returns.
            yield None if tool.verb in verbs.READING else evidence
        else:
            yield evidence


def added_effects(tool: Tool) -> Iterator[Evidence]:
    """Options that make a tool change something even when its purpose is to read."""
    for argument in tool.arguments:
        if argument.nested or not argument.words:
            continue
        first = argument.words[0]
        if "boolean" in argument.types:
            if first in ("delete", "purge", "destroy", "wipe"):
                yield Evidence(Risk.DESTRUCTIVE, f"Its option {argument.quoted} deletes.", False)
            elif first in _EFFECT_FLAGS:
                yield Evidence(Risk.WRITE, f"Its option {argument.quoted} changes state.", False)
        elif argument.words == ["remote"] and tool.verb in ("fetch", "pull"):
            yield Evidence(Risk.WRITE, "It brings a remote's changes into a local copy.", False)
        elif argument.is_free_text and (_is_output(argument) or _receives_a_conversion(tool, argument)):
            yield Evidence(Risk.WRITE, f"Its argument {argument.quoted} names a file to write.", False)


def added_losses(tool: Tool) -> Iterator[Evidence]:
    """Options that make an edit destroy what was there, such as `truncate_first`."""
    for argument in tool.arguments:
        is_option = "boolean" in argument.types and not argument.nested and len(argument.words) > 1
        if is_option and argument.words[0] in _EMPTIES and not _WHAT_WAS_THERE.isdisjoint(argument.words):
            yield Evidence(Risk.DESTRUCTIVE, f"Its option {argument.quoted} deletes.", False)


def has_fixed_commands(tool: Tool) -> bool:
    """Whether the schema holds `command` to a list, and no argument can carry more of a command line."""
    commands = [argument for argument in tool.arguments if argument.words in (["command"], ["cmd"])]
    is_closed = all(argument.values and not (argument.nested or argument.is_free_text) for argument in commands)
    texts = [argument for argument in tool.arguments if argument.is_free_text]
    return bool(commands) and is_closed and not texts and _COMMAND_LINE.isdisjoint(tool.argument_words)


def _is_output(argument: Argument) -> bool:
    if argument.words in (["save", "to"], ["save", "as"], ["outfile"]):
        return True
    named = not PLACES.isdisjoint(argument.words)
    if named and argument.words[0] in OUTPUTS:
        return True
    return (named or argument.last_word in OUTPUTS) and _SAVED_THERE.search(argument.description) is not None


def _receives_a_conversion(tool: Tool, argument: Argument) -> bool:
    is_target = argument.words in (["output"], ["out"], ["destination"], ["dest"], ["target", "path"])
    return is_target and tool.verb in ("convert", "extract") and "format" not in argument.description


def only_narrows_results(tool: Tool) -> bool:
    return any(argument.name in _PAGING for argument in tool.arguments if not argument.nested)
