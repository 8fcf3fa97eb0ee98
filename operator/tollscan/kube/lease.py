"""Leader election with a Lease. Only durations on this process's own clock are compared, so clock skew is harmless.

The client library's election is not used: it reads the wall clock, never releases, and puts no deadline on a renewal.
"""

import asyncio
import logging
import math
import time
from contextlib import suppress

from tollscan.api.times import utc_now
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import LEASES

logger = logging.getLogger(__name__)

LEASE_NAME = "tollscan"


class LeaseLostError(Exception):
    pass


class Lease:
    def __init__(self, kube: Kube, namespace: str, identity: str, duration: float) -> None:
        self._duration = duration
        # Shorter than the duration, so that a leader stops before a standby may start.
        self._renew_deadline = duration * 2 / 3
        self._poll_interval = duration / 15
        self._kube = kube
        self._namespace = namespace
        # The pod's name. A restarted container takes its Lease back at once: the kubelet has seen the old one die.
        self._identity = identity
        self._last_seen: tuple[Object | None, float] = (None, 0.0)
        self._renewed_at = 0.0
        self.is_reachable = False

    async def acquire(self) -> None:
        while not await self._try():  # noqa: ASYNC110 - only polling shows that a holder has gone silent
            await asyncio.sleep(self._poll_interval)

    async def hold(self) -> None:
        """Renew the Lease until it is lost, and then raise LeaseLostError."""
        while True:
            await asyncio.sleep(2 * self._poll_interval)
            try:
                async with asyncio.timeout(self._renewed_at + self._renew_deadline - time.monotonic()):
                    while not await self._try():
                        if self._holder() not in (None, self._identity):
                            raise LeaseLostError(f"{self._holder()} holds the Lease")
                        await asyncio.sleep(self._poll_interval)
            except TimeoutError:
                raise LeaseLostError(f"the Lease was not renewed for {self._renew_deadline:.0f} s") from None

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
            expired = time.monotonic() - self._last_seen[1] >= self._duration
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
        spec |= {"holderIdentity": self._identity, "leaseDurationSeconds": math.ceil(self._duration), "renewTime": now}
        return lease | {"spec": spec}
