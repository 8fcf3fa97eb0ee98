"""Leader election with a Lease. Only durations on this process's own clock are compared, so clock skew is harmless."""

import asyncio
import logging
import time
from contextlib import suppress

from tollscan.api.times import utc_now
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import LEASES

logger = logging.getLogger(__name__)

LEASE_NAME = "tollscan"
DURATION_SECONDS = 15
# Shorter than the duration, so that a leader stops before a standby may start.
_RENEW_DEADLINE_SECONDS = 10
_RENEW_SECONDS = 2
_POLL_SECONDS = 1


class LeaseLostError(Exception):
    pass


class Lease:
    def __init__(self, kube: Kube, namespace: str, identity: str) -> None:
        self._kube = kube
        self._namespace = namespace
        # The pod's name. A restarted container takes its Lease back at once: the kubelet has seen the old one die.
        self._identity = identity
        self._last_seen: tuple[Object | None, float] = (None, 0.0)
        self._renewed_at = 0.0
        self.is_reachable = False

    async def acquire(self) -> None:
        while not await self._try():  # noqa: ASYNC110 - only polling shows that a holder has gone silent
            await asyncio.sleep(_POLL_SECONDS)

    async def hold(self) -> None:
        """Never returns: it raises LeaseLostError."""
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            try:
                async with asyncio.timeout(self._renewed_at + _RENEW_DEADLINE_SECONDS - time.monotonic()):
                    while not await self._try():
                        if self._holder() not in (None, self._identity):
                            raise LeaseLostError(f"{self._holder()} holds the Lease")
                        await asyncio.sleep(_POLL_SECONDS)
            except TimeoutError:
                raise LeaseLostError(f"the Lease was not renewed for {_RENEW_DEADLINE_SECONDS} s") from None

    async def release(self) -> None:
        with suppress(ApiError):
            lease = await self._kube.get(LEASES, self._namespace, LEASE_NAME)
            if lease and lease["spec"].pop("holderIdentity", None) == self._identity:
                await self._kube.replace(LEASES, lease)

    def _holder(self) -> str | None:
        return (self._last_seen[0] or {}).get("holderIdentity") or None

    async def _try(self) -> bool:
        started = time.monotonic()
        try:
            lease = await self._kube.get(LEASES, self._namespace, LEASE_NAME)
            self.is_reachable = True
            # A deleted Lease counts as still held, since its holder works on until it next renews.
            if lease and lease.get("spec", {}) != self._last_seen[0]:
                self._last_seen = (lease.get("spec", {}), time.monotonic())
            expired = time.monotonic() - self._last_seen[1] >= DURATION_SECONDS
            if self._holder() not in (None, self._identity) and not expired:
                return False
            claimed = await (self._kube.replace if lease else self._kube.create)(LEASES, self._claimed(lease))
        except ApiError as error:
            if error.status != 409:
                self.is_reachable = False
                logger.warning("could not reach the Lease", extra={"error": error.message})
            return False
        self._last_seen, self._renewed_at = (claimed["spec"], started), started
        return True

    def _claimed(self, lease: Object | None) -> Object:
        lease = lease or {"metadata": {"namespace": self._namespace, "name": LEASE_NAME}}
        spec, now = dict(lease.get("spec", {})), utc_now().strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        if spec.get("holderIdentity") != self._identity:
            spec |= {"acquireTime": now, "leaseTransitions": spec.get("leaseTransitions", -1) + 1}
        spec |= {"holderIdentity": self._identity, "leaseDurationSeconds": DURATION_SECONDS, "renewTime": now}
        return lease | {"spec": spec}
