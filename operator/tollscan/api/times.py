"""Times and durations, as Kubernetes writes them."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

import durationpy
from pydantic import AfterValidator, AwareDatetime, PlainSerializer


def parse_duration(text: str) -> timedelta:
    duration: timedelta = durationpy.from_str(text)
    return duration


def format_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """A bare date is its first instant in UTC, which is also what tools that rewrite YAML dates make of it."""
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def utc_now() -> datetime:
    return datetime.now(UTC)


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC)
    except OverflowError:
        raise ValueError("the time is out of range") from None


Time = Annotated[AwareDatetime, AfterValidator(_in_utc), PlainSerializer(format_time, when_used="json")]
