"""Puts a Surface together, the same way for a live server and for a file."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from operator import countOf, length_hint
from typing import Any

from tollscan.discovery import ijson
from tollscan.discovery.errors import too_large
from tollscan.model.surface import (
    MAX_DEPTH,
    MAX_SURFACE_BYTES,
    MAX_TOOLS,
    MAX_VALUES,
    MCP_LISTS,
    Deviation,
    Gap,
    Surface,
)

OPENING_KEYS = ("protocolVersion", "serverInfo", "capabilities", "instructions")
_BOOKKEEPING = ("resultType", "ttlMs", "cacheScope")
_SERVER_INFO = "io.modelcontextprotocol/serverInfo"
_BATCH = 256
_PIECE = 4096
_CARD_KEYS = ("skills", "supportedInterfaces", "defaultInputModes", "defaultOutputModes", "preferredTransport")


def is_advertised(opening: Mapping[str, Any], part: str) -> bool:
    capabilities = opening.get("capabilities")
    if not isinstance(capabilities, dict):
        return False
    capability = capabilities.get("resources" if part == "resourceTemplates" else part)
    return capability is not None and capability is not False


def is_agent_card(value: Any) -> bool:
    return isinstance(value, dict) and any(key in value for key in _CARD_KEYS)


def entries_of(result: Mapping[str, Any], part: str) -> list[Any]:
    """A page's entries, with those of any repeated key. What stands in place of a list counts as its one entry."""
    repeated = [value for key, value in result.items() if key.startswith(f"{part} (duplicate ")]
    entries: list[Any] = []
    for value in (*repeated, result.get(part)):
        if value is not None:
            entries += value if isinstance(value, list) else [value]
    return entries


def mcp_surface(
    opening: Mapping[str, Any],
    lists: Mapping[str, list[Any]],
    gaps: Iterable[Gap],
    deviations: Iterable[Deviation],
) -> Surface:
    document: dict[str, Any] = dict.fromkeys(OPENING_KEYS)
    document |= {key: value for key, value in opening.items() if key not in _BOOKKEEPING}
    meta = document.get("_meta")
    if document["serverInfo"] is None and isinstance(meta, dict) and _SERVER_INFO in meta:
        document["serverInfo"] = meta[_SERVER_INFO]
        document["_meta"] = {key: value for key, value in meta.items() if key != _SERVER_INFO}
        if not document["_meta"]:
            del document["_meta"]
    noted = list(deviations)
    for part in MCP_LISTS:
        if part in document:
            ijson.keep_beside(document, part, document.pop(part))
        document[part] = lists.get(part, [])
        if document[part] and document["capabilities"] is not None and not is_advertised(document, part):
            noted.append(Deviation("unadvertised-list", f"The server lists {part} without advertising them."))
    return within_limits(Surface("mcp", document, tuple(gaps), tuple(dict.fromkeys(noted))))


def card_surface(card: dict[str, Any], deviations: Iterable[Deviation]) -> Surface:
    gaps = []
    if card.get("skills") is not None and not isinstance(card["skills"], list):
        gaps.append(Gap("skills", "The card's skills are not a list."))
    if ijson.duplicate_name("skills", 1) in card:
        gaps.append(Gap("skills", "The card has more than one list of skills, and only the last was rated."))
    return within_limits(Surface("a2a", card, tuple(gaps), tuple(deviations)))


def check_tool_count(count: int) -> None:
    if count > MAX_TOOLS:
        raise too_large(f"the surface has more than {MAX_TOOLS:,} tools")


def within_limits(surface: Surface) -> Surface:
    check_tool_count(len(surface.tools))
    size = values = 0
    for depth, (scalars, objects, arrays) in enumerate(_levels(surface.document), 1):
        if depth > MAX_DEPTH and (objects or arrays):
            raise too_large(ijson.TOO_DEEP)
        keys = list(chain.from_iterable(objects))
        items, empty_objects, empty_arrays = sum(map(len, arrays)), countOf(objects, {}), countOf(arrays, [])
        # An empty array counts twice, as it must for `ijson.measure`, or a saved surface might not load again.
        values += len(scalars) + len(keys) + len(objects) + len(arrays) + empty_arrays
        if values > MAX_VALUES:
            raise too_large(ijson.TOO_MANY_VALUES)
        # The opening bracket, then each item's comma or the closing bracket. A key adds its quotes and a colon.
        size += len(objects) + len(arrays) + empty_objects + empty_arrays + items + 4 * len(keys)
        size += _keys_size(keys) + _encoded_size(scalars)
        if size > MAX_SURFACE_BYTES:
            raise too_large(ijson.TOO_MANY_BYTES)
    return surface


def _levels(value: Any) -> Iterator[tuple[list[Any], list[dict[str, Any]], list[list[Any]]]]:
    """The scalars, the objects and the arrays at each depth."""
    level: Iterable[Any] = [value]
    while True:
        objects, arrays, scalars = [], [], []
        for item in level:
            if type(item) is dict:
                objects.append(item)
            elif type(item) is list:
                arrays.append(item)
            else:
                scalars.append(item)
        yield scalars, objects, arrays
        if not (objects or arrays):
            return
        level = chain.from_iterable(chain(map(dict.values, filter(None, objects)), arrays))


def _text_size(text: str) -> int:
    """Without its quotes. In pieces: one emoji makes a whole text take four bytes for each character."""
    return sum(len(ijson.encode(text[at : at + _PIECE])) - 2 for at in range(0, len(text), _PIECE))


def _keys_size(keys: list[str]) -> int:
    """Short keys are measured joined, which takes far fewer steps."""
    batches = (keys[start : start + _BATCH] for start in range(0, len(keys), _BATCH))
    return sum(
        sum(map(_text_size, batch)) if max(map(len, batch)) > _PIECE else _text_size("".join(batch))
        for batch in batches
    )


def _encoded_size(scalars: list[Any]) -> int:
    size = 0
    for start in range(0, len(scalars), _BATCH):
        batch = scalars[start : start + _BATCH]
        if max(map(length_hint, batch)) > _PIECE:
            size += sum(_text_size(item) for item in batch if type(item) is str)
            batch = ["" if type(item) is str else item for item in batch]
        size += len(ijson.encode(batch)) - len(batch) - 1
    return size
