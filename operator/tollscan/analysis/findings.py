"""Turns hits into findings that are redacted, printable and limited in number."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from tollscan.analysis.check import Check, Hit, Path, finding_id
from tollscan.analysis.json_values import compact
from tollscan.analysis.parts import bounded
from tollscan.analysis.text.rules import INTENT_CHECKS
from tollscan.api.levels import Severity
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.model.report import Finding, Layer
from tollscan.model.unordered import unordered

MAX_PER_ENTRY = 12
MAX_IN_ALL = 20_000
_MAX_EXCERPT_LENGTH = 160
_FAILING_INTENTS = [check for check in INTENT_CHECKS.values() if check.severity.fails]

TOO_MANY_FAILURES = Check(
    "unlisted-failures",
    Layer.DESCRIPTIONS,
    Severity.HIGH,
    f"There are more failing findings than can be listed. An entry lists {MAX_PER_ENTRY} and a report about "
    f"{MAX_IN_ALL:,}, worst first. The layers of those left out are NOT_RUNNABLE, so no set of waivers gives PASS.",
)
TOO_MANY_NOTES = Check(
    "unlisted-notes",
    Layer.CONFORMANCE,
    Severity.INFO,
    "There are more findings than can be listed. None of those left out would fail the verdict.",
)


class Findings:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        # One huge key can lie on the path of every hit.
        self._label = cache(lambda key: bounded(redactor.text(key)))
        self._listed: dict[str, Finding] = {}
        self._past_the_total: list[Check] = []
        self.cut_layers: set[Layer] = set()
        """The layers with a failing finding that is not listed."""
        self.equivalent_ids: dict[str, tuple[str, ...]] = {}

    def add(self, root: Path, hits: Iterable[Hit]) -> None:
        """Add all the hits of one entry. `root` is its path, already redacted."""
        if len(self._listed) >= MAX_IN_ALL:
            self._past_the_total += (hit.check for hit in hits)
            return
        by_id = {finding_id(hit.check.id, *self._covered(root, hit)): hit for hit in hits}
        ids = sorted(by_id, key=lambda id: (-by_id[id].check.severity.rank, id))
        for id in ids[:MAX_PER_ENTRY]:
            self._list(id, root, by_id[id])
            if by_id[id].is_check_a_guess:
                covered = self._covered(root, by_id[id])
                self.equivalent_ids[id] = tuple(finding_id(check.id, *covered) for check in _FAILING_INTENTS)
        if rest := ids[MAX_PER_ENTRY:]:
            self._leave_out(root, [by_id[id].check for id in rest], rest)

    def close(self, fingerprint: str) -> tuple[Finding, ...]:
        if self._past_the_total:
            self._leave_out(("server",), self._past_the_total, fingerprint)
        return tuple(sorted(self._listed.values(), key=lambda found: (-found.severity.rank, found.place, found.id)))

    def _leave_out(self, root: Path, checks: list[Check], subject: Any) -> None:
        failing = {check.layer for check in set(checks) if check.severity.fails}
        self.cut_layers |= failing
        check = TOO_MANY_FAILURES if failing else TOO_MANY_NOTES
        hit = Hit(check, (), None, f"{len(checks):,} more findings here are not listed")
        self._list(finding_id(check.id, root, subject), root, hit)

    def _covered(self, root: Path, hit: Hit) -> tuple[Path, list[str], Any]:
        """What a finding's id covers, besides its check."""
        return root, list(map(self._label, hit.path)), unordered(self._redactor.json(hit.subject))

    def _list(self, id: str, root: Path, hit: Hit) -> None:
        message = hit.what if hit.what else hit.check.headline
        if hit.excerpt is not None:
            excerpt = self._redactor.json(hit.excerpt)
            shown = printable(excerpt if isinstance(excerpt, str) else compact(excerpt), _MAX_EXCERPT_LENGTH)
            message += f': "{shown}"' if isinstance(excerpt, str) else f": {shown}"
        place = "/".join((*root, *map(self._label, hit.path)))
        self._listed[id] = hit.check.finding_with_id(id, place, message)
