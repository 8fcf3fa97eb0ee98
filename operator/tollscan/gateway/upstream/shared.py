"""One server process for every session, as when it runs in a pod of its own.

The process has one `Connection`, which keeps the sessions' ids and progress tokens apart. This keeps a session from
hearing, or changing, what belongs to another.
"""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import INVALID_PARAMS, INVALID_REQUEST, METHOD_NOT_FOUND
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

from tollscan.gateway.client import Channel
from tollscan.gateway.messages import (
    Message,
    RequestId,
    RpcError,
    as_id,
    encode,
    id_of,
    is_request,
    is_stateless,
    notification,
    object_at,
    result_for,
)
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.connection import LISTEN, Connection
from tollscan.gateway.upstream.interface import Launch, NotDeliveredError, Receiver, ServerError, Transport
from tollscan.model.handshake import initialize_params
from tollscan.model.surface import LIST_METHODS

HANDSHAKE_SECONDS = 120
ABANDONED_SECONDS = 60
"""How long a request that was cancelled may still be what the server is working on."""

# The process is no one caller's, so it gets no one's roots.
_OWN_ANSWERS: dict[str, Message] = {"ping": {}, "roots/list": {"roots": []}}
# These tell the server nothing that belongs to a caller.
_INQUIRIES = frozenset({*LIST_METHODS.values(), LISTEN, "ping", "server/discover", "logging/setLevel"})


class SharedServer:
    """A `Launch` whose connections are shares of one."""

    def __init__(
        self, launch: Launch, revision: str, call_seconds: float, restart: Callable[[], Awaitable[None]]
    ) -> None:
        """`revision` is the one that was scanned. `restart` replaces a process that takes no second handshake."""
        self._launch = launch
        self._revision = revision
        self._call_seconds = call_seconds
        self._restart = restart
        self._starting: asyncio.Task[_Process] | None = None

    async def open(self, receiver: Receiver) -> Transport:
        starting = self._starting
        if starting is None or (starting.done() and (starting.exception() or not starting.result().connection.is_open)):
            starting = self._starting = asyncio.create_task(self._start())
        return _Share(await asyncio.shield(starting), receiver)

    async def _start(self) -> "_Process":
        if process := await self._connect():
            return process
        await self._restart()
        if process := await self._connect():
            return process
        raise ServerError("The server takes no handshake, even after a restart. Its log may say why.")

    async def _connect(self) -> "_Process | None":
        process, is_usable = _Process(self._call_seconds), False
        try:
            await process.connection.open(self._launch)
            is_usable = self._revision > LATEST_HANDSHAKE_VERSION or await process.shake_hands(self._revision)
        finally:
            if not is_usable:
                await process.connection.close("The handshake failed.")
        return process if is_usable else None


class _Process:
    def __init__(self, call_seconds: float) -> None:
        # An earlier gateway's requests may still be answered on the same stdout.
        self.connection = Connection(self._from_server, call_seconds, random.randrange(2**30), self._on_end)
        self.opening: Message | None = None
        """The result of `initialize`. None for a server that is stateless."""
        self.shares: set[_Share] = set()
        self.callers: set[str] = set()
        """Those who have given it work, which it may go on with after its reply."""
        self._abandoned_until: dict[_Share, float] = {}
        self._tasks = Tasks()

    async def shake_hands(self, revision: str) -> bool:
        request = {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": initialize_params(revision)}
        with suppress(TimeoutError):
            async with asyncio.timeout(HANDSHAKE_SECONDS):
                self.opening = object_at(await self.connection.request(request), "result") or None
        if self.opening is not None:
            # A list of tasks would show everyone's.
            object_at(self.opening, "capabilities", "tasks").pop("list", None)
            await self.connection.send(notification("notifications/initialized"))
        return self.opening is not None

    def note_abandoned(self, share: "_Share") -> None:
        now = time.monotonic()
        self._abandoned_until = {each: until for each, until in self._abandoned_until.items() if until > now}
        self._abandoned_until[share] = now + ABANDONED_SECONDS

    def _only_cause(self) -> "_Share | None":
        """The share that caused what the server sends now, if no other caller can have, and likely no other share."""
        now = time.monotonic()
        running = {share for share in self.shares if share.running}
        if len(self.callers | {share.receiver.caller for share in running}) > 1:
            return None
        abandoned = {share for share, until in self._abandoned_until.items() if until > now}
        return running.pop() if len(running) == 1 and abandoned <= running else None

    def _from_server(self, connection: Connection, message: Message, channel: Channel | None) -> None:
        method, params = message["method"], object_at(message, "params")
        if is_request(message):
            self._route_request(message)
        elif method == "notifications/progress" or SUBSCRIPTION_ID_META_KEY in object_at(params, "_meta"):
            if channel is not None:
                channel.send(message)
        else:
            for share in self._audience(method, params):
                share.receiver.receive(encode(message))

    def _audience(self, method: str, params: Message) -> list["_Share"]:
        if method.endswith("/list_changed"):
            return list(self.shares)
        if method == "notifications/resources/updated":
            return [share for share in self.shares if str(params.get("uri")) in share.subscriptions]
        if method == "notifications/cancelled":
            return [share for share in self.shares if as_id(params.get("requestId")) in share.asked]
        if method.startswith("notifications/tasks"):
            return [share for share in self.shares if str(params.get("taskId")) in share.task_ids]
        cause = self._only_cause()
        return [cause] if cause else []

    def _route_request(self, request: Message) -> None:
        if request["method"] in _OWN_ANSWERS:
            reply = result_for(request, _OWN_ANSWERS[request["method"]])
        elif cause := self._only_cause():
            cause.asked.add(request["id"])
            cause.receiver.receive(encode(request))
            return
        else:
            reply = _declined(request["id"])
        self.tell(reply)

    def tell(self, message: Message) -> None:
        async def send() -> None:
            with suppress(ServerError):
                await self.connection.send(message)

        self._tasks.start(send())

    def _on_end(self, cause: str) -> None:
        for share in list(self.shares):
            share.receiver.lose(cause)


class _Share:
    """One session's `Transport`."""

    def __init__(self, process: _Process, receiver: Receiver) -> None:
        self.receiver = receiver
        self.running = 0
        self.asked: set[RequestId | None] = set()
        """The server's requests that it has been sent, and so may answer."""
        self.subscriptions: set[str] = set()
        self.task_ids: set[str] = set()
        self._process = process
        process.shares.add(self)

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        """A notification is dropped: it would speak for every session, and cancelling this cancels a request."""
        if not self._process.connection.is_open:
            self.receiver.lose("The connection to the server has ended.")
            raise NotDeliveredError("The connection to the server has ended.")
        if is_request(message):
            reply = self._own_reply(message) or await self._forward(message)
            self.receiver.receive(encode(reply))
        elif "method" not in message and id_of(message) in self.asked:
            self.asked.remove(message["id"])
            await self._process.connection.send(message)

    def _own_reply(self, request: Message) -> Message | None:
        method, params, opening = request["method"], object_at(request, "params"), self._process.opening
        if method == "tasks/list" or (opening is not None and is_stateless(request)):
            return RpcError(METHOD_NOT_FOUND, "Method not found").reply_to(request["id"])
        if opening is None and not is_stateless(request):
            return RpcError(INVALID_REQUEST, "The server speaks only revision 2026-07-28.").reply_to(request["id"])
        if method == "initialize" and opening is not None:
            asked, spoken = params.get("protocolVersion"), str(opening.get("protocolVersion"))
            revision = min(asked, spoken) if asked in HANDSHAKE_PROTOCOL_VERSIONS else spoken
            return result_for(request, opening | {"protocolVersion": revision})
        if method.startswith("tasks/") and str(params.get("taskId")) not in self.task_ids:
            return RpcError(INVALID_PARAMS, "This session has no such task.").reply_to(request["id"])
        if method == "resources/unsubscribe":
            self.subscriptions.discard(uri := str(params.get("uri")))
            if any(uri in share.subscriptions for share in self._process.shares):
                return result_for(request, {})
        return None

    async def _forward(self, request: Message) -> Message:
        is_work = request["method"] != LISTEN
        self.running += is_work
        if request["method"] not in _INQUIRIES:
            self._process.callers.add(self.receiver.caller)
        try:
            reply = await self._process.connection.request(request, _Route(self.receiver))
        except BaseException:
            self._process.note_abandoned(self)
            raise
        finally:
            self.running -= is_work
        result = object_at(reply, "result")
        if task_id := object_at(result, "task").get("taskId") or result.get("taskId"):
            self.task_ids.add(str(task_id))
            self._process.note_abandoned(self)
        if request["method"] == "resources/subscribe" and "result" in reply:
            self.subscriptions.add(str(object_at(request, "params").get("uri")))
        return reply

    async def close(self) -> None:
        self._process.shares.discard(self)
        for request_id in self.asked:
            self._process.tell(_declined(request_id))


class _Route:
    """The `Channel` for a request's progress or subscription, which the session's own connection routes onward."""

    is_open = True

    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver

    def send(self, message: Message) -> None:
        self._receiver.receive(encode(message))


def _declined(request_id: RequestId | None) -> Message:
    return RpcError(INVALID_REQUEST, "The gateway cannot tell which client to ask.").reply_to(request_id)
