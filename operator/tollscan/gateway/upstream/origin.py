"""HTTP requests that carry the user's headers, and so never leave the server's scheme, host and port."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager

import aiohttp
from yarl import URL

from tollscan.gateway.framing import Oversized
from tollscan.gateway.messages import MAX_MESSAGE_BYTES
from tollscan.gateway.upstream.interface import ServerError, unanswered
from tollscan.transport.errors import TransportError
from tollscan.transport.http_settings import checked_headers, parse_url, proxy_for, tls_context

EVENT_STREAM = "text/event-stream"

_MAX_REDIRECTS = 5
_CONNECT_SECONDS = 30
# Node and uvicorn drop an idle connection after 5 s. A request that met one closing could not be sent again.
_KEEP_ALIVE_SECONDS = 4


class Origin:
    def __init__(self, url: str, headers: Mapping[str, str], ca_pem: str | None) -> None:
        try:
            parsed = parse_url(url)
            sent = checked_headers(headers)
            tls = tls_context(ca_pem) if parsed.scheme == "https" else True
        except TransportError as error:
            raise ServerError(error.message) from None
        if parsed.userinfo:
            sent.setdefault("authorization", aiohttp.encode_basic_auth(parsed.username, parsed.password))
        self.url = URL(str(parsed.copy_with(userinfo=b"", fragment=None)), encoded=True)
        self._http = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=tls, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            headers=sent,
            proxy=proxy_for(parsed),
            timeout=aiohttp.ClientTimeout(total=None, sock_connect=_CONNECT_SECONDS),
        )

    async def close(self) -> None:
        await self._http.close()

    async def send(
        self, method: str, url: URL, headers: Mapping[str, str], body: bytes | None = None
    ) -> aiohttp.ClientResponse:
        """Return the response with its body unread. The caller releases it."""
        for _ in range(_MAX_REDIRECTS):
            with _explained():
                response = await self._http.request(method, url, headers=headers, data=body, allow_redirects=False)
            # Only these two promise that a POST was not acted on.
            is_moved = response.status in (307, 308) or (method == "GET" and response.status in (301, 302))
            if not is_moved:
                return response
            response.release()
            url = self.resolve(url, response.headers.get("Location", ""))
        raise ServerError("The server's URL redirects in a loop.")

    def resolve(self, base: URL, reference: str) -> URL:
        try:
            target = base.join(URL(reference)).with_user(None)
            # A server builds its own URLs from the Host that it was sent.
            if target.host_port_subcomponent == self._http.headers.get("Host") and target.scheme == self.url.scheme:
                return self.url.join(target.relative())
            if (target.scheme, target.host, target.port) == (self.url.scheme, self.url.host, self.url.port):
                return target
        except ValueError:
            pass
        raise ServerError("The server points to another origin, which the gateway does not contact.")


async def body_chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    with _explained():
        while chunk := await response.content.readany():
            yield chunk


async def whole_body(response: aiohttp.ClientResponse) -> bytes | Oversized:
    body = bytearray()
    with _explained():
        while chunk := await response.content.readany():
            body += chunk
            if len(body) > MAX_MESSAGE_BYTES:
                return Oversized(None)
    return bytes(body)


def is_event_stream(response: aiohttp.ClientResponse) -> bool:
    return response.status == 200 and response.headers.get("Content-Type", "").lower().startswith(EVENT_STREAM)


def status_error(response: aiohttp.ClientResponse) -> ServerError:
    if response.status in (401, 403):
        return ServerError(f"The server answered HTTP {response.status}. Check the headers that the gateway sends it.")
    return unanswered(f"The server answered HTTP {response.status} without a JSON-RPC reply.")


@contextmanager
def _explained() -> Iterator[None]:
    """aiohttp's own messages quote URLs, which can hold credentials."""
    try:
        yield
    except aiohttp.ClientSSLError:
        raise ServerError("TLS with the server failed. `tollscan scan` of its URL says why.") from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        raise ServerError("The server cannot be reached. `tollscan scan` of its URL says why.") from None
    except (aiohttp.ClientError, OSError):
        raise unanswered("The connection to the server broke.") from None
