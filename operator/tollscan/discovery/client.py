"""The scanner's side of one connection: the SDK's raw dispatcher, which leaves results as the server wrote them."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from mcp.shared.inbound import MCP_METHOD_HEADER, MCP_PROTOCOL_VERSION_HEADER
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp_types import METHOD_NOT_FOUND, ErrorData

from tollscan.discovery.deadline import Deadline
from tollscan.model.surface import LIST_METHODS
from tollscan.transport.errors import TransportError
from tollscan.transport.messages import STRAY_OUTPUT, MessageReader
from tollscan.transport.streams import Streams, ungrouped_errors

Reply = dict[str, Any] | ErrorData

_ANSWERS: dict[str, dict[str, Any]] = {
    "ping": {},
    "roots/list": {"roots": []},
    "elicitation/create": {"action": "decline"},
}
_USER_REJECTED = -1
_OUR_METHODS = {"initialize", "server/discover", *LIST_METHODS.values()}
_CHANGED_LISTS = {
    "notifications/tools/list_changed": {"tools"},
    "notifications/prompts/list_changed": {"prompts"},
    "notifications/resources/list_changed": {"resources", "resourceTemplates"},
}
_MAX_QUOTE = 1_000


class Client:
    def __init__(self, streams: Streams, reader: MessageReader, deadline: Deadline) -> None:
        self.reader = reader
        self.deadline = deadline
        # The lists that the server has announced a change to.
        self.changed: set[str] = set()
        self._dispatcher: JSONRPCDispatcher = JSONRPCDispatcher(*streams, on_stream_exception=self._note_failure)
        self._failure: TransportError | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Client"]:
        with ungrouped_errors():
            async with anyio.create_task_group() as tasks:
                await tasks.start(self._dispatcher.run, _decline, _ignore, self._note_change)
                yield self
                tasks.cancel_scope.cancel()

    async def ask(
        self, method: str, params: Mapping[str, Any], revision: str | None = None, patience: float | None = None
    ) -> Reply:
        """Send a request. Raises TransportError if the connection fails, or if no reply comes in time."""
        self.reader.expect_reply()
        try:
            async with self.deadline.limit(patience):
                return await self._dispatcher.send_raw_request(method, params, _options(method, revision))
        except TimeoutError:
            raise self._timed_out(method) from None
        except ConnectionClosedError:
            lost = f"The server ended its reply to {method} before it was whole. Check the server's log."
            raise self._failure or TransportError("ConnectionLost", lost) from None
        except MCPError as refusal:
            return refusal.error

    async def notify(self, method: str, revision: str) -> None:
        try:
            async with self.deadline.limit():
                await self._dispatcher.notify(method, None, _options(method, revision))
        except TimeoutError:
            raise self._timed_out(method) from None

    async def _note_failure(self, error: Exception) -> None:
        if isinstance(error, TransportError):
            self._failure = error

    def _note_change(self, method: str, _params: object) -> bool:
        self.changed |= _CHANGED_LISTS.get(method, set())
        return True

    def _timed_out(self, method: str) -> TransportError:
        advice = "Raise the timeout if it is slow, and check that it speaks MCP over this transport."
        if self.reader.unaddressed_error:
            advice = f"It did send {describe(self.reader.unaddressed_error)} with a null id. {advice}"
        elif STRAY_OUTPUT in self.reader.deviations:
            advice = f"It did send text that is not JSON-RPC. {advice}"
        return self.deadline.error(f"the server did not answer {method}. {advice}")


def describe(error: ErrorData) -> str:
    # Quoted whole or not at all: a secret that is cut in two can no longer be redacted.
    return f"error {error.code} ({error.message})" if 0 < len(error.message) <= _MAX_QUOTE else f"error {error.code}"


def _options(method: str, revision: str | None) -> CallOptions:
    headers = {MCP_PROTOCOL_VERSION_HEADER: revision, MCP_METHOD_HEADER: method} if revision else {}
    return {"headers": headers, "cancel_on_abandon": False}


async def _decline(_context: object, method: str, _params: object) -> dict[str, Any]:
    """Answer the server's own request, since it may hold back its reply until then."""
    if method in _OUR_METHODS:
        # A server that logs its input on stdout would echo a refusal too, which would pass for its reply.
        await anyio.sleep_forever()
    if method == "sampling/createMessage":
        raise MCPError(_USER_REJECTED, "Declined: this client only lists what the server declares")
    if method not in _ANSWERS:
        raise MCPError(METHOD_NOT_FOUND, "Method not found")
    return _ANSWERS[method]


async def _ignore(*_notification: object) -> None:
    """`Client._note_change` has taken every notification."""
