"""Tell a server's declarations from other JSON, which often has keys such as `resources` or `skills` too."""

from typing import Any

from tollscan.discovery.document import BOOKKEEPING, OPENING_KEYS, entries_of
from tollscan.model.surface import MCP_LISTS

_CARD_KEYS = ("supportedInterfaces", "defaultInputModes", "defaultOutputModes", "preferredTransport")
_MCP_KEYS = {*MCP_LISTS, *OPENING_KEYS, *BOOKKEEPING, "nextCursor", "_meta", "source"}
# The field that every entry of a list has, and one that other formats are unlikely to have.
_REQUIRED_FIELD = {"tools": "name", "prompts": "name", "resources": "uri", "resourceTemplates": "uriTemplate"}
_TELLING_FIELD = _REQUIRED_FIELD | {"tools": "inputSchema", "prompts": "arguments"}


def is_agent_card(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    if any(key in value for key in _CARD_KEYS):
        return True
    skills = entries_of(value, "skills")
    is_described = _any_has(skills, "id", "description") or _any_has(skills, "id", "tags")
    return "skills" in value and (is_described or "protocolVersion" in value or {"url", "capabilities"} <= value.keys())


def is_mcp_declaration(value: dict[str, Any]) -> bool:
    """Whether this has an opening reply's fields, or lists of MCP's entries. Beside foreign keys it takes more."""
    if "serverInfo" in value:
        return True
    lists = {part: entries_of(value, part) for part in MCP_LISTS if part in value}
    if lists and {"protocolVersion", "capabilities"} <= value.keys():
        return True
    if value.keys() - _MCP_KEYS:
        return any(_any_has(entries, _TELLING_FIELD[part]) for part, entries in lists.items())
    is_empty = bool(lists) and not any(lists.values())
    return is_empty or any(_any_has(entries, _REQUIRED_FIELD[part]) for part, entries in lists.items())


def is_tool_array(value: Any) -> bool:
    return isinstance(value, list) and _any_has(value, "name", "inputSchema")


def _any_has(entries: list[Any], *fields: str) -> bool:
    return any(isinstance(entry, dict) and all(field in entry for field in fields) for entry in entries)
