"""Why a pod is refused, and what to do about it."""

from dataclasses import dataclass

from tollscan.api.names import RESCAN_ANNOTATION

# The spec, the policy and the status change one after another, and are read one after another.
_PASSING = frozenset({"SettingsChanged", "PolicyMismatch", "PolicyMissing", "PolicyNotSigned", "Superseded"})


@dataclass(frozen=True)
class Refusal:
    reason: str
    message: str
    server: str | None = None
    """With `config_map`, what to read again before believing it."""
    config_map: str | None = None

    @property
    def may_pass(self) -> bool:
        return self.reason in _PASSING

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


def describe_command(namespace: str, server: str) -> str:
    return f"`kubectl -n {namespace} describe mcpscan {server}`"


def rescan_command(namespace: str, server: str) -> str:
    return f"`kubectl -n {namespace} annotate --overwrite mcpscan {server} {RESCAN_ANNOTATION}=$(date +%s)`"
