"""A server at a URL, over Streamable HTTP or the older HTTP+SSE."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from aiohttp import ClientResponse
from mcp.shared.inbound import NAME_BEARING_METHODS, encode_header_value
from mcp_types import METHOD_NOT_FOUND, PROTOCOL_VERSION_META_KEY

from tollscan.gateway.framing import Event, Oversized, events
from tollscan.gateway.messages import Message, RpcError, decode, encode, id_of, is_request, is_stateless, object_at
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.interface import NotDeliveredError, Receiver, ServerError, Transport, unanswered
from tollscan.gateway.upstream.oauth import AccessError, AuthorizedOrigin, RedactingReceiver
from tollscan.gateway.upstream.origin import (
    EVENT_STREAM,
    Origin,
    body_chunks,
    is_event_stream,
    status_error,
    whole_body,
)
from tollscan.gateway.upstream.sse import open_sse
from tollscan.transport.login import Login
from tollscan.transport.oauth import Tokens

REVISION_HEADER = "MCP-Protocol-Version"
SESSION_HEADER = "Mcp-Session-Id"

_POST_HEADERS = {"Content-Type": "application/json", "Accept": f"application/json, {EVENT_STREAM}"}
_NAME_PARAMS = {**NAME_BEARING_METHODS, **dict.fromkeys(("tasks/get", "tasks/update", "tasks/cancel"), "taskId")}
_FIT_FOR_A_HEADER = re.compile(r"[!-~][ -~]{0,4095}")
_SESSION_LOST = "The server no longer knows the session."
_GOODBYE_SECONDS = 1
_SHORTEST_RETRY_SECONDS = 0.1


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    transport: Literal["http", "sse"] = "http"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    ca_pem: str | None = None
    login: Login | None = None

    @cached_property
    def _tokens(self) -> Tokens | None:
        """Shared by all sessions, so that each does not ask the issuer."""
        return Tokens(self.url, self.login, self.ca_pem, name="the server") if self.login else None

    async def open(self, receiver: Receiver) -> Transport:
        origin: Origin
        if self._tokens:
            origin = AuthorizedOrigin(self.url, self.headers, self.ca_pem, self._tokens)
            receiver = RedactingReceiver(receiver, self._tokens)
        else:
            origin = Origin(self.url, self.headers, self.ca_pem)
        return await open_sse(origin, receiver) if self.transport == "sse" else _StreamableHttp(origin, receiver)


@dataclass
class _Position:
    """Where an event stream is resumed, and after how long."""

    event_id: str | None = None
    retry_seconds: float = 1

    def advance(self, event: Event) -> None:
        if event.id is not None and _FIT_FOR_A_HEADER.fullmatch(event.id):
            self.event_id = event.id
        if event.retry_seconds is not None:
            self.retry_seconds = max(event.retry_seconds, _SHORTEST_RETRY_SECONDS)


class _StreamableHttp:
    def __init__(self, origin: Origin, receiver: Receiver) -> None:
        self._origin = origin
        self._url = origin.url
        self._receiver = receiver
        self._session_headers: dict[str, str] = {}
        self._tasks = Tasks()
        self._listener: asyncio.Task[None] | None = None

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        """For a request, this returns once its reply has been received."""
        routing = {**headers, **_routing_headers(message)} if is_stateless(message) else self._session_headers
        if message.get("method") == "notifications/cancelled" and not self._session_headers:
            # Without `initialize`, closing the request's connection has cancelled it.
            return
        response = await self._origin.send("POST", self._url, _POST_HEADERS | routing, encode(message))
        self._url = response.url
        if not is_request(message):
            response.release()
            if message.get("method") == "notifications/initialized":
                self._listener = self._listener or self._tasks.start(self._listen())
            return
        if is_event_stream(response):
            reply = await self._read_stream(response, message["id"])
        else:
            reply = await self._read_body(response, message["id"])
        if message["method"] == "initialize":
            self._note_session(response, reply)

    def _note_session(self, response: ClientResponse, reply: bytes | Oversized) -> None:
        revision = object_at(_parsed(reply), "result").get("protocolVersion")
        named = {REVISION_HEADER: revision, SESSION_HEADER: response.headers.get(SESSION_HEADER)}
        self._session_headers = {
            name: value
            for name, value in named.items()
            if isinstance(value, str) and _FIT_FOR_A_HEADER.fullmatch(value)
        }

    async def _read_body(self, response: ClientResponse, request_id: int) -> bytes | Oversized:
        async with response:
            if response.status in (401, 403):
                raise status_error(response)
            body = await whole_body(response)
        if response.status in (400, 404) and SESSION_HEADER in self._session_headers:
            self._check_session(response.status, _parsed(body), request_id)
        self._receiver.receive(body, request_id)
        if self._receiver.awaits_reply(request_id):
            raise status_error(response)
        return body

    def _check_session(self, status: int, body: object, request_id: int) -> None:
        """MCP says 404 for a lost session, but many servers say 400. Some also say 404 for an unknown method."""
        if object_at(body, "error").get("code") == METHOD_NOT_FOUND:
            return
        if status == 404 or "session" in str(body).lower():
            self._receiver.lose(_SESSION_LOST)
            raise unanswered(_SESSION_LOST) if id_of(body) == request_id else NotDeliveredError(_SESSION_LOST)

    async def _read_stream(self, response: ClientResponse, request_id: int) -> bytes | Oversized:
        """Receive events up to the reply. A stream that ends early is resumed, which does not repeat the request."""
        position = _Position()
        while True:
            stream = self._receive_events(response, position, request_id)
            async for frame in stream:
                if not self._receiver.awaits_reply(request_id):
                    self._drain(response, stream)
                    return frame
            resumed = await self._resume(position) if position.event_id is not None else None
            if resumed is None:
                raise unanswered("The server ended its event stream before it answered.")
            response = resumed

    def _drain(self, response: ClientResponse, stream: AsyncIterator[object]) -> None:
        """Read a stream to its end in the background, so that its connection can be used again."""

        async def read() -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    async for _ in stream:
                        pass

        self._tasks.start(read()).add_done_callback(lambda _: response.close())

    async def _receive_events(
        self, response: ClientResponse, position: _Position, cause: int | None
    ) -> AsyncIterator[bytes | Oversized]:
        """Hand each message to the receiver, and then yield it. A broken connection only ends the stream."""
        with suppress(ServerError), closing(response):
            async for event in events(body_chunks(response)):
                if isinstance(event, Event):
                    position.advance(event)
                    if event.is_message:
                        self._receiver.receive(event.data, cause)
                        yield event.data
                elif cause is not None:
                    self._receiver.receive(event, cause)
                    yield event

    async def _resume(self, position: _Position) -> ClientResponse | None:
        await asyncio.sleep(position.retry_seconds)
        return await self._get(position)

    async def _get(self, position: _Position) -> ClientResponse | None:
        resumption = {} if position.event_id is None else {"Last-Event-ID": position.event_id}
        response = await self._origin.send(
            "GET", self._url, {"Accept": EVENT_STREAM} | self._session_headers | resumption
        )
        if is_event_stream(response):
            return response
        response.release()
        return None

    async def _listen(self) -> None:
        """Keep open the stream for messages that belong to no request, as long as the server offers it."""
        position = _Position()
        while True:
            try:
                if (response := await self._get(position)) is None:
                    return
                async for _ in self._receive_events(response, position, None):
                    pass
            except AccessError:
                return
            except ServerError:
                pass
            await asyncio.sleep(position.retry_seconds)

    async def close(self) -> None:
        await self._tasks.cancel()
        if SESSION_HEADER in self._session_headers:
            with suppress(ServerError, TimeoutError):
                async with asyncio.timeout(_GOODBYE_SECONDS):
                    (await self._origin.send("DELETE", self._url, self._session_headers)).release()
        await self._origin.close()


def _routing_headers(message: Message) -> dict[str, str]:
    """Derive the headers from the body that is sent, so that the two cannot disagree."""
    params = message["params"]
    values = {
        REVISION_HEADER: params["_meta"][PROTOCOL_VERSION_META_KEY],
        "Mcp-Method": message["method"],
        "Mcp-Name": params.get(_NAME_PARAMS.get(message["method"])),
    }
    return {name: encode_header_value(value) for name, value in values.items() if isinstance(value, str)}


def _parsed(frame: bytes | Oversized) -> object:
    with suppress(RpcError):
        return decode(frame) if isinstance(frame, bytes) else None
    return frame
