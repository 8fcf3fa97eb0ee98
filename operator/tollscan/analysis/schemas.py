"""Finds faults in a tool's JSON Schemas. No reference is ever fetched."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import unquote

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema_specifications import REGISTRY  # type: ignore[import-untyped]
from referencing.jsonschema import DRAFT202012

from tollscan.analysis.check import Check, Hit, Path
from tollscan.analysis.json_values import JSON_TYPES, compact, string_at
from tollscan.api.levels import Severity
from tollscan.model import json_pointer
from tollscan.model.redaction import SECRET_NAME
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

_HTTP_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
# What older drafts allow in these keywords, 2020-12 allows in the ones beside them.
_OLDER_KEYWORDS = {"definitions": "$defs", "additionalItems": "items", "$id": "$ref"}
# Any value of this type is valid.
_UNCONSTRAINED = {"description": str, "title": str, "enum": list, "items": dict, "additionalProperties": bool}


def check_schema(root: dict[str, Any], key: str) -> Iterator[Hit]:
    """Check the schema that a tool keeps under `key`."""
    schemas = list(_subschemas(root, (key,)))
    # Drafts before 2019-09 often end an `$id` with an empty fragment.
    ids = {schema["$id"].removesuffix("#") for _, schema, _ in schemas if isinstance(schema.get("$id"), str)}
    for path, schema, resource in schemas:
        for keyword, value in schema.items():
            yield from _invalid_keyword(keyword, value, path)
        for keyword in ("$ref", "$dynamicRef", "$recursiveRef"):
            if isinstance(reference := schema.get(keyword), str):
                yield from _reference(reference, (resource, root), ids, (*path, keyword))
    if key == "inputSchema":
        yield from _headers([(path, schema) for path, schema, _ in schemas if "x-mcp-header" in schema])


def _invalid_keyword(keyword: str, value: Any, path: Path) -> Iterator[Hit]:
    validator = _keyword_validators().get(_current_keyword(keyword, value))
    is_draft4_bound = keyword in ("exclusiveMinimum", "exclusiveMaximum") and isinstance(value, bool)
    if validator is None or is_draft4_bound or _is_plainly_valid(keyword, value):
        return
    # jsonschema takes quadratic time to look for repeats in a long list of mixed values.
    checked = value[: len(JSON_TYPES) + 1] if keyword == "type" and isinstance(value, list) else value
    if first := next(validator.iter_errors(checked), None):
        error = best_match([first])
        rule = "" if error.context else f" `{error.validator}: {compact(error.validator_value)}`"
        excerpt = {error.path[0]: error.instance} if isinstance(value, dict) and error.path else value
        yield Hit(INVALID_SCHEMA, (*path, keyword), value, f"`{keyword}` breaks JSON Schema's rule{rule}", excerpt)


def _is_plainly_valid(keyword: str, value: Any) -> bool:
    """Spare jsonschema the commonest keywords, on which it would spend a fifth of a scan."""
    if keyword == "properties" and isinstance(value, dict):
        return all(isinstance(schema, dict) for schema in value.values())
    if keyword == "required" and isinstance(value, list):
        return all(isinstance(name, str) for name in value) and len(set(value)) == len(value)
    if keyword == "type" and isinstance(value, str):
        return value in JSON_TYPES
    return type(value) is _UNCONSTRAINED.get(keyword)


@cache
def _keyword_validators() -> dict[str, Draft202012Validator]:
    """A validator for each keyword of the 2020-12 meta-schema. None descends, since the caller walks subschemas."""
    any_subschema = {"$dynamicAnchor": "meta", "type": ["object", "boolean"]}
    meta_schema = Draft202012Validator.META_SCHEMA
    resolver = REGISTRY.resolver(meta_schema["$id"])
    vocabularies = (resolver.lookup(part["$ref"]).contents for part in meta_schema["allOf"])
    return {
        keyword: Draft202012Validator(
            {"$id": "urn:keyword", "$ref": f"{vocabulary['$id']}#/properties/{keyword}", "$defs": {"_": any_subschema}}
        )
        for vocabulary in vocabularies
        for keyword in vocabulary["properties"]
    }


def _current_keyword(keyword: str, value: Any) -> str:
    if keyword == "items" and isinstance(value, list):
        return "prefixItems"
    return _OLDER_KEYWORDS.get(keyword, keyword)


def _subschemas(root: dict[str, Any], start: Path) -> Iterator[tuple[Path, dict[str, Any], dict[str, Any]]]:
    """Yield the path of each subschema, the subschema, and the nearest schema around it that has an `$id`."""
    pending = [(start, root, root)]
    while pending:
        path, schema, resource = pending.pop()
        if isinstance(schema.get("$id"), str) and not schema["$id"].startswith("#"):
            resource = schema
        yield path, schema, resource
        for keyword, value in schema.items():
            if isinstance(value, dict | list):
                pending += (((*path, *steps), child, resource) for steps, child in _children(keyword, value))


def _children(keyword: str, value: Any) -> list[tuple[Path, dict[str, Any]]]:
    """The subschemas that one keyword holds, each with the keys that lead to it."""
    current = "dependentSchemas" if keyword == "dependencies" else _current_keyword(keyword, value)
    try:
        children = [child for child in DRAFT202012.subresources_of({current: value}) if isinstance(child, dict)]
    except (AttributeError, TypeError):
        return []
    if children and isinstance(value, dict) and children[0] is not value:
        return [((keyword, name), child) for name, child in value.items() if isinstance(child, dict)]
    return [((keyword,), child) for child in children]


def _reference(reference: str, bases: tuple[dict[str, Any], ...], ids: set[str], path: Path) -> Iterator[Hit]:
    """Check a reference. Its pointer may start at the nearest `$id`, or at the root as many clients have it."""
    address, _, pointer = reference.partition("#")
    if address:
        if address not in ids:
            # A relative reference leaves the schema too, if an `$id` gives it a host.
            remote = any(":" in uri or uri.startswith("//") for uri in (address, *(string_at(b, "$id") for b in bases)))
            yield Hit(REMOTE_REFERENCE if remote else BROKEN_REFERENCE, path, reference, excerpt=reference)
    elif pointer.startswith("/") and not any(_resolves(pointer, base) for base in bases):
        yield Hit(BROKEN_REFERENCE, path, reference, excerpt=reference)


def _resolves(pointer: str, schema: dict[str, Any]) -> bool:
    with suppress(LookupError):
        json_pointer.resolve(unquote(pointer), schema)
        return True
    return False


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
            if SECRET_NAME.search(path[-1]):
                yield Hit(SECRET_HEADER, (*path, "x-mcp-header"), header, excerpt=header)
            continue
        yield Hit(INVALID_HEADER, (*path, "x-mcp-header"), header, f"The `x-mcp-header` {fault}", header)
