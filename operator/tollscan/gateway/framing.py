"""Cut a stream of bytes into lines or server-sent events, without holding more than one message's worth."""

import asyncio
import json
import re
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass

from tollscan.gateway.messages import MAX_MESSAGE_BYTES, RequestId

_CHUNK_BYTES = 1024 * 1024
_KEPT_BYTES = 200
_ID = rb'"id" *: *(-?[1-9][0-9]{0,17}|0|"[\w.:-]*")'
_ID_FIRST = re.compile(rb'\{ *(?:"jsonrpc" *: *"2\.0" *, *)?' + _ID + rb" *,")
_ID_LAST = re.compile(rb", *" + _ID + rb' *(?:, *"jsonrpc" *: *"2\.0" *)?\}\s*\Z')


@dataclass(frozen=True)
class Oversized:
    """Stands for a line that was past the limit."""

    request_id: RequestId | None
    """Known if the message has its id at either end, where the SDKs put it."""


@dataclass
class Event:
    type: str = "message"
    data: bytes = b""
    id: str | None = None
    retry_seconds: float | None = None

    @property
    def is_message(self) -> bool:
        return bool(self.data) and self.type in ("message", "")


async def chunks_of(reader: asyncio.StreamReader) -> AsyncIterator[bytes]:
    while chunk := await reader.read(_CHUNK_BYTES):
        yield chunk


async def lines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes | Oversized]:
    unfinished, skipped = bytearray(), 0
    async for chunk in chunks:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield _line(bytes(unfinished) + end, skipped)
            unfinished, skipped = bytearray(), 0
        unfinished += rest
        if len(unfinished) + skipped > MAX_MESSAGE_BYTES:
            skipped += len(unfinished) - 2 * _KEPT_BYTES
            del unfinished[_KEPT_BYTES:-_KEPT_BYTES]
    if unfinished:
        yield _line(bytes(unfinished), skipped)


def _line(line: bytes, skipped: int) -> bytes | Oversized:
    if len(line) + skipped <= MAX_MESSAGE_BYTES:
        return line
    found = _ID_FIRST.match(line[:_KEPT_BYTES]) or _ID_LAST.search(line[-_KEPT_BYTES:])
    return Oversized(json.loads(found[1]) if found else None)


async def events(chunks: AsyncIterable[bytes]) -> AsyncIterator[Event | Oversized]:
    """The events of a `text/event-stream`. It ends at one that is past the limit."""
    event, data, size = Event(), [], 0
    async for line in lines(_with_plain_newlines(chunks)):
        if isinstance(line, Oversized) or (size := size + len(line)) > MAX_MESSAGE_BYTES:
            yield Oversized(None)
            return
        field, _, value = line.partition(b":")
        if field == b"data":
            data.append(value)
        elif field == b"event":
            event.type = value.strip().decode("latin-1")
        elif field == b"id":
            event.id = value.strip().decode("latin-1")
        elif field == b"retry" and value.strip()[:9].isdigit():
            event.retry_seconds = int(value.strip()[:9]) / 1000
        elif not line:
            event.data = b"\n".join(data).strip()
            yield event
            event, data, size = Event(), [], 0


async def _with_plain_newlines(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """An event stream may end its lines with CR, LF or both, and may lack the blank line at its end."""
    after_return = False
    async for chunk in chunks:
        text = chunk.removeprefix(b"\n") if after_return else chunk
        after_return = chunk.endswith(b"\r")
        yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    yield b"\n\n"
