"""Send a server its OAuth token, and keep that token from the client, which could use it to go round the gateway."""

from collections.abc import Mapping

from aiohttp import ClientResponse
from yarl import URL

from tollscan.gateway.framing import Oversized
from tollscan.gateway.messages import RpcError, decode, encode
from tollscan.gateway.upstream.interface import Receiver, ServerError
from tollscan.gateway.upstream.origin import Origin
from tollscan.model.redaction import Redactor
from tollscan.transport.errors import TransportError
from tollscan.transport.oauth import REFUSALS, Refusal, Tokens


class AccessError(ServerError):
    """The server refuses the request with any token that the gateway can get."""


class AuthorizedOrigin(Origin):
    def __init__(self, url: str, headers: Mapping[str, str], ca_pem: str | None, tokens: Tokens) -> None:
        super().__init__(url, headers, ca_pem)
        self._tokens = tokens

    async def send(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None = None
    ) -> ClientResponse:
        send = super().send

        async def attempt(bearer: dict[str, str]) -> tuple[ClientResponse, Refusal | None]:
            response = await send(method, url, {**headers, **bearer}, body)
            if response.status not in REFUSALS:
                return response, None
            response.release()
            return response, Refusal(response.status, ", ".join(response.headers.getall("WWW-Authenticate", ())))

        try:
            return await self._tokens.authorize(attempt)
        except TransportError as error:
            kind = AccessError if error.reason in ("Unauthorized", "Forbidden") else ServerError
            raise kind(f"OAuth failed: {error.message}") from None


class RedactingReceiver:
    """Takes the tokens out of all that the server sends, so they reach no client, pin or log."""

    def __init__(self, receiver: Receiver, tokens: Tokens) -> None:
        self.caller = receiver.caller
        self._receiver = receiver
        self._tokens = tokens

    def receive(self, frame: bytes | Oversized, cause: int | None = None) -> None:
        redactor = self._tokens.redactor.without_words
        self._receiver.receive(_redacted(frame, redactor) if redactor and isinstance(frame, bytes) else frame, cause)

    def awaits_reply(self, request_id: int) -> bool:
        return self._receiver.awaits_reply(request_id)

    def lose(self, cause: str) -> None:
        self._receiver.lose(cause)


def _redacted(frame: bytes, redactor: Redactor) -> bytes:
    """Parsing is the larger cost, and is needed only if a token shows, or could hide behind an escape."""
    text = frame.decode(errors="surrogateescape")
    redacted = redactor.text(text)
    if redacted == text and "\\u00" not in text:
        return frame
    try:
        return encode(redactor.json(decode(frame)))
    except (RpcError, RecursionError):
        return redacted.encode(errors="surrogateescape")
