"""Entries that the official MCP SDK's client would refuse, as judged by the SDK's own models.

Loading those takes about as long as a whole scan, so they are asked only about an entry that is not plainly ordinary.
A test holds that shortcut to the models' answers.
"""

from collections.abc import Callable, Iterator
from typing import Any

from pydantic import ValidationError

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.identity import Part
from tollscan.api.levels import Severity
from tollscan.model.report import Layer
from tollscan.model.surface import LIST_METHODS

SDK_REJECTS = Check(
    "sdk-rejects-entry",
    Layer.CONFORMANCE,
    Severity.LOW,
    "The official Python SDK's client refuses an entry, and so loses the whole page that lists it. The installed SDK's "
    "own models decide, for the revision that the server speaks.",
)

# The stateless revision requires these of every page, and discovery does not keep them.
_PAGE = {"resultType": "complete", "ttlMs": 0, "cacheScope": "private"}

Shape = Callable[[Any], bool]


def _a(kind: type) -> Shape:
    return lambda value: type(value) is kind


def _one_of(*choices: str) -> Shape:
    return lambda value: value in choices


def _list_of(item: Shape) -> Shape:
    return lambda value: isinstance(value, list) and all(map(item, value))


def _object(required: dict[str, Shape], optional: dict[str, Shape]) -> Shape:
    return lambda value: (
        isinstance(value, dict)
        and all(fits(value.get(key)) for key, fits in required.items())
        and all(value.get(key) is None or fits(value[key]) for key, fits in optional.items())
    )


def _are_schemas(value: Any) -> bool:
    return isinstance(value, dict) and all(isinstance(schema, dict | bool) for schema in value.values())


_TEXT = _a(str)
_HINTS = dict.fromkeys(("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"), _a(bool))
_SCHEMA = _object(
    {"type": _one_of("object")}, {"$schema": _TEXT, "properties": _are_schemas, "required": _list_of(_TEXT)}
)
_ICON = _object({"src": _TEXT}, {"mimeType": _TEXT, "sizes": _list_of(_TEXT), "theme": _one_of("light", "dark")})
_ARGUMENT = _object({"name": _TEXT}, {"title": _TEXT, "description": _TEXT, "required": _a(bool)})
_COMMON = {"title": _TEXT, "description": _TEXT, "icons": _list_of(_ICON), "_meta": _a(dict)}
_TOOL = _COMMON | {
    "outputSchema": _SCHEMA,
    "annotations": _object({}, _HINTS | {"title": _TEXT}),
    "execution": _object({}, {"taskSupport": _one_of("forbidden", "optional", "required")}),
}
_RESOURCE = _COMMON | {
    "mimeType": _TEXT,
    "size": _a(int),
    "annotations": _object(
        {},
        {
            "audience": _list_of(_one_of("user", "assistant")),
            "priority": lambda value: type(value) in (int, float) and 0 <= value <= 1,
            "lastModified": _TEXT,
        },
    ),
}
IS_ORDINARY = {
    "tools": _object({"name": _TEXT, "inputSchema": _SCHEMA}, _TOOL),
    "prompts": _object({"name": _TEXT}, _COMMON | {"arguments": _list_of(_ARGUMENT)}),
    "resources": _object({"name": _TEXT, "uri": _TEXT}, _RESOURCE),
    "resourceTemplates": _object({"name": _TEXT, "uriTemplate": _TEXT}, _RESOURCE),
}


def check_with_sdk(part: Part, revision: str) -> Iterator[Hit]:
    section = part.path[0]
    for value in part.values:
        if not IS_ORDINARY[section](value) and (faults := sdk_faults(section, value, revision)):
            # Neither pydantic's wording nor its order enters the id, so that upgrading it moves no waiver.
            path, subject = min((_follow(value, place) for place in faults), key=lambda fault: fault[0])
            cause = "is missing or null" if subject is None else "has a value that it refuses"
            what = f"The official Python SDK's client loses the whole page that lists this entry, as this field {cause}"
            yield Hit(SDK_REJECTS, path, subject, what, subject)


def sdk_faults(section: str, entry: Any, revision: str) -> list[tuple[int | str, ...]]:
    """Where in the entry the SDK finds fault. An unknown revision is judged as the SDK's default one."""
    from mcp_types.methods import parse_server_result
    from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

    known = revision if revision in KNOWN_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
    try:
        parse_server_result(LIST_METHODS[section], known, _PAGE | {section: [entry]})
    except ValidationError as refusal:
        return [error["loc"][2:] for error in refusal.errors(include_url=False, include_input=False)]
    return []


def _follow(value: Any, place: tuple[int | str, ...]) -> tuple[Path, Any]:
    """The keys that lead to a fault, and what stands there. Past a scalar, pydantic names a union's branches."""
    path: list[str] = []
    for step in place:
        if isinstance(value, dict) and isinstance(step, str):
            path.append(step)
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int):
            value = value[step]
        else:
            break
    return tuple(path), value
