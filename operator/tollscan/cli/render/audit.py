"""What the files for an auditor say about one server: its report, and how far that can be believed."""

from collections import Counter
from dataclasses import dataclass, field

from tollscan.api.levels import Action
from tollscan.cli.render.view import MissingReport, ReportView
from tollscan.cli.verification import Verification
from tollscan.model.redaction import Redactor
from tollscan.model.report import Entry
from tollscan.verdict.drift import Drift

STATUSES = ("FAIL", "NO RESULT", "EXPIRED", "DEGRADED", "PASS")
"""Worst first."""


@dataclass(frozen=True)
class AuditedServer:
    report: ReportView | MissingReport
    source: str = ""
    """Redacted."""
    signature: Verification | None = None
    """None if nothing was signed."""
    expired: bool = False
    cautions: tuple[str, ...] = ()
    """The ways in which the report no longer describes the server."""
    redactor: Redactor = field(default_factory=lambda: Redactor(()))
    """For the text of the report's entries, which keeps the values that a cluster would fingerprint."""

    @property
    def view(self) -> ReportView | None:
        return self.report if isinstance(self.report, ReportView) else None

    @property
    def title(self) -> str:
        return self.report.origin.full_name

    @property
    def status(self) -> str:
        """The verdict, unless there is none to rely on. A FAIL stays one when it expires."""
        if self.view is None:
            return "NO RESULT"
        verdict = self.view.judgement.verdict.value
        return "EXPIRED" if self.expired and verdict != "FAIL" else verdict

    @property
    def signature_status(self) -> str:
        if self.signature is None:
            return "unsigned" if self.view else ""
        return "not verified" if self.signature.failure else "verified"

    @property
    def drift(self) -> tuple[tuple[Entry, ...], Drift] | None:
        """The approved entries, and how the server differs from them."""
        if (view := self.view) is None:
            return None
        if view.comparison and view.comparison.drift:
            return view.comparison.old_entries, view.comparison.drift
        if view.judgement.drift and view.judgement.baseline:
            return view.judgement.baseline.entries or (), view.judgement.drift
        return None

    @property
    def actions(self) -> Counter[Action]:
        return self.view.action_counts if self.view else Counter()

    @property
    def urgency(self) -> tuple[int, int, str]:
        """A key that sorts the worst server first."""
        risk = self.view.judgement.report.overall_risk.rank if self.view else 0
        return STATUSES.index(self.status), -risk, self.title
