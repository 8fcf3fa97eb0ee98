"""What tollscan says about itself as a client. A gateway says the same as a scan, to be shown the same surface."""

from typing import Any

from mcp_types.version import LATEST_HANDSHAKE_VERSION

from tollscan import __version__

CLIENT_INFO = {"name": "tollscan", "version": __version__}
# Servers show some tools only to a client that declares these. Some old ones refuse the newer, detailed form.
_OLD_CAPABILITIES: dict[str, Any] = {"roots": {"listChanged": True}, "sampling": {}, "elicitation": {}}
CAPABILITIES: dict[str, Any] = _OLD_CAPABILITIES | {"sampling": {"tools": {}}, "elicitation": {"form": {}, "url": {}}}


def initialize_params(revision: str) -> dict[str, Any]:
    capabilities = CAPABILITIES if revision == LATEST_HANDSHAKE_VERSION else _OLD_CAPABILITIES
    return {"protocolVersion": revision, "capabilities": capabilities, "clientInfo": CLIENT_INFO}
