"""Say what an HTTP or network failure means, and what to do about it."""

import errno
import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import httpx2

from tollscan.transport.errors import TransportError, WebPageError

BUSY_STATUSES = (429, 502, 503, 504)
# These refuse the client, whatever it asks.
REFUSING_STATUSES = (401, 403, 407, 421)

_TRY_LATER = "Check the server's log, and try again later."
_CHECK_PATH = "Check the path, which is often /mcp or /sse."
_STATUSES = {
    400: ("NotMcp", f". {_CHECK_PATH} It may also need https, a header or a query."),
    401: (
        "Unauthorized",
        ": credentials are missing or wrong. Send a valid token in a header such as Authorization, "
        "or set `oauth` in a McpServer.",
    ),
    403: ("Forbidden", ": access is denied. Check the token's scopes, and any firewall or allow-list before it."),
    407: ("ProxyError", ": the proxy wants credentials. Put them in its URL in HTTP_PROXY."),
    421: (
        "HttpError",
        ": it refuses this host name. Add it to the server's allowed hosts, or send a Host header that is allowed.",
    ),
} | dict.fromkeys(BUSY_STATUSES, ("ServerBusy", f", and was not ready within the time limit. {_TRY_LATER}"))


def shown(url: httpx2.URL) -> str:
    """The URL without the parts that may hold credentials."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))


def media_type(response: httpx2.Response) -> str:
    return response.headers.get("content-type", "").partition(";")[0].strip().lower()


def refusal(url: httpx2.URL, response: httpx2.Response) -> TransportError:
    """Why a response is not the one that was hoped for."""
    status = response.status_code
    answered = f"{shown(url)} answered HTTP {status}"
    if status in _STATUSES:
        reason, explanation = _STATUSES[status]
        return TransportError(reason, answered + explanation)
    if status == 408 or (status >= 500 and status != 501):
        return TransportError("HttpError", f"{answered}. {_TRY_LATER}")
    conclusion = f"so it is no MCP server or A2A agent. {_CHECK_PATH}"
    if response.is_success and media_type(response) == "text/html":
        return WebPageError("NotMcp", f"{shown(url)} is a web page, {conclusion}")
    if response.is_success:
        answered += " with something else than was asked for"
    return TransportError("NotMcp", f"{answered}, {conclusion}")


@contextmanager
def explaining_network_errors(url: httpx2.URL) -> Iterator[None]:
    try:
        yield
    except (httpx2.HTTPError, httpx2.InvalidURL, ssl.SSLError, UnicodeError) as error:
        # The library's own messages can quote a URL or a header, so none is passed on.
        raise _explain(error, shown(url)) from None


def _explain(error: Exception, url: str) -> TransportError:
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            detail = getattr(cause, "verify_message", None) or "it is not trusted"
            advice = "For a private CA, give its certificate as the CA bundle; otherwise check the host name."
            return TransportError("TlsError", f"The certificate of {url} was rejected: {detail}. {advice}")
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLWantReadError):
            advice = "Check that the port speaks TLS and needs no client certificate."
            return TransportError("TlsError", f"TLS with {url} failed ({getattr(cause, 'reason', None)}). {advice}")
        if isinstance(cause, socket.gaierror):
            advice = "Check its spelling, DNS and the proxy settings."
            return TransportError("HostNotFound", f"The host of {url}, or of the proxy, was not found. {advice}")
    numbers = [cause.errno for cause in causes if isinstance(cause, OSError) and cause.errno]
    if errno.ECONNREFUSED in numbers:
        advice = "Check that the server, and the proxy if one is set, is running and listens on that port."
        return TransportError("ConnectionRefused", f"The connection to {url} was refused. {advice}")
    if isinstance(error, httpx2.ProxyError):
        return TransportError("ProxyError", f"The proxy refused to connect to {url}. Check HTTPS_PROXY and NO_PROXY.")
    if isinstance(error, httpx2.ConnectError):
        detail = f" ({os.strerror(numbers[0])})" if numbers else ""
        return TransportError("Unreachable", f"{url} could not be reached{detail}. Check the network and firewalls.")
    advice = "Check the server's log, and whether it needs https."
    return TransportError("ConnectionLost", f"{url} closed the connection or sent broken HTTP. {advice}")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        if isinstance(error, BaseExceptionGroup):
            for member in error.exceptions:
                yield from _causes(member)
        error = error.__cause__ or error.__context__
