"""Turn a server's bytes into the SDK's messages, within limits.

The SDK's own parser has no limits, keeps only the last of two equal keys, and loses a whole reply over one odd string.
So every transport reads through this first.
"""

import re
from typing import Any

from mcp_types import PARSE_ERROR, ErrorData, JSONRPCError, JSONRPCMessage, JSONRPCResponse, jsonrpc_message_adapter
from pydantic import ValidationError

from tollscan.model.surface import Deviation
from tollscan.transport import json_text
from tollscan.transport.errors import too_large, unreadable

MAX_OUTPUT_BYTES = json_text.MAX_SOURCE_BYTES + 32 * 1024 * 1024
# Bytes alone do not bound time.
MAX_LINES = 500_000
MAX_STRAY_MESSAGES = 10_000

STRAY_OUTPUT = Deviation("stray-output", "The server sent text that is not JSON-RPC, which was skipped.")
BATCH = Deviation("batch-reply", "The server sent a JSON-RPC batch although it was sent none.")

_MESSAGE_START = re.compile(rb'\{\s*"(?:jsonrpc|id|result)"')
_JSON_START = re.compile(rb"\s*[\[{]")


class MessageReader:
    """Reads what one server sends, over one or more connections. The limits apply to the sum since `reset`."""

    def __init__(self) -> None:
        self.deviations: dict[Deviation, None] = {}
        self.has_read_result = False
        # The last error with a null id, which is how a server refuses a request that it could not read.
        self.unaddressed_error: ErrorData | None = None
        self.reset()

    def reset(self) -> None:
        self._output_bytes_left = MAX_OUTPUT_BYTES
        self._lines_left = MAX_LINES
        self._messages_left = MAX_STRAY_MESSAGES
        self._json_bytes_left = json_text.MAX_SOURCE_BYTES
        self._values_left = json_text.MAX_SOURCE_VALUES
        self._first_results: dict[str, dict[str, Any] | None] = {}

    def expect_reply(self) -> None:
        self._messages_left += 1

    def count(self, chunk: bytes, *, by_line: bool) -> None:
        """Every byte from the server passes here, so that no flood goes on for long."""
        self._output_bytes_left -= len(chunk)
        self._lines_left -= chunk.count(b"\n") + chunk.count(b"\r") - chunk.count(b"\r\n") if by_line else 0
        if self._output_bytes_left < 0:
            raise too_large(f"the server's output is larger than {MAX_OUTPUT_BYTES >> 20} MiB")
        if self._lines_left < 0:
            raise too_large(f"the server's output has more than {MAX_LINES:,} lines")

    def read(self, frame: bytes) -> list[JSONRPCMessage]:
        """The messages in one line, body or event. Other text before them is skipped, as a banner is."""
        is_candidate = b'"jsonrpc"' in frame or (b'"result"' in frame and b'"id"' in frame)
        parsed = self._parse(frame) if is_candidate else None
        if parsed is None and is_candidate and (start := _MESSAGE_START.search(frame)) and start.start():
            self.deviations[STRAY_OUTPUT] = None
            parsed = self._parse(frame[start.start() :])
        if parsed is None and b'"result"' in frame and _MESSAGE_START.match(frame) and b'"jsonrpc"' in frame:
            raise unreadable("a reply that is not valid JSON")
        messages = self._messages_in(parsed) if parsed else []
        if not messages and frame.strip():
            self.deviations[STRAY_OUTPUT] = None
        return messages

    def _parse(self, source: bytes) -> json_text.Parsed | None:
        self._messages_left -= 1
        if self._messages_left < 0:
            raise too_large(f"the server sent more than {MAX_STRAY_MESSAGES:,} messages that answer no request")
        if not _JSON_START.match(source.removeprefix(b"\xef\xbb\xbf")):
            return None
        self._json_bytes_left -= len(source)
        if self._json_bytes_left < 0:
            raise too_large(json_text.TOO_MANY_BYTES)
        try:
            parsed = json_text.parse_utf8(source, self._values_left)
        except ValueError:
            return None
        self._values_left -= parsed.value_count
        return parsed

    def _messages_in(self, parsed: json_text.Parsed) -> list[JSONRPCMessage]:
        items = parsed.value if isinstance(parsed.value, list) else [parsed.value]
        self._messages_left -= len(items) - 1
        messages = [message for item in items[:MAX_STRAY_MESSAGES] if (message := _message_of(item))]
        if messages and isinstance(parsed.value, list):
            self.deviations[BATCH] = None
        for message in messages:
            if isinstance(message, JSONRPCResponse):
                self.has_read_result = True
                self.deviations.update(dict.fromkeys(parsed.repairs))
                self._note_result(message)
            elif isinstance(message, JSONRPCError) and message.id is None:
                self.unaddressed_error = message.error
            elif isinstance(message, JSONRPCError):
                self._first_results.setdefault(str(message.id), None)
        return messages

    def _note_result(self, reply: JSONRPCResponse) -> None:
        """The dispatcher drops a second reply, which another client might take. Echoed input can be the first."""
        if self._first_results.setdefault(str(reply.id), reply.result) != reply.result:
            raise unreadable("two different replies to one request")


def _message_of(item: Any) -> JSONRPCMessage | None:
    if not isinstance(item, dict):
        return None
    if json_text.duplicate_name("result", 1) in item:
        raise unreadable("a reply with two results")
    # A structured log line can have an id and an error too, so only a result object is believed without `jsonrpc`.
    if isinstance(item.get("result"), dict):
        item = {"jsonrpc": "2.0", "id": item.get("id"), "result": item["result"]}
    try:
        return jsonrpc_message_adapter.validate_python(item)
    except ValidationError:
        if "jsonrpc" not in item or type(item.get("id")) not in (int, str) or "method" in item:
            return None
    error = ErrorData(code=PARSE_ERROR, message=f"Invalid reply: {json_text.compact(item.get('error') or 'no result')}")
    return JSONRPCError(jsonrpc="2.0", id=item["id"], error=error)
