"""Frames on the scanner's stdin and stdout.

Each is one line with a base64 body, so the server's bytes, which travel inside frames, can never become one.
"""

import base64
import json
from collections.abc import Iterator
from enum import StrEnum

from tollscan.api.digests import digest_bytes

MAX_MESSAGE_BYTES = 8 * 1024 * 1024
_MARK = b"@tollscan:"
_PART_BYTES = 48 * 1024
_MAX_LINE_BYTES = 4 * 1024 * 1024


class Frame(StrEnum):
    START = "start"
    """To the scanner: its instructions. Output before an attach is lost, so it says nothing until then."""
    DATA = "data"
    """Either way: the server's stdio."""
    GONE = "gone"
    """To the scanner: the server has ended."""
    REDACT = "redact"
    """To the scanner: a text to send back without secrets."""
    STAGE = "stage"
    """From the scanner: what it has begun to do, which a timeout then names."""
    PORT = "port"
    """From the scanner: why the server's port does not answer, or nothing once it does."""
    PART = "part"
    END = "end"
    """From the scanner: a message in parts, then its length and digest."""
    ACK = "ack"
    """To the scanner: it may exit. Exiting any sooner could lose the stream's tail."""


class BrokenMessageError(Exception):
    pass


def encode(kind: Frame, body: bytes = b"") -> bytes:
    # The first newline ends any junk that came before.
    return b"\n%b%b:%b\n" % (_MARK, kind.encode(), base64.b64encode(body))


def encode_data(content: bytes, kind: Frame = Frame.DATA) -> Iterator[bytes]:
    for start in range(0, len(content), _PART_BYTES):
        yield encode(kind, content[start : start + _PART_BYTES])


def encode_message(message: bytes) -> Iterator[bytes]:
    yield from encode_data(message, Frame.PART)
    yield encode(Frame.END, _seal(message))


def _seal(message: bytes) -> bytes:
    return json.dumps({"length": len(message), "digest": digest_bytes(message)}).encode()


class FrameReader:
    """Finds the frames in a stream, whatever lies between them."""

    def __init__(self) -> None:
        self._line = bytearray()

    def feed(self, chunk: bytes) -> Iterator[tuple[Frame, bytes]]:
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            line, self._line = bytes(self._line + end), bytearray()
            if line.startswith(_MARK):
                kind, _, body = line.removeprefix(_MARK).partition(b":")
                try:
                    frame = Frame(kind.decode()), base64.b64decode(body, validate=True)
                except ValueError:
                    continue
                yield frame
        if len(self._line) < _MAX_LINE_BYTES:
            self._line += rest


class MessageReader:
    """Puts a message together, and refuses one that is not whole."""

    def __init__(self) -> None:
        self._parts = bytearray()

    def add(self, part: bytes) -> None:
        self._parts += part
        if len(self._parts) > MAX_MESSAGE_BYTES:
            raise BrokenMessageError(f"it is larger than {MAX_MESSAGE_BYTES} bytes")

    def finish(self, seal: bytes) -> bytes:
        message, self._parts = bytes(self._parts), bytearray()
        if seal != _seal(message):
            raise BrokenMessageError("its length or digest is wrong, so a part was lost")
        return message
