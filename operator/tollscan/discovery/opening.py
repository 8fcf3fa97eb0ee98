"""Open an MCP conversation in whichever revision the server speaks."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    METHOD_NOT_FOUND,
    PROTOCOL_VERSION_META_KEY,
    UNSUPPORTED_PROTOCOL_VERSION,
    ErrorData,
)
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION, LATEST_MODERN_VERSION

from tollscan.discovery.client import Client, describe
from tollscan.model.handshake import CAPABILITIES, CLIENT_INFO, initialize_params
from tollscan.transport.errors import OtherProtocolError, TransportError

_STATELESS_PARAMS = {
    "_meta": {
        PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
        CLIENT_CAPABILITIES_META_KEY: CAPABILITIES,
        CLIENT_INFO_META_KEY: CLIENT_INFO,
    }
}
_REVISION = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_OLDER_REVISIONS = HANDSHAKE_PROTOCOL_VERSIONS[-2::-1]
# server/discover kills some old servers, and silence usually means a slow start, so it is the last resort.
_SHARE_OF_TIME_FOR_INITIALIZE = 0.8


@dataclass(frozen=True)
class Opening:
    """The server's opening reply, and what each later request must carry."""

    result: dict[str, Any]
    revision: str
    params: dict[str, Any]

    @property
    def is_stateless(self) -> bool:
        return bool(self.params)


async def open_stateless(client: Client, patience: float | None = None) -> Opening | ErrorData:
    reply = await client.ask("server/discover", _STATELESS_PARAMS, LATEST_MODERN_VERSION, patience)
    if isinstance(reply, ErrorData):
        return reply
    return Opening({"protocolVersion": LATEST_MODERN_VERSION} | reply, LATEST_MODERN_VERSION, _STATELESS_PARAMS)


async def open_any(client: Client, *, is_one_stream: bool) -> Opening:
    """Try `initialize` first. `is_one_stream` is for stdio and SSE, where a request can end the whole conversation."""
    first = await _first_reply(client, is_one_stream)
    if isinstance(first, Opening):
        return first
    refusals = [first]
    for revision in _revisions_after(first, is_one_stream):
        try:
            reply = await (
                open_stateless(client) if revision == LATEST_MODERN_VERSION else _initialize(client, revision)
            )
        except TransportError as error:
            if error.reason not in ("ServerExited", "ConnectionLost", "Timeout"):
                raise
            message = f"The server refused to open with {describe(first)}. {error.message}"
            raise TransportError(error.reason, message) from None
        if isinstance(reply, Opening):
            return reply
        refusals.append(reply)
    raise _refused(refusals)


async def _initialize(client: Client, offered: str) -> Opening | ErrorData:
    reply = await client.ask("initialize", initialize_params(offered))
    if isinstance(reply, ErrorData):
        return reply
    chosen = reply.get("protocolVersion")
    revision = chosen if isinstance(chosen, str) and _REVISION.fullmatch(chosen) else offered
    await client.notify("notifications/initialized", revision)
    return Opening(reply, revision, {})


async def _first_reply(client: Client, is_one_stream: bool) -> Opening | ErrorData:
    """Send `initialize`, and after a long silence `server/discover` too, since a stateless server may ignore it."""
    requests = [asyncio.create_task(_initialize(client, LATEST_HANDSHAKE_VERSION))]
    try:
        patience = client.deadline.remaining * _SHARE_OF_TIME_FOR_INITIALIZE if is_one_stream else None
        await asyncio.wait(requests, timeout=patience)
        if not requests[0].done():
            requests.append(asyncio.create_task(open_stateless(client)))
            for request in asyncio.as_completed(requests):
                if isinstance(reply := await request, Opening):
                    return reply
        return requests[0].result()
    finally:
        for task in requests:
            task.cancel()
        await asyncio.gather(*requests, return_exceptions=True)


def _revisions_after(refusal: ErrorData, is_one_stream: bool) -> Sequence[str]:
    supported = refusal.data.get("supported") if isinstance(refusal.data, dict) else None
    if named := [revision for revision in _OLDER_REVISIONS if isinstance(supported, list) and revision in supported]:
        return named
    if is_one_stream and refusal.code not in (METHOD_NOT_FOUND, UNSUPPORTED_PROTOCOL_VERSION):
        return (*_OLDER_REVISIONS, LATEST_MODERN_VERSION)
    return (LATEST_MODERN_VERSION, *_OLDER_REVISIONS)


def _refused(refusals: list[ErrorData]) -> TransportError:
    refused = (
        f"The server refused every MCP revision from {_OLDER_REVISIONS[-1]} to {LATEST_MODERN_VERSION}, "
        f"first with {describe(refusals[0])}."
    )
    if all(refusal.code == METHOD_NOT_FOUND for refusal in refusals):
        return OtherProtocolError("HandshakeRefused", f"{refused} It speaks JSON-RPC, but seemingly not MCP.")
    return TransportError("HandshakeRefused", f"{refused} Check its settings and credentials.")
