"""The MCP conversation: list the server in each protocol era that it speaks, reconnecting if a session is lost."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import replace

from mcp_types import ErrorData

from tollscan.discovery.client import Client, describe
from tollscan.discovery.deadline import Deadline
from tollscan.discovery.eras import merge_eras
from tollscan.discovery.listing import UNINVITED_WAIT_SECONDS, Listing
from tollscan.discovery.opening import Opening, open_any, open_stateless
from tollscan.model.surface import Gap, Surface, Transport
from tollscan.transport.errors import TransportError
from tollscan.transport.messages import MessageReader
from tollscan.transport.streams import Streams

_MAX_RECONNECTIONS = 4
_RESTART_SECONDS = 1.0


class Conversation:
    def __init__(
        self,
        connect: Callable[[MessageReader], AbstractAsyncContextManager[Streams]],
        transport: Transport,
        deadline: Deadline,
        *,
        can_reconnect: bool = True,
    ) -> None:
        self.reader = MessageReader()
        self._connect = connect
        self._transport = transport
        self._is_one_stream = transport != "http"
        self._deadline = deadline
        self._can_reconnect = can_reconnect
        self._connection = AsyncExitStack()

    async def run(self, connect_patience: float | None = None) -> Surface:
        async with self._connection:
            await self._reconnect(connect_patience)
            first = Listing(await open_any(self._client, is_one_stream=self._is_one_stream), self.reader)
            start_up_seconds = self._deadline.seconds - self._deadline.remaining
            await self._complete(first)
            stateless = None if first.opening.is_stateless else await self._open_second_era(first, start_up_seconds)
            surface = replace(first.surface(), transport=self._transport, revisions=(first.opening.revision,))
            return await self._add_second_era(surface, stateless) if stateless else surface

    async def _reconnect(self, patience: float | None = None) -> None:
        await self._connection.aclose()
        self.reader.reset()
        try:
            async with self._deadline.limit(patience):
                streams = await self._connection.enter_async_context(self._connect(self.reader))
        except TimeoutError:
            raise self._deadline.error("the server opened no connection. Check that it is an MCP server.") from None
        self._client = await self._connection.enter_async_context(
            Client(streams, self.reader, self._deadline).running()
        )

    async def _complete(self, listing: Listing) -> None:
        """Take what the listing still lacks, or record why that failed."""
        for reconnections in range(_MAX_RECONNECTIONS + 1):
            try:
                if reconnections:
                    listing.resume(await self._open_again(listing))
                await listing.take(self._client)
                return
            except TransportError as error:
                if reconnections == _MAX_RECONNECTIONS or not await self._is_worth_reconnecting(error):
                    listing.cut_off(self._client, error)
                    return

    async def _is_worth_reconnecting(self, error: TransportError) -> bool:
        if error.reason == "ConnectionRefused":
            return await self._deadline.pause(_RESTART_SECONDS)
        return error.reason == "ConnectionLost"

    async def _open_again(self, listing: Listing) -> Opening:
        # What is kept must be within the limits before a new connection is granted as much again.
        listing.surface()
        changed = self._client.changed
        await self._reconnect()
        self._client.changed |= changed
        if not listing.opening.is_stateless:
            return await open_any(self._client, is_one_stream=self._is_one_stream)
        opening = await open_stateless(self._client)
        if isinstance(opening, ErrorData):
            raise TransportError("HandshakeRefused", f"The server refused to open again, with {describe(opening)}.")
        return opening

    async def _open_second_era(self, first: Listing, start_up_seconds: float) -> Opening | None:
        """Ask for the stateless era, which current clients try first. That kills some old servers, so it comes last."""
        reply: Opening | ErrorData | None = None
        try:
            if self._is_one_stream:
                reply = await open_stateless(self._client, UNINVITED_WAIT_SECONDS)
                # A change to the last list can only be heard while a later request waits.
                await self._complete(first)
            # The official SDKs tie a connection to the era of its first request, so a refusal proves nothing.
            if self._can_reconnect and not isinstance(reply, Opening):
                patience = UNINVITED_WAIT_SECONDS + 2 * start_up_seconds
                await self._reconnect(patience)
                reply = await open_stateless(self._client, patience)
        except TransportError as error:
            first.cut_off(self._client, error)
        if not isinstance(reply, Opening):
            return None
        supported = reply.result.get("supportedVersions")
        return reply if isinstance(supported, list) and reply.revision in supported else None

    async def _add_second_era(self, surface: Surface, opening: Opening) -> Surface:
        self.reader.reset()
        second = Listing(opening, self.reader)
        try:
            await self._complete(second)
        except TransportError as error:
            if error.reason == "SurfaceTooLarge":
                raise
            unlisted = Gap("tools", f"Revision {opening.revision} could not be listed. {error.message}")
            return replace(surface, gaps=(*surface.gaps, unlisted))
        return merge_eras(surface, second.surface(), opening.revision)
