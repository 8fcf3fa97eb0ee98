"""Keep one session connected to its server: open the connection when it is first needed, and again when it is lost."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from tollscan.gateway.catalog import Catalog
from tollscan.gateway.client import Channel
from tollscan.gateway.core import Gateway
from tollscan.gateway.messages import Message, notification, object_at
from tollscan.gateway.server import Server
from tollscan.gateway.upstream.connection import Connection
from tollscan.gateway.upstream.interface import ServerError
from tollscan.model.pins import PINNED_LISTS, Kind

_MAX_SETTINGS = 1_000


@dataclass(frozen=True)
class Upstream:
    server: Server
    connection: Connection
    catalogs: dict[Kind, Catalog]


class Link:
    def __init__(
        self, gateway: Gateway, caller: str, on_message: Callable[[Connection, Message, Channel | None], None]
    ) -> None:
        self.current: Upstream | None = None
        self.is_refused = False
        """The server turned down the client's handshake when it was repeated, so the client must start anew."""
        self._gateway = gateway
        self._caller = caller
        self._on_message = on_message
        self._opening = asyncio.Lock()
        self._initialize: Message | None = None
        self._settings: dict[str, Message] = {}

    def remember(self, request: Message) -> None:
        """Note a request that succeeded, if a new connection would need it too."""
        method, uri = request["method"], str(object_at(request, "params").get("uri"))
        if method == "initialize":
            self._initialize = request
        elif method == "logging/setLevel":
            self._settings[method] = request
        elif method == "resources/subscribe" and len(self._settings) < _MAX_SETTINGS:
            self._settings[uri] = request
        elif method == "resources/unsubscribe":
            self._settings.pop(uri, None)

    async def upstream(self) -> Upstream:
        """Raises ServerError. Those who wait here go on in the order in which they came."""
        async with self._opening:
            current = self.current
            if current is None or not current.connection.is_open or current.server is not self._gateway.server:
                return await self._open(self._gateway.server)
            return current

    async def _open(self, server: Server) -> Upstream:
        await self.close("The gateway has been told to reach the server in another way.")
        connection = Connection(self._on_message, self._gateway.settings.call_seconds, caller=self._caller)
        catalogs = {kind: Catalog(kind, connection, server) for kind in PINNED_LISTS}
        self.current = upstream = Upstream(server, connection, catalogs)
        try:
            async with asyncio.timeout(self._gateway.settings.call_seconds):
                await connection.open(server.launch)
            await self._resume(connection)
        except BaseException as error:
            await connection.close("The server could not be reached.")
            if isinstance(error, TimeoutError):
                raise ServerError("The server opened no connection within the gateway's --call-timeout.") from None
            raise
        return upstream

    async def _resume(self, connection: Connection) -> None:
        """Repeat the client's handshake, log level and subscriptions, none of which changes anything outside."""
        if self._initialize is None:
            return
        self.is_refused = "error" in await connection.request(self._initialize)
        if self.is_refused:
            raise ServerError("The server's session was lost, and it refuses to open another.")
        await connection.send(notification("notifications/initialized"))
        for request in list(self._settings.values()):
            await connection.request(request)

    def forget(self) -> None:
        self.current = None
        self._on_message = lambda *_: None

    async def close(self, cause: str) -> None:
        if self.current is not None:
            await self.current.connection.close(cause)
