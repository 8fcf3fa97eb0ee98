"""Who may use the HTTP endpoint, and by which names it may be reached."""

import hashlib
import ipaddress
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urlsplit

from aiohttp import web

ANONYMOUS = "anonymous"

Authenticate = Callable[[str | None], Awaitable[str | None]]
"""Takes a request's bearer token, if it has one. Returns the caller's name, or None to refuse it."""


async def admit_anyone(token: str | None) -> str:
    return ANONYMOUS


def admit_tokens(callers: Mapping[str, str]) -> Authenticate:
    """`callers` maps each token to a name. Digests are looked up, so the time taken says nothing about a token."""
    by_digest = {_digest(token): caller for token, caller in callers.items()}

    async def authenticate(token: str | None) -> str | None:
        return by_digest.get(_digest(token)) if token else None

    return authenticate


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogateescape")).digest()


@dataclass(frozen=True)
class Access:
    authenticate: Authenticate
    hosts: frozenset[str] = frozenset()
    """Lower-case names, besides `localhost` and any IP address. A web page can rebind only a name of its own."""
    origins: frozenset[str] = frozenset()
    """In lower case, besides the endpoint's own."""

    async def caller_of(self, request: web.BaseRequest) -> str:
        """Raises the HTTP error for a request that is refused."""
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        if not _is_known(host, self.hosts):
            raise web.HTTPForbidden(text="The gateway does not know this host name. Give it with --allow-host.")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self.origins):
            raise web.HTTPForbidden(text="The gateway does not trust this origin. Give it with --allow-origin.")
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        caller = await self.authenticate(token.strip() if scheme.lower() == "bearer" else None)
        if caller is None:
            raise web.HTTPUnauthorized(text="Send a valid bearer token.", headers={"WWW-Authenticate": "Bearer"})
        return caller


@lru_cache(maxsize=16)
def _is_known(host: str, names: frozenset[str]) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or name in names or bool(ipaddress.ip_address(name))
    except ValueError:
        return False


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
