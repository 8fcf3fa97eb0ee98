"""Name a caller by its JSON Web Token: a ServiceAccount's, or one from an OpenID Connect issuer."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jwt

from tollscan.api.gateway import TOKEN_AUDIENCE, Caller
from tollscan.api.patterns import plain_pem
from tollscan.gateway.upstream.interface import ServerError
from tollscan.gateway.upstream.origin import Origin, whole_body
from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError

log = logging.getLogger(__name__)

KEYS_MAX_AGE_SECONDS = 300
KEYS_RETRY_SECONDS = 10
"""The least time between two fetches, however many tokens name an unknown key."""

_DISCOVERY_PATH = "/.well-known/openid-configuration"
_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_CLOCK_SKEW_SECONDS = 30
_FETCH_SECONDS = 10
_RECHECK_SECONDS = 60
_MAX_REMEMBERED_TOKENS = 4096


class Issuer:
    """An issuer's name and signing keys. The last that were fetched stay in use while it cannot be reached."""

    def __init__(self, label: str, fetch: Callable[[], Awaitable[tuple[str, Any]]]) -> None:
        """`fetch` returns the issuer's name and its key set."""
        self.name: str | None = None
        self._label = label
        self._fetch = fetch
        self._keys: Sequence[jwt.PyJWK] = ()
        self._asked_at = float("-inf")
        self._fetching = asyncio.Lock()

    async def keys_for(self, key_id: object) -> list[jwt.PyJWK]:
        if self._is_due(key_id) or (self._fetching.locked() and not self._matching(key_id)):
            async with self._fetching:
                if self._is_due(key_id):
                    await self._refresh()
        return self._matching(key_id)

    def _matching(self, key_id: object) -> list[jwt.PyJWK]:
        return [key for key in self._keys if key_id in (None, key.key_id)]

    def _is_due(self, key_id: object) -> bool:
        spacing = KEYS_MAX_AGE_SECONDS if self._matching(key_id) else KEYS_RETRY_SECONDS
        return time.monotonic() - self._asked_at >= spacing

    async def _refresh(self) -> None:
        self._asked_at = time.monotonic()
        try:
            async with asyncio.timeout(_FETCH_SECONDS):
                name, key_set = await self._fetch()
            self.name, self._keys = name, jwt.PyJWKSet.from_dict(key_set).keys
        except (ApiError, ServerError, TimeoutError, ValueError, LookupError, TypeError, jwt.PyJWTError) as error:
            log.warning("The keys of %s cannot be fetched: %s", self._label, str(error) or type(error).__name__)


@dataclass(frozen=True)
class Admitted:
    issuer: Issuer
    audience: str
    subjects: frozenset[str]
    prefix: str = ""
    """Put before a subject, so that no issuer can name a caller like another's."""

    async def claims_of(self, token: str, key_id: object) -> dict[str, Any] | None:
        for key in await self.issuer.keys_for(key_id):
            try:
                claims = jwt.decode(
                    token,
                    key.key,
                    algorithms=_ALGORITHMS,
                    issuer=self.issuer.name,
                    audience=self.audience,
                    leeway=_CLOCK_SKEW_SECONDS,
                    options={"require": ["exp", "iss", "aud", "sub"]},
                )
            # A key of another type than the token's algorithm is a TypeError.
            except (jwt.PyJWTError, TypeError):
                continue
            return claims if claims["sub"] in self.subjects else None
        return None


class Callers:
    def __init__(self, admitted: Sequence[Admitted]) -> None:
        self._admitted = admitted
        self._known: dict[str, tuple[str, float]] = {}
        """For each token that was verified lately, its caller and until when that stands."""

    async def authenticate(self, token: str | None) -> str | None:
        if not token or not token.isascii():
            return None
        caller, until = self._known.get(token, (None, 0))
        return caller if time.time() < until else await self._verify(token)

    async def _verify(self, token: str) -> str | None:
        try:
            unverified = jwt.decode_complete(token, options={"verify_signature": False})
        except jwt.PyJWTError:
            return None
        # Only a token that claims to be a caller's is worth a fetch of keys.
        for admitted in (each for each in self._admitted if str(unverified["payload"].get("sub")) in each.subjects):
            if claims := await admitted.claims_of(token, unverified["header"].get("kid")):
                if len(self._known) >= _MAX_REMEMBERED_TOKENS:
                    self._known.clear()
                caller = admitted.prefix + str(claims["sub"])
                self._known[token] = caller, min(int(claims["exp"]), time.time() + _RECHECK_SECONDS)
                return caller
        return None


def callers_of(listed: Sequence[Caller], namespace: str, kube: Kube, cluster_ca: str) -> Callers:
    accounts = frozenset(
        f"system:serviceaccount:{caller.namespace or namespace}:{caller.service_account}"
        for caller in listed
        if caller.service_account
    )
    admitted = [Admitted(Issuer("the cluster", partial(_cluster_keys, kube)), TOKEN_AUDIENCE, accounts)]
    for oidc in filter(None, (caller.oidc for caller in listed)):
        ca_pem = "\n".join(filter(None, (plain_pem(oidc.ca_bundle), cluster_ca))) or None
        issuer = Issuer(oidc.issuer, partial(_discovered_keys, oidc.issuer, ca_pem))
        admitted.append(Admitted(issuer, oidc.audience, frozenset(oidc.subjects), f"{oidc.issuer}#"))
    return Callers(admitted)


async def _cluster_keys(kube: Kube) -> tuple[str, Any]:
    """Ask the API server itself, since the address in its discovery document may not be reachable from a pod."""
    discovery = json.loads(await kube.read(_DISCOVERY_PATH, {}))
    return discovery["issuer"], json.loads(await kube.read("/openid/v1/jwks", {}))


async def _discovered_keys(issuer: str, ca_pem: str | None) -> tuple[str, Any]:
    discovery = await _get_json(issuer.removesuffix("/") + _DISCOVERY_PATH, ca_pem)
    if discovery["issuer"] != issuer or not str(discovery["jwks_uri"]).startswith("https://"):
        raise ValueError("its discovery document names another issuer, or keys that are not served over HTTPS")
    return issuer, await _get_json(discovery["jwks_uri"], ca_pem)


async def _get_json(url: str, ca_pem: str | None) -> dict[str, Any]:
    origin = Origin(url, {}, ca_pem)
    try:
        async with await origin.send("GET", origin.url, {}) as response:
            body = await whole_body(response)
    finally:
        await origin.close()
    if response.status != 200 or not isinstance(body, bytes):
        raise ValueError(f"{url} answered HTTP {response.status} without a usable document")
    return dict(json.loads(body))
