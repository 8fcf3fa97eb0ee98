"""Gather the findings that repeat one fault in many places, so that a report shows it once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tollscan.model.printable import printable
from tollscan.verdict.judgement import JudgedFinding


@dataclass(frozen=True)
class FoldedFinding:
    """One fault, wherever it is repeated. Each place keeps its own id, since a waiver covers one."""

    members: Sequence[JudgedFinding]

    @property
    def first(self) -> JudgedFinding:
        """All but its id and place hold for every member."""
        return self.members[0]

    @property
    def places(self) -> list[str]:
        return [judged.finding.place for judged in self.members]

    @property
    def where(self) -> str:
        """The place, or how many there are."""
        return f"{len(self.members):,} places" if self.members[1:] else printable(self.first.finding.place)


def fold(findings: Iterable[JudgedFinding]) -> list[FoldedFinding]:
    """Gather the findings that say the same and are waived alike, in the order of each one's first."""
    groups: dict[object, list[JudgedFinding]] = {}
    for judged in findings:
        finding, waiver = judged.finding, judged.waiver
        key = (finding.check_id, finding.severity, finding.message, waiver and (waiver.reason, waiver.expires))
        groups.setdefault(key, []).append(judged)
    return [FoldedFinding(members) for members in groups.values()]
