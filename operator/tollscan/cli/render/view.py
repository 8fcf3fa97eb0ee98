"""What every output format is given: one server's report, whether it is from a fresh scan or a cluster's record."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

from tollscan.api.levels import Action
from tollscan.api.times import format_time
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.render.folding import FoldedFinding, fold
from tollscan.model.printable import printable
from tollscan.model.rating import ToolRating
from tollscan.model.report import Finding
from tollscan.policy.decisions import Decisions, ToolDecision, can_have_rule, smart_without_analyzer
from tollscan.policy.formats.interface import GatewayFormat
from tollscan.verdict.drift import name_a_few
from tollscan.verdict.judgement import JudgedFinding, Judgement
from tollscan.verdict.scan import Scan

_SUGGESTED_WAIVER_LIFE = timedelta(days=90)


@dataclass(frozen=True)
class Origin:
    """Which server a report is about."""

    label: str
    """Redacted and printable."""
    name: str
    namespace: str | None = None
    is_resource: bool = False
    """Whether it is a McpServer, and so can have waivers."""
    location: tuple[str, int] | None = None
    """The file and line that define it."""

    @property
    def full_name(self) -> str:
        return f"{self.namespace}/{self.name}" if self.namespace else self.name


@dataclass(frozen=True)
class MissingReport:
    """A server that gave no surface. Its text is redacted and printable."""

    origin: Origin
    reason: str
    message: str
    stderr: list[str]
    findings: Sequence[Finding] = ()
    """About its entry in a client's configuration."""


@dataclass(frozen=True, kw_only=True)
class ReportView:
    origin: Origin
    scan: Scan
    judgement: Judgement
    decisions: Decisions
    gateway: GatewayFormat
    now: datetime
    facts: Sequence[tuple[str, str | None]] = ()
    """Labels and values that only the command knows."""
    warnings: Sequence[str] = ()
    unwaivable: frozenset[str] = frozenset()
    """The ids of findings that no waiver can cover."""
    comparison: Comparison | None = None
    """With the surface in `--baseline`."""

    @property
    def tools(self) -> list[ToolRating]:
        """The riskiest first."""
        return sorted(self.judgement.report.tools, key=lambda tool: -tool.risk.rank)

    @cached_property
    def action_counts(self) -> Counter[Action]:
        return Counter(self.decision_for(tool.name).action for tool in self.tools)

    @property
    def folded_findings(self) -> list[FoldedFinding]:
        return fold(self.judgement.findings)

    @property
    def findings_count(self) -> int:
        """The number of findings, in which a repeated fault counts once."""
        return len(self.folded_findings) + self.judgement.report.omitted_findings

    def decision_for(self, tool: str | None) -> ToolDecision:
        """Return what the gateway does with a tool, or with None, with one that the scan did not see."""
        return self.gateway.decision_for(self.decisions, tool)

    def suggested_waiver(self, judged: JudgedFinding) -> dict[str, str] | None:
        """Return a waiver to paste. Its reason is empty, so that it is refused until someone writes one."""
        if judged.waiver or not self.origin.is_resource or judged.finding.id in self.unwaivable:
            return None
        expires = (self.now + _SUGGESTED_WAIVER_LIFE).date().isoformat()
        return {"id": judged.finding.id, "reason": "", "expires": expires}

    @property
    def notes(self) -> list[str]:
        judgement, notes = self.judgement, list(self.warnings)
        for waiver in judgement.unused_waivers:
            if waiver.expires_at and waiver.expires_at <= self.now:
                notes.append(f"The waiver {waiver.id} expired at {format_time(waiver.expires_at)}.")
            else:
                notes.append(f"The waiver {waiver.id} covers no listed finding, or another waiver does.")
        if unanalyzed := smart_without_analyzer(judgement):
            notes.append(f"policy.tools sets smart for tools that have no analyzer: {name_a_few(unanalyzed)}.")
        odd = [tool.name for tool in judgement.report.tools if not can_have_rule(tool.name)]
        if odd and judgement.accepted and self.gateway.name == "tollgate":
            notes.append(f'These names cannot have a tollgate rule, so "*" decides them: {name_a_few(odd)}.')
        notes += [f"Left out, to fit a ConfigMap: {part}." for part in judgement.report.omitted]
        return [printable(note) for note in (*notes, *self.gateway.unchecked(self.decisions))]
