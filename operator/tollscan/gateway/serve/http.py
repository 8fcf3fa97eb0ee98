"""Serve Streamable HTTP at /mcp, with sessions for clients that initialize and without for revision 2026-07-28."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ssl import SSLContext
from typing import Any

from aiohttp import web
from mcp.shared.inbound import (
    ERROR_CODE_HTTP_STATUS,
    InboundLadderRejection,
    classify_inbound_request,
    find_duplicated_routing_header,
)
from mcp_types import HEADER_MISMATCH, INVALID_PARAMS, INVALID_REQUEST
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tollscan.gateway.client import Request
from tollscan.gateway.core import Gateway
from tollscan.gateway.messages import (
    MAX_MESSAGE_BYTES,
    TOO_LARGE,
    Message,
    RpcError,
    checked,
    decode,
    encode,
    id_of,
    is_request,
    is_stateless,
    object_at,
)
from tollscan.gateway.serve.access import Access
from tollscan.gateway.serve.sessions import HttpSession, SessionLimits, Sessions
from tollscan.gateway.serve.streams import Stream
from tollscan.gateway.upstream.http import REVISION_HEADER, SESSION_HEADER

PATH = "/mcp"

_SHUTDOWN_SECONDS = 1


@asynccontextmanager
async def serving_http(
    gateway: Gateway, host: str | None, port: int, access: Access, limits: SessionLimits, tls: SSLContext | None = None
) -> AsyncIterator[int]:
    """Serve until the block ends, and then end every session. Yields the port, which is chosen if `port` is 0."""
    sessions = Sessions(gateway, limits)
    server = web.Server(_Endpoint(sessions, access).handle, handler_cancellation=True, access_log=None)
    runner = web.ServerRunner(server, shutdown_timeout=_SHUTDOWN_SECONDS)
    await runner.setup()
    expiring = asyncio.create_task(sessions.expire_forever())
    try:
        await web.TCPSite(runner, host, port, ssl_context=tls).start()
        yield runner.addresses[0][1]
    finally:
        expiring.cancel()
        await runner.cleanup()
        await sessions.close()


class _Endpoint:
    def __init__(self, sessions: Sessions, access: Access) -> None:
        self._sessions = sessions
        self._access = access

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path == "/healthz":
            return web.Response(text="ok")
        caller = await self._access.caller_of(request)
        if request.path == "/metrics":
            return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})
        if request.path.removesuffix("/") != PATH:
            raise web.HTTPNotFound(text=f"The gateway serves MCP at {PATH}.")
        if request.method == "POST":
            return await self._post(request, caller)
        if request.method not in ("GET", "DELETE") or SESSION_HEADER not in request.headers:
            raise web.HTTPMethodNotAllowed(request.method, ["POST"])
        found = self._session_of(request, caller)
        if request.method == "GET":
            return await _listen(request, found)
        self._sessions.end(found)
        return web.Response()

    async def _post(self, request: web.BaseRequest, caller: str) -> web.StreamResponse:
        # A web page cannot send this type to another origin without asking first.
        if not request.headers.get("Content-Type", "").lower().startswith("application/json"):
            raise web.HTTPUnsupportedMediaType(text="Send Content-Type: application/json.")
        body, value = await _read(request), None
        if body is None:
            return _json(RpcError(INVALID_REQUEST, f"The message is {TOO_LARGE}.").reply_to(None), 413)
        try:
            value = decode(body)
            return await self._dispatch(request, checked(value), caller)
        except RpcError as error:
            return _json(error.reply_to(id_of(value)), 400)

    async def _dispatch(self, request: web.BaseRequest, message: Message, caller: str) -> web.StreamResponse:
        revision = request.headers.get(REVISION_HEADER)
        has_session = SESSION_HEADER in request.headers
        if is_stateless(message) or not (has_session or revision is None or revision in HANDSHAKE_PROTOCOL_VERSIONS):
            return await self._answer_stateless(request, message, caller)
        if message.get("method") == "initialize" and is_request(message):
            return await self._initialize(request, message, caller)
        found = self._session_of(request, caller)
        if is_request(message):
            return await _answer_in_session(request, message, found, Stream(), {})
        found.session.take(message)
        return web.Response(status=202)

    def _session_of(self, request: web.BaseRequest, caller: str) -> HttpSession:
        if SESSION_HEADER not in request.headers:
            raise web.HTTPBadRequest(text=f"Send initialize first, and then its {SESSION_HEADER} with each request.")
        found = self._sessions.find(request.headers[SESSION_HEADER], caller)
        if request.headers.get(REVISION_HEADER) not in (None, found.revision, *HANDSHAKE_PROTOCOL_VERSIONS):
            raise web.HTTPBadRequest(text=f"The {REVISION_HEADER} is not this session's.")
        return found

    async def _initialize(self, request: web.BaseRequest, message: Message, caller: str) -> web.StreamResponse:
        created, stream = self._sessions.create(caller), Stream()
        try:
            return await _answer_in_session(request, message, created, stream, {SESSION_HEADER: created.id})
        finally:
            created.revision = object_at(stream.reply, "result").get("protocolVersion")
            if created.revision is None:
                self._sessions.end(created)

    async def _answer_stateless(self, request: web.BaseRequest, message: Message, caller: str) -> web.StreamResponse:
        if not is_request(message):
            # This revision has no notifications over HTTP, and one client must not cancel another's request by its id.
            return web.Response(status=202)
        _check_envelope(request, message)
        stream = Stream()
        task = self._sessions.stateless(caller).session.start(Request(message, stream, request.headers))
        try:
            await stream.wait()
            if reply := stream.sole_reply:
                return _json(reply, _status_of(reply))
            return await _write_events(request, stream, {})
        finally:
            # Here, leaving is how a client cancels.
            task.cancel()


async def _answer_in_session(
    request: web.BaseRequest, message: Message, found: HttpSession, stream: Stream, headers: dict[str, str]
) -> web.StreamResponse:
    """If the client leaves, the request runs on, as these revisions require."""
    found.streams.responses.append(stream)
    found.streams.send_backlog()
    found.session.start(Request(message, stream, request.headers))
    try:
        await stream.wait()
        if reply := stream.sole_reply:
            return _json(reply, 200, headers if "result" in reply else None)
        return await _write_events(request, stream, headers)
    finally:
        stream.is_open = False
        found.streams.responses.remove(stream)


async def _listen(request: web.BaseRequest, found: HttpSession) -> web.StreamResponse:
    """Serve the session's GET stream. A new one replaces the old, whose client may be gone without a word."""
    if found.streams.listener is not None:
        found.streams.listener.finish(None)
    found.streams.listener = stream = Stream()
    found.streams.send_backlog()
    try:
        return await _write_events(request, stream, {})
    finally:
        if found.streams.listener is stream:
            found.streams.listener = None


async def _write_events(request: web.BaseRequest, stream: Stream, headers: dict[str, str]) -> web.StreamResponse:
    with suppress(ConnectionError):
        return await stream.write_events(request, headers)
    return web.Response()


async def _read(request: web.BaseRequest) -> bytes | None:
    """The body, or None if it is past the limit."""
    if (request.content_length or 0) > MAX_MESSAGE_BYTES:
        return None
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body = bytearray()
    while chunk := await request.content.readany():
        body += chunk
        if len(body) > MAX_MESSAGE_BYTES:
            return None
    return bytes(body)


def _check_envelope(request: web.BaseRequest, message: Message) -> None:
    """A stateless request's headers must say what its body says, since other proxies may act on them."""
    if repeated := find_duplicated_routing_header(request.headers.items()):
        raise RpcError(HEADER_MISMATCH, f"The header {repeated} appears more than once.")
    name_param = "taskId" if message["method"].startswith("tasks/") else None
    route = classify_inbound_request(message, headers=request.headers, name_param=name_param)
    if isinstance(route, InboundLadderRejection):
        raise RpcError(route.code, route.message, route.data)


def _status_of(reply: Message) -> int:
    """The envelope was checked, so invalid params are a handler's ordinary failure, which has status 200."""
    code: Any = object_at(reply, "error").get("code")
    return ERROR_CODE_HTTP_STATUS.get(code, 200) if isinstance(code, int) and code != INVALID_PARAMS else 200


def _json(reply: Message, status: int, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(body=encode(reply), status=status, headers=headers, content_type="application/json")
