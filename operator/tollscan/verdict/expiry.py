"""When a verdict stops holding."""

from datetime import datetime

from tollscan.api.times import parse_duration
from tollscan.verdict.judgement import Judgement


def expires_at(scanned_at: datetime, valid_for: str, judgement: Judgement) -> datetime:
    """`valid_for` after the scan, or when the first waiver in use lapses, whichever comes first."""
    valid_until = scanned_at + parse_duration(valid_for)
    return min(valid_until, judgement.first_waiver_expiry or valid_until)
