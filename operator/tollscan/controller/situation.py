"""Where a McpServer stands, from which its status follows."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from tollscan.api.status import Failure
from tollscan.api.times import parse_duration
from tollscan.controller.reasons import Cause
from tollscan.controller.schedule import NextScan
from tollscan.verdict.judgement import Judgement
from tollscan.verdict.record import Record

WAIVER_WARNING = timedelta(days=7)


@dataclass(frozen=True)
class Situation:
    now: datetime
    record: Record | None
    judgement: Judgement | None
    """Of `record`."""
    is_current: bool
    """The record describes the present spec."""
    record_loss: str | None
    blocker: Cause | None
    """What only a person can mend."""
    failure: Failure | None
    obstacle: Cause | None
    next_scan: NextScan | None

    @property
    def is_expired(self) -> bool:
        return self.record is not None and self.now >= self.record.valid_until

    @property
    def standing(self) -> Judgement | None:
        """The judgement, if it holds for the spec as it is now."""
        return self.judgement if self.is_current and not self.is_expired else None

    @property
    def verdict_warning_time(self) -> datetime | None:
        """Halfway from the rescan that should have renewed the verdict to its expiry."""
        if self.record is None:
            return None
        scan = self.record.spec.scan
        return self.record.valid_until - (parse_duration(scan.valid_for) - parse_duration(scan.interval)) / 2

    @property
    def waiver_expiry(self) -> datetime | None:
        return self.judgement.first_waiver_expiry if self.judgement else None

    @property
    def next_change(self) -> datetime | None:
        """When time alone next changes any of this."""
        waivers = self.record.spec.waivers if self.record else []
        moments = (
            self.next_scan and self.next_scan.at,
            self.record and self.record.valid_until,
            self.verdict_warning_time,
            self.waiver_expiry and self.waiver_expiry - WAIVER_WARNING,
            *(waiver.expires_at for waiver in waivers),
        )
        return min((moment for moment in moments if moment and moment > self.now), default=None)
