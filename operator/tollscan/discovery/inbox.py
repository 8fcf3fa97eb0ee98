"""Picks JSON-RPC messages out of whatever a server sends, and keeps one scan's account of bytes and deviations."""

import re
from collections import deque
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import Any

from tollscan.discovery import ijson
from tollscan.discovery.errors import DiscoveryError, too_large
from tollscan.model.surface import MAX_JUNK_BYTES, MAX_STRAY_MESSAGES, MAX_STRAY_VALUES, Deviation

Message = dict[str, Any]

STRAY_OUTPUT = Deviation("stray-output", "The server sent text that is not JSON-RPC, which was skipped.")
BATCH = Deviation("batch-reply", "The server sent a JSON-RPC batch although it was sent none.")

MAX_FRAME_BYTES = MAX_JUNK_BYTES + ijson.MAX_SOURCE_BYTES
TOO_MUCH_JUNK = f"the server sent more than {MAX_JUNK_BYTES >> 20} MiB of output that answers no request"

TOO_MANY_STRAYS = (
    f"the server sent more than {MAX_STRAY_MESSAGES:,} messages that answer no request, "
    f"or more than {MAX_STRAY_VALUES:,} JSON keys and values in them"
)

# Work is counted in steps of Python's loop. Looking at a line or an event's field is one, and parsing takes more.
_STEPS_TO_PARSE = 16
_STEPS_FOR_A_MESSAGE = _STEPS_TO_PARSE + 4
_STEPS_FOR_A_REPLY = 4 * _STEPS_FOR_A_MESSAGE
_LINES_TO_CLASSIFY = 16
_MAX_VALUES_ON_A_LINE = 64
_ENVELOPE_VALUES = 17
_MESSAGE_KEY = re.compile(rb'"(?:jsonrpc|result)"\s*:')
_MESSAGE_START = re.compile(rb'\s*\[?\s*\{\s*"(?:jsonrpc|id|result)"')
_LAST_CLOSER = re.compile(rb".*[\]}]", re.DOTALL)
_BACKWARD_STEPS = bytes(1 if byte in b"]}" else 0xFF if byte in b"[{" else 0 for byte in range(256))


class Inbox:
    """Holds replies and the server's own requests. Notifications are dropped."""

    def __init__(self) -> None:
        self.messages: deque[Message] = deque()
        self.deviations: dict[Deviation, None] = {}
        self._received = 0
        self._reply_bytes = 0
        self._reply_values = 0
        self._stray_values = 0
        self._steps_left = MAX_STRAY_MESSAGES * _STEPS_FOR_A_MESSAGE
        self._line = bytearray()

    def expect_reply(self) -> None:
        self._steps_left += _STEPS_FOR_A_REPLY

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise too_large(TOO_MANY_STRAYS)

    def count(self, chunk: bytes) -> None:
        """Every byte from the server passes here, so that no kind of flood goes on for long."""
        self._received += len(chunk)
        if self._received > MAX_FRAME_BYTES:
            raise too_large(f"{ijson.TOO_MANY_BYTES}, or {TOO_MUCH_JUNK}")

    def add_stream(self, chunk: bytes) -> None:
        """Take the next bytes of a stream with one message on each line; b"" ends it."""
        self.count(chunk)
        head, newline, tail = chunk.rpartition(b"\n")
        if newline or not chunk:
            self._line += head
            lines = bytes(self._line)
            self._line = bytearray()
            self._add_lines(lines)
        self._line += tail
        if len(self._line) > ijson.MAX_SOURCE_BYTES and _MESSAGE_START.match(self._line, 0, 256):
            raise too_large(ijson.TOO_MANY_BYTES)

    def add_frame(self, frame: bytes) -> None:
        """Take one line, body or event, which may have other text around its messages."""
        if b'"id"' not in frame or not _MESSAGE_KEY.search(frame):
            self._skip(frame)
            return
        replied = self._reply_bytes
        self._find_messages(frame)
        if self._reply_bytes == replied:
            self._stray_values += frame.count(b",") + frame.count(b":")
            if self._stray_values > MAX_STRAY_VALUES:
                raise too_large(TOO_MANY_STRAYS)

    def _find_messages(self, frame: bytes) -> None:
        refusal = None
        if frame[:256].lstrip().startswith((b"{", b"[")):
            try:
                if self._add_json(frame):
                    return
            except DiscoveryError as error:
                if _MESSAGE_START.match(frame, 0, 256):
                    raise
                refusal = error
        self.deviations[STRAY_OUTPUT] = None
        waiting = len(self.messages)
        for candidate in reversed(list(islice(_values_from_the_end(frame), _MAX_VALUES_ON_A_LINE))):
            if _MESSAGE_KEY.search(candidate):
                self._add_json(candidate)
            else:
                self.spend(_STEPS_TO_PARSE)
        if len(self.messages) == waiting and b'"result"' in frame and b'"jsonrpc"' in frame:
            # The search gives up at the limits. A reply that lies past one must not pass for junk.
            if refusal or len(frame) > ijson.MAX_SOURCE_BYTES:
                raise refusal or too_large(ijson.TOO_MANY_BYTES)
            ijson.measure(frame, ijson.MAX_SOURCE_VALUES, len(frame))

    def _add_lines(self, lines: bytes) -> None:
        # Jumping from one likely message to the next keeps a flood of short lines out of Python's loop.
        position = 0
        while (id_at := lines.find(b'"id"', position)) >= 0 and (key := _MESSAGE_KEY.search(lines, position)):
            self.spend(2)
            # A message has both, so it cannot be on a line before the later of the two.
            later = max(id_at, key.start())
            start = max(position, lines.rfind(b"\n", position, later) + 1)
            end = lines.find(b"\n", later)
            end = len(lines) if end < 0 else end
            self._skip_lines(lines[position:start])
            self.add_frame(lines[start:end])
            position = end
        self._skip_lines(lines[position:])

    def _skip(self, text: bytes) -> None:
        is_notification = b'"jsonrpc"' in text and b'"method"' in text
        if text and not text.isspace() and not is_notification:
            self.deviations[STRAY_OUTPUT] = None

    def _skip_lines(self, lines: bytes) -> None:
        """The first few are judged singly, so that a notification does not excuse a banner beside it."""
        if STRAY_OUTPUT not in self.deviations:
            for line in lines.split(b"\n", _LINES_TO_CLASSIFY):
                self._skip(line)

    def _add_json(self, source: bytes) -> bool:
        self.spend(_STEPS_TO_PARSE)
        try:
            parsed = ijson.parse(
                source,
                max_bytes=ijson.MAX_SOURCE_BYTES - self._reply_bytes,
                max_values=ijson.MAX_SOURCE_VALUES - self._reply_values,
            )
        except ValueError:
            return False
        except DiscoveryError:
            if b'"result"' in source:
                raise
            return False
        items = parsed.value if isinstance(parsed.value, list) else [parsed.value]
        messages = [item for item in items if _is_message(item)]
        if not messages:
            self._skip(source)
            return True
        if isinstance(parsed.value, list):
            self.deviations[BATCH] = None
        if any("result" in message for message in messages):
            self._reply_bytes += parsed.size
            self._reply_values += max(0, parsed.values - _ENVELOPE_VALUES)
            self.deviations.update(dict.fromkeys(parsed.repairs))
        self.messages.extend(messages)
        return True


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict) or "id" not in item:
        return False
    # A structured log line can have an id and an error too, so only a result object is believed without `jsonrpc`.
    if "jsonrpc" not in item:
        return isinstance(item.get("result"), dict)
    return "result" in item or "error" in item or "method" in item


def _values_from_the_end(frame: bytes) -> Iterator[bytes]:
    """The bracketed values that end a frame, last first.

    Text before a message can hold any mix of quotes and brackets. Matching brackets backwards never has to read it,
    where trying each opening bracket in turn would take quadratic time.
    """
    floor = max(0, len(frame) - ijson.MAX_SOURCE_BYTES)
    tail = ijson.mask_escapes(frame[floor:])
    end = len(tail)
    while closer := _LAST_CLOSER.match(tail, 0, end):
        start = _opener_of(tail, closer.end())
        if start is None:
            return
        yield frame[floor + start : floor + closer.end()]
        end = start


def _opener_of(masked: bytes, end: int) -> int | None:
    """Where the value that ends at `end` starts. Works in blocks, so that Python's loop never sees single brackets."""
    depth, quotes, size = 0, 0, 256
    while end > 0 and quotes <= 2 * ijson.MAX_SOURCE_VALUES:
        pieces = masked[max(0, end - size) : end][::-1].split(b'"')
        strings = slice(1 - quotes % 2, None, 2)
        pieces[strings] = map(bytes, map(len, pieces[strings]))
        quotes += len(pieces) - 1
        steps = b" ".join(pieces).translate(_BACKWARD_STEPS)
        # Adjacent pairs cancel out, which shows most blocks to be too shallow to hold the opener.
        unpaired = steps.replace(b"\0", b"").replace(b"\x01\xff", b"")
        if depth == 0 or min(accumulate(memoryview(unpaired).cast("b"), initial=depth)) <= 0:
            depths = list(accumulate(memoryview(steps).cast("b"), initial=depth))
            if 0 in depths[1:]:
                return end - depths.index(0, 1)
        depth += unpaired.count(1) - unpaired.count(0xFF)
        end -= len(steps)
        size = min(2 * size, 65_536)
    return None
