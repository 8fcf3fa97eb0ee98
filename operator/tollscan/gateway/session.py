"""One caller's conversation with the server. Every message in either direction passes here, whatever carries it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import unquote

from mcp_types import INTERNAL_ERROR, INVALID_REQUEST

from tollscan.gateway import metrics
from tollscan.gateway.audit import Attempt
from tollscan.gateway.calls import Calls, refusal_text
from tollscan.gateway.client import Channel, Client, Request
from tollscan.gateway.core import Gateway
from tollscan.gateway.enforce import UNAPPROVED, Decision, Outcome
from tollscan.gateway.link import Link
from tollscan.gateway.listings import Listings, empty_page
from tollscan.gateway.messages import REFUSED, Message, RequestId, RpcError, as_id, is_request, object_at
from tollscan.gateway.param_headers import param_headers
from tollscan.gateway.subscriptions import CHANGING_LISTS, Subscription, list_changed
from tollscan.gateway.tasks import Tasks, log_crash
from tollscan.gateway.upstream.connection import LISTEN, Connection
from tollscan.gateway.upstream.interface import NotDeliveredError, ServerError
from tollscan.model.pins import PINNED_LISTS, Kind
from tollscan.model.surface import LIST_METHODS

MAX_RUNNING_REQUESTS = 1_000

_CANCELLED = "notifications/cancelled"
_OPENING_METHODS = ("initialize", "server/discover")
_LIST_KEYS = {method: key for key, method in LIST_METHODS.items()}
_CHANGE_NOTICES: dict[str, Kind] = {
    "notifications/tools/list_changed": "tools",
    "notifications/prompts/list_changed": "prompts",
    "notifications/resources/list_changed": "resourceTemplates",
}
# A refused server's clients stay connected, so that they hear when it is served again.
_SERVED_WHEN_REFUSED = (*_OPENING_METHODS, "ping", "logging/setLevel", LISTEN, "tools/call", "prompts/get")


class Session:
    def __init__(self, gateway: Gateway, caller: str, channel: Channel | None) -> None:
        """`channel` takes the messages that belong to no request."""
        self.caller = caller
        self._gateway = gateway
        self._client = Client(caller, channel)
        self._link = Link(gateway, caller, self._from_server)
        self._listings = Listings(gateway, self._link, caller)
        self._calls = Calls(gateway, self._link, self._client, self._listings)
        self._tasks = Tasks()
        self._running: dict[Request, asyncio.Task[None]] = {}
        self._server_requests: dict[tuple[Connection, RequestId | None], asyncio.Task[None]] = {}
        self._subscriptions: set[Subscription] = set()
        self._advertised: list[str] = []
        self._notifying = asyncio.Lock()
        self._handlers: dict[str, Callable[[Request], Awaitable[Message]]] = {
            "initialize": self._initialize,
            "server/discover": self._listings.opening,
            "tools/call": self._calls.call_tool,
            "prompts/get": self._calls.get_prompt,
            "resources/list": self._listings.resources,
            "resources/read": self._read_resource,
            LISTEN: self._listen,
            **{LIST_METHODS[kind]: partial(self._listings.page, kind) for kind in PINNED_LISTS},
        }
        gateway.on_policy_change.add(self._on_policy_change)

    @property
    def is_busy(self) -> bool:
        return bool(self._running)

    @property
    def is_lost(self) -> bool:
        return self._link.is_refused

    async def wait_until_idle(self, timeout: float) -> None:
        await self._tasks.wait(timeout)

    async def close(self) -> None:
        self._gateway.on_policy_change.discard(self._on_policy_change)
        await self._tasks.cancel()
        await self._link.close("The session has ended.")
        # These refer back to the session, which would otherwise stay in memory until a full garbage collection.
        self._handlers.clear()
        self._link.forget()

    # From the client

    def start(self, request: Request) -> asyncio.Task[None]:
        """Answer a request on its channel, in the background. Cancelling the task cancels the request."""
        self._running[request] = task = self._tasks.start(self._answer(request))
        task.add_done_callback(partial(self._forget, request))
        return task

    def _forget(self, request: Request, _: object) -> None:
        if self._running.pop(request, None):
            request.channel.finish(None)

    def take(self, message: Message) -> None:
        """Take a notification or a reply. Raises RpcError for a call in the guise of a notification."""
        if "method" not in message:
            self._client.take_answer(message)
        elif message["method"].strip().casefold() in self._handlers:
            raise RpcError(INVALID_REQUEST, "This method needs an id.")
        elif message["method"] == _CANCELLED:
            params = object_at(message, "params")
            for request, task in self._running.items():
                if request.message["id"] == as_id(params.get("requestId")):
                    task.cancel(params.get("reason"))
        elif len(self._tasks) < 2 * MAX_RUNNING_REQUESTS:
            self._tasks.start(self._notify(message))

    async def _notify(self, message: Message) -> None:
        with suppress(ServerError, TimeoutError):
            async with self._notifying, asyncio.timeout(self._gateway.settings.call_seconds):
                await (await self._link.upstream()).connection.send(message)

    async def _answer(self, request: Request) -> None:
        try:
            reply = await self._reply_to(request)
            self._listings.check_meta(reply, request.message["method"])
        except RpcError as error:
            if isinstance(error, ServerError):
                metrics.SERVER_ERRORS.labels(self._gateway.policy.server).inc()
            reply = error.reply_to(request.message["id"])
        except Exception as error:
            log_crash(error)
            failure = RpcError(INTERNAL_ERROR, "The gateway failed on this request. Its log says where.")
            reply = failure.reply_to(request.message["id"])
        request.channel.finish(reply)
        del self._running[request]

    async def _reply_to(self, request: Request) -> Message:
        method = request.message["method"]
        if len(self._running) > MAX_RUNNING_REQUESTS:
            raise RpcError(INTERNAL_ERROR, f"The gateway's limit of {MAX_RUNNING_REQUESTS:,} open requests is reached.")
        if method not in self._handlers and method.strip().casefold() in self._handlers:
            raise RpcError(INVALID_REQUEST, "The method must be spelled in lower case, without spaces.")
        if self._is_refused() and method not in _SERVED_WHEN_REFUSED:
            return self._refuse(request)
        if self._notifying.locked():
            # Over HTTP a request could overtake `notifications/initialized`, and the server would refuse it.
            async with self._notifying:
                pass
        handle = self._handlers.get(method, self._forward)
        try:
            return await handle(request)
        except NotDeliveredError:
            return await handle(request)

    def _is_refused(self) -> bool:
        return self._gateway.policy.refusal is not None and not self._gateway.settings.observe

    def _refuse(self, request: Request) -> Message:
        method = request.message["method"]
        if method in _LIST_KEYS:
            return empty_page(_LIST_KEYS[method], request)
        decision = Decision(Outcome.DENY, "policy", reason=self._gateway.policy.refusal)
        raise self._refusal(Attempt(self.caller, "other", method, request.params), decision)

    def _refusal(self, attempt: Attempt, decision: Decision) -> RpcError:
        self._gateway.record(attempt, decision)
        return RpcError(REFUSED, refusal_text(attempt, decision, str(decision.reason)))

    async def _read_resource(self, request: Request) -> Message:
        if (uri := request.params.get("uri")) in self._gateway.policy.held_resources:
            refusal = self._refusal(Attempt(self.caller, "resources/read", str(uri)), UNAPPROVED)
            if not self._gateway.settings.observe:
                raise refusal
        return await self._forward(request)

    async def _forward(self, request: Request) -> Message:
        connection = (await self._link.upstream()).connection
        reply = await connection.request(request.message, request.channel, param_headers(request, None))
        if "result" in reply:
            self._link.remember(request.message)
        return reply

    async def _initialize(self, request: Request) -> Message:
        self._client.capabilities = object_at(request.params, "capabilities")
        reply = await self._listings.opening(request)
        self._advertised = [part for part in CHANGING_LISTS if part in object_at(reply, "result", "capabilities")]
        return reply

    async def _listen(self, request: Request) -> Message:
        subscription = Subscription(request)
        self._subscriptions.add(subscription)
        try:
            return await subscription.run((await self._link.upstream()).connection)
        finally:
            self._subscriptions.remove(subscription)

    # From the server

    def _from_server(self, connection: Connection, message: Message, channel: Channel | None) -> None:
        method = message["method"]
        if method in _CHANGE_NOTICES and self._link.current:
            self._link.current.catalogs[_CHANGE_NOTICES[method]].note_change()
        if is_request(message):
            key = (connection, message["id"])
            if len(self._tasks) < 2 * MAX_RUNNING_REQUESTS:
                self._server_requests[key] = task = self._tasks.start(self._relay_request(connection, message, channel))
                task.add_done_callback(lambda _: self._server_requests.pop(key, None))
        elif method == _CANCELLED:
            if cancelled := self._server_requests.get(
                (connection, as_id(object_at(message, "params").get("requestId")))
            ):
                cancelled.cancel()
        elif not self._is_refused() or isinstance(channel, Subscription):
            self._client.send(message, channel)

    async def _relay_request(self, connection: Connection, request: Message, channel: Channel | None) -> None:
        if self._is_refused() and request["method"] != "ping":
            reply = RpcError(REFUSED, "The gateway's policy refuses this server.").reply_to(None)
        else:
            reply = await self._client.ask(request, channel)
        if request["method"] == "roots/list":
            self._calls.client_roots = _folders(object_at(reply, "result").get("roots"))
        with suppress(ServerError):
            await connection.send(reply | {"id": request["id"]})

    # From the gateway

    def _on_policy_change(self) -> None:
        if recheck := self._listings.forget_policy():
            self._tasks.start(recheck)
        self._calls.forget_policy()
        for part in self._advertised:
            self._client.send(list_changed(part))
        for subscription in self._subscriptions:
            for part in CHANGING_LISTS:
                subscription.announce(part)


def _folders(roots: Any) -> tuple[str, ...]:
    uris = [str(object_at(root).get("uri")) for root in roots] if isinstance(roots, list) else []
    return tuple(unquote(uri.removeprefix("file://")) for uri in uris if uri.startswith("file:///"))
