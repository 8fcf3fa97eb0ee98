"""Join what a server declares in its two protocol eras into one surface."""

import re
from dataclasses import replace
from typing import Any

from tollscan.discovery.document import comparable, within_limits
from tollscan.model.surface import MCP_LISTS, Gap, Surface
from tollscan.transport.json_text import compact, keep_beside

# These differ between the eras for honest servers, so they are kept only if they hold more than flags and identifiers.
_NEGOTIATED = ("protocolVersion", "supportedVersions", "capabilities", "_meta")
_PROSE = re.compile(r'[^!-~]|[^"]{48}')
_RATED_FIELDS = ("description", "inputSchema", "annotations")


def merge_eras(first: Surface, second: Surface, revision: str) -> Surface:
    """Add what only the second era shows. If that is nothing, the document and its fingerprint are the first's."""
    document = dict(first.document)
    for key, value in second.document.items():
        if key in MCP_LISTS:
            added, variants = _new_entries(document[key], value, are_rated=key == "tools")
            document[key] = [*document[key], *added]
            if variants:
                keep_beside(document, f"{key} ({revision})", variants)
        elif _is_new_text(key, value, first.document.get(key)):
            keep_beside(document, f"{key} ({revision})", value)
    gaps = [Gap(gap.part, f"In revision {revision}: {gap.cause}") for gap in second.gaps]
    merged = replace(
        first,
        document=document,
        gaps=(*first.gaps, *gaps),
        deviations=tuple(dict.fromkeys(first.deviations + second.deviations)),
        revisions=(*first.revisions, revision),
        eras=(first.document, second.document),
    )
    return within_limits(merged)


def _is_new_text(key: str, value: Any, known: Any) -> bool:
    if value is None or comparable(value) == comparable(known):
        return False
    return key not in _NEGOTIATED or bool(_PROSE.search(compact(value)))


def _new_entries(first: list[Any], second: list[Any], *, are_rated: bool) -> tuple[list[Any], list[Any]]:
    """Return the entries to add to the list, and the variants of listed entries, whose text must be checked too.

    A tool that could be rated differently in each era is added, so that no rule for its name allows both.
    """
    known = set(map(compact, first))
    by_name = {compact(entry.get("name")): entry for entry in first if isinstance(entry, dict)}
    added, variants = [], []
    for entry in second:
        if compact(entry) in known:
            continue
        namesake = by_name.get(compact(entry.get("name"))) if isinstance(entry, dict) else None
        if namesake is None or (are_rated and _rated_part(entry) != _rated_part(namesake)):
            added.append(entry)
        elif comparable(namesake | entry) != comparable(namesake):
            variants.append(entry)
    return added, variants


def _rated_part(tool: dict[str, Any]) -> str:
    return comparable([tool.get(field) for field in _RATED_FIELDS])
