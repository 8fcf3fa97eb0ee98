"""The hashes by which drift is found: one for each part of a surface, and a fingerprint of them all."""

import json
from collections.abc import Iterable
from typing import Any

from tollscan.analysis.json_values import compact, short_hash
from tollscan.analysis.parts import Part
from tollscan.api.digests import digest_bytes
from tollscan.model.redaction import Redactor
from tollscan.model.report import Entry
from tollscan.model.surface import Surface
from tollscan.model.unordered import unordered, with_meaningful_order


def is_volatile(part: Part, surface: Surface) -> bool:
    """Whether a part may change without being drift. An agent card can be signed anew on every start."""
    return surface.protocol == "a2a" and part.key == "signatures"


def entry(part: Part, redactor: Redactor) -> Entry:
    values = redactor.json(part.values)
    forms = sorted((compact(unordered(value)), compact(value)) for value in values)
    unordered_forms, texts = [form for form, _ in forms], [text for _, text in forms]
    return Entry(
        kind=part.kind,
        name=part.name,
        hash=digest_bytes("\n".join(unordered_forms).encode()),
        order=_order(values, unordered_forms),
        declared_name=part.declared_name,
        text=texts[0] if len(texts) == 1 else f"[{','.join(texts)}]",
    )


def _order(values: list[Any], unordered_forms: list[str]) -> str | None:
    forms = sorted(compact(with_meaningful_order(value)) for value in values)
    return None if forms == unordered_forms else short_hash(forms)


def is_unchanged(before: Entry, now: Entry) -> bool:
    """Whether two entries declare the same. One stored by 0.1.0 has no `order`, which its text gives if it was kept."""
    if before.hash != now.hash:
        return False
    if before.order or not now.order or not before.text:
        return None in (before.order, now.order) or before.order == now.order
    stored = json.loads(before.text)
    # The text of entries that share a name is an array of them.
    candidates = (stored, [stored]) if isinstance(stored, list) else ([stored],)
    return any(now.order == _order(values, sorted(map(compact, map(unordered, values)))) for values in candidates)


def fingerprint(entries: Iterable[Entry], *, ordered: bool = True) -> str:
    """Digest all the entries. Without `ordered`, the order of every list in a text is ignored, as 0.1.0 did."""
    hashes = (
        (entry.kind, entry.name, entry.hash + entry.order if ordered and entry.order else entry.hash)
        for entry in entries
    )
    return digest_bytes(compact(sorted(hashes)).encode())
