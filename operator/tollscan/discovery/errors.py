"""Why no surface could be had."""

from tollscan.transport.errors import TransportError

# Discovery fails in the same terms as its transports, so that callers have one error to catch.
DiscoveryError = TransportError


class OtherProtocolError(DiscoveryError):
    """The server speaks JSON-RPC but knows none of MCP's opening methods, as an A2A agent does."""
