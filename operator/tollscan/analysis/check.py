"""What a check is, and what it hands back."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tollscan.analysis.identity import finding_id
from tollscan.api.levels import Severity
from tollscan.model.printable import printable
from tollscan.model.report import Finding, Layer

MAX_PLACE_LENGTH = 200
MAX_MESSAGE_LENGTH = 300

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

    def finding(self, place: str, content: str, message: str) -> Finding:
        """Make a finding whose id covers `place` and `content`, so that its waiver lapses when either changes."""
        return self.finding_with_id(finding_id(self.id, place, content), place, message)

    def finding_with_id(self, id: str, place: str, message: str) -> Finding:
        return Finding(
            id=id,
            check_id=self.id,
            layer=self.layer,
            severity=self.severity,
            message=printable(message, MAX_MESSAGE_LENGTH),
            place=printable(place, MAX_PLACE_LENGTH),
        )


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
