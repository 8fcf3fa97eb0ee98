"""The redacted, canonical form of a whole surface, which is what gets saved and signed."""

from collections import Counter
from typing import Any

import rfc8785

from tollscan.analysis.json_values import string_at
from tollscan.analysis.parts import ENTRY_LISTS
from tollscan.model.redaction import Redactor
from tollscan.model.surface import Surface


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
    if redactor is None:
        redactor = Redactor(())
    document = redacted_document(surface, redactor)
    for key in {*ENTRY_LISTS[surface.protocol], *map(redactor.text, ENTRY_LISTS[surface.protocol])}:
        if isinstance(document.get(key), list):
            document[key] = _sorted_by_name(document[key])
    return rfc8785.dumps(document)


def _sorted_by_name(items: list[Any]) -> list[Any]:
    counts = Counter(string_at(item, "name") for item in items)

    def order(item: Any) -> tuple[str, bytes]:
        name = string_at(item, "name")
        return name, rfc8785.dumps(item) if counts[name] > 1 else b""

    return sorted(items, key=order)
