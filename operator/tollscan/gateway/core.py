"""What all sessions of one gateway share: the server, the policy in force, and the records."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from tollscan.gateway import metrics
from tollscan.gateway.approvals import Approvals
from tollscan.gateway.audit import Attempt, AuditLog
from tollscan.gateway.enforce import Decision, LiveDeclaration
from tollscan.gateway.policy import Policy
from tollscan.gateway.server import Server

log = logging.getLogger(__name__)

ReportHeld = Callable[[Sequence[LiveDeclaration]], str]
"""Reports declarations that differ from their pins, and returns a sentence on how to release them."""


@dataclass(frozen=True)
class Settings:
    observe: bool = False
    """Log what would be refused, and refuse nothing."""
    call_seconds: float = 3600
    asks_in_client: bool = True
    """If not, every approval goes through `tollscan approvals`, whatever the policy says."""


class Gateway:
    def __init__(
        self,
        server: Server,
        policy: Policy,
        *,
        settings: Settings,
        audit: AuditLog,
        approvals: Approvals,
        report_held: ReportHeld,
    ) -> None:
        self.settings = settings
        self.approvals = approvals
        self.report_held = report_held
        self.on_policy_change: set[Callable[[], None]] = set()
        self.server = server
        self.policy = policy
        self._audit = audit
        self._announce()

    def update(self, policy: Policy, server: Server | None = None) -> None:
        """Put a policy in force for every open session. With another server, each reconnects at its next request."""
        if policy == self.policy and server in (None, self.server):
            return
        if server is not None and server != self.server:
            self.server = server
        self.policy = policy
        self._announce()
        for notify in self.on_policy_change:
            notify()

    def _announce(self) -> None:
        metrics.POLICY_REFUSED.labels(self.policy.server).set(self.policy.refusal is not None)
        if self.policy.refusal is not None:
            log.warning("Everything is denied: %s", self.policy.refusal)
        else:
            log.info("%s the policy for %s.", "Observing" if self.settings.observe else "Enforcing", self.policy.server)

    def record(self, attempt: Attempt, decision: Decision) -> bool:
        """Log and count a decision. False if it could not be logged, and so must not be acted on."""
        server = self.policy.server
        tool = attempt.name if attempt.name in self.policy.pins.get("tools", ()) else ""
        try:
            self._audit.record(server, attempt, decision, self.server.redactor, enforced=not self.settings.observe)
        except OSError as error:
            log.error("The audit log cannot be written: %s", error.strerror)
            metrics.DECISIONS.labels(server, attempt.method, tool, "unlogged").inc()
            return False
        metrics.DECISIONS.labels(server, attempt.method, tool, decision.outcome).inc()
        return True
