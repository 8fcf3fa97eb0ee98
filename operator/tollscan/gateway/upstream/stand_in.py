"""What answers in place of a refused server, so that clients can connect, read why, and hear when it is back."""

from collections.abc import Mapping
from dataclasses import dataclass

from mcp_types import METHOD_NOT_FOUND
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS, LATEST_HANDSHAKE_VERSION

from tollscan.gateway.messages import Message, RpcError, encode, is_request, object_at, result_for
from tollscan.gateway.subscriptions import CHANGING_LISTS
from tollscan.gateway.upstream.interface import Receiver, Transport


@dataclass(frozen=True)
class StandIn:
    name: str

    async def open(self, receiver: Receiver) -> Transport:
        return _Answers(self.name, receiver)


@dataclass
class _Answers:
    name: str
    receiver: Receiver

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        if is_request(message):
            self.receiver.receive(encode(self._reply_to(message)))

    def _reply_to(self, request: Message) -> Message:
        if request["method"] in ("ping", "logging/setLevel"):
            return result_for(request, {})
        if request["method"] != "initialize":
            return RpcError(METHOD_NOT_FOUND, "The gateway's policy refuses this server.").reply_to(request["id"])
        asked = object_at(request, "params").get("protocolVersion")
        opening: Message = {
            "protocolVersion": asked if asked in HANDSHAKE_PROTOCOL_VERSIONS else LATEST_HANDSHAKE_VERSION,
            "capabilities": {part: {} for part in CHANGING_LISTS},
            "serverInfo": {"name": self.name, "version": "unknown"},
        }
        return result_for(request, opening)

    async def close(self) -> None:
        """There is nothing to end."""
