"""Send HTTP requests that stay on one origin, and read their bodies within limits."""

import time
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from email.utils import mktime_tz, parsedate_tz

import anyio.lowlevel
import httpx2

from tollscan.model.redaction import Redactor
from tollscan.transport.credentials import url_credentials
from tollscan.transport.errors import TransportError
from tollscan.transport.http_errors import BUSY_STATUSES, explaining_network_errors, refusal, shown
from tollscan.transport.http_settings import make_client, parse_url, proxy_for
from tollscan.transport.messages import MessageReader
from tollscan.transport.oauth import REFUSALS, Refusal, Tokens

_MAX_REDIRECTS = 5
_FIRST_RETRY_SECONDS = 0.25

Pause = Callable[[float], Awaitable[bool]]
"""Wait so many seconds, or return False at once if there is not the time."""


class Origin:
    """Holds the user's headers and credentials, and sends them nowhere but to the URL's scheme, host and port.

    With `pause`, a request that finds the server busy is sent again. Give it only if requests are safe to repeat.
    """

    def __init__(
        self,
        url: str,
        headers: Mapping[str, str],
        ca_pem: str | None,
        pause: Pause | None = None,
        tokens: Tokens | None = None,
    ) -> None:
        given = parse_url(url)
        self.url = given.copy_with(userinfo=b"", fragment=None)
        self._client = make_client(given, headers, ca_pem)
        self._pause = pause
        self._tokens = tokens
        in_urls = [given.username, given.query.decode(), *url_credentials(f"{given} {proxy_for(given)}")]
        in_headers = [part for value in headers.values() for part in (value, *value.split()[-1:])]
        self._redactor = Redactor([*in_urls, *in_headers])

    async def aclose(self) -> None:
        await self._client.aclose()

    async def send(
        self, method: str, url: httpx2.URL, headers: Mapping[str, str], content: bytes | None = None
    ) -> httpx2.Response:
        """Return the response with its body unread. The caller closes it."""

        async def attempt(bearer: dict[str, str]) -> tuple[httpx2.Response, Refusal | None]:
            response = await self._send(method, url, {**headers, **bearer}, content)
            if response.status_code not in REFUSALS:
                return response, None
            await response.aclose()
            return response, Refusal(response.status_code, response.headers.get("www-authenticate", ""))

        if self._tokens:
            return await self._tokens.authorize(attempt)
        return await self._send(method, url, headers, content)

    async def _send(
        self, method: str, url: httpx2.URL, headers: Mapping[str, str], content: bytes | None
    ) -> httpx2.Response:
        redirects, back_off = 0, _FIRST_RETRY_SECONDS
        while redirects <= _MAX_REDIRECTS:
            with explaining_network_errors(self.url):
                request = self._client.build_request(method, url, headers=headers, content=content)
                response = await self._client.send(request, stream=True)
            if not response.has_redirect_location and response.status_code not in BUSY_STATUSES:
                return response
            await response.aclose()
            if response.has_redirect_location:
                url = self.resolve(url, response.headers["location"], is_redirect=True)
                redirects += 1
            elif self._pause and await self._pause(max(back_off, _retry_after(response))):
                back_off *= 2
            else:
                raise refusal(self.url, response)
        advice = "Check the URL, and whether it needs a login."
        raise TransportError("Redirected", f"{shown(self.url)} redirects in a loop. {advice}")

    def resolve(self, base: httpx2.URL, reference: str, *, is_redirect: bool) -> httpx2.URL:
        """Where a redirect or an SSE endpoint points to, if that is on this origin."""
        relation = f"{shown(self.url)} {'redirects to' if is_redirect else 'takes its messages at'}"
        try:
            target = base.join(reference).copy_with(userinfo=b"")
            if (target.scheme, target.host, target.port) == (self.url.scheme, self.url.host, self.url.port):
                return target
        except (httpx2.InvalidURL, ValueError):
            raise TransportError("NotMcp", f"{relation} something that is no URL. Check the server.") from None
        if not is_redirect:
            advice = "Have the server name a relative endpoint, or scan it by the scheme, host and port that it names."
        elif (self.url.scheme, target.scheme, target.host) == ("https", "http", self.url.host):
            # A server behind a proxy that ends TLS does this to add a slash. Its URL would expose the credentials.
            secure = target.copy_with(scheme="https", port=self.url.port)
            advice = f"It drops TLS, so try {self.redact(shown(secure))} instead."
        else:
            advice = "If you trust it, scan that URL; if it is a login page, send credentials in a header."
        other = self.redact(shown(target))
        raise TransportError("Redirected", f"{relation} another origin, {other}, which was not contacted. {advice}")

    async def chunks(self, response: httpx2.Response, reader: MessageReader, *, by_line: bool) -> AsyncGenerator[bytes]:
        """The decoded body. httpx2 inflates at most 1 MiB at a time, so the reader's limit also stops a gzip bomb."""
        if "," in response.headers.get("content-encoding", ""):
            # An inner layer can inflate without end and yield nothing to count.
            raise TransportError("HttpError", f"{shown(self.url)} compressed its answer twice. Check its proxy.")
        with explaining_network_errors(self.url):
            async with aclosing(response.aiter_bytes()) as body:
                async for chunk in body:
                    reader.count(chunk, by_line=by_line)
                    yield chunk
                    await anyio.lowlevel.checkpoint()

    async def read(self, response: httpx2.Response, reader: MessageReader) -> bytes:
        return b"".join([chunk async for chunk in self.chunks(response, reader, by_line=False)])

    def redact(self, text: str) -> str:
        """The server's words, without any of the credentials that it was sent."""
        return self._redactor.text(self._tokens.redactor.text(text) if self._tokens else text)


def _retry_after(response: httpx2.Response) -> float:
    """The seconds that the header asks for, as a number or a date; 0 if it does not say."""
    value = response.headers.get("retry-after", "")
    try:
        return mktime_tz(date) - time.time() if (date := parsedate_tz(value)) else float(value)
    except (ValueError, OverflowError):
        return 0
