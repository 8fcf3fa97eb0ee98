"""The reasons that the operator gives in conditions. Discovery adds its own; docs/troubleshooting.md lists them all."""

from enum import StrEnum
from typing import NamedTuple

from tollscan.model.printable import printable

_MESSAGE_BYTES = 1400


class Reason(StrEnum):
    # The verdict.
    PASSED = "Passed"
    DEGRADED_ALLOWED = "DegradedAllowed"
    VERDICT_FAILED = "VerdictFailed"
    VERDICT_DEGRADED = "VerdictDegraded"
    APPROVAL_MISMATCH = "ApprovalMismatch"
    SERVER_HELD = "ServerHeld"
    # Why there is none.
    SCANNING = "Scanning"
    SUSPENDED = "Suspended"
    EXPIRED = "Expired"
    RECORD_INVALID = "RecordInvalid"
    INVALID_SPEC = "InvalidSpec"
    SOURCE_NOT_FOUND = "SourceNotFound"
    INVALID_SOURCE = "InvalidSource"
    SOURCE_NOT_ALLOWED = "SourceNotAllowed"
    INVALID_CLUSTER_POLICY = "InvalidClusterPolicy"
    # Why it could not be published.
    CONFIG_MAP_CONFLICT = "ConfigMapConflict"
    POLICY_TOO_LARGE = "PolicyTooLarge"
    FORMAT_UNSUPPORTED = "FormatUnsupported"
    RECORD_TOO_LARGE = "RecordTooLarge"
    WRITE_REFUSED = "WriteRefused"
    CONFIG_MAP_STUCK = "ConfigMapStuck"
    API_ERROR = "ApiError"
    INTERNAL_ERROR = "InternalError"
    DELETING = "Deleting"
    # Why the endpoint does not serve.
    GATEWAY_NOT_READY = "GatewayNotReady"
    GATEWAY_CONFLICT = "GatewayConflict"
    GATEWAY_UNSUPPORTED = "GatewayUnsupported"
    # Why a scan failed.
    JOB_REFUSED = "JobRefused"
    POD_REFUSED = "PodRefused"
    UNSCHEDULABLE = "Unschedulable"
    INVALID_IMAGE = "InvalidImage"
    IMAGE_PULL_FAILED = "ImagePullFailed"
    CONTAINER_CONFIG_ERROR = "ContainerConfigError"
    POD_PENDING = "PodPending"
    INSTALL_FAILED = "InstallFailed"
    SERVER_EXITED = "ServerExited"
    OUT_OF_MEMORY = "OutOfMemory"
    OUTPUT_FLOOD = "OutputFlood"
    TIMEOUT = "Timeout"
    SCANNER_FAILED = "ScannerFailed"
    FOREIGN_POD = "ForeignPod"
    INTERRUPTED = "Interrupted"
    SCAN_INCOMPLETE = "ScanIncomplete"
    # The other conditions.
    SURFACE_CHANGED = "SurfaceChanged"
    CHANGED_WHILE_RUNNING = "ChangedWhileRunning"
    NO_BASELINE = "NoBaseline"
    SURFACE_APPROVED = "SurfaceApproved"
    SURFACE_UNCHANGED = "SurfaceUnchanged"
    VERDICT_EXPIRING = "VerdictExpiring"
    WAIVER_EXPIRING = "WaiverExpiring"
    NOTHING_MATCHES = "NothingMatches"
    # Of a ClusterMcpPolicy.
    APPLYING = "Applying"
    APPLIED = "Applied"


class Cause(NamedTuple):
    reason: str
    message: str

    def presentable(self) -> "Cause":
        """Fit for a status, which is limited in bytes, and for a terminal."""
        message = printable(self.message, _MESSAGE_BYTES).encode()[:_MESSAGE_BYTES].decode(errors="ignore")
        return Cause(str(self.reason), message)


# Trying again cannot mend these, so GitOps is told at once to stop waiting.
TERMINAL_REASONS = frozenset({Reason.INVALID_IMAGE, Reason.JOB_REFUSED, Reason.RECORD_TOO_LARGE, "SurfaceTooLarge"})


class ScanError(Exception):
    """A scan that gave no report. The message holds no secret."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(message)
        self.cause = Cause(reason, message)
