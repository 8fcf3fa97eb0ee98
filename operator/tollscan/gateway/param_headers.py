"""`Mcp-Param-*`: the HTTP headers in which revision 2026-07-28 mirrors some of a tool's arguments."""

from collections.abc import Mapping

from mcp.shared.inbound import (
    MCP_PARAM_HEADER_PREFIX,
    find_invalid_x_mcp_header,
    mcp_param_headers,
    validate_mcp_param_headers,
    x_mcp_header_map,
)

from tollscan.gateway.client import Request
from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.messages import RpcError, is_stateless, object_at

_PREFIX = MCP_PARAM_HEADER_PREFIX.lower()


def param_headers(request: Request, tool: LiveDeclaration | None) -> Mapping[str, str]:
    """The headers to send with a call. Raises RpcError if the client's own contradict its arguments."""
    if not is_stateless(request.message):
        return {}
    given = {name.lower(): value for name, value in (request.headers or {}).items() if name.lower().startswith(_PREFIX)}
    schema = tool.declaration.value.get("inputSchema") if tool else None
    mirrored = x_mcp_header_map(schema)
    if not mirrored or find_invalid_x_mcp_header(schema):
        return given
    arguments = object_at(request.params, "arguments")
    if request.headers is not None and (rejection := validate_mcp_param_headers(schema, arguments, request.headers)):
        raise RpcError(rejection.code, rejection.message)
    return given | {name.lower(): value for name, value in mcp_param_headers(mirrored, arguments).items()}
