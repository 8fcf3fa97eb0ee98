"""Where a surface departs from MCP or A2A."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.identity import MAX_NAME_LENGTH, Part, string_at
from tollscan.analysis.schemas import INVALID_HEADER, check_schema
from tollscan.api.levels import Severity
from tollscan.model.report import Layer
from tollscan.model.surface import Surface

MALFORMED_ENTRY = Check(
    "malformed-entry",
    Layer.CONFORMANCE,
    Severity.MEDIUM,
    "An entry is not an object, or lacks a field that a client needs to use it. The rest is still scanned, and no "
    "policy allows such a tool.",
)
DUPLICATE_NAME = Check(
    "duplicate-name",
    Layer.CONFORMANCE,
    Severity.MEDIUM,
    "Several tools or prompts share one name. A gateway cannot tell them apart, so no policy allows such a tool.",
)
UNUSABLE_NAME = Check(
    "unusable-name",
    Layer.CONFORMANCE,
    Severity.MEDIUM,
    f"A tool's name holds a secret or is over {MAX_NAME_LENGTH} bytes long. No policy can name such a tool.",
)
UNUSUAL_NAME = Check(
    "unusual-name",
    Layer.CONFORMANCE,
    Severity.LOW,
    "A tool's name is not 1 to 128 of the characters `A-Za-z0-9_.-`. MCP advises against it.",
)
INVALID_FIELD = Check(
    "invalid-field",
    Layer.CONFORMANCE,
    Severity.LOW,
    "A field is missing or has the wrong type, in a way that leaves its entry usable. This covers the server's "
    "identity, optional fields, annotations and the fields that an A2A card requires.",
)
UNKNOWN_REVISION = Check(
    "unknown-revision", Layer.CONFORMANCE, Severity.LOW, "The server names an MCP revision that tollscan does not know."
)
UNSAFE_ICON = Check(
    "unsafe-icon",
    Layer.CONFORMANCE,
    Severity.LOW,
    "An icon's source is neither an https nor a data URI. Clients must refuse it.",
)
CLEARTEXT_ENDPOINT = Check(
    "cleartext-endpoint", Layer.CONFORMANCE, Severity.INFO, "An agent card gives an endpoint without TLS."
)
PROTOCOL_DEVIATION = Check(
    "protocol-deviation",
    Layer.CONFORMANCE,
    Severity.INFO,
    "The server broke the protocol in a way that hid nothing. An example is stray output before a reply.",
)

MALFORMING = frozenset({MALFORMED_ENTRY, DUPLICATE_NAME, UNUSABLE_NAME, INVALID_HEADER})

_STATELESS_REVISIONS = ("2026-07-28",)
_REVISIONS = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", *_STATELESS_REVISIONS)
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_JSON_TYPES = {str: "a string", dict: "an object", list: "an array", bool: "a boolean"}

Fields = dict[str, type]
_REQUIRED: dict[str, Fields] = {
    "tools": {"name": str, "inputSchema": dict},
    "prompts": {"name": str},
    "resources": {"name": str, "uri": str},
    "resourceTemplates": {"name": str, "uriTemplate": str},
    "skills": {"id": str},
}
_OPTIONAL: Fields = {"title": str, "description": str, "mimeType": str, "arguments": list, "icons": list}
_OPTIONAL |= dict.fromkeys(("annotations", "outputSchema", "_meta"), dict)
_HINTS: Fields = dict.fromkeys(("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"), bool)
_OPENING: Fields = {"protocolVersion": str, "capabilities": dict}
_SKILL: Fields = {"name": str, "description": str, "tags": list}
_CARD: Fields = {"name": str, "description": str, "version": str, "capabilities": dict}
_CARD |= dict.fromkeys(("defaultInputModes", "defaultOutputModes", "skills"), list)
_INTERFACE: Fields = dict.fromkeys(("url", "protocolBinding", "protocolVersion"), str)


def check_entry(part: Part) -> Iterator[Hit]:
    section = part.path[0]
    # Resources are told apart by their URI, so two may share a name.
    names = Counter(string_at(value, "id" if section == "skills" else "name") for value in part.values)
    if part.kind in ("tool", "prompt") and len(part.values) > 1 and set(names) != {""}:
        yield Hit(DUPLICATE_NAME, (), len(part.values), f"{len(part.values):,} entries share this name")
    if part.kind == "tool" and part.renamed and set(names) != {""}:
        yield Hit(UNUSABLE_NAME, (), None)
    for value in part.values:
        if not isinstance(value, dict):
            yield Hit(MALFORMED_ENTRY, (), value, "The entry is not an object", value)
            continue
        yield from _fields(value, _REQUIRED[section], (), MALFORMED_ENTRY)
        if value.get("id" if section == "skills" else "name") == "":
            yield Hit(MALFORMED_ENTRY, (), "", "The entry's name is empty")
        yield from _fields(value, _SKILL, ()) if section == "skills" else _mcp_entry(value)
        if section == "tools":
            yield from _tool(value, part)


def check_server(surface: Surface) -> Iterator[Hit]:
    yield from _mcp_server(surface) if surface.protocol == "mcp" else _card(surface.document)
    # The detail can hold a time or a process id, so the finding's id covers only the code.
    for deviation in sorted(surface.deviations, key=lambda deviation: deviation.detail, reverse=True):
        yield Hit(PROTOCOL_DEVIATION, ("protocol", deviation.code), None, excerpt=deviation.detail)


def _fields(
    owner: dict[str, Any], fields: Fields, path: Path, check: Check = INVALID_FIELD, required: bool = True
) -> Iterator[Hit]:
    for key, expected in fields.items():
        value = owner.get(key)
        if value is None:
            if required:
                yield Hit(check, (*path, key), None, f"`{key}` is missing")
        elif not isinstance(value, expected):
            yield Hit(check, (*path, key), value, f"`{key}` is not {_JSON_TYPES[expected]}", value)


def _objects(owner: dict[str, Any], key: str, fields: Fields, path: Path = ()) -> Iterator[Hit]:
    for item in _array(owner, key):
        yield from _fields(item if isinstance(item, dict) else {}, fields, (*path, key))


def _array(owner: dict[str, Any], key: str) -> list[Any]:
    value = owner.get(key)
    return value if isinstance(value, list) else []


def _mcp_entry(entry: dict[str, Any], path: Path = ()) -> Iterator[Hit]:
    yield from _fields(entry, _OPTIONAL, path, required=False)
    yield from _objects(entry, "arguments", {"name": str}, path)
    yield from _objects(entry, "icons", {"src": str}, path)
    for icon in _array(entry, "icons"):
        source = string_at(icon, "src")
        if source and not source[:8].lower().startswith(("https://", "data:")):
            yield Hit(UNSAFE_ICON, (*path, "icons", "src"), source, excerpt=source)


def _tool(tool: dict[str, Any], part: Part) -> Iterator[Hit]:
    if not part.renamed and not _PLAIN_NAME.fullmatch(part.name):
        yield Hit(UNUSUAL_NAME, ("name",), part.name, excerpt=part.name)
    if isinstance(annotations := tool.get("annotations"), dict):
        yield from _fields(annotations, _HINTS, ("annotations",), required=False)
    for key in ("inputSchema", "outputSchema"):
        if isinstance(schema := tool.get(key), dict):
            yield from check_schema(schema, key)
    if isinstance(schema := tool.get("inputSchema"), dict) and (root := schema.get("type")) != "object":
        # Real servers leave `type` out of a schema that plainly describes an object, and most clients accept that.
        check = INVALID_FIELD if root is None else MALFORMED_ENTRY
        fault = "is missing, and must be" if root is None else "is not"
        yield Hit(check, ("inputSchema", "type"), root, f"The input schema's `type` {fault} `object`", root)


def _mcp_server(surface: Surface) -> Iterator[Hit]:
    document = surface.document
    # A file with a list result holds no opening reply to find fault with. A stateless one can still name its server.
    opened = surface.transport is not None or any(
        document.get(key) is not None for key in ("protocolVersion", "capabilities")
    )
    yield from _fields(document, _OPENING, (), required=opened)
    revision = string_at(document, "protocolVersion")
    yield from _fields(document, {"serverInfo": dict}, (), required=opened and revision not in _STATELESS_REVISIONS)
    yield from _fields(document, {"instructions": str}, (), required=False)
    if revision and revision not in _REVISIONS:
        yield Hit(UNKNOWN_REVISION, ("protocolVersion",), revision, excerpt=revision)
    if isinstance(identity := document.get("serverInfo"), dict):
        yield from _fields(identity, {"name": str, "version": str}, ("serverInfo",))
        yield from _mcp_entry(identity, ("serverInfo",))


def _card(card: dict[str, Any]) -> Iterator[Hit]:
    yield from _fields(card, _CARD, ())
    if interfaces := _array(card, "supportedInterfaces"):
        yield from _objects(card, "supportedInterfaces", _INTERFACE)
    else:
        yield from _fields(card, {"url": str, "protocolVersion": str}, ())
    for endpoint in (card, *interfaces, *_array(card, "additionalInterfaces")):
        if (url := string_at(endpoint, "url"))[:7].lower() == "http://":
            yield Hit(CLEARTEXT_ENDPOINT, ("url",), url, excerpt=url)
