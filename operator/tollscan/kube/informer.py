"""List and then watch one resource, and track how old the delivered state may be."""

import asyncio
import logging
import random
import time
from collections.abc import Callable

from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import ObjectKey, Resource

logger = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 5.0


class Informer:
    """Calls `deliver` with each object as it changes, and with None when it is gone or no longer selected."""

    def __init__(
        self,
        kube: Kube,
        resource: Resource,
        namespace: str | None,
        deliver: Callable[[ObjectKey, Object | None], None],
        *,
        labels: str = "",
        name: str = "",
        watch_seconds: int = 60,
        may_be_absent: bool = False,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """With `may_be_absent`, a resource whose CRD is not installed counts as one without objects."""
        self._may_be_absent = may_be_absent
        self._kube, self._resource, self._deliver, self._clock = kube, resource, deliver, clock
        self._labels, self._fields = labels, f"metadata.name={name}" if name else ""
        self._watch_seconds = watch_seconds
        self._present: set[ObjectKey] = set()
        self._version: str | None = None
        self._current_at = clock()
        self.namespace = namespace
        self.synced = asyncio.Event()
        self.refusal: int | None = None
        """The HTTP status of the last attempt, if the API server turned it down."""

    @property
    def is_forbidden(self) -> bool:
        return self.refusal == 403

    @property
    def age(self) -> float:
        """Seconds since the last list or watch that completed was sent: up to two `watch_seconds` when all is well.

        The time of arrival would not do, since answers can arrive late, after the network has failed.
        """
        return self._clock() - self._current_at

    async def run(self) -> None:
        """Follow the resource until cancelled. No error ends it."""
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                await self.follow()
                pause = _FIRST_RETRY_SECONDS
            except Exception as error:
                was_forbidden = self.is_forbidden
                self.refusal = error.status if isinstance(error, ApiError) else None
                if self.refusal == 404 and self._may_be_absent:
                    self._finish_list(set(self._present), self._clock())
                # A deleted namespace stays forbidden for good, which is said once.
                elif not (was_forbidden and self.is_forbidden):
                    path = self._resource.path(self.namespace)
                    logger.warning("cannot watch %s: %s", path, error, exc_info=not isinstance(error, ApiError))
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
            await asyncio.sleep(pause * random.uniform(0.5, 1))

    async def follow(self) -> None:
        """Run one watch. List first, unless the last watch ended well."""
        version, self._version = self._version, None
        version = version or await self._list()
        sent_at = self._clock()
        events = self._kube.watch(
            self._resource,
            self.namespace,
            version,
            labels=self._labels,
            fields=self._fields,
            seconds=self._watch_seconds,
        )
        try:
            async for event in events:
                item = event["object"]
                if event["type"] != "BOOKMARK":
                    self._set(ObjectKey.of(item), None if event["type"] == "DELETED" else item)
                version = item["metadata"]["resourceVersion"]
                # Buffered events arrive without a pause, and requests must not queue behind a burst of them.
                await asyncio.sleep(0)
        except ApiError as error:
            # 410 only says that the version is too old, which the next list mends.
            if error.status != 410:
                raise
        else:
            self._version, self._current_at = version, sent_at

    async def _list(self) -> str:
        vanished, version, sent_at = set(self._present), "", self._clock()
        async for page in self._kube.pages(self._resource, self.namespace, labels=self._labels, fields=self._fields):
            version = page["metadata"]["resourceVersion"]
            for item in page.get("items") or ():
                vanished.discard(ObjectKey.of(item))
                self._set(ObjectKey.of(item), item)
                await asyncio.sleep(0)
        self._finish_list(vanished, sent_at)
        return version

    def _finish_list(self, vanished: set[ObjectKey], sent_at: float) -> None:
        for key in vanished:
            self._set(key, None)
        self._current_at = sent_at
        self.refusal = None
        self.synced.set()

    def _set(self, key: ObjectKey, item: Object | None) -> None:
        if item is None:
            self._present.discard(key)
        else:
            self._present.add(key)
        try:
            self._deliver(key, item)
        except Exception:
            # One object must not keep all the others from being delivered, nor leave its own old state behind.
            logger.exception("cannot read %s, so it counts as deleted", self._resource.path(*key))
            self._deliver(key, None)
