"""`subscriptions/listen`, the only way in which a stateless client hears that a list has changed."""

import asyncio
from typing import Any

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from mcp_types import METHOD_NOT_FOUND

from tollscan.gateway.client import Request
from tollscan.gateway.messages import Message, notification, object_at, with_meta, with_params
from tollscan.gateway.upstream.connection import Connection

ACKNOWLEDGED = "notifications/subscriptions/acknowledged"
CHANGING_LISTS = ("tools", "prompts", "resources")

_FILTER_KEYS = {part: f"{part}ListChanged" for part in CHANGING_LISTS}


class Subscription:
    """The channel of one listening request. It adds the gateway's changes to the server's."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._is_acknowledged = False
        wanted = object_at(request.params, "notifications")
        self._lists: dict[str, Any] = {
            key: True for key, value in wanted.items() if value is True and key in _FILTER_KEYS.values()
        }

    @property
    def is_open(self) -> bool:
        return self._request.channel.is_open

    async def run(self, connection: Connection) -> Message:
        reply = await connection.request(self._request.message, self)
        if object_at(reply, "error").get("code") == METHOD_NOT_FOUND and self._lists and not self._is_acknowledged:
            # The server has no changes to tell, but the gateway has.
            self.send(self._tagged(notification(ACKNOWLEDGED)))
            await asyncio.Event().wait()
        return reply

    def send(self, message: Message) -> None:
        if message["method"] == ACKNOWLEDGED:
            self._is_acknowledged = True
            honoured = object_at(message, "params", "notifications")
            message = with_params(message, {"notifications": honoured | self._lists})
        self._request.channel.send(message)

    def announce(self, part: str) -> None:
        if self._is_acknowledged and _FILTER_KEYS[part] in self._lists:
            self.send(self._tagged(list_changed(part)))

    def _tagged(self, message: Message) -> Message:
        return with_meta(message, {SUBSCRIPTION_ID_META_KEY: self._request.message["id"]})


def list_changed(part: str) -> Message:
    return notification(f"notifications/{part}/list_changed")
