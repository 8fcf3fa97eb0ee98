"""Untrusted bytes to I-JSON (RFC 7493), measured before anything is built and repaired without losing text."""

import codecs
import gc
import json
import math
import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from tollscan.discovery.errors import too_large
from tollscan.model.surface import MAX_DEPTH, MAX_SURFACE_BYTES, MAX_VALUES, Deviation

# Envelopes, cursors and spacing are not part of the surface, so its source gets some room beyond the surface's limits.
MAX_SOURCE_BYTES = MAX_SURFACE_BYTES + 1024 * 1024
MAX_SOURCE_VALUES = MAX_VALUES + 1_000
MAX_SOURCE_DEPTH = MAX_DEPTH + 3

TOO_MANY_BYTES = f"the surface is larger than {MAX_SURFACE_BYTES >> 20} MiB"
TOO_MANY_VALUES = f"the surface has more than {MAX_VALUES:,} JSON keys and values"
TOO_DEEP = f"the surface is nested more than {MAX_DEPTH} levels deep"

BAD_UTF8 = Deviation("invalid-utf8", "Bytes that are not UTF-8 were replaced with U+FFFD.")
LONE_SURROGATE = Deviation("lone-surrogate", "Half of a UTF-16 surrogate pair was replaced with U+FFFD.")
RAW_CONTROL = Deviation("unescaped-control", "A string held an unescaped control character, which was kept.")
NOT_FINITE = Deviation("non-finite-number", "NaN, Infinity or a number beyond a double's range was kept as a string.")
HUGE_INTEGER = Deviation("imprecise-integer", "An integer beyond 2^53 was rounded to the nearest double.")
DUPLICATE_KEY = Deviation(
    "duplicate-key", "An object repeated a key. The last value has the key; others are kept as 'KEY (duplicate N)'."
)

_MAX_EXACT_INTEGER = 2**53 - 1
_EXACT_DIGITS = len(str(_MAX_EXACT_INTEGER))
_MANY_VALUES = 50_000
_LARGE_BYTES = 4 * 1024 * 1024
_BLOCK_BYTES = 256 * 1024
_ESCAPED_NON_ASCII = re.compile(rb"\\[\x80-\xff]")
_ASCII_ESCAPES = {char: json.dumps(char)[1:-1] for char in (*map(chr, range(32)), '"', "\x7f")}
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'"[]{},:'))
_DEPTH_STEPS = bytes.maketrans(b"[{]}", b"\x01\x01\xff\xff")
_STRING = re.compile(rb'"[^"]*"')
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
_LONE_SURROGATE = re.compile(
    rb"\\ud(?:[89ab][0-9a-f]{2}(?!\\ud[c-f])|(?<!\\ud[89ab][0-9a-f]{2}\\ud)[c-f][0-9a-f]{2})", re.IGNORECASE
)


@dataclass(frozen=True)
class Parsed:
    value: Any
    repairs: tuple[Deviation, ...]
    size: int
    values: int


def parse(source: bytes, *, max_bytes: int = MAX_SOURCE_BYTES, max_values: int = MAX_SOURCE_VALUES) -> Parsed:
    """Raises ValueError for what is not JSON, and DiscoveryError past a limit."""
    size = len(source)
    if size > max_bytes:
        raise too_large(TOO_MANY_BYTES)
    values = measure(source, max_values, MAX_SOURCE_DEPTH)
    builder = _Builder()
    with _collector_paused() if values > _MANY_VALUES else nullcontext():
        value = builder.build(builder.decode(source))
    return Parsed(value, tuple(builder.repairs), size, values)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """JSON has no cycles, and looking for them would take most of a large parse's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        # This puts all that was built in the oldest generation at once, where the next collections pass it over.
        gc.freeze()
        gc.unfreeze()
        if was_enabled:
            gc.enable()


def measure(source: bytes, max_values: int, max_depth: int) -> int:
    """The number of keys and values in a JSON text, found without building them. Refuses one past either limit."""
    marks = mask_escapes(source).translate(None, _NOT_STRUCTURE)
    if marks.count(b'"') > 2 * max_values:
        raise too_large(TOO_MANY_VALUES)
    marks = _STRING.sub(b"", marks.replace(b'""', b""))
    containers = marks.count(b"[") + marks.count(b"{")
    values = 1 + containers + marks.count(b",") + marks.count(b":") - marks.count(b"{}")
    if values > max_values or len(marks) > 3 * max_values:
        raise too_large(TOO_MANY_VALUES)
    if containers > max_depth:
        steps = memoryview(marks.translate(_DEPTH_STEPS, b'",:')).cast("b")
        if max(accumulate(steps)) > max_depth:
            raise too_large(TOO_DEEP)
    return values


def mask_escapes(source: bytes) -> bytes:
    """The same length, with every remaining quote one that opens or closes a string."""
    return source.replace(b"\\\\", b"__").replace(b'\\"', b"__") if b"\\" in source else source


def ascii_text(source: bytes) -> str:
    """The same JSON with all but ASCII escaped. Otherwise one emoji makes each character take four bytes."""
    if _ESCAPED_NON_ASCII.search(mask_escapes(source)):
        raise ValueError("Invalid \\escape")
    pieces = []
    for block in _decoded_blocks(source):
        if block.isascii():
            pieces.append(block)
            continue
        # Only the encoder escapes at C speed, so let it escape everything and then undo what it did to ASCII.
        piece = json.dumps(block)[1:-1].replace("\\\\", "\x80")
        for char, escape in _ASCII_ESCAPES.items():
            if char in block:
                piece = piece.replace(escape, char)
        pieces.append(piece.replace("\x80", "\\"))
    return "".join(pieces)


def _decoded_blocks(source: bytes) -> Iterator[str]:
    blocks = (source[start : start + _BLOCK_BYTES] for start in range(0, len(source), _BLOCK_BYTES))
    return codecs.iterdecode(blocks, "utf-8")


def encode(value: Any) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), check_circular=False).encode()


def duplicate_name(key: str, number: int) -> str:
    return f"{key} (duplicate {number})"


def keep_beside(entries: dict[str, Any], key: str, value: Any, number: int = 1) -> int:
    """Store a value whose key is taken under the first free duplicate's name from `number` on; return its number."""
    while (name := duplicate_name(key, number)) in entries:
        number += 1
    entries[name] = value
    return number


class _Builder:
    def __init__(self) -> None:
        self.repairs: dict[Deviation, None] = {}

    def decode(self, source: bytes) -> str:
        if not source.isascii():
            try:
                deque(_decoded_blocks(source), maxlen=0)
            except UnicodeDecodeError:
                self.repairs[BAD_UTF8] = None
                source = source.decode(errors="replace").encode()
                if len(source) > MAX_SOURCE_BYTES:
                    raise too_large(TOO_MANY_BYTES) from None
        if _SURROGATE.search(source):
            source = self._without_lone_surrogates(source)
        return source.decode() if len(source) < _LARGE_BYTES or source.isascii() else ascii_text(source)

    def _without_lone_surrogates(self, source: bytes) -> bytes:
        # In place, because re.sub would hold each of what may be millions of pieces.
        repaired = bytearray(source)
        for lone in _LONE_SURROGATE.finditer(mask_escapes(source)):
            end = lone.end()
            repaired[end - 4 : end] = b"fffd"
        if repaired != source:
            self.repairs[LONE_SURROGATE] = None
        return bytes(repaired)

    def build(self, text: str, *, strict: bool = True) -> Any:
        try:
            return json.loads(
                text,
                strict=strict,
                object_pairs_hook=self._object,
                parse_int=self._integer,
                parse_float=self._float,
                parse_constant=self._float,
            )
        except json.JSONDecodeError as error:
            if not error.msg.startswith("Invalid control character"):
                raise
        self.repairs[RAW_CONTROL] = None
        return self.build(text, strict=False)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            # Clients disagree on which value wins, so each one may reach a model.
            self.repairs[DUPLICATE_KEY] = None
            numbers: dict[str, int] = {}
            for key, value in pairs:
                if value is not entries[key] and value != entries[key]:
                    numbers[key] = keep_beside(entries, key, value, numbers.get(key, 0) + 1)
        return entries

    def _integer(self, literal: str) -> int | float | str:
        if len(literal) < _EXACT_DIGITS:
            return int(literal)
        if len(literal) < 18 and abs(exact := int(literal)) <= _MAX_EXACT_INTEGER:
            return exact
        rounded = self._float(literal)
        if isinstance(rounded, float):
            self.repairs[HUGE_INTEGER] = None
        return rounded

    def _float(self, literal: str) -> float | str:
        number = float(literal)
        if math.isfinite(number):
            return number
        self.repairs[NOT_FINITE] = None
        return literal
