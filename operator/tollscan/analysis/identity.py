"""What a surface is called by: its digest, its entries' hashes and its fingerprint. All are taken after redaction."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import rfc8785

from tollscan.analysis.redaction import Redactor
from tollscan.analysis.unordered import unordered
from tollscan.api.digests import digest_bytes
from tollscan.model.report import Entry
from tollscan.model.surface import Surface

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
    """`name` is not what the server calls it."""
    key: str | None = None
    """The top-level key, not redacted, of a part that is not a list entry."""


def surface_document(surface: Surface, redactor: Redactor | None = None) -> bytes:
    """The redacted surface in RFC 8785 form, its lists of entries sorted by name. `surface_digest` is its SHA-256."""
    redactor = redactor or Redactor(())
    document = dict(redactor.json(surface.document))
    for key in map(redactor.text, _LISTS[surface.protocol]):
        if isinstance(document.get(key), list):
            document[key] = _sorted_by_name(document[key])
    return rfc8785.dumps(document)


def split(surface: Surface, redactor: Redactor) -> list[Part]:
    """The whole document as parts, sorted by kind and name."""
    groups: dict[tuple[Kind, str, tuple[str, ...]], list[Any]] = defaultdict(list)
    renamed, keys = set(), {}
    name_keys = ("id", "name") if surface.protocol == "a2a" else ("name",)
    for key, value in surface.document.items():
        kind = _LISTS[surface.protocol].get(key)
        if kind is None or not isinstance(value, list):
            name = bounded(redactor.text(key))
            groups["server", name, (name,)].append(value)
            keys["server", name] = key
            continue
        for item in value:
            declared = next(filter(None, (string_at(item, name_key) for name_key in name_keys)), "")
            name = bounded(redactor.text(declared)) or f"<unnamed {short_hash(unordered(redactor.json(item)))}>"
            groups[kind, name, (key, name)].append(item)
            if name != declared:
                renamed.add((kind, name))
    return [Part(*group, groups[group], group[:2] in renamed, keys.get(group[:2])) for group in sorted(groups)]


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
        text=texts[0] if len(texts) == 1 else f"[{','.join(texts)}]",
    )


def fingerprint(entries: Iterable[Entry]) -> str:
    return digest_bytes(compact(sorted((entry.kind, entry.name, entry.hash) for entry in entries)).encode())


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
