"""Trace a finding back to the tool that it is about, and to the server's own words."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.model.report import Entry, Finding, Report

_CONTEXT_CHARACTERS = 240
_QUOTING = re.compile(r'(?P<claim>.*?): "(?P<excerpt>.+)["…]')


@dataclass(frozen=True)
class Evidence:
    claim: str
    """The finding's message, without the words that it quotes."""
    before: str = ""
    marked: str = ""
    after: str = ""


class Entries:
    """A report's entries, found by a finding's place."""

    def __init__(self, report: Report, redactor: Redactor) -> None:
        self._redactor = redactor
        self._by_place = {printable(_place_of(entry, report)): entry for entry in report.entries}
        # The verdict's own findings say `tools` of an agent's skills too.
        self._by_place |= {printable(f"tools/{each.name}"): each for each in report.entries if each.kind == "tool"}

    def at(self, place: str) -> Entry | None:
        """Return the entry that holds a place. A name may have slashes in it, so the longest match counts."""
        while place and place not in self._by_place:
            place = place.rpartition("/")[0]
        return self._by_place.get(place)

    def evidence(self, finding: Finding) -> Evidence:
        """Put the quoted words among those around them. Words that the scan had to decode stand alone."""
        entry, quoting = self.at(finding.place), _QUOTING.fullmatch(finding.message)
        if entry is None or quoting is None:
            return Evidence(finding.message)
        value = self._redactor.json(json.loads(entry.text)) if entry.text else None
        for text in (printable(text) for is_key, text in strings_in(value) if not is_key):
            before, marked, after = text.partition(quoting["excerpt"].removesuffix("…") or "…")
            if marked:
                lead = before if len(before) <= _CONTEXT_CHARACTERS else f"…{before[-_CONTEXT_CHARACTERS:]}"
                return Evidence(quoting["claim"], lead, marked, printable(after, _CONTEXT_CHARACTERS))
        return Evidence(quoting["claim"], marked=quoting["excerpt"])


def _place_of(entry: Entry, report: Report) -> str:
    if entry.kind == "server":
        return entry.name
    return f"{'skill' if report.protocol == 'a2a' else entry.kind}s/{entry.name}"


def strings_in(value: Any) -> Iterator[tuple[bool, str]]:
    """Yield each string in a JSON value, and whether it is a key."""
    if isinstance(value, str):
        yield False, value
    elif isinstance(value, dict):
        yield from ((True, key) for key in value)
        yield from strings_in(list(value.values()))
    elif isinstance(value, list):
        yield from (each for item in value for each in strings_in(item))
