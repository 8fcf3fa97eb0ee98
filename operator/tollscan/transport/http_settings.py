"""Check the user's URL, headers, CAs and proxy, and make an HTTP client of them."""

import ipaddress
import re
import ssl
from collections.abc import Mapping
from urllib.request import getproxies, proxy_bypass_environment  # type: ignore[attr-defined]

import httpx2

from tollscan import __version__
from tollscan.transport.errors import TransportError

_HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_HEADER_VALUE = re.compile(r"[^\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]*")
_CERTIFICATE = re.compile(r"-----BEGIN [A-Z0-9 ]+-----[^-]+-----END [A-Z0-9 ]+-----")
# A proxy's loopback is not ours.
_NEVER_PROXIED = "localhost,127.0.0.0/8,::1"


def parse_url(url: str) -> httpx2.URL:
    try:
        parsed = httpx2.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and 0 < (parsed.port or 80) < 2**16:
            return parsed
    except (httpx2.InvalidURL, ValueError):
        pass
    raise TransportError("InvalidUrl", "The URL is not valid. Give one like https://mcp.example.com/mcp.")


def proxy_for(url: httpx2.URL) -> str | None:
    """The one proxy that applies. httpx2 would load them all, and fail on one that it is never to use."""
    proxies = getproxies()
    if any(_is_exempt(url, entry.strip()) for entry in f"{_NEVER_PROXIED},{proxies.get('no', '')}".split(",")):
        return None
    proxy = proxies.get(url.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _is_exempt(url: httpx2.URL, entry: str) -> bool:
    try:
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        host = entry.rpartition("://")[2].removeprefix("*.")
        return bool(proxy_bypass_environment(url.netloc.decode(), {"no": host}))


def make_transport(url: httpx2.URL, ca_pem: str | None) -> httpx2.AsyncHTTPTransport:
    try:
        return httpx2.AsyncHTTPTransport(verify=tls_context(ca_pem), proxy=proxy_for(url))
    except (ImportError, ValueError, httpx2.InvalidURL):
        advice = "Set HTTPS_PROXY, HTTP_PROXY or ALL_PROXY to an http(s):// URL, or add the host to NO_PROXY."
        raise TransportError("ProxyError", f"The proxy settings cannot be used. {advice}") from None
    except OSError:
        raise TransportError("InvalidCa", "The trusted CAs could not be read. Check SSL_CERT_FILE.") from None


def make_client(url: httpx2.URL, headers: Mapping[str, str], ca_pem: str | None) -> httpx2.AsyncClient:
    transport = make_transport(url, ca_pem)
    has_authorization = any(name.lower() == "authorization" for name in headers)
    return httpx2.AsyncClient(
        headers={name.encode(): value.encode() for name, value in checked_headers(headers).items()},
        auth=(url.username, url.password) if url.userinfo and not has_authorization else None,
        transport=transport,
        timeout=None,
    )


def checked_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """The user's headers and our User-Agent, with names in lower case."""
    # A value from a file or a Secret often ends in a newline.
    stripped = {name: value.strip() for name, value in headers.items()}
    for name, value in stripped.items():
        if not _HEADER_NAME.fullmatch(name):
            # A mistyped name may well be a whole header with its value, so it is not shown.
            raise TransportError("InvalidHeader", "A header's name is not valid. Use only letters, digits and '-'.")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise TransportError("InvalidHeader", f"The header {name} is set for each request by tollscan. Remove it.")
        if not _HEADER_VALUE.fullmatch(value):
            cause = f"The header {name} has a line break or control character."
            raise TransportError("InvalidHeader", f"{cause} Remove it.")
    return {"user-agent": f"tollscan/{__version__}"} | {name.lower(): value for name, value in stripped.items()}


def tls_context(ca_pem: str | None) -> ssl.SSLContext:
    """Trust the system's certificate authorities, and also those in `ca_pem`."""
    if not ca_pem:
        return httpx2.create_ssl_context()
    context = ssl.create_default_context()
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    try:
        # Bundles often have comments in other scripts, and `cadata` must be ASCII.
        context.load_verify_locations(cadata="\n".join(_CERTIFICATE.findall(ca_pem)))
    except (ssl.SSLError, TypeError, ValueError):
        raise TransportError("InvalidCa", "The CA bundle holds no valid certificate. Give it in PEM form.") from None
    return context
