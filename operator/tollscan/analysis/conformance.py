"""Finds where a surface departs from MCP or A2A."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from mcp_types import Implementation, Prompt, Resource, ResourceTemplate, Tool
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.declarations import check_declaration
from tollscan.analysis.json_values import array_at, string_at
from tollscan.analysis.parts import MAX_NAME_LENGTH, Part
from tollscan.analysis.schemas import INVALID_HEADER, check_schema
from tollscan.analysis.sdk import required_fields, type_faults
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
PROTOCOL_DEVIATION = Check(
    "protocol-deviation",
    Layer.CONFORMANCE,
    Severity.INFO,
    "The server broke the protocol in a way that hid nothing. An example is stray output before a reply.",
)

MALFORMING = frozenset({MALFORMED_ENTRY, DUPLICATE_NAME, UNUSABLE_NAME, INVALID_HEADER})

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_JSON_TYPES: dict[type, str] = {str: "a string", dict: "an object", list: "an array"}

_MODELS: dict[str, type[BaseModel]] = {
    "tools": Tool,
    "prompts": Prompt,
    "resources": Resource,
    "resourceTemplates": ResourceTemplate,
}

# The MCP SDK has no models for A2A.
Fields = dict[str, type]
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
        if value.get("id" if section == "skills" else "name") == "":
            yield Hit(MALFORMED_ENTRY, (), "", "The entry's name is empty")
        yield from _skill(value) if section == "skills" else _mcp_entry(value, _MODELS[section])
        yield from check_declaration(section, value)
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
        if not isinstance(value, expected) and (required or value is not None):
            yield _wrong_type(check, (*path, key), value, _JSON_TYPES[expected])


def _wrong_type(check: Check, path: Path, value: Any, expected: str) -> Hit:
    fault = "is missing" if value is None else f"is not {expected}"
    return Hit(check, path, value, f"`{path[-1]}` {fault}", value)


def _mcp_entry(entry: dict[str, Any], model: type[BaseModel]) -> Iterator[Hit]:
    for path, value, expected in type_faults(model, entry):
        check = MALFORMED_ENTRY if path[0] in required_fields(model) else INVALID_FIELD
        yield _wrong_type(check, path, value, expected)


def _skill(skill: dict[str, Any]) -> Iterator[Hit]:
    yield from _fields(skill, {"id": str}, (), MALFORMED_ENTRY)
    yield from _fields(skill, _SKILL, ())


def _tool(tool: dict[str, Any], part: Part) -> Iterator[Hit]:
    if not part.renamed and not _PLAIN_NAME.fullmatch(part.name):
        yield Hit(UNUSUAL_NAME, ("name",), part.name, excerpt=part.name)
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
    yield from _fields(document, {"protocolVersion": str, "capabilities": dict}, (), required=opened)
    revision = string_at(document, "protocolVersion")
    must_name_itself = opened and revision not in MODERN_PROTOCOL_VERSIONS
    yield from _fields(document, {"serverInfo": dict}, (), required=must_name_itself)
    yield from _fields(document, {"instructions": str}, (), required=False)
    if revision and revision not in KNOWN_PROTOCOL_VERSIONS:
        yield Hit(UNKNOWN_REVISION, ("protocolVersion",), revision, excerpt=revision)
    if isinstance(identity := document.get("serverInfo"), dict):
        for path, value, expected in type_faults(Implementation, identity):
            yield _wrong_type(INVALID_FIELD, ("serverInfo", *path), value, expected)
        yield from check_declaration("serverInfo", identity, ("serverInfo",))


def _card(card: dict[str, Any]) -> Iterator[Hit]:
    yield from _fields(card, _CARD, ())
    interfaces = array_at(card, "supportedInterfaces")
    for interface in interfaces:
        yield from _fields(interface if isinstance(interface, dict) else {}, _INTERFACE, ("supportedInterfaces",))
    if not interfaces:
        yield from _fields(card, {"url": str, "protocolVersion": str}, ())
    yield from check_declaration("card", card)
