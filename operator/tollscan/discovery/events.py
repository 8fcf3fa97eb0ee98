"""Server-sent events, as bytes.

httpx2's reader decodes to text first, which hides bad UTF-8 and can hold a large event many times over.
"""

import codecs
import re
from collections.abc import Callable, Iterator

from tollscan.discovery import ijson
from tollscan.discovery.errors import too_large

# Each line is matched by the newline before it, which lets the search skip comments and junk at C speed.
# A run of data lines is one match, since indented JSON has a line for each value.
_FIELD_OR_BLANKS = re.compile(rb"\n(?:(data)(:[^\n]*+(?:\ndata:[^\n]*+)*+)|(event|id|retry): ?([^\n]*)|\n*(?=\n))")
_LINES_IN_A_STEP = 16


class EventParser:
    def __init__(self, spend: Callable[[int], None]) -> None:
        """`spend` is told of each step of work, and can raise to end a flood."""
        self._spend = spend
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
            # All are read before any is parsed, so that the copies made on the way are freed by then.
            yield from list(self._read())
        self._unread += tail
        unread_data = len(self._unread) if self._unread.startswith(b"\ndata:") else 0
        if len(self._data) + unread_data > ijson.MAX_SOURCE_BYTES:
            raise too_large(ijson.TOO_MANY_BYTES)

    def _read(self) -> Iterator[tuple[bytes, bytes]]:
        lines, self._unread = self._unread, bytearray(b"\n")
        self._spend(lines.count(b"\n") // _LINES_IN_A_STEP)
        for line in _FIELD_OR_BLANKS.finditer(lines):
            self._spend(1)
            field, value = line.group(1, 2) if line[1] else line.group(3, 4)
            if field == b"data":
                # Each line's `data:` and one space go. The marker keeps a value that begins with `data:` whole.
                unmarked = value.replace(b"\ndata:", b"\r").replace(b"\r ", b"\r").replace(b"\r", b"\n")
                self._data += memoryview(unmarked)[2 if value.startswith(b": ") else 1 :]
                self._data += b"\n"
            elif field == b"event":
                self._name = value.strip()
            elif field == b"id":
                self.last_id = value
            elif field == b"retry":
                if value.isdigit() and len(value) < 10:
                    self.retry_milliseconds = int(value)
            else:
                name, data = self._name or b"message", bytes(self._data)
                self._name, self._data = b"", bytearray()
                if data and not data.isspace():
                    yield name, data
