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


@dataclass(frozen=True)
class NextScan:
    at: datetime | None
    """None for at once."""
    routine: bool

    def is_due(self, now: datetime) -> bool:
        return self.at is None or self.at <= now


def describes(record: Record, owner: Owner, spec: McpServerSpec) -> bool:
    """The record's scan was of this very object, with its present scan inputs."""
    return record.uid == owner.uid and record.spec.scan_inputs_digest == spec.scan_inputs_digest


def next_scan(
    owner: Owner, spec: McpServerSpec, rescan_token: str | None, record: Record | None, ruleset: str
) -> NextScan:
    if record is None or not describes(record, owner, spec):
        return NextScan(None, routine=False)
    if rescan_token not in (None, record.rescan_token):
        return NextScan(None, routine=False)
    if record.ruleset != ruleset:
        return NextScan(None, routine=True)
    return NextScan(min(_jittered(record, parse_duration(spec.scan.interval)), record.valid_until), routine=True)


def _jittered(record: Record, interval: timedelta) -> datetime:
    """Only ever earlier, so that a rescan is due before the verdict expires."""
    seed = hashlib.sha256(f"{record.uid} {record.scan.scanned_at.timestamp()}".encode()).digest()
    fraction = int.from_bytes(seed[:4]) / 2**32
    return (record.scan.scanned_at + interval * (1 - JITTER * fraction)).replace(microsecond=0)


def retry(failure: Failure, spec: McpServerSpec) -> NextScan:
    wait = FIRST_RETRY * 3 ** min(max(failure.count - 1, 0), 10)
    return NextScan(failure.time + min(wait, LONGEST_RETRY, parse_duration(spec.scan.interval)), routine=True)


def current_failure(
    previous: Failure | None, outcome: Outcome | None, attempt: str, record: Record | None
) -> Failure | None:
    """The run of failures of this attempt since the last success, with `outcome` counted exactly once."""
    if previous and (previous.attempt != attempt or (record and previous.time < record.scan.scanned_at)):
        previous = None
    if outcome is None or (previous and previous.time == outcome.time and isinstance(outcome.result, Cause)):
        return previous
    if not isinstance(outcome.result, Cause):
        return None
    count = previous.count + 1 if previous else 1
    return Failure(attempt=attempt, count=count, time=outcome.time, **outcome.result.presentable()._asdict())
