"""JSON pointers (RFC 6901)."""

from typing import Any


def resolve(pointer: str, document: Any) -> Any:
    """The value at a pointer such as `/$defs/note`. Raises LookupError if there is none."""
    value = document
    for step in pointer.split("/")[1:]:
        try:
            is_index = isinstance(value, list) and step.isdecimal()
            value = value[int(step) if is_index else step.replace("~1", "/").replace("~0", "~")]
        except (TypeError, ValueError):
            raise LookupError(pointer) from None
    return value
