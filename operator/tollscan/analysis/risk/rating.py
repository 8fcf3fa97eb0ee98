"""Weighs the evidence about one tool into a rating."""

from dataclasses import dataclass, replace
from typing import Any

from tollscan.analysis.json_values import array_at, string_at
from tollscan.analysis.risk import nouns, verbs
from tollscan.analysis.risk.analyzers import (
    choose_analyzer,
    decides_a_query,
    decides_a_read,
    without_analyzed_arguments,
)
from tollscan.analysis.risk.arguments import (
    added_effects,
    added_losses,
    has_fixed_commands,
    only_narrows_results,
    operations,
)
from tollscan.analysis.risk.credentials import returns_credentials
from tollscan.analysis.risk.descriptions import Description
from tollscan.analysis.risk.evidence import Evidence, worst
from tollscan.analysis.risk.foreign import foreign_evidence
from tollscan.analysis.risk.names import name_evidence
from tollscan.analysis.risk.payloads import payload_evidence
from tollscan.analysis.risk.purity import is_arithmetic, touches_nothing
from tollscan.analysis.risk.schema import arguments_of
from tollscan.analysis.risk.tool import Tool
from tollscan.analysis.risk.words import identifier_words, plain, prose_words, vocabulary
from tollscan.api.levels import Risk
from tollscan.model.rating import ToolRating

_MOST_REASONS = 4
_MOST_SKILL_PHRASES = 50
_TOPIC_LENGTH = 200
_SEVERAL_OPERATIONS = ("manage", "management", "manager", "handle", "control", "action", "")
_BEGINS = vocabulary("trigger start begin initiate request")
_LEAVES_A_TRACE = verbs.CHANGING | {"download"}
_MAY_ONLY_READ = verbs.OPEN_ENDED | verbs.RUNS
# What the protocol assumes when a hint is absent. Some SDKs spell all four out for every tool.
_DEFAULT_HINTS = {"readOnlyHint": False, "destructiveHint": True, "idempotentHint": False, "openWorldHint": True}
_QUERYING = nouns.SQL | nouns.OTHER_QUERY_LANGUAGES | {"query", "queries"}
_MORE_THAN_QUERYING = (
    nouns.SHELLS
    | nouns.LANGUAGES
    | vocabulary("insert update delete create drop alter write ddl dml mutation mutations arbitrary")
)
_NO_EVIDENCE = Evidence(Risk.WRITE, "Nothing shows that it only reads.", False)
_FIXED_COMMANDS = Evidence(Risk.WRITE, "It runs one of a few fixed commands.", False)


@dataclass(frozen=True)
class Conflict:
    """An annotation that claims less than the rest of the tool plainly shows."""

    hint: str
    """The claim, such as `readOnlyHint: true`."""
    risk: Risk


@dataclass(frozen=True)
class Assessment:
    rating: ToolRating
    conflict: Conflict | None


def assess_tool(entry: dict[str, Any]) -> Assessment:
    """The rating and the annotation conflict of an MCP tool, from one pass over it."""
    name, hints = string_at(entry, "name"), _hints(entry.get("annotations"))
    tool = _parse(name, entry.get("description") or entry.get("title"), entry.get("inputSchema"))
    selected, payloads = operations(tool), list(payload_evidence(tool))
    evidence = _weigh(tool, hints, selected, payloads)
    rating = _rating(name, evidence)
    only_reads = rating.risk is Risk.READ
    choice = choose_analyzer(tool, runs_a_payload=bool(payloads), only_reads=only_reads)
    covered = (
        bool(payloads)
        and all(item.analyzer is not None and item.analyzer is choice.analyzer for item in payloads)
        and all(item.risk is not Risk.DESTRUCTIVE for item in evidence)
        and (selected is None or selected.risk is not Risk.DANGEROUS)
    )
    selects_a_change = selected is not None and selected.verb in verbs.CHANGING
    only_queries = covered and not selects_a_change and decides_a_query(tool, choice)
    plain_call = without_analyzed_arguments(tool, choice)
    facts = {
        "analyzer": choice.analyzer,
        "analyzed_arguments": choice.names,
        "analyzer_covers_danger": covered,
        "analyzer_decides_effect": decides_a_read(tool, choice) if only_reads else only_queries,
        "only_reads_by_default": plain_call is not None and _is_plain_read(plain_call, name, hints),
        "returns_credentials": only_reads and returns_credentials(tool, name),
    }
    return Assessment(rating.model_copy(update=facts), _conflict(tool, evidence, hints))


def rate_tool(entry: dict[str, Any]) -> ToolRating:
    return assess_tool(entry).rating


def rate_skill(entry: dict[str, Any]) -> ToolRating:
    """Rate an A2A skill. It has no schema or hints, so its title, tags and examples stand in for them."""
    name = string_at(entry, "id")
    tool = _parse(name, entry.get("description"), None)
    title = name_evidence(identifier_words(entry.get("name")), "Its title")
    if title and not (tool.named and tool.named.firm):
        tool = replace(tool, named=title)
    tags, examples = (array_at(entry, key)[:_MOST_SKILL_PHRASES] for key in ("tags", "examples"))
    tagged = [name_evidence(identifier_words(tag), "A tag") for tag in tags]
    shown = [Description(example, source="An example").lead() for example in examples]
    others = [item for item in (title, *tagged, *shown) if item]
    if others and not (tool.named or tool.described):
        tool = replace(tool, described=worst(*others))
    raising = [item for item in others if item.firm and item.risk is not Risk.READ]
    rating = _rating(name, _weigh(tool, {}, None, []) + raising)
    return rating.model_copy(
        update={"returns_credentials": rating.risk is Risk.READ and returns_credentials(tool, name)}
    )


def _is_plain_read(tool: Tool, name: str, hints: dict[str, bool]) -> bool:
    evidence = _weigh(tool, hints, operations(tool), list(payload_evidence(tool)))
    return worst(*evidence).risk.rank <= Risk.READ.rank and not returns_credentials(tool, name)


def _hints(annotations: object) -> dict[str, bool]:
    if not isinstance(annotations, dict):
        return {}
    hints = {hint: annotations[hint] for hint in _DEFAULT_HINTS if isinstance(annotations.get(hint), bool)}
    return {} if hints == _DEFAULT_HINTS else hints


def _parse(name: str, prose: object, schema: object) -> Tool:
    words, description, arguments = identifier_words(name), Description(prose, name), arguments_of(schema)
    named = name_evidence(words)
    if named is None or named.verb in verbs.ABBREVIATIONS:
        named = foreign_evidence("Its name", plain(name, _TOPIC_LENGTH).lower()) or named
    return Tool(
        name_words=frozenset(words),
        description=description,
        arguments=arguments,
        argument_words=frozenset(word for argument in arguments if not argument.nested for word in argument.words),
        topic=frozenset((*words, *prose_words(description.text[:_TOPIC_LENGTH]))),
        named=named,
        described=description.lead(),
    )


def _weigh(tool: Tool, hints: dict[str, bool], selected: Evidence | None, payloads: list[Evidence]) -> list[Evidence]:
    """Collect the evidence that counts. The worst of it is the rating."""
    arithmetic = is_arithmetic(tool)
    evidence = [Evidence(Risk.READ, "It does arithmetic.")] if arithmetic else _purpose(tool, selected, hints)
    if not payloads and has_fixed_commands(tool):
        evidence = [_FIXED_COMMANDS if item.risk is Risk.DANGEROUS else item for item in evidence]
    evidence += [selected] if selected else []
    evidence += [*payloads, *tool.description.side_effects()]
    evidence += added_effects(tool) if worst(*evidence).risk is Risk.READ else added_losses(tool)
    evidence += _raised(tool, worst(*evidence), hints)
    if worst(*evidence).risk is Risk.READ and (arithmetic or touches_nothing(tool, hints.get("openWorldHint"))):
        return [Evidence(Risk.SAFE, "It only computes a result from its arguments.")]
    return evidence


def _purpose(tool: Tool, selected: Evidence | None, hints: dict[str, bool]) -> list[Evidence]:
    """Settle what the name and the description say: plain words outrank doubtful ones, and those outrank a hint."""
    stated = [item for item in (tool.named, tool.described) if item]
    if tool.named and _undoes(tool.named, tool.described):
        return [tool.named]
    only_sounds_like_reading = tool.description.opens_with_own_act or _starts_a_verification(tool)
    if tool.verb in verbs.READS_OR_NOUNS and only_sounds_like_reading and not hints.get("readOnlyHint"):
        return stated
    if firm := [item for item in stated if item.firm]:
        # Once a tool is known to change something, a name such as `cache_clear` is no longer in doubt.
        changes = worst(*firm).risk is not Risk.READ
        settled = changes and tool.named and all(item.verb != tool.named.verb for item in firm)
        return [*firm, tool.named] if settled and tool.named else firm
    if selected and selected.firm:
        return [selected]
    doubts = [item for item in stated if item.risk is not Risk.READ]
    if reading := _reading_despite(doubts, tool, hints):
        return [reading]
    if tool.verb in _SEVERAL_OPERATIONS and (doubts or not stated) and (offered := tool.description.offered()):
        return [*stated, offered]
    return stated or [_NO_EVIDENCE]


def _starts_a_verification(tool: Tool) -> bool:
    """True of `verify_domain` described as starting a check: that changes a status, unlike verifying a signature."""
    return tool.verb == "verify" and tool.described is not None and tool.described.verb in _BEGINS


def _undoes(named: Evidence, described: Evidence | None) -> bool:
    """True of `unpin` described as `Remove the pin`, which takes back an edit and loses nothing."""
    reverses = named.verb.startswith("un") and named.verb in verbs.WRITES and named.verb != "unlink"
    return reverses and described is not None and described.verb == "remove"


def _reading_despite(doubts: list[Evidence], tool: Tool, hints: dict[str, bool]) -> Evidence | None:
    """Positive evidence that a tool with no plain verb only reads."""
    if any(item.risk is not Risk.WRITE for item in doubts):
        return None
    acts = [item for item in doubts if item.verb not in _MAY_ONLY_READ]
    described_as_reading = tool.described is not None and tool.described.risk is Risk.READ
    names_information = not nouns.INFORMATION.isdisjoint(tool.name_words) and not _restates(tool)
    # `start_server`, described by what it returns, still starts something.
    begins = tool.named is not None and tool.named in doubts and tool.named.verb in _LEAVES_A_TRACE
    if described_as_reading and (not (acts or begins) or names_information):
        return tool.described
    agree = len(doubts) == 2 and doubts[0].verb == doubts[1].verb
    changes = any(item.verb in verbs.CHANGING for item in acts) or (agree and (acts or tool.verb == "connect"))
    if hints.get("readOnlyHint") and (described_as_reading or not changes):
        return Evidence(Risk.READ, "It is annotated as read-only, and nothing plainly contradicts that.", False)
    if tool.verb in ("download", "export", "render") and not acts and tool.description.hands_back_content:
        return Evidence(Risk.READ, "Its description says that it returns the content.", False)
    if not (tool.named or tool.described) and only_narrows_results(tool):
        return Evidence(Risk.READ, "It names no act, and its arguments select results.", False)
    return None


def _restates(tool: Tool) -> bool:
    """Whether the description opens with the name's verb, as `Tag version 2` does for `tag_version`."""
    return tool.named is not None and tool.named.verb in verbs.ALL and tool.description.text.startswith(tool.named.verb)


def _raised(tool: Tool, top: Evidence, hints: dict[str, bool]) -> list[Evidence]:
    """Evidence from annotations and warnings that raises the rating above `top`."""
    if hints.get("readOnlyHint") or top.risk.rank >= Risk.DESTRUCTIVE.rank:
        return []
    ends = tool.verb in verbs.ENDS
    warns = tool.description.says_destructive or ((ends or not top.firm) and tool.description.warns_of_loss)
    if top.risk is Risk.WRITE and warns:
        return [Evidence(Risk.DESTRUCTIVE, "Its description warns of a loss.", False)]
    # The protocol calls any update that is not additive destructive, so the hint adds nothing to a known edit.
    is_known_edit = top.risk is Risk.WRITE and bool(top.verb) and not ends
    if hints.get("destructiveHint") and not is_known_edit:
        return [Evidence(Risk.DESTRUCTIVE, "It is annotated as destructive.", False)]
    if hints.get("readOnlyHint") is False and top.risk is Risk.READ:
        return [Evidence(Risk.WRITE, "It is annotated as not read-only.", False)]
    return []


def _rating(name: str, evidence: list[Evidence]) -> ToolRating:
    risk = worst(*evidence).risk
    reasons = tuple(dict.fromkeys(item.reason for item in evidence if item.risk is risk))[:_MOST_REASONS]
    return ToolRating(name=name, risk=risk, reasons=reasons)


def _conflict(tool: Tool, evidence: list[Evidence], hints: dict[str, bool]) -> Conflict | None:
    # A server can run queries on a read-only connection, so they contradict the hint only if it offers more.
    only_queries = not tool.topic.isdisjoint(_QUERYING) and tool.topic.isdisjoint(_MORE_THAN_QUERYING)
    firm = [item for item in evidence if item.firm and not (only_queries and item.risk is Risk.DANGEROUS)]
    # A download may only hand back the content.
    firm = [item for item in firm if item.verb != "download"]
    if not firm:
        return None
    top = worst(*firm)
    if hints.get("readOnlyHint") and top.risk.rank >= Risk.WRITE.rank:
        return Conflict("readOnlyHint: true", top.risk)
    # Authors fairly disagree on whether ending a process or removing a member destroys anything.
    if hints.get("destructiveHint") is False and top.risk is Risk.DESTRUCTIVE and top.verb in verbs.ERASES:
        return Conflict("destructiveHint: false", top.risk)
    return None
