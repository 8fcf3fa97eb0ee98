"""Faults in a tool's JSON Schemas. No reference is ever fetched.

The keywords are checked from a table because `jsonschema` takes longer to import than a whole scan's analysis, and
milliseconds to check each schema. A test holds the table to that library's answers.
"""

import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.identity import string_at
from tollscan.api.levels import Severity
from tollscan.model.report import Layer

INVALID_SCHEMA = Check(
    "invalid-schema",
    Layer.CONFORMANCE,
    Severity.LOW,
    "A JSON Schema keyword has a value that no dialect allows. Strict clients refuse such a tool.",
)
BROKEN_REFERENCE = Check(
    "broken-reference", Layer.CONFORMANCE, Severity.LOW, "A `$ref` points to nothing in its schema."
)
REMOTE_REFERENCE = Check(
    "remote-reference",
    Layer.CONFORMANCE,
    Severity.MEDIUM,
    "A `$ref` points outside its schema. It was not fetched, and a client that fetches it sees text that was not "
    "scanned.",
)
INVALID_HEADER = Check(
    "invalid-header-mirror",
    Layer.CONFORMANCE,
    Severity.LOW,
    "An `x-mcp-header` is invalid. It must be a unique HTTP token on a string, integer or boolean that is reached "
    "through `properties` alone. HTTP clients drop such a tool, and it counts as malformed.",
)
SECRET_HEADER = Check(
    "secret-in-header",
    Layer.CONFORMANCE,
    Severity.LOW,
    "An `x-mcp-header` copies a secret argument into a header. Proxies can read and log it.",
)

_TYPES = ("array", "boolean", "integer", "null", "number", "object", "string")
_HTTP_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_SECRET_NAME = re.compile(r"(?i)passw|secret|api.?key|credential|(?:access|auth|bearer).?token|^token$")


def _is_schema(value: Any) -> bool:
    return isinstance(value, dict | bool)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value) and len(set(value)) == len(value)


def _is_type(value: Any) -> bool:
    return value in _TYPES or (_is_names(value) and bool(value) and all(name in _TYPES for name in value))


def _is_schemas(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(map(_is_schema, value))


_SCHEMA = "additionalProperties additionalItems unevaluatedProperties unevaluatedItems"
_SCHEMA += " contains propertyNames not if then else"
_SCHEMA_LISTS = "allOf anyOf oneOf prefixItems"
_SCHEMA_MAPS = "properties patternProperties $defs definitions dependentSchemas"
_SHAPES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "type": (f"one or more of {', '.join(_TYPES)}", _is_type),
    "required": ("an array of distinct property names", _is_names),
    "enum examples": ("an array", lambda value: isinstance(value, list)),
    "title description format pattern $ref $schema $id $comment": ("a string", lambda value: isinstance(value, str)),
    "uniqueItems deprecated readOnly writeOnly": ("a boolean", lambda value: isinstance(value, bool)),
    "minimum maximum": ("a number", _is_number),
    "multipleOf": ("a number above 0", lambda value: _is_number(value) and value > 0),
    "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains": (
        "a whole number from 0 up",
        lambda value: _is_number(value) and value >= 0 and value == int(value),
    ),
    # Draft 4 has booleans here, and drafts before 2020-12 have a list in `items`.
    "exclusiveMinimum exclusiveMaximum": ("a number", lambda value: isinstance(value, int | float)),
    "items": ("a schema", lambda value: _is_schema(value) or _is_schemas(value)),
    _SCHEMA: ("a schema", _is_schema),
    _SCHEMA_LISTS: ("an array of one or more schemas", _is_schemas),
    _SCHEMA_MAPS: (
        "an object whose values are schemas",
        lambda value: isinstance(value, dict) and all(map(_is_schema, value.values())),
    ),
}
KEYWORDS = {keyword: fits for keywords, (_, fits) in _SHAPES.items() for keyword in keywords.split()}
_EXPECTED = {keyword: words for keywords, (words, _) in _SHAPES.items() for keyword in keywords.split()}
_HOLDS_SCHEMAS = frozenset(f"items contentSchema {_SCHEMA} {_SCHEMA_LISTS}".split())
_HOLDS_NAMED_SCHEMAS = frozenset(f"dependencies {_SCHEMA_MAPS}".split())


def check_schema(root: dict[str, Any], key: str) -> Iterator[Hit]:
    """`key` is where the tool keeps the schema."""
    schemas = list(_subschemas(root, (key,)))
    # Drafts before 2019-09 often end an `$id` with an empty fragment.
    ids = {schema["$id"].removesuffix("#") for _, schema, _ in schemas if isinstance(schema.get("$id"), str)}
    for path, schema, resource in schemas:
        for keyword, value in schema.items():
            if keyword in KEYWORDS and not KEYWORDS[keyword](value):
                what = f"`{keyword}` must be {_EXPECTED[keyword]}"
                yield Hit(INVALID_SCHEMA, (*path, keyword), value, what, _at_fault(keyword, value))
        for keyword in ("$ref", "$dynamicRef", "$recursiveRef"):
            if isinstance(reference := schema.get(keyword), str):
                yield from _reference(reference, (resource, root), ids, (*path, keyword))
    if key == "inputSchema":
        yield from _headers([(path, schema) for path, schema, _ in schemas if "x-mcp-header" in schema])


def _at_fault(keyword: str, value: Any) -> Any:
    """An excerpt is short, so the good properties must not crowd out the bad one."""
    if keyword in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
        return {name: item for name, item in value.items() if not _is_schema(item)}
    return value


def _subschemas(root: dict[str, Any], start: Path) -> Iterator[tuple[Path, dict[str, Any], dict[str, Any]]]:
    """Each schema, after its path and before the nearest one around it that has an `$id`."""
    pending = [(start, root, root)]
    while pending:
        path, schema, resource = pending.pop()
        if isinstance(schema.get("$id"), str) and not schema["$id"].startswith("#"):
            resource = schema
        yield path, schema, resource
        for keyword, value in schema.items():
            if keyword in _HOLDS_NAMED_SCHEMAS and isinstance(value, dict):
                pending += (
                    ((*path, keyword, name), item, resource) for name, item in value.items() if isinstance(item, dict)
                )
            elif keyword in _HOLDS_SCHEMAS:
                items = value if isinstance(value, list) else [value]
                pending += (((*path, keyword), item, resource) for item in items if isinstance(item, dict))


def _reference(reference: str, bases: tuple[dict[str, Any], ...], ids: set[str], path: Path) -> Iterator[Hit]:
    """A pointer starts at the nearest `$id`, but many clients ignore that and start at the root, so either will do."""
    address, _, pointer = reference.partition("#")
    if address:
        if address not in ids:
            # A relative reference leaves the schema too, if an `$id` gives it a host.
            remote = any(":" in uri or uri.startswith("//") for uri in (address, *(string_at(b, "$id") for b in bases)))
            yield Hit(REMOTE_REFERENCE if remote else BROKEN_REFERENCE, path, reference, excerpt=reference)
    elif pointer.startswith("/") and not any(_resolves(pointer, base) for base in bases):
        yield Hit(BROKEN_REFERENCE, path, reference, excerpt=reference)


def _resolves(pointer: str, value: Any) -> bool:
    for step in unquote(pointer).split("/")[1:]:
        try:
            value = value[int(step) if isinstance(value, list) else step.replace("~1", "/").replace("~0", "~")]
        except (LookupError, TypeError, ValueError):
            return False
    return True


def _headers(mirrored: list[tuple[Path, dict[str, Any]]]) -> Iterator[Hit]:
    seen = set()
    for path, schema in sorted(mirrored, key=lambda found: found[0]):
        header = schema["x-mcp-header"]
        if not (isinstance(header, str) and _HTTP_TOKEN.fullmatch(header)):
            fault = "is not an HTTP token"
        elif header.lower() in seen:
            fault = "is used twice"
        elif schema.get("type") not in ("string", "integer", "boolean"):
            fault = "is not on a string, integer or boolean"
        elif set(path[1::2]) != {"properties"}:
            fault = "is not on a property reached through `properties` alone"
        else:
            seen.add(header.lower())
            if _SECRET_NAME.search(path[-1]):
                yield Hit(SECRET_HEADER, (*path, "x-mcp-header"), header, excerpt=header)
            continue
        yield Hit(INVALID_HEADER, (*path, "x-mcp-header"), header, f"The `x-mcp-header` {fault}", header)
