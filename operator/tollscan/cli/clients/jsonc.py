"""Read JSON with comments and trailing commas, and change one object in it without touching the rest of the text."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_STRING = r'"(?:[^"\\\n]|\\.)*+"'
_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])")
_GAP = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


class Span(NamedTuple):
    start: int
    """Of the key, in an object."""
    value: int
    end: int


def plain(text: str) -> str:
    """Turn comments and trailing commas into spaces, so that all else keeps its line and offset."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def locate(plain_text: str, path: Sequence[str]) -> Span:
    start = _skip(plain_text, 0)
    span = Span(start, start, len(plain_text))
    for key in path:
        span = _children(plain_text, span.value)[key]
    return span


def edited(text: str, path: Sequence[str], before: dict[str, Any], after: dict[str, Any]) -> str:
    """Change the object at `path`, which must not be empty, from `before` to `after`."""
    for key, value in after.items():
        if key not in before:
            text = _added(text, path, key, value)
        elif value != before[key]:
            text = _replaced(text, [*path, key], before[key], value)
    for key in before.keys() - after.keys():
        text = _removed(text, path, key)
    return text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: match[1] or re.sub(r"[^\r\n]", " ", match[0]), text)


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _children(text: str, opening: int) -> dict[Any, Span]:
    """Find an object's members by key, or an array's items by position."""
    spans: dict[Any, Span] = {}
    start = _skip(text, opening + 1)
    while text[start] not in "}]":
        key, value = len(spans), start
        if text[opening] == "{":
            key, end = _DECODER.raw_decode(text, start)
            value = _skip(text, end)
        spans[key] = Span(start, value, _DECODER.raw_decode(text, value)[1])
        start = _skip(text, spans[key].end)
    return spans


def _dump(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _added(text: str, path: Sequence[str], key: str, value: Any) -> str:
    bare = plain(text)
    last = max(_children(bare, locate(bare, path).value).values())
    indent = re.search(r"\r?\n[ \t]*\Z", text[max(last.start - 200, 0) : last.start])
    return f"{text[: last.end]},{indent[0] if indent else ' '}{_dump(key)}: {_dump(value)}{text[last.end :]}"


def _replaced(text: str, path: Sequence[str], old: Any, new: Any) -> str:
    """Keep the items that end both lists where they are, with the comments among them."""
    bare = plain(text)
    span = locate(bare, path)
    if old and new and isinstance(old, list) and isinstance(new, list):
        items = _children(bare, span.value)
        if new[-len(old) :] == old:
            return f"{text[: items[0].start]}{_dump(new[: -len(old)])[1:-1]}, {text[items[0].start :]}"
        if old[-len(new) :] == new:
            return text[: items[0].start] + text[items[len(old) - len(new)].start :]
    return text[: span.value] + _dump(new) + text[span.end :]


def _removed(text: str, path: Sequence[str], key: str) -> str:
    """Take out a member with the comma before it, or if it is the first, the one after it. Comments stay."""
    bare = plain(text)
    members = _children(bare, locate(bare, path).value)
    span = members[key]
    if span == min(members.values()):
        comma = bare.index(",", span.end)
        return text[: span.start] + text[span.end : comma] + text[comma + 1 :].lstrip()
    comma = bare.rindex(",", 0, span.start)
    between = text[comma + 1 : span.start]
    return text[:comma] + (between if between.strip() else "") + text[span.end :]
