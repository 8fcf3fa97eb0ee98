"""Splits a surface into named parts, each of which is checked and can drift on its own."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from tollscan.analysis.json_values import short_hash, string_at
from tollscan.model.redaction import Redactor
from tollscan.model.surface import Surface
from tollscan.model.unordered import unordered

PartKind = Literal["tool", "prompt", "resource", "resourceTemplate", "server"]

MAX_NAME_LENGTH = 160
"""In bytes of UTF-8, so that the names of the largest surface fit one record."""
ENTRY_LISTS: dict[str, dict[str, PartKind]] = {
    "mcp": {"tools": "tool", "prompts": "prompt", "resources": "resource", "resourceTemplates": "resourceTemplate"},
    "a2a": {"skills": "tool"},
}


@dataclass(frozen=True, slots=True)
class Part:
    """The list entries that share one name, or the value of one other top-level key."""

    kind: PartKind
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


def split(surface: Surface, redactor: Redactor) -> list[Part]:
    """The whole document as parts, sorted by kind and name."""
    parts = []
    for key, value in surface.document.items():
        kind = ENTRY_LISTS[surface.protocol].get(key)
        if kind is None or not isinstance(value, list):
            name = bounded(redactor.text(key))
            parts.append(Part("server", name, (name,), [value], key=key))
        else:
            parts += _list_entries(kind, key, value, surface, redactor)
    merged: dict[tuple[PartKind, str], Part] = {}
    for part in parts:
        first = merged.setdefault((part.kind, part.name), part)
        if first is not part:
            first.values.extend(part.values)
            merged[part.kind, part.name] = replace(first, renamed=first.renamed or part.renamed)
    return [merged[identity] for identity in sorted(merged)]


def _list_entries(kind: PartKind, key: str, items: list[Any], surface: Surface, redactor: Redactor) -> Iterator[Part]:
    name_keys = ("id", "name") if surface.protocol == "a2a" else ("name",)
    declared = [next(filter(None, (string_at(item, name_key) for name_key in name_keys)), "") for item in items]
    namesakes = Counter(map(redactor.text, set(declared)))
    for item, real in zip(items, declared, strict=True):
        redacted = redactor.text(real)
        name = bounded(redacted) if redacted else f"<unnamed {short_hash(unordered(redactor.json(item)))}>"
        if kind != "tool" or redacted == real or bounded(redactor.name(real)) != real:
            yield Part(kind, name, (key, name), [item], renamed=name != real)
        elif namesakes[redacted] > 1:
            # Redaction would make one tool of several, as of `read_file` and `edit_file`.
            yield Part(kind, real, (key, real), [item])
        else:
            yield Part(kind, name, (key, name), [item], declared_name=real)


def bounded(name: str) -> str:
    """Cut a name to `MAX_NAME_LENGTH` bytes, ending it with a hash so that long names stay distinct."""
    encoded = name[: MAX_NAME_LENGTH + 1].encode(errors="surrogatepass")
    if len(encoded) <= MAX_NAME_LENGTH:
        return name
    ending = f"…{short_hash(name)}"
    return encoded[: MAX_NAME_LENGTH - len(ending.encode())].decode(errors="ignore") + ending
