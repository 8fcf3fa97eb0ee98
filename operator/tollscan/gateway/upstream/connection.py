"""One connection to the server: it gives each request a fresh id, and routes what comes back to whoever caused it."""

import asyncio
import json
import logging
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY

from tollscan.gateway.client import Channel
from tollscan.gateway.framing import Oversized
from tollscan.gateway.messages import (
    TOO_LARGE,
    Message,
    RpcError,
    as_id,
    checked,
    decode,
    id_of,
    notification,
    object_at,
    with_meta,
    with_params,
)
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.interface import Launch, NotDeliveredError, ServerError, Transport, unanswered

log = logging.getLogger(__name__)

LISTEN = "subscriptions/listen"
NO_HEADERS: Mapping[str, str] = MappingProxyType({})

# Our id for the request, and the client's own token. A task's progress goes on after the request is answered.
_PROGRESS_TOKEN = re.compile(r"([0-9]{1,18}):(.+)")
_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result)"')
_GOODBYE_SECONDS = 0.5


@dataclass(slots=True)
class _Exchange:
    request: Message
    """As the client sent it."""
    channel: Channel | None
    reply: asyncio.Future[Message | ServerError]


class Connection:
    def __init__(
        self,
        on_message: Callable[["Connection", Message, Channel | None], None],
        call_seconds: float,
        last_id: int = 0,
        on_end: Callable[[str], None] = lambda cause: None,
        caller: str = "",
    ) -> None:
        """`on_message` gets the server's notifications and requests, with the channel of the request behind each."""
        self.is_open = True
        self.caller = caller
        self._on_message = on_message
        self._call_seconds = call_seconds
        self._last_id = last_id
        self._on_end = on_end
        self._exchanges: dict[Any, _Exchange] = {}
        self._transport: Transport | None = None
        self._tasks = Tasks()
        self._closing: asyncio.Task[None] | None = None

    async def open(self, launch: Launch) -> None:
        self._transport = await launch.open(self)

    async def request(
        self, request: Message, channel: Channel | None = None, headers: Mapping[str, str] = NO_HEADERS
    ) -> Message:
        """Return the server's reply, under the request's own id. Cancelling this cancels it at the server."""
        self._last_id = request_id = self._last_id + 1
        exchange = _Exchange(request, channel, asyncio.get_running_loop().create_future())
        self._exchanges[request_id] = exchange
        try:
            async with asyncio.timeout(None if request["method"] == LISTEN else self._call_seconds):
                await self.send(_renumbered(request, request_id), headers)
                reply = await exchange.reply
        except TimeoutError:
            self._cancel(request_id, "The gateway's time limit was reached")
            limit = f"{self._call_seconds:g} s, the gateway's --call-timeout"
            raise unanswered(f"The server did not answer within {limit}.") from None
        except asyncio.CancelledError as cancellation:
            self._cancel(request_id, *cancellation.args[:1])
            raise
        finally:
            del self._exchanges[request_id]
        if isinstance(reply, ServerError):
            raise reply
        reply["id"] = request["id"]
        if SUBSCRIPTION_ID_META_KEY in (meta := object_at(reply, "result", "_meta")):
            meta[SUBSCRIPTION_ID_META_KEY] = request["id"]
        return reply

    async def send(self, message: Message, headers: Mapping[str, str] = NO_HEADERS) -> None:
        if not self.is_open or self._transport is None:
            raise NotDeliveredError("The connection to the server has ended.")
        await self._transport.send(message, headers)

    def _cancel(self, request_id: int, reason: Any = None) -> None:
        params = {"requestId": request_id} | ({"reason": reason} if isinstance(reason, str) else {})

        async def tell() -> None:
            with suppress(ServerError, TimeoutError):
                async with asyncio.timeout(self._call_seconds):
                    await self.send(notification("notifications/cancelled", params))

        self._tasks.start(tell())

    def awaits_reply(self, request_id: int) -> bool:
        return request_id in self._exchanges and not self._exchanges[request_id].reply.done()

    def receive(self, frame: bytes | Oversized, cause: int | None = None) -> None:
        if isinstance(frame, Oversized):
            error = unanswered(f"The server sent a message {TOO_LARGE}.")
            known = cause or frame.request_id
            for request_id in list(self._exchanges) if known is None else [known]:
                self._settle(request_id, error)
            return
        for message in _messages_in(frame):
            if "method" in message:
                self._route(message, cause)
            elif "error" in message and not isinstance(id_of(message), int):
                self._settle(cause, message)
            else:
                self._settle(id_of(message), message)

    def _settle(self, request_id: Any, reply: Message | ServerError) -> None:
        if self.awaits_reply(request_id):
            self._exchanges[request_id].reply.set_result(reply)

    def _route(self, message: Message, cause: int | None) -> None:
        if message["method"] == "notifications/progress":
            self._route_progress(message)
        elif SUBSCRIPTION_ID_META_KEY in (meta := object_at(message, "params", "_meta")):
            if listener := self._exchanges.get(as_id(meta[SUBSCRIPTION_ID_META_KEY])):
                message = with_meta(message, {SUBSCRIPTION_ID_META_KEY: listener.request["id"]})
                self._on_message(self, message, listener.channel)
        else:
            exchange = self._exchanges.get(cause) if cause else self._only_exchange()
            self._on_message(self, message, exchange.channel if exchange else None)

    def _route_progress(self, message: Message) -> None:
        with suppress(ValueError, RecursionError):
            if parts := _PROGRESS_TOKEN.fullmatch(str(object_at(message, "params").get("progressToken"))):
                exchange = self._exchanges.get(int(parts[1]))
                message = with_params(message, {"progressToken": json.loads(parts[2])})
                self._on_message(self, message, exchange.channel if exchange else None)

    def _only_exchange(self) -> _Exchange | None:
        """On one stream, nothing says which request a message belongs to, unless only one is running."""
        running = [each for each in self._exchanges.values() if each.request["method"] != LISTEN]
        return running[0] if len(running) == 1 and not running[0].reply.done() else None

    def lose(self, cause: str) -> None:
        if self.is_open:
            log.warning("%s", cause)
            self._end(cause)

    async def close(self, cause: str) -> None:
        """End the connection and its process, and return once they are gone."""
        await self._tasks.wait(_GOODBYE_SECONDS)
        await asyncio.shield(self._end(cause))

    def _end(self, cause: str) -> asyncio.Task[None]:
        self.is_open = False
        for request_id in self._exchanges:
            self._settle(request_id, unanswered(cause))
        self._on_end(cause)
        self._closing = self._closing or asyncio.create_task(self._close_transport())
        return self._closing

    async def _close_transport(self) -> None:
        await self._tasks.cancel()
        transport, self._transport = self._transport, None
        if transport is not None:
            await transport.close()


def _renumbered(request: Message, request_id: int) -> Message:
    """Ids and progress tokens are unique only for one client, and not always that."""
    token = as_id(object_at(request, "params", "_meta").get("progressToken"))
    if token is not None:
        request = with_meta(request, {"progressToken": f"{request_id}:{json.dumps(token)}"})
    return request | {"id": request_id}


def _messages_in(frame: bytes) -> list[Message]:
    """Drop what is not JSON-RPC, such as a banner. As in a scan, a message may follow a banner on its line."""
    try:
        value = decode(frame)
        return list(map(_server_message, value if isinstance(value, list) else [value]))
    except RpcError:
        start = _MESSAGE_START.search(frame)
    with suppress(RpcError):
        if start and not frame.lstrip().startswith((b"{", b"[{")):
            return [_server_message(decode(frame[start.start() :]))]
    return []


def _server_message(value: Any) -> Message:
    """Some serializers write null for the half of a reply that is absent, and a scan accepts that."""
    if isinstance(value, dict) and "result" in value and "error" in value:
        for key in ("error", "result"):
            if value[key] is None:
                del value[key]
                break
    return checked(value)
