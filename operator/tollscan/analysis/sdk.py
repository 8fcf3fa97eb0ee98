"""Asks the official MCP SDK's models what is wrong with a declaration."""

from collections.abc import Iterator
from typing import Any

from mcp_types.methods import parse_server_result
from mcp_types.version import KNOWN_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION
from pydantic import BaseModel, ValidationError

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.parts import Part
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

_JSON_TYPES = {
    "string_type": "a string",
    "bool_type": "a boolean",
    "list_type": "an array",
    "dict_type": "an object",
    "model_type": "an object",
}
# An item that is no object is reported as lacking its one required field.
_KEY_OF_ITEMS: dict[Path, str] = {("icons",): "src", ("arguments",): "name"}


def check_with_sdk(part: Part, revision: str) -> Iterator[Hit]:
    """Find the entries that the SDK's client refuses. An unknown revision is judged as the SDK's default one."""
    section = part.path[0]
    known = revision if revision in KNOWN_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION
    for value in part.values:
        try:
            parse_server_result(LIST_METHODS[section], known, _PAGE | {section: [value]})
        except ValidationError as refusal:
            faults = (_follow(value, error["loc"][2:]) for error in refusal.errors(include_url=False))
            # Neither pydantic's wording nor its order enters the id, so that upgrading it moves no waiver.
            path, subject = min(faults, key=lambda fault: fault[0])
            cause = "is missing or null" if subject is None else "has a value that it refuses"
            what = f"The official Python SDK's client loses the whole page that lists this entry, as this field {cause}"
            yield Hit(SDK_REJECTS, path, subject, what, subject)


def type_faults(model: type[BaseModel], declared: dict[str, Any]) -> Iterator[tuple[Path, Any, str]]:
    """Yield the path, value and expected JSON type of each field that is missing or has the wrong type."""
    try:
        model.model_validate(declared, strict=True, by_name=False)
    except ValidationError as refusal:
        for error in refusal.errors(include_url=False):
            path, value = _follow(declared, error["loc"])
            if error["type"] == "model_type" and path in _KEY_OF_ITEMS:
                yield (*path, _KEY_OF_ITEMS[path]), None, ""
            elif error["type"] == "missing" or error["type"] in _JSON_TYPES:
                yield path, value, _JSON_TYPES.get(error["type"], "")


def required_fields(model: type[BaseModel]) -> set[str | None]:
    return {field.alias for field in model.model_fields.values() if field.is_required()}


def _follow(value: Any, place: tuple[int | str, ...]) -> tuple[Path, Any]:
    """Return the keys that lead to a fault, and the value there. Steps past a scalar name a union's branches."""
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
