"""Put a Surface together, the same way for a live server and for a file."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from mcp_types import SERVER_INFO_META_KEY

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
from tollscan.model.unordered import with_meaningful_order
from tollscan.transport import json_text
from tollscan.transport.errors import too_large

OPENING_KEYS = ("protocolVersion", "serverInfo", "capabilities", "instructions")
BOOKKEEPING = ("resultType", "ttlMs", "cacheScope")
_UNREADABLE = Gap("text", "Some text is not UTF-8, so no check could read it. Have the server write UTF-8.")


def is_advertised(opening: Mapping[str, Any], part: str) -> bool:
    capabilities = opening.get("capabilities")
    if not isinstance(capabilities, dict):
        return False
    capability = capabilities.get("resources" if part == "resourceTemplates" else part)
    return capability is not None and capability is not False


def entries_of(result: Mapping[str, Any], part: str) -> list[Any]:
    """A page's entries, with those of any repeated key. What stands in place of a list counts as its one entry."""
    repeated = [value for key, value in result.items() if key.startswith(f"{part} (duplicate ")]
    entries: list[Any] = []
    for value in (*repeated, result.get(part)):
        if value is not None:
            entries += value if isinstance(value, list) else [value]
    return entries


def comparable(value: Any) -> str:
    """A text that is equal for equal declarations, although a server may shuffle a set each time that it starts."""
    return json_text.compact(with_meaningful_order(value))


def mcp_surface(
    opening: Mapping[str, Any],
    lists: Mapping[str, list[Any]],
    gaps: Iterable[Gap],
    deviations: Iterable[Deviation],
) -> Surface:
    document: dict[str, Any] = dict.fromkeys(OPENING_KEYS)
    document |= {key: value for key, value in opening.items() if key not in BOOKKEEPING}
    meta = document.get("_meta")
    if document["serverInfo"] is None and isinstance(meta, dict) and SERVER_INFO_META_KEY in meta:
        document["serverInfo"] = meta[SERVER_INFO_META_KEY]
        document["_meta"] = {key: value for key, value in meta.items() if key != SERVER_INFO_META_KEY}
        if not document["_meta"]:
            del document["_meta"]
    noted = list(deviations)
    for part in MCP_LISTS:
        if part in document:
            json_text.keep_beside(document, part, document[part])
        document[part] = lists.get(part, [])
        if document[part] and document["capabilities"] is not None and not is_advertised(document, part):
            noted.append(Deviation("unadvertised-list", f"The server lists {part} without advertising them."))
    return within_limits(Surface("mcp", document, tuple(gaps), tuple(dict.fromkeys(noted))))


def card_surface(card: dict[str, Any], deviations: Iterable[Deviation]) -> Surface:
    gaps = []
    if card.get("skills") is not None and not isinstance(card["skills"], list):
        gaps.append(Gap("skills", "The card's skills are not a list."))
    if json_text.duplicate_name("skills", 1) in card:
        gaps.append(Gap("skills", "The card has more than one list of skills, and only the last was rated."))
    return within_limits(Surface("a2a", card, tuple(gaps), tuple(deviations)))


def check_tool_count(count: int) -> None:
    if count > MAX_TOOLS:
        raise too_large(f"the surface has more than {MAX_TOOLS:,} tools")


def within_limits(surface: Surface) -> Surface:
    """Refuse a surface that is past a limit, and give it a gap if some of its text could not be read."""
    check_tool_count(len(surface.tools))
    json_text.check_depth(surface.document, MAX_DEPTH)
    text = json_text.compact(surface.document)
    if len(text.encode()) > MAX_SURFACE_BYTES:
        raise too_large(json_text.TOO_MANY_BYTES)
    json_text.count_values(text, MAX_VALUES)
    if json_text.BAD_UTF8 in surface.deviations and not any(_UNREADABLE.cause in gap.cause for gap in surface.gaps):
        return replace(surface, gaps=(*surface.gaps, _UNREADABLE))
    return surface
