"""The facts about a McpServer from which its status follows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tollscan.api.status import Failure
from tollscan.api.times import parse_duration
from tollscan.controller.publication import Publication
from tollscan.controller.reasons import Cause
from tollscan.controller.schedule import NextScan
from tollscan.controller.serving.workload import WorkloadPlan
from tollscan.verdict.waiver_limits import counts_from

WAIVER_WARNING = timedelta(days=7)


@dataclass(frozen=True)
class ServerState:
    now: datetime
    publication: Publication | None
    """None without a usable record."""
    is_current: bool
    """The record describes the present spec."""
    record_loss: str | None
    fault: Cause | None
    """What only a person can mend."""
    failure: Failure | None
    scan_delay: Cause | None
    """What the running scan is waiting for."""
    next_scan: NextScan | None
    workload: WorkloadPlan
    held_by_gateway: list[str]

    @property
    def is_expired(self) -> bool:
        return self.publication is not None and self.now >= self.publication.record.valid_until

    @property
    def in_force(self) -> Publication | None:
        """The publication, if its verdict holds for the spec as it is now."""
        return self.publication if self.is_current and not self.is_expired else None

    @property
    def next_change(self) -> datetime | None:
        """When time alone next changes any of this."""
        moments = [self.next_scan.at if self.next_scan else None]
        if self.publication:
            record, waiver_expiry = self.publication.record, self.publication.judgement.first_waiver_expiry
            moments += [record.valid_until, self.publication.expires_at, expiry_warning_time(self.publication)]
            moments.append(record.predecessor.valid_until if record.predecessor else None)
            moments += [waiver.expires_at for waiver in record.spec.waivers]
            limits = record.rules.policies.values()
            moments += [counts_from(each, waiver) for each in limits for waiver in record.spec.waivers]
            moments.append(waiver_expiry - WAIVER_WARNING if waiver_expiry else None)
        return min((moment for moment in moments if moment and moment > self.now), default=None)


def expiry_warning_time(publication: Publication) -> datetime:
    """Halfway from the rescan that should have renewed the verdict to its expiry."""
    record = publication.record
    scan = record.effective_spec.scan
    margin = parse_duration(scan.valid_for) - parse_duration(scan.interval)
    return record.valid_until - margin / 2
