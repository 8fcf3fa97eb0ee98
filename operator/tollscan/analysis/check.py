"""What a check is, and what it hands back."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tollscan.api.levels import Severity
from tollscan.model.report import Layer

Path = tuple[str, ...]
"""Keys from an entry down to a value. Positions in arrays are left out, so that reordering moves nothing."""


@dataclass(frozen=True, eq=False)
class Check:
    id: str
    layer: Layer
    severity: Severity
    explanation: str
    """For the catalogue. Its first sentence also opens the message of a finding that has no words of its own."""

    @property
    def headline(self) -> str:
        return self.explanation.partition(". ")[0].removesuffix(".")


class Hit(NamedTuple):
    """A finding before redaction."""

    check: Check
    path: Path
    subject: Any
    """The JSON that the finding's id covers."""
    what: str = ""
    """Our own words, never the server's."""
    excerpt: Any = None
    """The server's words or value, uncut unless already redacted: half a secret can no longer be recognised."""
