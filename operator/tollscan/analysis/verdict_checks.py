"""The checks that need a baseline or settings. The verdict runs them; they are defined here for the catalogue."""

from tollscan.analysis.check import Check
from tollscan.api.levels import Severity
from tollscan.model.report import Layer

DRIFT_HELD = Check(
    "drift-held", Layer.DRIFT, Severity.MEDIUM, "The surface differs from the baseline, with `onDrift: Hold`."
)
DRIFT_FORBIDDEN = Check(
    "drift-forbidden", Layer.DRIFT, Severity.HIGH, "The surface differs from the baseline, with `onDrift: Fail`."
)
IMAGE_MOVED = Check(
    "image-moved", Layer.DRIFT, Severity.LOW, "The image's tag points at another digest than when the baseline was set."
)
ABOVE_MAX_RISK = Check(
    "above-max-risk",
    Layer.RISK,
    Severity.HIGH,
    "A tool is rated above `maxRisk` and `policy` does not deny it in writing.",
)
UNKNOWN_OVERRIDE = Check(
    "unknown-override", Layer.RISK, Severity.MEDIUM, "`policy.tools` names a tool that the scan did not see."
)
SOURCE_NOT_ALLOWED = Check(
    "source-not-allowed", Layer.RISK, Severity.CRITICAL, "A ClusterMcpPolicy forbids the source. It cannot be waived."
)
