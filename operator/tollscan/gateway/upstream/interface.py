"""What a way of reaching a server must offer."""

from collections.abc import Mapping
from typing import Protocol

from mcp_types import INTERNAL_ERROR

from tollscan.gateway.framing import Oversized
from tollscan.gateway.messages import Message, RpcError


class ServerError(RpcError):
    """The server gave no answer. The message must hold no secret, since it goes to the client."""

    def __init__(self, message: str) -> None:
        super().__init__(INTERNAL_ERROR, message)


class NotDeliveredError(ServerError):
    """The connection is gone and the server certainly did not act on the request, so it may be sent again."""


def unanswered(cause: str) -> ServerError:
    return ServerError(f"{cause} The request may have run, and the gateway does not send it again.")


class Receiver(Protocol):
    caller: str
    """On whose behalf the connection is opened."""

    def receive(self, frame: bytes | Oversized, cause: int | None = None) -> None:
        """Take one line, body or event. `cause` is the id of the request in whose HTTP response it came."""

    def awaits_reply(self, request_id: int) -> bool: ...

    def lose(self, cause: str) -> None:
        """The connection has ended. `cause` is a sentence."""


class Transport(Protocol):
    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        """Raises ServerError. `headers` are for HTTP, and any other transport ignores them."""

    async def close(self) -> None: ...


class Launch(Protocol):
    """How to start or reach a server. Two that are equal lead to the same one."""

    async def open(self, receiver: Receiver) -> Transport:
        """Raises ServerError."""
