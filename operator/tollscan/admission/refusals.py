"""Why a pod is refused, and what to do about it."""

from dataclasses import dataclass

from tollscan.api.names import RESCAN_ANNOTATION

# These refusals can be transient, because spec, policy and status are not updated atomically.
_TRANSIENT = frozenset(
    {"SettingsChanged", "RulesChanged", "PolicyMismatch", "PolicyMissing", "PolicyNotSigned", "Superseded"}
)


@dataclass(frozen=True)
class Refusal:
    reason: str
    message: str
    server: str | None = None
    """This McpServer and `config_map` are read again before the refusal stands."""
    config_map: str | None = None

    @property
    def is_transient(self) -> bool:
        return self.reason in _TRANSIENT

    def __str__(self) -> str:
        return f"{self.reason}: {self.message}"


def describe_command(namespace: str, server: str) -> str:
    return f"`kubectl -n {namespace} describe mcpscan {server}`"


def rescan_command(namespace: str, server: str) -> str:
    return f"`kubectl -n {namespace} annotate --overwrite mcpscan {server} {RESCAN_ANNOTATION}=$(date +%s)`"
