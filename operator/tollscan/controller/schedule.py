"""When to scan. Every time comes from stored state, so a restart changes nothing. Pure."""

import hashlib
from dataclasses import dataclass
from datetime import datetime, timedelta

from tollscan.api.spec import McpServerSpec
from tollscan.api.status import Failure
from tollscan.api.times import parse_duration
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Cause
from tollscan.controller.scans.request import Outcome
from tollscan.verdict.record import Record

JITTER = 0.1
FIRST_RETRY = timedelta(seconds=10)
LONGEST_RETRY = timedelta(hours=1)
_OLDEST_FAILURE = timedelta(days=3650)


@dataclass(frozen=True)
class NextScan:
    at: datetime | None
    """None for at once."""
    routine: bool

    def is_due(self, now: datetime) -> bool:
        return self.at is None or self.at <= now


def describes(record: Record, owner: Owner, spec: McpServerSpec) -> bool:
    """Whether the record's scan was of this very object, with its present scan inputs."""
    return record.uid == owner.uid and record.spec.scan_inputs_digest == spec.scan_inputs_digest


def next_scan(
    owner: Owner, spec: McpServerSpec, rescan_token: str | None, record: Record | None, ruleset: str, *, is_held: bool
) -> NextScan:
    """`is_held` says that the gateway has met a surface which differs from the record's."""
    if record is None or not describes(record, owner, spec):
        return NextScan(None, routine=False)
    if rescan_token not in (None, record.rescan_token):
        return NextScan(None, routine=False)
    if record.ruleset != ruleset:
        return NextScan(None, routine=True)
    due = min(_jittered(record, parse_duration(spec.scan.interval)), record.valid_until)
    if record.incomplete_scans and not spec.allow_degraded:
        due = min(due, record.scan.scanned_at + _back_off(record.incomplete_scans))
    if is_held:
        due = min(due, record.scan.scanned_at + _back_off(record.held_report_scans + 1))
    return NextScan(due, routine=True)


def _jittered(record: Record, interval: timedelta) -> datetime:
    """The time of the next routine scan. Jitter only brings it forward, never closer to the expiry."""
    seed = hashlib.sha256(f"{record.uid} {record.scan.scanned_at.timestamp()}".encode()).digest()
    fraction = int.from_bytes(seed[:4]) / 2**32
    return (record.scan.scanned_at + interval * (1 - JITTER * fraction)).replace(microsecond=0)


def retry(failure: Failure, spec: McpServerSpec) -> NextScan:
    return NextScan(failure.time + min(_back_off(failure.count), parse_duration(spec.scan.interval)), routine=True)


def _back_off(failures: int) -> timedelta:
    wait: timedelta = FIRST_RETRY * 3 ** min(max(failures - 1, 0), 10)
    return min(wait, LONGEST_RETRY)


def current_failure(
    previous: Failure | None, outcome: Outcome | None, attempt: str, record: Record | None, now: datetime
) -> Failure | None:
    """The run of failures of this attempt since the last success, with `outcome` counted exactly once."""
    if previous and (previous.attempt != attempt or (record and previous.time < record.scan.scanned_at)):
        previous = None
    # The status is not signed, and a failure far in the future would put off the next scan for ever.
    if previous and not (now - _OLDEST_FAILURE < previous.time < now + LONGEST_RETRY and 0 < previous.count < 2**31):
        previous = None
    if outcome is None or (previous and previous.time == outcome.time and isinstance(outcome.result, Cause)):
        return previous
    if not isinstance(outcome.result, Cause):
        return None
    count = previous.count + 1 if previous else 1
    return Failure(attempt=attempt, count=count, time=outcome.time, **outcome.result.presentable()._asdict())
