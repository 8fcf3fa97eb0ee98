"""Follow a signed bundle. Only the signature is believed, and whatever does not verify denies everything."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from pydantic import AwareDatetime, ValidationError

from tollscan.api.levels import Action
from tollscan.api.times import format_time, utc_now
from tollscan.gateway.analyzers.context import ServerContext, system_resolver
from tollscan.gateway.core import Gateway
from tollscan.gateway.policy import DEFAULT_RISKS, Policy, Rule
from tollscan.gateway.server import Server
from tollscan.gateway.state import write_private
from tollscan.gateway.upstream.stand_in import StandIn
from tollscan.model.frozen import Frozen
from tollscan.model.printable import printable
from tollscan.policy.bundle import Bundle, Grant, open_bundle
from tollscan.verdict.errors import VerificationError

POLL_SECONDS = 0.25


class BundleError(Exception):
    """The message says why the bundle cannot be used, and holds no secret."""


@dataclass(frozen=True)
class Offer:
    """A bundle as it is published now, and the keys that are trusted now."""

    envelope: str | bytes
    keys: Sequence[Ed25519PublicKey]


@dataclass(frozen=True)
class Identity:
    """Whose bundle is expected. A part that is None may be anything."""

    name: str | None = None
    namespace: str | None = None
    uid: str | None = None

    def check(self, bundle: Bundle) -> None:
        if self.name not in (None, bundle.name) or self.namespace not in (None, bundle.namespace):
            raise BundleError(f"it is for another server, {bundle.namespace}/{bundle.name}")
        if self.uid not in (None, bundle.uid):
            raise BundleError("it is for another McpServer of the same name")


class _Seen(Frozen):
    issued_at: AwareDatetime
    content_digest: str


class ReplayGuard:
    """Remembers the newest bundle: for as long as the process runs, and in `folder` if that can be written."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._newest: _Seen | None = None

    def admit(self, bundle: Bundle, issued_at: datetime) -> None:
        path, offered = self._folder / bundle.uid, _Seen(issued_at=issued_at, content_digest=bundle.content_digest)
        known = [self._newest or offered, offered]
        with suppress(OSError, ValidationError):
            known.append(_Seen.model_validate_json(path.read_bytes()))
        newest = max(known, key=lambda seen: seen.issued_at)
        # The operator leaves in place an older bundle that says the same.
        if newest.content_digest != offered.content_digest:
            raise BundleError(f"it is older than one that was issued at {format_time(newest.issued_at)}")
        self._newest = newest
        with suppress(OSError):
            write_private(path, newest.model_dump_json().encode())


class BundleFollower:
    def __init__(
        self,
        read: Callable[[], Offer],
        server_of: Callable[[Bundle, Grant], Server],
        expected: Identity,
        guard: ReplayGuard,
    ) -> None:
        """`read` and `server_of` may raise BundleError. The first bundle settles what `expected` leaves open."""
        self.grant: Grant | None = None
        """The last that was in force."""
        self._read = read
        self._server_of = server_of
        self._expected = expected
        self._guard = guard
        self._offer: Offer | None = None
        self._opened: tuple[Policy, Server] | str = ""
        """The policy and server of `_offer`, or why it denies everything."""

    def current(self, now: datetime) -> tuple[Policy, Server]:
        offer = None
        try:
            if (offer := self._read()) != self._offer:
                self._opened = self._open(offer)
        except (BundleError, VerificationError) as error:
            self._opened = printable(f"The bundle cannot be used: {error}", 600)
        self._offer = offer
        if isinstance(self._opened, str):
            return self._refusing(self._opened)
        if self.grant and now >= self.grant.expires_at:
            return self._refusing(f"The verdict expired at {format_time(self.grant.expires_at)}")
        return self._opened

    async def follow(self, gateway: Gateway) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            gateway.update(*self.current(utc_now()))

    def _open(self, offer: Offer) -> tuple[Policy, Server] | str:
        bundle, issued_at = open_bundle(offer.envelope, offer.keys)
        self._expected.check(bundle)
        self._expected = Identity(bundle.name, bundle.namespace, self._expected.uid)
        self._guard.admit(bundle, issued_at)
        if bundle.grant is None:
            return bundle.refusal or "The bundle permits nothing"
        opened = _policy_of(bundle.name, bundle.grant), self._server_of(bundle, bundle.grant)
        self.grant = bundle.grant
        return opened

    def _refusing(self, reason: str) -> tuple[Policy, Server]:
        name = self._expected.name or "unknown"
        return Policy(name, refusal=reason), Server(StandIn(name), name, ServerContext(resolve=system_resolver))


def _policy_of(name: str, grant: Grant) -> Policy:
    rules = tuple(
        Rule(tool, rule.action, rule.analyzer, DEFAULT_RISKS | rule.risks, is_glob=False)
        for tool, rule in grant.rules.items()
    )
    return Policy(
        name,
        rules,
        default=Rule("defaults", Action.DENY, reason="The tool was not scanned"),
        pins=grant.pins,
        ratings={rating.name: rating for rating in grant.ratings},
        held_prompts=grant.held_prompts,
        held_resources=grant.held_resources,
    )
