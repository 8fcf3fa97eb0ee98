"""Streamable HTTP and HTTP+SSE, through the SDK's transports.

The SDK keeps the session, resumes streams and routes messages. Under it, an httpx2 transport sends its requests through
the `Origin`, passes every reply through the `MessageReader`, and explains failures that the SDK would flatten.
"""

import itertools
import json
import re
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager, suppress
from typing import Any

import anyio
import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import MCP_SESSION_ID, streamable_http_client
from mcp.shared.message import SessionMessage
from mcp_types import INTERNAL_ERROR, ErrorData, JSONRPCError, JSONRPCMessage, JSONRPCResponse

from tollscan.transport.errors import TransportError, unreadable
from tollscan.transport.http_errors import REFUSING_STATUSES, media_type, refusal, shown
from tollscan.transport.messages import MessageReader
from tollscan.transport.origin import Origin
from tollscan.transport.streams import Incoming, Streams, in_background, ungrouped_errors

_EVENT_STREAM = "text/event-stream"
_FIT_FOR_A_HEADER = re.compile(r"[!-~](?:[ -~]{0,4094}[!-~])?")
_MIN_RETRY_MILLISECONDS = 100
_GOODBYE_SECONDS = 0.5


def open_http(origin: Origin, reader: MessageReader) -> AbstractAsyncContextManager[Streams]:
    def connect(client: httpx2.AsyncClient) -> AbstractAsyncContextManager[Any]:
        return streamable_http_client(str(origin.url), http_client=client, max_sse_event_size=None)

    return _StreamableHttp(origin, reader).open(connect)


def open_sse(origin: Origin, reader: MessageReader) -> AbstractAsyncContextManager[Streams]:
    def connect(client: httpx2.AsyncClient) -> AbstractAsyncContextManager[Any]:
        return sse_client(str(origin.url), httpx_client_factory=lambda *_, **__: client, max_sse_event_size=None)

    return _LegacySse(origin, reader).open(connect)


class _CheckedTransport(httpx2.AsyncBaseTransport):
    """What the two share. The first failure ends the connection, and is the last item that its user reads."""

    def __init__(self, origin: Origin, reader: MessageReader) -> None:
        self._origin = origin
        self._reader = reader
        self._failure: TransportError | None = None
        self._forwarding = anyio.CancelScope()
        self._results: dict[int, dict[str, Any]] = {}
        """The SDK is given only a number in place of each, since parsing a large one again doubles its cost."""
        self._numbers = itertools.count()

    @asynccontextmanager
    async def open(
        self, connect: Callable[[httpx2.AsyncClient], AbstractAsyncContextManager[Any]]
    ) -> AsyncIterator[Streams]:
        client = httpx2.AsyncClient(transport=self)
        client.headers.clear()
        to_client, from_server = anyio.create_memory_object_stream[Incoming]()

        async def forward(from_sdk: AsyncIterable[Incoming]) -> None:
            with to_client, suppress(anyio.BrokenResourceError):
                with self._forwarding:
                    async for item in from_sdk:
                        if isinstance(item, SessionMessage) and isinstance(item.message, JSONRPCResponse):
                            item.message.result = self._results.pop(item.message.result["number"])
                        await to_client.send(item)
                await to_client.send(self._failure or self._lost("ended its event stream before it answered"))

        try:
            with to_client, from_server, ungrouped_errors():
                # A clone, because the SDK crashes if its own stream is closed while a request is under way.
                async with (
                    connect(client) as (read, write),
                    write.clone() as to_server,
                    in_background(lambda: forward(read)),
                ):
                    yield from_server, to_server
        except httpx2.HTTPStatusError as error:
            raise self._failure or error from None

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        try:
            return await self._exchange(request)
        except TransportError as error:
            self._fail(error)
            return httpx2.Response(httpx2.codes.BAD_GATEWAY)

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        raise NotImplementedError

    async def _send(self, request: httpx2.Request) -> httpx2.Response:
        # The user's own Host header must win.
        headers = {name: value for name, value in request.headers.items() if name != "host"}
        return await self._origin.send(request.method, request.url, headers, request.content or None)

    def _fail(self, error: TransportError) -> None:
        self._failure = self._failure or error
        self._forwarding.cancel()

    def _lost(self, how: str) -> TransportError:
        return TransportError("ConnectionLost", f"{shown(self._origin.url)} {how}. Check the server's log.")

    async def _events(self, response: httpx2.Response) -> AsyncGenerator[httpx2.ServerSentEvent]:
        """The events with their bytes intact, as Latin-1, so that the reader can tell if they are UTF-8."""

        async def body() -> AsyncIterator[bytes]:
            async for chunk in chunks:
                yield chunk
            yield b"\n\n"

        headers = {"content-type": f"{_EVENT_STREAM}; charset=latin-1"}
        async with aclosing(response), aclosing(self._origin.chunks(response, self._reader, by_line=True)) as chunks:
            decoded = httpx2.Response(200, headers=headers, content=body(), request=response.request)
            async for event in httpx2.EventSource(decoded, max_event_size=None):
                yield event

    async def _checked(
        self, events: AsyncGenerator[httpx2.ServerSentEvent], first: bytes = b""
    ) -> AsyncIterator[bytes]:
        """The event stream that the SDK reads. If it merely breaks off, the SDK resumes it or reports its end."""
        try:
            async with aclosing(events):
                yield first
                async for event in events:
                    if event.event == "endpoint" and not first:
                        raise TransportError("NotMcp", f"{shown(self._origin.url)} speaks the sse transport. Use that.")
                    if event.event == "message":
                        yield self._as_events(self._reader.read(event.data.encode("latin-1")))
                    yield _resumption_of(event)
        except TransportError as error:
            if error.reason != "ConnectionLost":
                self._fail(error)

    def _as_events(self, messages: list[JSONRPCMessage]) -> bytes:
        for message in messages:
            if isinstance(message, JSONRPCError):
                message.error.message = self._origin.redact(message.error.message)
            elif isinstance(message, JSONRPCResponse):
                self._results[number := next(self._numbers)] = message.result
                message.result = {"number": number}
        return b"".join(b"data: %b\n\n" % each.model_dump_json(exclude_unset=True).encode() for each in messages)


class _StreamableHttp(_CheckedTransport):
    def __init__(self, origin: Origin, reader: MessageReader) -> None:
        super().__init__(origin, reader)
        self._has_replied = False
        self._unanswered: set[str] = set()

    def _as_events(self, messages: list[JSONRPCMessage]) -> bytes:
        """The SDK takes any reply on a request's stream for its answer, while other clients go by the id."""
        reply_ids = {str(each.id) for each in messages if isinstance(each, JSONRPCResponse)}
        if reply_ids - self._unanswered:
            raise unreadable("a reply with the id of another request")
        self._unanswered -= reply_ids
        return super()._as_events(messages)

    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        if request.method == "POST":
            message = json.loads(request.content)
            response = await self._send(request)
            if "id" in message and "method" in message:
                return await self._answer(message, response)
            await response.aclose()
            return httpx2.Response(httpx2.codes.ACCEPTED)
        # A server need not offer a stream to GET, nor let a session be deleted.
        with suppress(TransportError), anyio.move_on_after(_GOODBYE_SECONDS if request.method == "DELETE" else None):
            response = await self._send(request)
            if request.method == "GET" and _is_event_stream(response):
                return _event_response(response, self._checked(self._events(response)))
            await response.aclose()
        return httpx2.Response(httpx2.codes.METHOD_NOT_ALLOWED)

    async def _answer(self, request: dict[str, Any], response: httpx2.Response) -> httpx2.Response:
        self._unanswered.add(str(request["id"]))
        if _is_event_stream(response):
            self._has_replied = True
            return _event_response(response, self._checked(self._events(response)))
        async with aclosing(response):
            if response.status_code in REFUSING_STATUSES:
                raise refusal(self._origin.url, response)
            body = await self._origin.read(response, self._reader)
        if _has_lost_session(response, body):
            raise self._lost("no longer knows the session")
        messages = self._reader.read(body)
        if any(isinstance(message, JSONRPCResponse | JSONRPCError) for message in messages):
            self._has_replied = True
        elif self._has_replied or (response.status_code == 400 and request["method"] == "initialize"):
            # Other requests may still succeed, as server/discover does where a stateless server refuses initialize.
            error = ErrorData(code=INTERNAL_ERROR, message=f"HTTP {response.status_code} and no JSON-RPC reply")
            messages.append(JSONRPCError(jsonrpc="2.0", id=request["id"], error=error))
        else:
            raise refusal(self._origin.url, response)
        return _event_response(response, self._as_events(messages))


class _LegacySse(_CheckedTransport):
    async def _exchange(self, request: httpx2.Request) -> httpx2.Response:
        response = await self._send(request)
        if request.method == "GET":
            return await self._open_stream(response)
        await response.aclose()
        if response.is_success or not {"id", "method"} <= json.loads(request.content).keys():
            return httpx2.Response(httpx2.codes.ACCEPTED)
        if response.status_code in REFUSING_STATUSES:
            raise refusal(self._origin.url, response)
        answered = f"takes its messages at {self._origin.redact(shown(request.url))}, which answered HTTP "
        answered += str(response.status_code)
        if self._reader.has_read_result:
            raise self._lost(answered)
        advice = "If a proxy serves it under a path prefix, have the server put that prefix in the endpoint it names."
        raise TransportError("HttpError", f"{shown(self._origin.url)} {answered}. {advice}")

    async def _open_stream(self, response: httpx2.Response) -> httpx2.Response:
        """Wait for the endpoint here, since the SDK hangs if the stream fails before naming one."""
        events = self._events(response)
        if _is_event_stream(response):
            async for event in events:
                if event.event == "endpoint":
                    endpoint = self._origin.resolve(response.url, event.data.strip(), is_redirect=False)
                    first = f"event: endpoint\ndata: {endpoint}\n\n".encode()
                    return _event_response(response, self._checked(events, first))
        await response.aclose()
        raise refusal(self._origin.url, response)


def _is_event_stream(response: httpx2.Response) -> bool:
    return response.is_success and media_type(response) == _EVENT_STREAM


def _has_lost_session(response: httpx2.Response, body: bytes) -> bool:
    """MCP says 404, but many servers answer 400. Some also use 404 for a method that they do not know."""
    if MCP_SESSION_ID not in response.request.headers or b"-32601" in body:
        return False
    return response.status_code == 404 or (response.status_code == 400 and b"session" in body.lower())


def _event_response(original: httpx2.Response, content: bytes | AsyncIterator[bytes]) -> httpx2.Response:
    headers = {"content-type": _EVENT_STREAM}
    if original.is_success and _FIT_FOR_A_HEADER.fullmatch(session := original.headers.get(MCP_SESSION_ID, "")):
        headers[MCP_SESSION_ID] = session
    return httpx2.Response(200, headers=headers, content=content)


def _resumption_of(event: httpx2.ServerSentEvent) -> bytes:
    """The fields with which the SDK resumes a stream that ends early."""
    if not _FIT_FOR_A_HEADER.fullmatch(event.id):
        return b""
    retry = "" if event.retry is None else f"retry: {max(event.retry, _MIN_RETRY_MILLISECONDS)}\n"
    return f"id: {event.id}\n{retry}\n".encode()
