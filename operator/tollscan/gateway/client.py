"""The client's end of a session: where messages to it go, and the requests that wait for its answer."""

import asyncio
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from mcp_types import CLIENT_CAPABILITIES_META_KEY, INTERNAL_ERROR

from tollscan.gateway.messages import (
    Message,
    RequestId,
    RpcError,
    id_of,
    is_stateless,
    notification,
    object_at,
)

MAX_QUESTIONS = 100
"""Requests to one client that may wait for its answer at once."""


class Channel(Protocol):
    """A way to the client: stdout, or one HTTP response."""

    @property
    def is_open(self) -> bool: ...

    def send(self, message: Message) -> None:
        """Send a notification or a request, without waiting."""


class ReplyChannel(Channel, Protocol):
    def finish(self, reply: Message | None) -> None:
        """End a request. One that was cancelled has no reply."""


@dataclass(slots=True, eq=False)
class Request:
    message: Message
    channel: ReplyChannel
    headers: Mapping[str, str] | None = None
    """None unless it came over HTTP."""

    @property
    def params(self) -> dict[str, Any]:
        return object_at(self.message, "params")


class Client:
    def __init__(self, caller: str, channel: Channel | None) -> None:
        """`channel` takes the messages that belong to no request. Stateless HTTP has none."""
        self.caller = caller
        self.capabilities: dict[str, Any] = {}
        self._channel = channel
        self._ids = itertools.count(1)
        self._answers: dict[RequestId | None, asyncio.Future[Message]] = {}

    def send(self, message: Message, channel: Channel | None = None) -> bool:
        """Send on a request's channel if that is still open, and else on the session's. False if neither is."""
        for candidate in (channel, self._channel):
            if candidate is not None and candidate.is_open:
                candidate.send(message)
                return True
        return False

    async def ask(self, request: Message, channel: Channel | None) -> Message:
        """Send a request under a fresh id, so that the server can neither answer nor cancel the gateway's own.

        Cancelling this withdraws the request.
        """
        request_id = next(self._ids)
        if len(self._answers) >= MAX_QUESTIONS or not self.send(request | {"id": request_id}, channel):
            return RpcError(INTERNAL_ERROR, "The gateway has no way to ask the client now.").reply_to(request_id)
        answer: asyncio.Future[Message] = asyncio.get_running_loop().create_future()
        self._answers[request_id] = answer
        try:
            return await answer
        except asyncio.CancelledError:
            self.send(notification("notifications/cancelled", {"requestId": request_id}), channel)
            raise
        finally:
            del self._answers[request_id]

    def take_answer(self, reply: Message) -> None:
        answer = self._answers.get(id_of(reply))
        if answer is not None and not answer.done():
            answer.set_result(reply)

    def can_show_forms(self, request: Request) -> bool:
        capabilities = self.capabilities
        if is_stateless(request.message):
            capabilities = object_at(request.params, "_meta", CLIENT_CAPABILITIES_META_KEY)
        modes = capabilities.get("elicitation")
        return isinstance(modes, dict) and ("form" in modes or "url" not in modes)
