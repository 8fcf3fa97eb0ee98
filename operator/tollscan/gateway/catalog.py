"""What the server declares now, as far as one connection has seen. Calls are checked against this."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from mcp_types import CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, PROTOCOL_VERSION_META_KEY

from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.messages import Message, is_stateless, object_at, with_params
from tollscan.gateway.server import Server
from tollscan.gateway.upstream.connection import Connection
from tollscan.gateway.upstream.interface import ServerError
from tollscan.model.pins import Kind, listed
from tollscan.model.surface import LIST_METHODS, MAX_PAGES

MAX_AGE_SECONDS = 60
"""A server need not announce a change, and a stateless one often cannot."""
MAX_ENTRIES = 20_000

_ENVELOPE_KEYS = (PROTOCOL_VERSION_META_KEY, CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY)

Namesakes = Mapping[str, list[LiveDeclaration]]


class Catalog:
    """One list of one connection."""

    def __init__(self, kind: Kind, connection: Connection, server: Server) -> None:
        self.changes = 0
        """How often the server has said that the list changed."""
        self._kind = kind
        self._connection = connection
        self._server = server
        self._entries: Namesakes = {}
        self._fresh_until = 0.0
        self._listing = asyncio.Lock()

    def note_change(self) -> None:
        self.changes += 1
        self._fresh_until = 0.0

    def replace(self, entries: Iterable[LiveDeclaration], changes_before: int) -> None:
        """Take a whole listing. If a change was announced while it was being made, it is stale at once."""
        by_name = defaultdict(list)
        for entry in entries:
            by_name[entry.declaration.value["name"]].append(entry)
        self._entries = dict(by_name)
        self._fresh_until = time.monotonic() + MAX_AGE_SECONDS if changes_before == self.changes else 0.0

    async def current(self, name: str, request: Message) -> Namesakes:
        """The entries by name, listed anew if they may be out of date or lack `name`, which `request` asks for."""
        if not self._knows(name):
            async with self._listing:
                if not self._knows(name):
                    changes_before = self.changes
                    self.replace(await self._list(request), changes_before)
        return self._entries

    def _knows(self, name: str) -> bool:
        return name in self._entries and time.monotonic() < self._fresh_until

    async def _list(self, cause: Message) -> list[LiveDeclaration]:
        first: Message = {"jsonrpc": "2.0", "id": 0, "method": LIST_METHODS[self._kind], "params": {}}
        if is_stateless(cause):
            meta = object_at(cause, "params", "_meta")
            first = with_params(first, {"_meta": {key: meta[key] for key in _ENVELOPE_KEYS if key in meta}})
        request, cursors = first, set[str]()
        entries: list[LiveDeclaration] = []
        while len(cursors) < MAX_PAGES and len(entries) <= MAX_ENTRIES:
            reply = await self._connection.request(request)
            if "error" in reply:
                raise ServerError(f"The server refused {first['method']}, so the gateway cannot check its pins.")
            page = object_at(reply, "result")
            entries += map(self._server.pinned, listed(self._kind, page.get(self._kind)))
            cursor = page.get("nextCursor")
            if not isinstance(cursor, str) or cursor in cursors:
                return entries
            cursors.add(cursor)
            request = with_params(first, {"cursor": cursor})
        raise ServerError(f"The server lists more than {MAX_ENTRIES:,} entries or {MAX_PAGES:,} pages.")
