"""Server-sent events, as bytes.

httpx2's reader decodes to text first, which hides bad UTF-8 and can hold a large event many times over.
"""

import codecs
import re
from collections.abc import Iterator

from tollscan.discovery import ijson
from tollscan.discovery.errors import too_large

# Each line is matched by the newline before it, which lets the search skip comments and junk at C speed.
_FIELD_OR_BLANKS = re.compile(rb"\n(?:(data|event|id|retry): ?([^\n]*)|\n*(?=\n))")


class EventParser:
    def __init__(self) -> None:
        self.last_id = b""
        self.retry_milliseconds: int | None = None
        self._unread = bytearray(b"\n")
        self._started = False
        self._after_return = False
        self._name = b""
        self._data = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[bytes, bytes]]:
        """The name and data of each event that the chunk completes; b"" ends the stream."""
        if not chunk:
            chunk = b"\n\n"
        elif self._after_return:
            chunk = chunk.removeprefix(b"\n")
        if not self._started:
            chunk, self._started = chunk.removeprefix(codecs.BOM_UTF8), True
        self._after_return = chunk.endswith(b"\r")
        head, newline, tail = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n").rpartition(b"\n")
        if newline:
            self._unread += head + newline
            lines, self._unread = self._unread, bytearray(b"\n")
            yield from self._read(lines)
        self._unread += tail
        unread_data = len(self._unread) if self._unread.startswith(b"\ndata:") else 0
        if len(self._data) + unread_data > ijson.MAX_SOURCE_BYTES:
            raise too_large(ijson.TOO_MANY_BYTES)

    def _read(self, lines: bytearray) -> Iterator[tuple[bytes, bytes]]:
        for line in _FIELD_OR_BLANKS.finditer(lines):
            field = line[1]
            if field == b"data":
                self._data += line[2]
                self._data += b"\n"
            elif field == b"event":
                self._name = line[2].strip()
            elif field == b"id":
                self.last_id = line[2]
            elif field == b"retry":
                if line[2].isdigit() and len(line[2]) < 10:
                    self.retry_milliseconds = int(line[2])
            else:
                name, data = self._name or b"message", bytes(self._data)
                self._name, self._data = b"", bytearray()
                if data and not data.isspace():
                    yield name, data
