"""Serve one client on this process's stdin and stdout."""

import asyncio
import logging
import os
import stat
import sys
from collections.abc import AsyncIterable, AsyncIterator
from typing import BinaryIO

from mcp_types import INVALID_REQUEST

from tollscan.gateway.client import Request
from tollscan.gateway.core import Gateway
from tollscan.gateway.framing import Oversized, chunks_of, lines
from tollscan.gateway.messages import (
    MAX_UNSENT_BYTES,
    TOO_LARGE,
    Message,
    RpcError,
    checked,
    decode,
    encode,
    id_of,
    is_request,
)
from tollscan.gateway.session import Session

log = logging.getLogger(__name__)

_LAST_REPLIES_SECONDS = 5
_FILE_CHUNK_BYTES = 64 * 1024


async def serve_stdio(gateway: Gateway, caller: str) -> None:
    """Return once the client has closed its end, and the server is gone."""
    output = _Output()
    await output.open(sys.stdout.buffer)
    session = Session(gateway, caller, output)
    reading = asyncio.create_task(_read(_input(sys.stdin.buffer), session, output))
    try:
        await asyncio.wait([reading, output.closed], return_when=asyncio.FIRST_COMPLETED)
        if reading.done():
            reading.result()
    finally:
        reading.cancel()
        await session.close()
        await output.flush()


async def _read(chunks: AsyncIterable[bytes], session: Session, output: "_Output") -> None:
    async for line in lines(chunks):
        if isinstance(line, Oversized):
            output.send(RpcError(INVALID_REQUEST, f"The message is {TOO_LARGE}.").reply_to(line.request_id))
        elif line.strip():
            _take(line, session, output)
    await session.wait_until_idle(_LAST_REPLIES_SECONDS)


def _take(line: bytes, session: Session, output: "_Output") -> None:
    value = None
    try:
        value = decode(line)
        if is_request(message := checked(value)):
            session.start(Request(message, output))
        else:
            session.take(message)
    except RpcError as error:
        output.send(error.reply_to(id_of(value)))


def _can_be_polled(file: BinaryIO) -> bool:
    """The event loop cannot wait on a regular file or /dev/null, and a terminal must not be left non-blocking."""
    mode = os.fstat(file.fileno()).st_mode
    return stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode)


async def _input(file: BinaryIO) -> AsyncIterator[bytes]:
    reader = asyncio.StreamReader()
    if _can_be_polled(file):
        await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), file)
    elif file.isatty():
        asyncio.get_running_loop().add_reader(file, _feed, reader, file)
    else:
        reader.feed_data(file.read())
        reader.feed_eof()
    async for chunk in chunks_of(reader):
        yield chunk


def _feed(reader: asyncio.StreamReader, terminal: BinaryIO) -> None:
    if typed := os.read(terminal.fileno(), _FILE_CHUNK_BYTES):
        reader.feed_data(typed)
    else:
        reader.feed_eof()


class _Output(asyncio.Protocol):
    """The channel of the session, and of each of its requests."""

    def __init__(self) -> None:
        self.closed = asyncio.get_running_loop().create_future()
        self._pipe: asyncio.WriteTransport | None = None

    async def open(self, file: BinaryIO) -> None:
        self._file = file
        if _can_be_polled(file):
            duplicate = os.fdopen(os.dup(file.fileno()), "wb")
            self._pipe, _ = await asyncio.get_running_loop().connect_write_pipe(lambda: self, duplicate)

    @property
    def is_open(self) -> bool:
        return not self.closed.done()

    def connection_lost(self, error: Exception | None) -> None:
        if self.is_open:
            self.closed.set_result(None)

    def send(self, message: Message) -> None:
        if self._pipe is None:
            self._file.write(encode(message) + b"\n")
            self._file.flush()
        elif self._pipe.get_write_buffer_size() > MAX_UNSENT_BYTES:
            log.error("The client has stopped reading, so the session ends.")
            self._pipe.abort()
        elif not self._pipe.is_closing():
            self._pipe.write(encode(message) + b"\n")

    def finish(self, reply: Message | None) -> None:
        if reply is not None:
            self.send(reply)

    async def flush(self) -> None:
        if self._pipe is not None:
            self._pipe.close()
            await asyncio.wait([self.closed], timeout=_LAST_REPLIES_SECONDS)
