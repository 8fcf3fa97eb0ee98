"""What drift holds back besides tools: prompts, resources, and the text in which a server describes itself."""

import json
from collections.abc import Iterable
from typing import Any

from tollscan.model.held import HOLD_ALL, Held
from tollscan.model.pins import SERVER_INFO
from tollscan.model.redaction import REDACTED
from tollscan.model.report import Entry
from tollscan.verdict.judgement import Judgement
from tollscan.verdict.trimming import folded_kinds

# Past this, the whole kind is held, so that drift cannot make a policy too large to publish.
_MAX_HELD_CHARACTERS = 10_000
# Top-level keys whose value a client hands to the model: MCP's instructions, and an A2A card's name and description.
_TEXT_KEYS = ("instructions", "name", "description")


def held_prompts(judgement: Judgement) -> Held:
    return _held(_unapproved(judgement, "prompt"), "name")


def held_resources(judgement: Judgement) -> Held:
    """Hold the changed resources, or all for a changed template, since gateways match only whole URIs."""
    if _unapproved(judgement, "resourceTemplate"):
        return HOLD_ALL
    return _held(_unapproved(judgement, "resource"), "uri")


def server_text_is_held(judgement: Judgement) -> bool:
    """Whether server-level text that reaches the model is new or changed. A version or capability is not."""
    for entry in _unapproved(judgement, "server"):
        if entry.name in _TEXT_KEYS and entry.text not in ('""', "null"):
            return True
        if entry.name == SERVER_INFO and _server_info_has_new_text(entry, judgement):
            return True
        if folded_kinds((entry,)):
            return True
    return False


def _unapproved(judgement: Judgement, kind: str) -> list[Entry]:
    drift = judgement.drift
    if drift is None:
        return []
    entries = judgement.report.entries if drift.no_baseline else (*drift.added, *drift.changed)
    return [entry for entry in entries if entry.kind == kind]


def _held(entries: Iterable[Entry], field: str) -> Held:
    """Hold each entry by its `field`, or the whole kind if the report does not have one exactly as it was declared."""
    names = set()
    for entry in entries:
        name = _fields(entry).get(field)
        if not isinstance(name, str) or REDACTED in name:
            return HOLD_ALL
        names.add(name)
    return HOLD_ALL if sum(map(len, names)) > _MAX_HELD_CHARACTERS else Held(frozenset(names))


def _server_info_has_new_text(entry: Entry, judgement: Judgement) -> bool:
    if entry.text is None:
        return True
    now = _fields(entry)
    approved = (judgement.baseline.entries if judgement.baseline else None) or ()
    stored = next((_fields(old) for old in approved if old.key == entry.key), {})
    # A large baseline is stored without its text. Every server has a name, so that alone must not look new.
    before = stored or {"name": now.get("name")}
    return any(now.get(field) and now[field] != before.get(field) for field in ("name", "title", "description"))


def _fields(entry: Entry) -> dict[str, Any]:
    """The entry's JSON object. Empty if its text was cut to fit, or is not one object."""
    value = json.loads(entry.text or "null")
    return value if isinstance(value, dict) else {}
