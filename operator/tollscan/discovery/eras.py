"""Join what a server declares in its two protocol eras into one surface."""

import json
import re
from dataclasses import replace
from typing import Any

from tollscan.discovery.document import within_limits
from tollscan.model.surface import MCP_LISTS, Gap, Surface
from tollscan.transport.json_text import compact, keep_beside

# These differ between the eras for honest servers, and hold flags and identifiers.
_NEGOTIATED = ("protocolVersion", "supportedVersions", "capabilities", "_meta")
_PROSE = re.compile(r"[^!-~]")


def merge_eras(first: Surface, second: Surface, revision: str) -> Surface:
    """Add what only the second era shows. If that is nothing, the document and its fingerprint are the first's."""
    document = dict(first.document)
    for key, value in second.document.items():
        if key in MCP_LISTS:
            document[key] = _merged_entries(document[key], value)
        elif _is_new_text(key, value, first.document.get(key)):
            keep_beside(document, f"{key} ({revision})", value)
    gaps = [Gap(gap.part, f"In revision {revision}: {gap.cause}") for gap in second.gaps]
    merged = replace(
        first,
        document=document,
        gaps=(*first.gaps, *gaps),
        deviations=tuple(dict.fromkeys(first.deviations + second.deviations)),
        revisions=(*first.revisions, revision),
    )
    return within_limits(merged)


def _is_new_text(key: str, value: Any, known: Any) -> bool:
    if value is None or _canonical(value) == _canonical(known):
        return False
    return key not in _NEGOTIATED or bool(_PROSE.search(compact(value)))


def _merged_entries(first: list[Any], second: list[Any]) -> list[Any]:
    """Namesakes that agree on the fields they share become one entry. If they conflict, both are kept."""
    merged = list(first)
    known = set(map(_canonical, first))
    positions = {compact(entry.get("name")): index for index, entry in enumerate(first) if isinstance(entry, dict)}
    for entry in second:
        if _canonical(entry) in known:
            continue
        index = positions.get(compact(entry.get("name"))) if isinstance(entry, dict) else None
        if index is not None and _canonical(merged[index] | entry) == _canonical(entry | merged[index]):
            merged[index] = entry | merged[index]
        else:
            merged.append(entry)
    return merged


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True)
