"""JSON-RPC messages as plain dicts, so that fields which the gateway does not know pass through.

What is forwarded is always encoded anew from what was parsed. So no reader after the gateway can find another message
in the same bytes.
"""

import json
import math
from collections.abc import Mapping
from typing import Any, NoReturn

from mcp_types import INVALID_REQUEST, PARSE_ERROR, PROTOCOL_VERSION_META_KEY

Message = dict[str, Any]
RequestId = int | str

MAX_MESSAGE_BYTES = 32 * 1024 * 1024
TOO_LARGE = f"larger than the gateway's limit of {MAX_MESSAGE_BYTES >> 20} MiB"
MAX_UNSENT_BYTES = 2 * MAX_MESSAGE_BYTES
"""How much may wait for a client that does not read, before its stream is closed."""
REFUSED = 403
"""The error code for a refused request that is not a tool call."""

_ENVELOPE_KEYS = frozenset({"jsonrpc", "id", "method", "params", "result", "error"})


class RpcError(Exception):
    """Ends a request with a JSON-RPC error."""

    def __init__(self, code: int, message: str, data: Any = None) -> None:
        super().__init__(message)
        self.error = {"code": code, "message": message} | ({} if data is None else {"data": data})

    def reply_to(self, request_id: RequestId | None) -> Message:
        return {"jsonrpc": "2.0", "id": request_id, "error": self.error}


def _finite(literal: str) -> float | str:
    """JSON has no NaN or Infinity, so they become text, as they do in a scan."""
    number = float(literal)
    return number if math.isfinite(number) else literal


_decode = json.JSONDecoder(strict=False, parse_float=_finite, parse_constant=_finite).decode
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def encode(value: Any) -> bytes:
    return _encode(value).encode()


def decode(frame: bytes) -> Any:
    try:
        return _decode(frame.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise RpcError(PARSE_ERROR, "The message is not JSON, or is nested too deeply.") from None


def checked(message: Any) -> Message:
    """Return a value that is plainly one request, notification or reply, and raise RpcError for any other."""
    if not isinstance(message, dict):
        _invalid("Send one JSON-RPC object at a time; batches are refused.")
    if lookalike := lookalike_key(message, _ENVELOPE_KEYS):
        _invalid(f"The message spells the key {lookalike.casefold()} in another case.")
    if ("method" in message) + ("result" in message) + ("error" in message) != 1:
        _invalid("A message has exactly one of method, result and error.")
    if not isinstance(message.get("method", ""), str) or not isinstance(message.get("params"), dict | None):
        _invalid("The method must be a string, and params an object.")
    if "id" in message and "error" not in message and id_of(message) is None:
        _invalid("The id must be a string or an integer.")
    return message


def _invalid(cause: str) -> NoReturn:
    raise RpcError(INVALID_REQUEST, cause)


def lookalike_key(value: Mapping[str, Any], keys: frozenset[str]) -> str | None:
    """A key that differs only by case from one of `keys`, which are lower case. Go's JSON decoder reads it as that."""
    for key in value:
        if key not in keys and key.casefold() in keys:
            return key
    return None


def id_of(message: Any) -> RequestId | None:
    return as_id(message.get("id")) if isinstance(message, dict) else None


def as_id(value: Any) -> RequestId | None:
    return value if type(value) in (int, str) else None


def is_request(message: Message) -> bool:
    return "method" in message and "id" in message


def object_at(value: Any, *keys: str) -> dict[str, Any]:
    """The object under these nested keys, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def is_stateless(message: Message) -> bool:
    """Whether a request is in the form of revision 2026-07-28, which has no `initialize` and no session."""
    return PROTOCOL_VERSION_META_KEY in object_at(message, "params", "_meta")


def with_params(message: Message, changes: Mapping[str, Any]) -> Message:
    return {**message, "params": {**object_at(message, "params"), **changes}}


def with_meta(message: Message, changes: Mapping[str, Any]) -> Message:
    return with_params(message, {"_meta": {**object_at(message, "params", "_meta"), **changes}})


def notification(method: str, params: Mapping[str, Any] | None = None) -> Message:
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


def result_for(request: Message, result: Mapping[str, Any]) -> Message:
    """A reply that the gateway gives in the server's place, in the request's revision."""
    revision_fields = {"resultType": "complete"} if is_stateless(request) else {}
    return {"jsonrpc": "2.0", "id": request["id"], "result": {**revision_fields, **result}}
