"""What the operator and a gateway that it runs tell each other."""

from pydantic import AwareDatetime, Field

from tollscan.api.gateway import GatewaySettings
from tollscan.model.frozen import Frozen
from tollscan.sidecar.messages import Instructions

CONFIG_VARIABLE = "TOLLSCAN_GATEWAY"
MCP_PORT = 8080
PROBE_PORT = 9090
TLS_FOLDER = "/var/run/tollscan/tls"
REPORT_KEY = "held.json"
MAX_REPORTED_NAMES = 10


class GatewayConfig(Frozen):
    """Changing it replaces the gateway's pod, so all that follows a verdict is in the bundle instead."""

    namespace: str
    name: str
    uid: str
    operator_namespace: str
    settings: GatewaySettings
    cluster_ca: str = ""
    upstream: Instructions
    version: str | None = None
    """For a `url`: the `Grant.version` that `upstream` and its credentials are meant for."""


class HeldReport(Frozen):
    """The gateway has met declarations that differ from the pins of the scan at `scanned_at`."""

    scanned_at: AwareDatetime
    names: list[str] = Field(max_length=MAX_REPORTED_NAMES)
