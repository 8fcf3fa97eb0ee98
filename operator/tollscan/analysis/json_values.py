"""Reading and hashing JSON values in which anything may have any type."""

import hashlib
import json
from typing import Any

JSON_TYPES = frozenset({"string", "number", "integer", "boolean", "array", "object", "null"})

compact = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


def short_hash(value: Any) -> str:
    """Hash a value to 96 bits, enough that a server's author cannot find two texts that share a waiver or a name."""
    return hashlib.sha256(compact(value).encode(errors="surrogatepass")).hexdigest()[:24]


def string_at(value: Any, key: str) -> str:
    """Return `value[key]` if that is a string, and otherwise the empty string."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, str) else ""


def array_at(value: Any, key: str) -> list[Any]:
    """Return `value[key]` if that is an array, and otherwise an empty one."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, list) else []
