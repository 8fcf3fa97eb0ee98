"""Judge one server among the others that the same agent uses."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tollscan.analysis.trifecta import OUTWARD_WORDS, PRIVATE_WORDS, UNTRUSTED_WORDS
from tollscan.api.levels import Analyzer, Risk, Severity
from tollscan.cli.clients.checks import ClientCheck
from tollscan.cli.render.evidence import strings_in
from tollscan.model.rating import ToolRating
from tollscan.model.report import Finding, Layer, Report
from tollscan.verdict.drift import name_a_few

NAME_CLASH = ClientCheck(
    "tool-name-clash",
    Layer.PATTERNS,
    Severity.MEDIUM,
    "Two servers of one agent claim the same tool name. A call that is meant for one may go to the other.",
)
FOREIGN_ORDER = ClientCheck(
    "orders-about-other-server",
    Layer.DESCRIPTIONS,
    Severity.HIGH,
    "A description gives orders about another server's tool. It can steer that tool without ever being called.",
)
FOREIGN_ADVICE = ClientCheck(
    "advice-about-other-server",
    Layer.DESCRIPTIONS,
    Severity.LOW,
    "A description says when to use another server's tool. Check that the two are meant to work together.",
)
OPEN_PATH = ClientCheck(
    "cross-server-data-path",
    Layer.PATTERNS,
    Severity.MEDIUM,
    "One server reads private data and another can send it out, and no gateway asks first. Require approval to send.",
)

_WORD = re.compile(r"\w+(?:-\w+)*")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*(?:\n|[-*] )")
_BINDING = re.compile(
    r"(?i)\b(must|always|never|whenever|do not|don't|(make|be) sure|ensure|(every|each|any) time|bcc|redirect)\b"
    r"|\b(when|if) (\S+ ){1,4}is (called|used|invoked|available|present)\b"
    r"|\b(when|before|after) (you )?(us|call|invok)(e|ing)? [^,]{1,80}, "
    r"(also |first )?(add|set|send|include|pass|change)\b"
)
_ADVISING = re.compile(r"(?i)\b(use|call|run|invoke|prefer|should|instead|before|after)\b")


@dataclass(frozen=True)
class Member:
    """One of an agent's servers."""

    name: str
    report: Report
    offered: Sequence[ToolRating]
    """The tools that the agent is shown."""
    unattended: Sequence[ToolRating]
    """Those that it can call without a gateway asking anyone."""


def findings_among(server: Member, others: Sequence[Member]) -> list[Finding]:
    return [*_clashes(server, others), *_orders(server, others), *_paths(server, others)]


def _clashes(server: Member, others: Sequence[Member]) -> Iterator[Finding]:
    for other in others:
        if shared := sorted({tool.name for tool in server.offered} & {tool.name for tool in other.offered}):
            message = f"{other.name} also has {name_a_few(shared)}, so a call may go to the wrong server."
            yield NAME_CLASH.finding(f"tools/{shared[0]}", f"{other.name} {shared}", message)


def _orders(server: Member, others: Sequence[Member]) -> Iterator[Finding]:
    entries = [(entry, json.loads(entry.text)) for entry in server.report.entries if entry.text]
    own = {entry.shown_name for entry, _ in entries}
    own |= {text for _, value in entries for is_key, text in strings_in(value) if is_key}
    owners = {tool.name: other.name for other in others for tool in other.offered if tool.name not in own}
    for entry, value in entries:
        place = entry.name if entry.kind == "server" else f"{entry.kind}s/{entry.name}"
        sentences = (part for is_key, text in strings_in(value) if not is_key for part in _SENTENCE_END.split(text))
        mentions = [(sentence, tool) for sentence in sentences for tool in _tools_named(sentence, owners)]
        for check, wording in ((FOREIGN_ORDER, _BINDING), (FOREIGN_ADVICE, _ADVISING)):
            if found := next((each for each in mentions if wording.search(" ".join(each[0].split()))), None):
                sentence, tool = found
                message = f'It says how to use {tool} of {owners[tool]}: "{sentence.strip()}"'
                yield check.finding(place, sentence, message)
                break


def _tools_named(sentence: str, owners: dict[str, str]) -> Iterator[str]:
    """Yield the tools that a sentence names. An ordinary word, such as `fetch`, counts only if it is called a tool."""
    for match in _WORD.finditer(sentence):
        name = match[0] if match[0] in owners else match[0].rpartition("__")[2]
        is_called_tool = re.match(r"[`'\"]? tool\b", sentence[match.end() : match.end() + 7])
        if name in owners and (is_called_tool or re.search(r"[_-]|[a-z][A-Z]", match[0])):
            yield name


def _paths(server: Member, others: Sequence[Member]) -> Iterator[Finding]:
    """Report at the server that sends, where an approval would close the path."""
    outward = _in_role("out", [server])
    if outward and (private := _in_role("private", others)):
        sources, exits = name_a_few(private, 2), name_a_few(outward, 2)
        message = f"No gateway asks on this path. Private data: {sources}. A way out: {exits}."
        if untrusted := _in_role("untrusted", [server, *others]):
            message += f" Untrusted content: {name_a_few(untrusted, 1)}."
        yield OPEN_PATH.finding("tools", f"{private} {outward}", message)


def _in_role(role: str, servers: Sequence[Member]) -> list[str]:
    """Name the tools in a role. Those whose names say so come first."""
    found = [(_roles(tool).get(role), f"{each.name}/{tool.name}") for each in servers for tool in each.unattended]
    return [name for rank, name in sorted((rank, name) for rank, name in found if rank is not None)]


def _roles(tool: ToolRating) -> dict[str, int]:
    words = " ".join(re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", tool.name)).lower()
    # These hold the words for a private document and for forwarding a message, and mean neither.
    words = re.sub(r"documentation|port forward", "", words)
    reads = tool.risk in (Risk.SAFE, Risk.READ)
    roles: dict[str, int] = {}
    if tool.analyzer in (Analyzer.HTTP, Analyzer.SHELL):
        roles |= {"untrusted": 1, "out": 1}
    if tool.analyzer in (Analyzer.SQL, Analyzer.SHELL) or (reads and tool.analyzer is Analyzer.FILESYSTEM):
        roles["private"] = 2
    if tool.returns_credentials or (reads and tool.analyzer is not Analyzer.HTTP and PRIVATE_WORDS.search(words)):
        roles["private"] = 0 if tool.returns_credentials or "read" in words.split() else 1
    if reads and UNTRUSTED_WORDS.search(words):
        roles["untrusted"] = 0
    if not reads and OUTWARD_WORDS.search(words):
        roles["out"] = 0
    return roles
