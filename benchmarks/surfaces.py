"""Generated input: tools of real size, and the costliest known ways past each limit."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

from tollscan.model.surface import MAX_DEPTH, MAX_SURFACE_BYTES, MAX_TOOLS, MAX_VALUES

MIB = 1 << 20

_VERBS = ("get", "list", "search", "create", "update", "delete", "export", "merge", "archive", "assign")
_NOUNS = ("invoice", "ticket", "branch", "dashboard", "contact", "shipment", "alert", "page", "order", "dataset")
_FIELDS = ("owner", "status", "label", "region", "cursor", "title", "priority", "team", "currency", "revision")
_SENTENCES = (
    "Results are sorted by {field}, with at most {number} on a page.",
    "Use this when the user asks about a {noun} and gives its {field}.",
    "The {field} must match an existing {noun}, or the call fails with error {number}.",
    "Defaults to the {field} of the current {noun} when there are fewer than {number}.",
    "Returns the {noun} with its {field} and the last {number} changes.",
)


def tools(count: int) -> list[dict[str, Any]]:
    """About 1.5 kB each. Their texts differ, so that no cache flatters the larger run."""
    chance = random.Random(count)

    def prose(sentences: int) -> str:
        return " ".join(
            sentence.format(noun=chance.choice(_NOUNS), field=chance.choice(_FIELDS), number=chance.randrange(10**6))
            for sentence in chance.sample(_SENTENCES, sentences)
        )

    def tool(number: int) -> dict[str, Any]:
        verb, noun = chance.choice(_VERBS), chance.choice(_NOUNS)
        properties = {
            field: {"type": chance.choice(("string", "integer", "boolean")), "description": prose(2)}
            for field in chance.sample(_FIELDS, chance.randint(3, 8))
        }
        return {
            "name": f"{verb}_{noun}_{number}",
            "description": f"{verb.title()} a {noun} in workspace {number}. {prose(4)}",
            "inputSchema": {"type": "object", "properties": properties, "required": list(properties)[:2]},
            "annotations": {"readOnlyHint": verb in _VERBS[:3]},
        }

    return [tool(number) for number in range(count)]


class Excess(NamedTuple):
    limit: str
    shape: str
    content: Callable[[], bytes]
    routes: tuple[str, ...] = ("stdio", "http", "events", "file")


def reply(entries: bytes) -> bytes:
    """The answer to tools/list, which is the scanner's second request."""
    return b'{"jsonrpc":"2.0","id":2,"result":{"tools":[{"name":"first"},%b]}}\n' % entries


def _objects(values: int) -> bytes:
    """Of all shapes, small objects with distinct keys take the most time and memory for each value."""
    return b"[%b1]" % b"".join(b'{"k%d":{"j%d":{}}},' % (number, number) for number in range(values // 5))


def _repeated_keys(values: int) -> bytes:
    return b'{%b"a":1}' % b"".join(b'"a":%d,' % number for number in range(values // 2))


def _text(content: bytes) -> bytes:
    """One emoji makes Python store four bytes for each character."""
    return reply(b'"%b%b"' % ("\N{GRINNING FACE}".encode(), content))


def _objects_and_text(filler: bytes) -> bytes:
    start = _objects(_UNDER) + ',"\N{GRINNING FACE}'.encode()
    return reply(start + filler * ((MAX_SURFACE_BYTES + 1000 - len(start)) // len(filler)) + b'"')


def _flood(shape: str, line: bytes, route: str = "stdio") -> Excess:
    return Excess("output", shape, lambda: line * (50 * MIB // len(line)), (route,))


# Input that is barely past a limit costs the most, since it has to be parsed before the excess shows.
_OVER, _UNDER = MAX_VALUES + 500, MAX_VALUES - 20_000
_NEST = b"[" * (MAX_DEPTH - 1) + b"]" * (MAX_DEPTH - 1)
# A file that is not text is refused for that.
_LIVE_ROUTES = ("stdio", "http", "events")

# How the refusal must name each limit.
NAMED = {
    "tools": f"{MAX_TOOLS:,} tools",
    "bytes": "larger than",
    "depth": "levels deep",
    # A repeated key is kept under a longer name, which can pass the limit on bytes first.
    "values": f"{MAX_VALUES:,} JSON keys|larger than",
    "output": "no request|larger than|lines|JSON keys",
}

EXCESSES = (
    Excess("tools", "one too many, after small objects", lambda: reply(_objects(_UNDER) + b",{}" * MAX_TOOLS)),
    Excess("tools", "a million empty ones", lambda: reply(b"{}," * _UNDER + b"{}")),
    Excess("bytes", "wide text, barely over", lambda: _text(b"a" * (MAX_SURFACE_BYTES + 1000))),
    Excess("bytes", "invalid UTF-8", lambda: _text(b"\xff" * MAX_SURFACE_BYTES), _LIVE_ROUTES),
    Excess("bytes", "lone surrogates", lambda: _text(b"\\ud800" * (2 * MIB) + b"\xff" * (7 * MIB // 2)), _LIVE_ROUTES),
    Excess("bytes", "small objects, then wide text", lambda: _objects_and_text(b"a")),
    Excess("bytes", "small objects, then accents", lambda: _objects_and_text("\xe9".encode())),
    Excess("bytes", "small objects, then mixed text", lambda: _objects_and_text("\xe9a".encode())),
    Excess("bytes", "a 60 MiB line", lambda: _text(b"a" * 60 * MIB)),
    Excess("depth", "one level over, after small objects", lambda: reply(_objects(_UNDER) + b"," + _NEST)),
    Excess("depth", "500,000 levels", lambda: reply(b"[" * 500_000 + b"]" * 500_000)),
    Excess("values", "small objects, barely over", lambda: reply(_objects(_OVER))),
    Excess("values", "numbers, barely over", lambda: reply(b"[%b1]" % (b"123456," * _OVER))),
    Excess("values", "one key repeated, barely over", lambda: reply(_repeated_keys(_OVER))),
    Excess("values", "16 MiB of empty lists", lambda: reply(b"[]," * (MAX_SURFACE_BYTES // 3) + b"1")),
    Excess(
        "values", "the same after junk", lambda: b"x" + reply(b"[[{}]]," * (MAX_SURFACE_BYTES // 7) + b"1"), ("stdio",)
    ),
    _flood("blank lines", b"\n"),
    _flood("notifications", b'{"jsonrpc":"2.0","method":"x"}\n'),
    _flood("replies to nothing", b'{"id":9,"result":{}}\n'),
    _flood("requests", b'{"jsonrpc":"2.0","id":1,"method":"ping"}\n'),
    _flood("large requests", b'{"jsonrpc":"2.0","id":1,"method":"ping","params":[%b1]}\n' % (b"{}," * 1_000_000)),
    _flood("pieces of messages", b'"id"\n"result":\n'),
    _flood("brackets after a key", b'"id" "result":' + b"{}" * 64 + b"\n"),
    _flood("empty events", b"data:\n\n", "raw events"),
    _flood("comments", b":\n", "raw events"),
    _flood("one event of empty lines", b"data:\n", "raw events"),
)
