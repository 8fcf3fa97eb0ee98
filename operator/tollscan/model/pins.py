"""Pins: digests of what a server declared to its scan, which a gateway can recompute from a live listing."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

from tollscan.api.digests import digest_json
from tollscan.model.redaction import Redactor
from tollscan.model.surface import Surface
from tollscan.model.unordered import with_meaningful_order

Kind = Literal["tools", "prompts", "resourceTemplates", "server"]
Pins = Mapping[Kind, Mapping[str, list[str]]]
"""For each kind and name, the pins of the accepted forms. A server may have one for each protocol era."""

PINNED_LISTS: tuple[Kind, ...] = ("tools", "prompts", "resourceTemplates")
INSTRUCTIONS = "instructions"
SERVER_INFO = "serverInfo"

# A version changes with every release, and no model is shown an icon.
_SERVER_INFO_TEXT = ("name", "title", "description")
_LONE_SURROGATE = re.compile(r"[\ud800-\udfff]")


class Declaration(NamedTuple):
    """One tool, prompt or resource template, or of the kind `server`, the instructions or the server's own title."""

    kind: Kind
    name: str
    value: Any


def pin(value: Any, redactor: Redactor) -> str:
    """The SHA-256 of a declaration's RFC 8785 form, after masking secrets and sorting the lists that are sets.

    So a pin outlives a rotated token and a restart that shuffles an enum, and tells nothing about a secret.
    """
    normal = with_meaningful_order(redactor.without_words.json(value))
    # RFC 8785 knows only doubles and whole characters, and a scan rounds and replaces in the same way.
    text = _LONE_SURROGATE.sub("\ufffd", json.dumps(normal, ensure_ascii=False))
    return digest_json(json.loads(text, parse_int=_double))


def _double(literal: str) -> float | str:
    return float(literal) if len(literal) < 309 else literal


def listed(kind: Kind, entries: Any) -> list[Declaration]:
    """The entries of one list. Those without a name are left out, since nothing can pin or call them."""
    if not isinstance(entries, list):
        return []
    named = (entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get("name"), str))
    return [Declaration(kind, entry["name"], entry) for entry in named]


def server_text(instructions: Any, server_info: Any) -> list[Declaration]:
    """What a client may hand to its model from the server's opening reply."""
    if isinstance(server_info, dict):
        server_info = {key: server_info[key] for key in _SERVER_INFO_TEXT if server_info.get(key)}
    texts = {INSTRUCTIONS: instructions, SERVER_INFO: server_info}
    return [Declaration("server", name, value) for name, value in texts.items() if value]


def declarations_in(document: Mapping[str, Any]) -> Iterator[Declaration]:
    """Everything that is pinned in a surface's document."""
    yield from server_text(document.get(INSTRUCTIONS), document.get(SERVER_INFO))
    for kind in PINNED_LISTS:
        yield from listed(kind, document.get(kind))


def accepted_forms(surface: Surface) -> Iterator[Declaration]:
    """Each declaration in every form in which a client may be shown it."""
    for document in surface.eras or [surface.document]:
        for declared in declarations_in(document):
            yield declared
            # A saved surface has lost its eras, and revision 2026-07-28 has no `execution`.
            if not surface.eras and declared.kind == "tools" and "execution" in declared.value:
                yield declared._replace(value={key: item for key, item in declared.value.items() if key != "execution"})


def pins_of(declarations: Iterable[Declaration], redactor: Redactor) -> Pins:
    pins: dict[Kind, dict[str, list[str]]] = {}
    for kind, name, value in declarations:
        accepted = pins.setdefault(kind, {}).setdefault(redactor.name(name), [])
        if (digest := pin(value, redactor)) not in accepted:
            accepted.append(digest)
    return pins
