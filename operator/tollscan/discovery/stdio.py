"""MCP's stdio transport, over any pair of byte streams."""

from contextlib import suppress
from dataclasses import replace
from typing import Protocol

from tollscan.discovery import ijson
from tollscan.discovery.conversation import converse
from tollscan.discovery.errors import DiscoveryError
from tollscan.discovery.inbox import Inbox, Message
from tollscan.model.surface import Surface


class ByteChannel(Protocol):
    async def read(self) -> bytes:
        """The server's next output, or b"" at its end. A read may be cancelled, and must then lose nothing."""

    async def write(self, data: bytes) -> None: ...


async def discover_channel(channel: ByteChannel, *, timeout: float) -> Surface:
    return replace(await converse(_LineConnection(channel), timeout=timeout), transport="stdio")


class _LineConnection:
    is_duplex = True

    def __init__(self, channel: ByteChannel) -> None:
        self.inbox = Inbox()
        self._channel = channel
        self._ended = False

    async def send(self, message: Message) -> None:
        # A server that has closed its input may still have output on the way; the reader finds the end.
        with suppress(OSError):
            await self._channel.write(ijson.encode(message) + b"\n")

    async def receive(self) -> None:
        if self._ended:
            raise DiscoveryError(
                "ServerExited",
                "The server exited before it answered. Check its stderr: it may need arguments or credentials, "
                "or may not speak MCP on stdio.",
            )
        try:
            chunk = await self._channel.read()
        except OSError:
            chunk = b""
        self._ended = not chunk
        self.inbox.add_stream(chunk)
