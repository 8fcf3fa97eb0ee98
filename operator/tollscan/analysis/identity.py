"""What a surface is called by: its digest, its entries' hashes and its fingerprint. All are taken after redaction."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import rfc8785

from tollscan.analysis.redaction import Redactor
from tollscan.api.digests import digest_bytes
from tollscan.model.report import Entry
from tollscan.model.surface import Surface
from tollscan.model.unordered import unordered, with_meaningful_order

Kind = Literal["tool", "prompt", "resource", "resourceTemplate", "server"]

MAX_NAME_LENGTH = 160
"""In bytes of UTF-8, so that the names of the largest surface fit one record."""
_LISTS: dict[str, dict[str, Kind]] = {
    "mcp": {"tools": "tool", "prompts": "prompt", "resources": "resource", "resourceTemplates": "resourceTemplate"},
    "a2a": {"skills": "tool"},
}


@dataclass(frozen=True, slots=True)
class Part:
    """The list entries that share one name, or the value of one other top-level key."""

    kind: Kind
    name: str
    """Redacted and bounded."""
    path: tuple[str, ...]
    values: list[Any]
    """Not redacted."""
    renamed: bool = False
    """No policy rule can name it as the server does."""
    declared_name: str | None = None
    """As in `Entry`."""
    key: str | None = None
    """The top-level key, not redacted, of a part that is not a list entry."""


def redacted_document(surface: Surface, redactor: Redactor) -> dict[str, Any]:
    """Redact a surface's document. Tools keep the names that policy rules use."""
    document = dict(redactor.json(surface.document))
    if redactor and surface.tools:
        key = "tools" if surface.protocol == "mcp" else "skills"
        del document[redactor.text(key)]
        document[key] = [redactor.declaration(tool) for tool in surface.tools]
    return document


def surface_document(surface: Surface, redactor: Redactor | None = None) -> bytes:
    """The redacted surface in RFC 8785 form, its lists of entries sorted by name. `surface_digest` is its SHA-256."""
    redactor = redactor or Redactor(())
    document = redacted_document(surface, redactor)
    for key in {*_LISTS[surface.protocol], *map(redactor.text, _LISTS[surface.protocol])}:
        if isinstance(document.get(key), list):
            document[key] = _sorted_by_name(document[key])
    return rfc8785.dumps(document)


def split(surface: Surface, redactor: Redactor) -> list[Part]:
    """The whole document as parts, sorted by kind and name."""
    parts = []
    for key, value in surface.document.items():
        kind = _LISTS[surface.protocol].get(key)
        if kind is None or not isinstance(value, list):
            name = bounded(redactor.text(key))
            parts.append(Part("server", name, (name,), [value], key=key))
        else:
            parts += _list_entries(kind, key, value, surface, redactor)
    merged: dict[tuple[Kind, str], Part] = {}
    for part in parts:
        first = merged.setdefault((part.kind, part.name), part)
        if first is not part:
            first.values.extend(part.values)
            merged[part.kind, part.name] = replace(first, renamed=first.renamed or part.renamed)
    return [merged[identity] for identity in sorted(merged)]


def _list_entries(kind: Kind, key: str, items: list[Any], surface: Surface, redactor: Redactor) -> Iterator[Part]:
    name_keys = ("id", "name") if surface.protocol == "a2a" else ("name",)
    declared = [next(filter(None, (string_at(item, name_key) for name_key in name_keys)), "") for item in items]
    namesakes = Counter(map(redactor.text, set(declared)))
    for item, real in zip(items, declared, strict=True):
        redacted = redactor.text(real)
        name = bounded(redacted) or f"<unnamed {short_hash(unordered(redactor.json(item)))}>"
        if kind != "tool" or redacted == real or bounded(redactor.name(real)) != real:
            yield Part(kind, name, (key, name), [item], renamed=name != real)
        elif namesakes[redacted] > 1:
            # Redaction would make one tool of several, as of `read_file` and `edit_file`.
            yield Part(kind, real, (key, real), [item])
        else:
            yield Part(kind, name, (key, name), [item], declared_name=real)


def is_volatile(part: Part, surface: Surface) -> bool:
    """A card may be signed anew, with other bytes, on every start. That is no drift, so it gets no entry."""
    return surface.protocol == "a2a" and part.key == "signatures"


def entry(part: Part, redactor: Redactor) -> Entry:
    values = redactor.json(part.values)
    forms = sorted((compact(unordered(value)), compact(value)) for value in values)
    texts = [text for _, text in forms]
    return Entry(
        kind=part.kind,
        name=part.name,
        hash=digest_bytes("\n".join(form for form, _ in forms).encode()),
        order=_order(values),
        declared_name=part.declared_name,
        text=texts[0] if len(texts) == 1 else f"[{','.join(texts)}]",
    )


def _order(values: list[Any]) -> str | None:
    forms = sorted(compact(with_meaningful_order(value)) for value in values)
    return None if forms == sorted(compact(unordered(value)) for value in values) else short_hash(forms)


def is_unchanged(before: Entry, now: Entry) -> bool:
    """Whether two entries declare the same. One stored by 0.1.0 has no `order`, which its text gives if it was kept."""
    if before.hash != now.hash:
        return False
    if before.order or not now.order or not before.text:
        return None in (before.order, now.order) or before.order == now.order
    stored = json.loads(before.text)
    # The text of entries that share a name is an array of them.
    return now.order in (_order([stored]), isinstance(stored, list) and _order(stored))


def fingerprint(entries: Iterable[Entry], *, ordered: bool = True) -> str:
    hashes = ((entry.kind, entry.name, entry.hash + (entry.order or "" if ordered else "")) for entry in entries)
    return digest_bytes(compact(sorted(hashes)).encode())


compact = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


def short_hash(value: Any) -> str:
    """96 bits: a server's author writes both texts, and must not find two that share a waiver or a name."""
    return hashlib.sha256(compact(value).encode(errors="surrogatepass")).hexdigest()[:24]


def finding_id(check_id: str, *subject: Any) -> str:
    return f"{check_id}:{short_hash([check_id, *subject])}"


def string_at(value: Any, key: str) -> str:
    """`value[key]` if there is such a string, and otherwise the empty one."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


def bounded(name: str) -> str:
    encoded = name[: MAX_NAME_LENGTH + 1].encode(errors="surrogatepass")
    if len(encoded) <= MAX_NAME_LENGTH:
        return name
    ending = f"…{short_hash(name)}"
    return encoded[: MAX_NAME_LENGTH - len(ending.encode())].decode(errors="ignore") + ending


def _sorted_by_name(items: list[Any]) -> list[Any]:
    counts = Counter(string_at(item, "name") for item in items)

    def order(item: Any) -> tuple[str, bytes]:
        name = string_at(item, "name")
        return name, rfc8785.dumps(item) if counts[name] > 1 else b""

    return sorted(items, key=order)
