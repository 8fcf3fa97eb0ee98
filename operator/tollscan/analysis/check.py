"""The definition of a check, and the raw hits that become its findings."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from tollscan.analysis.json_values import short_hash
from tollscan.api.levels import Severity
from tollscan.model.printable import printable
from tollscan.model.report import Finding, Layer

MAX_PLACE_LENGTH = 200
MAX_MESSAGE_LENGTH = 300

Path = tuple[str, ...]
"""Keys from an entry down to a value. Positions in arrays are left out, so that reordering moves nothing."""


CHECKS: dict[str, "Check"] = {}
"""Every check that has been defined, by id."""


def finding_id(check_id: str, *subject: Any) -> str:
    return f"{check_id}:{short_hash([check_id, *subject])}"


@dataclass(frozen=True, eq=False)
class Check:
    """One kind of finding. Defining it enters it in the catalogue."""

    id: str
    layer: Layer
    severity: Severity
    explanation: str
    """For the catalogue. Its first sentence also opens the message of a finding that has no words of its own."""

    def __post_init__(self) -> None:
        if CHECKS.setdefault(self.id, self) is not self:
            raise ValueError(f"two checks have the id {self.id}")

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
    is_check_a_guess: bool = False
    """The classifier chose the check, and may choose another once it is retrained."""
