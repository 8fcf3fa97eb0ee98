"""The checks that need a baseline or settings. The verdict runs them; they stand here to be in the catalogue."""

from dataclasses import dataclass

from tollscan.analysis.identity import finding_id
from tollscan.api.levels import Severity
from tollscan.model.printable import printable
from tollscan.model.report import Finding, Layer


@dataclass(frozen=True)
class VerdictCheck:
    id: str
    layer: Layer
    severity: Severity
    explanation: str

    def finding(self, place: str, content: str, message: str) -> Finding:
        """`content` stands for what is at `place`, so that a waiver lapses when it changes."""
        return Finding(
            id=finding_id(self.id, place, content),
            check_id=self.id,
            layer=self.layer,
            severity=self.severity,
            message=printable(message, 300),
            place=printable(place, 200),
        )


DRIFT_HELD = VerdictCheck(
    "drift-held", Layer.DRIFT, Severity.MEDIUM, "The surface differs from the baseline, with `onDrift: Hold`."
)
DRIFT_FORBIDDEN = VerdictCheck(
    "drift-forbidden", Layer.DRIFT, Severity.HIGH, "The surface differs from the baseline, with `onDrift: Fail`."
)
IMAGE_MOVED = VerdictCheck(
    "image-moved", Layer.DRIFT, Severity.LOW, "The image's tag points at another digest than when the baseline was set."
)
ABOVE_MAX_RISK = VerdictCheck(
    "above-max-risk",
    Layer.RISK,
    Severity.HIGH,
    "A tool is rated above `maxRisk` and `policy` does not deny it in writing.",
)

VERDICT_CHECKS = (DRIFT_HELD, DRIFT_FORBIDDEN, IMAGE_MOVED, ABOVE_MAX_RISK)
