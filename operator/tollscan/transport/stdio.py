"""MCP's stdio transport over any pair of byte streams.

The SDK's `stdio_client` reads lines of any length, and only from a process that it started. A Job's server is relayed.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import anyio
from mcp.shared.message import SessionMessage

from tollscan.transport.errors import TransportError
from tollscan.transport.messages import MessageReader
from tollscan.transport.streams import Incoming, Streams, in_background


class ByteChannel(Protocol):
    async def read(self) -> bytes:
        """The server's next output, or b"" at its end."""

    async def write(self, data: bytes) -> None:
        """Send to the server. It is no error if the server has gone: `read` finds that out."""


@asynccontextmanager
async def open_stdio(channel: ByteChannel, reader: MessageReader) -> AsyncIterator[Streams]:
    to_client, from_server = anyio.create_memory_object_stream[Incoming]()
    to_server, from_client = anyio.create_memory_object_stream[SessionMessage]()

    async def deliver(lines: list[bytes]) -> None:
        for line in lines:
            for message in reader.read(line):
                await to_client.send(SessionMessage(message))

    async def read_until_exit() -> None:
        unfinished: list[bytes] = []
        while chunk := await channel.read():
            reader.count(chunk, by_line=True)
            *lines, rest = chunk.split(b"\n")
            if lines:
                lines[0], unfinished = b"".join([*unfinished, lines[0]]), []
                await deliver(lines)
            unfinished.append(rest)
        await deliver([b"".join(unfinished)])
        advice = "Check its stderr: it may need arguments or credentials, or may not speak MCP on stdio."
        raise TransportError("ServerExited", f"The server exited before it answered. {advice}")

    async def receive() -> None:
        with to_client, suppress(anyio.BrokenResourceError):
            try:
                await read_until_exit()
            except TransportError as error:
                await to_client.send(error)

    async def send() -> None:
        async for outgoing in from_client:
            await channel.write(outgoing.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    with to_client, from_server, to_server, from_client:
        async with in_background(receive, send):
            yield from_server, to_server
