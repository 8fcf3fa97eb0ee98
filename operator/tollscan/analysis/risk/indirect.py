"""Finds code that a caller can run without passing a command: by storing it, naming a program or typing it."""

from collections.abc import Iterator
from typing import NamedTuple

from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.evidence import Evidence
from tollscan.analysis.risk.schema import Argument
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import vocabularies
from tollscan.analysis.tables import load_table
from tollscan.api.levels import Risk


class Route(NamedTuple):
    """A tool takes this route if it has one of the verbs and a free-text argument that fits."""

    reason: str
    verbs: frozenset[str]
    arguments: frozenset[str]
    """What the argument holds, as `binary` in `binary_path`."""
    named: frozenset[str] = frozenset()
    """If given, the tool's name has one of these."""
    about: frozenset[str] = frozenset()
    """If given, the tool's topic or the argument's description has one of these."""
    qualified: frozenset[str] = frozenset()
    """If given, the tool's topic also has one of these."""
    firm: bool = False


_TABLE = load_table("risk/tables/routes.yaml")
_GROUPS = verbs.LISTS | vocabularies(_TABLE["groups"], verbs.LISTS | {"PROGRAMMING": nouns.PROGRAMMING})
ROUTES = tuple(
    Route(route["reason"], firm=route.get("firm", False), **vocabularies(route["words"], _GROUPS))
    for route in _TABLE["routes"]
)


def indirect_evidence(tool: Tool, arguments: list[Argument]) -> Iterator[Evidence]:
    """`arguments` are those that no direct rule explains, so that an analyzer's cover is not lost."""
    if tool.verb in verbs.READING:
        return
    acts = {item.verb for item in (tool.named, tool.described) if item and item.risk is not Risk.READ}
    for route in ROUTES:
        if acts.isdisjoint(route.verbs) or (route.named and route.named.isdisjoint(tool.name_words)):
            continue
        if route.qualified and route.qualified.isdisjoint(tool.topic):
            continue
        for argument in arguments:
            if argument.nested or not argument.is_free_text or route.arguments.isdisjoint(_held(argument.words)):
                continue
            if not route.about or not route.about.isdisjoint(tool.topic) or argument.described_with(route.about):
                yield Evidence(Risk.DANGEROUS, f"Its argument {argument.quoted} {route.reason}.", route.firm)


def _held(words: list[str]) -> list[str]:
    """The last word, and the one before it if the last only gives the form, as in `script_path`."""
    return words[-2:] if words and words[-1] in nouns.FORMS else words[-1:]
