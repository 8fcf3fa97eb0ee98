"""Parse untrusted JSON into I-JSON (RFC 7493), within limits and without dropping any text."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from tollscan.model.surface import MAX_DEPTH, MAX_SURFACE_BYTES, MAX_VALUES, Deviation
from tollscan.transport.errors import too_large

# Envelopes, cursors and spacing are not part of the surface, so its source gets some room beyond the surface's limits.
MAX_SOURCE_BYTES = MAX_SURFACE_BYTES + 1024 * 1024
MAX_SOURCE_VALUES = MAX_VALUES + 200_000
_MAX_SOURCE_DEPTH = MAX_DEPTH + 3

TOO_MANY_BYTES = f"the surface is larger than {MAX_SURFACE_BYTES >> 20} MiB"
TOO_MANY_VALUES = f"the surface has more than {MAX_VALUES:,} JSON keys and values"
_TOO_DEEP = f"is nested more than {MAX_DEPTH} levels deep, counting each object and array"

BAD_UTF8 = Deviation("invalid-utf8", "Bytes that are not UTF-8 were replaced with U+FFFD.")
LONE_SURROGATE = Deviation("lone-surrogate", "Half of a UTF-16 surrogate pair was replaced with U+FFFD.")
RAW_CONTROL = Deviation("unescaped-control", "A string held an unescaped control character, which was kept.")
NOT_FINITE = Deviation("non-finite-number", "NaN, Infinity or a number beyond a double's range was kept as a string.")
HUGE_INTEGER = Deviation("imprecise-integer", "An integer beyond 2^53 was rounded to the nearest double.")
DUPLICATE_KEY = Deviation(
    "duplicate-key", "An object repeated a key. The last value has the key; others are kept as 'KEY (duplicate N)'."
)

_CONTAINERS = (dict, list)
_MAX_EXACT_INTEGER = 2**53 - 1
_MAX_QUOTED_NAME = 200
_STRING = re.compile(r'"[^"]*"')
_STRING_WITH_CONTROL = re.compile(r'(?:[^"]*+"[^"\x00-\x1f]*+")*+[^"]*+"')
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_SURROGATES_REPLACED = dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
# How Python, for one, writes a byte that it could not decode.
_ESCAPED_BYTE = re.compile(r"[\udc80-\udcff]")
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


@dataclass(frozen=True)
class Parsed:
    value: Any
    repairs: tuple[Deviation, ...]
    value_count: int


def parse(source: str | bytes, max_values: int = MAX_SOURCE_VALUES) -> Parsed:
    """Bytes may be UTF-8, UTF-16 or UTF-32. Raises ValueError for what is not JSON, and TransportError past a limit."""
    parsed: Parsed = json.loads(source, cls=_RepairingDecoder, max_values=max_values)
    return parsed


def parse_utf8(source: bytes, max_values: int = MAX_SOURCE_VALUES) -> Parsed:
    """Parse what a server sent. Like MCP's clients, this replaces bytes that are not UTF-8."""
    text = source.decode("utf-8-sig", errors="replace")
    parsed = parse(text, max_values)
    if text.count("\ufffd") > source.count("\ufffd".encode()):
        return replace(parsed, repairs=(BAD_UTF8, *parsed.repairs))
    return parsed


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def count_values(text: str, limit: int) -> int:
    """Count the keys and values of a JSON text without building them, and refuse more than `limit`."""
    structure = _STRING.sub("", _without_escaped_quotes(text), count=limit)
    count = 1 + sum(map(structure.count, "[{,:")) - structure.count("{}")
    if count > limit:
        raise too_large(TOO_MANY_VALUES)
    return count


def _without_escaped_quotes(text: str) -> str:
    """Every quote that remains opens or closes a string."""
    return text.replace("\\\\", "").replace('\\"', "")


def check_depth(value: Any, limit: int) -> None:
    """Refuse a value that is nested too deeply, naming the tool or other entry at fault."""
    levels = [[value] if isinstance(value, _CONTAINERS) else []]
    for _ in range(limit):
        levels.append([child for parent in levels[-1] for child in _children(parent) if isinstance(child, _CONTAINERS)])
    if not levels[-1]:
        return
    path = [levels.pop()[0]]
    for level in reversed(levels[1:]):
        path.append(next(parent for parent in level if any(child is path[-1] for child in _children(parent))))
    name = next(filter(None, map(_name_of, reversed(path))), "")
    raise too_large(f"the entry '{name}' {_TOO_DEEP}" if name else f"the surface {_TOO_DEEP}")


def _children(parent: dict[str, Any] | list[Any]) -> Iterable[Any]:
    return parent.values() if isinstance(parent, dict) else parent


def _name_of(value: Any) -> str:
    name = value.get("name") if isinstance(value, dict) else None
    # Quoted whole or not at all: a secret that is cut in two can no longer be redacted.
    return name if isinstance(name, str) and len(name) <= _MAX_QUOTED_NAME else ""


def duplicate_name(key: str, number: int) -> str:
    return f"{key} (duplicate {number})"


def keep_beside(entries: dict[str, Any], key: str, value: Any, number: int = 0) -> int:
    """Store a value under `key` or, if that is taken, the first free duplicate's name. Return the number used."""
    while (name := duplicate_name(key, number) if number else key) in entries:
        number += 1
    entries[name] = value
    return number


class _RepairingDecoder(json.JSONDecoder):
    """A decoder, so that `json.loads` turns bytes into text and the limits still apply before anything is built."""

    def __init__(self, max_values: int) -> None:
        super().__init__(
            strict=False,
            object_pairs_hook=self._object,
            parse_int=self._integer,
            parse_float=self._float,
            parse_constant=self._float,
        )
        self._max_values = max_values
        self._repairs: dict[Deviation, None] = {}

    def decode(self, text: str) -> Parsed:  # type: ignore[override]
        if len(text) > MAX_SOURCE_BYTES:
            raise too_large(TOO_MANY_BYTES)
        value_count = count_values(text, self._max_values)
        try:
            value = super().decode(text)
        except RecursionError:
            raise too_large(f"the surface {_TOO_DEEP}") from None
        check_depth(value, _MAX_SOURCE_DEPTH)
        if _STRING_WITH_CONTROL.match(_without_escaped_quotes(text)):
            self._repairs[RAW_CONTROL] = None
        if _ESCAPED_SURROGATE.search(text) or _SURROGATE.search(text):
            # Parsing has joined the pairs, so the surrogates that remain are lone.
            written = compact(value)
            if _SURROGATE.search(written):
                self._repairs[BAD_UTF8 if _ESCAPED_BYTE.search(written) else LONE_SURROGATE] = None
                value = super().decode(written.translate(_SURROGATES_REPLACED))
        return Parsed(value, tuple(self._repairs), value_count)

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        entries = dict(pairs)
        if len(entries) < len(pairs):
            # Clients disagree on which value wins, so each one may reach a model.
            self._repairs[DUPLICATE_KEY] = None
            numbers: dict[str, int] = {}
            for key, value in pairs:
                if value is not entries[key] and value != entries[key]:
                    numbers[key] = keep_beside(entries, key, value, numbers.get(key, 0))
        return entries

    def _integer(self, literal: str) -> int | float | str:
        rounded = self._float(literal)
        if isinstance(rounded, float):
            if abs(rounded) <= _MAX_EXACT_INTEGER:
                return int(literal)
            self._repairs[HUGE_INTEGER] = None
        return rounded

    def _float(self, literal: str) -> float | str:
        number = float(literal)
        if math.isfinite(number):
            return number
        self._repairs[NOT_FINITE] = None
        return literal
