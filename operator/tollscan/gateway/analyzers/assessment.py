"""What an analyzer concludes about a call, or about one part of it."""

from collections.abc import Iterable
from dataclasses import dataclass

from tollscan.api.levels import Risk
from tollscan.model.printable import printable

_LONGEST_QUOTE = 80


@dataclass(frozen=True, slots=True)
class Assessment:
    risk: Risk
    reason: str
    """One printable line for the person who approves the call. It may quote arguments, so redact it for logs."""


def worst(assessments: Iterable[Assessment]) -> Assessment:
    """The first of those with the highest risk. There must be at least one."""
    return max(assessments, key=lambda assessment: assessment.risk.rank)


def dangerous(reason: str) -> Assessment:
    return Assessment(Risk.DANGEROUS, reason)


def doubtful(reason: str) -> Assessment:
    """For what may well be a read but cannot be shown to be one: the mildest level at which a person is asked."""
    return Assessment(Risk.WRITE, reason)


def quoted(text: str) -> str:
    """A caller's text, made fit to stand in a reason."""
    return f"'{printable(text, _LONGEST_QUOTE)}'"
