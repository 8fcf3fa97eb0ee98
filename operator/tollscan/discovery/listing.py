"""Take every page of a server's four lists, in one protocol era."""

import asyncio
from collections import Counter
from typing import Any

from mcp_types import METHOD_NOT_FOUND, ErrorData

from tollscan.discovery.client import Client, Reply, describe
from tollscan.discovery.document import (
    BOOKKEEPING,
    check_tool_count,
    comparable,
    entries_of,
    is_advertised,
    mcp_surface,
)
from tollscan.discovery.opening import Opening
from tollscan.model.surface import LIST_METHODS, MAX_PAGES, MCP_LISTS, Deviation, Gap, Surface
from tollscan.transport.errors import TransportError
from tollscan.transport.json_text import compact, duplicate_name, keep_beside
from tollscan.transport.messages import MessageReader

# How long a server gets to answer a request that it never offered to serve.
UNINVITED_WAIT_SECONDS = 3.0
MAX_LISTINGS = 5
_SETTLE_SECONDS = 0.1


class Listing:
    """What has been listed so far. `take` can go on over a new connection after one is lost."""

    def __init__(self, opening: Opening, reader: MessageReader) -> None:
        self.opening = opening
        self._reader = reader
        self._pending = set(MCP_LISTS)
        self._times_listed: Counter[str] = Counter()
        self._lists: dict[str, list[Any]] = {}
        # Every entry that was ever listed, by its JSON. A client that ignores a change still holds the earlier ones.
        self._earlier: dict[str, dict[str, Any]] = {}
        self._earlier_openings: list[dict[str, Any]] = []
        self._gaps: dict[str, str] = {}

    def resume(self, opening: Opening) -> None:
        if comparable(opening.result) != comparable(self.opening.result):
            self._earlier_openings.append(self.opening.result)
            self.opening, self._pending = opening, set(MCP_LISTS)

    async def take(self, client: Client) -> None:
        """List what is pending, and whatever the server says has changed until two listings agree."""
        while parts := self._due(client):
            part = parts[0]
            self._pending.add(part)
            if self._times_listed[part]:
                await self._prepare_to_list_again(part)
            client.changed.discard(part)
            previous = self._lists.get(part)
            await self._take_list(client, part)
            self._times_listed[part] += 1
            if self._times_listed[part] == 1 or comparable(self._lists.get(part)) == comparable(previous):
                self._pending.remove(part)
            elif self._times_listed[part] >= MAX_LISTINGS:
                self._pending.remove(part)
                self._gaps[part] = f"The list was still changing after {MAX_LISTINGS} listings."

    def cut_off(self, client: Client, failure: TransportError) -> None:
        """Record as gaps what a failure left unseen. Raises it if it is a limit's, or if nothing was listed at all."""
        due = self._due(client)
        unseen = [part for part in due if self._is_advertised(part) or part in self._lists]
        if failure.reason == "UnreadableReply" and not unseen:
            unseen = ["tools"]
        if failure.reason == "SurfaceTooLarge" or (unseen and not self._lists):
            raise failure
        self._gaps |= dict.fromkeys(unseen, f"The list was cut off. {failure.message}")
        if due and due[0] not in unseen:
            self._note_unanswered(due[0], exited=failure.reason == "ServerExited")
        self._pending.clear()
        client.changed.clear()

    def surface(self) -> Surface:
        declared = dict(self.opening.result)
        for opening in self._earlier_openings:
            for key, value in opening.items():
                if key not in BOOKKEEPING and value != declared.get(key):
                    keep_beside(declared, f"{key} (withdrawn)", value)
        for part, earlier in self._earlier.items():
            current = set(map(comparable, self._lists[part]))
            if withdrawn := [entry for text, entry in earlier.items() if text not in current]:
                keep_beside(declared, f"{part} (withdrawn)", withdrawn)
        gaps = [Gap(part, cause) for part, cause in self._gaps.items()]
        return mcp_surface(declared, self._lists, gaps, self._reader.deviations)

    def _is_advertised(self, part: str) -> bool:
        return is_advertised(self.opening.result, part)

    def _due(self, client: Client) -> list[str]:
        """Order the lists still to take. An old server may exit on an unknown method, so the likeliest go last."""
        due = self._pending | {part for part in client.changed if self._times_listed[part] < MAX_LISTINGS}
        advertised = [part for part in MCP_LISTS if self._is_advertised(part)]
        order = [*(part for part in advertised if part != "resourceTemplates"), "tools", *advertised, *MCP_LISTS]
        return sorted(due, key=order.index)

    async def _prepare_to_list_again(self, part: str) -> None:
        # What is kept must be within the limits before the reader grants another listing's worth.
        self.surface()
        self._reader.reset()
        await asyncio.sleep(_SETTLE_SECONDS * self._times_listed[part])

    async def _take_list(self, client: Client, part: str) -> None:
        method, expected = LIST_METHODS[part], self._is_advertised(part) or bool(self._lists.get(part))
        try:
            reply = await self._ask(client, method, {}, None if expected else UNINVITED_WAIT_SECONDS)
        except TransportError as error:
            if error.reason != "Timeout" or client.deadline.remaining <= 0 or expected:
                raise
            self._note_unanswered(part, exited=False)
            return
        self._gaps.pop(part, None)
        if isinstance(reply, ErrorData):
            is_unknown = reply.code == METHOD_NOT_FOUND
            if not expected and (is_unknown or part != "tools"):
                return
            if is_unknown and part != "tools":
                detail = f"The server's capabilities include {method}, but it does not know that method."
                self._reader.deviations[Deviation("advertised-list-missing", detail)] = None
                return
        if cause := await self._follow_pages(client, part, reply, expected=expected):
            self._gaps[part] = cause

    async def _follow_pages(self, client: Client, part: str, reply: Reply, *, expected: bool) -> str | None:
        """Return why the list is incomplete, if it is."""
        method = LIST_METHODS[part]
        if self._lists.get(part):
            self._earlier.setdefault(part, {}).update((comparable(entry), entry) for entry in self._lists[part])
        entries = self._lists[part] = []
        pages: list[list[Any]] = []
        cursors: set[str] = set()
        while not isinstance(reply, ErrorData):
            page, cursor = entries_of(reply, part), reply.get("nextCursor")
            looped = compact(cursor) in cursors
            if not (looped and page in pages):
                entries += page
            pages.append(page)
            check_tool_count(len(self._lists.get("tools", ())))
            if duplicate_name("nextCursor", 1) in reply:
                return f"{method} gave two cursors on page {len(pages)}."
            if looped:
                return f"{method} repeated a cursor on page {len(pages)}, so the list has no end."
            if cursor is None:
                # Go servers write an empty list as null.
                is_list = part in reply and isinstance(reply[part], list | None)
                return None if is_list or not (expected or entries) else f"{method} answered without a list of {part}."
            if len(pages) == MAX_PAGES:
                return f"{method} had not ended after {MAX_PAGES:,} pages."
            cursors.add(compact(cursor))
            reply = await self._ask_for_more(client, method, cursor, len(pages))
        return f"{method} answered page {len(pages) + 1} with {describe(reply)}."

    async def _ask_for_more(self, client: Client, method: str, cursor: Any, pages: int) -> Reply:
        try:
            return await self._ask(client, method, {"cursor": cursor})
        except TransportError as error:
            unended = f"{method} had not ended after {pages:,} pages."
            if error.reason == "Timeout":
                raise client.deadline.error(f"{unended} Have the server list less, or raise the timeout.") from None
            raise TransportError(error.reason, f"{unended} {error.message}") from None

    async def _ask(self, client: Client, method: str, params: dict[str, Any], patience: float | None = None) -> Reply:
        return await client.ask(method, self.opening.params | params, self.opening.revision, patience)

    def _note_unanswered(self, part: str, *, exited: bool) -> None:
        detail = f"The server gave no JSON-RPC answer to {LIST_METHODS[part]}, which it does not advertise."
        # Many clients list tools whatever is advertised, and a more patient one might be given some.
        if part == "tools" and not exited:
            self._gaps[part] = detail
        else:
            self._reader.deviations[Deviation("unanswered-request", detail)] = None
