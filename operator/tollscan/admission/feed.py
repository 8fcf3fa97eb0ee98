"""List, then watch, for ever, and know how long ago the API server was last heard."""

import asyncio
import logging
import random
import time
from collections.abc import Callable

from tollscan.admission.cache import Key
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import Kind

logger = logging.getLogger(__name__)

# A watch that ends on time proves that it was alive, even when nothing changed.
WATCH_SECONDS = 30
_FIRST_RETRY_SECONDS = 0.25
_LONGEST_RETRY_SECONDS = 5.0


class Feed:
    """Calls `deliver` with each object as it changes, and with None when it is gone or no longer selected."""

    def __init__(
        self,
        kube: Kube,
        kind: Kind,
        namespace: str | None,
        deliver: Callable[[Key, Object | None], None],
        *,
        labels: str = "",
        name: str = "",
        watch_seconds: int = WATCH_SECONDS,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._kube, self._kind, self._namespace, self._deliver, self._clock = kube, kind, namespace, deliver, clock
        self._labels, self._fields = labels, name and f"metadata.name={name}"
        self._watch_seconds = watch_seconds
        self._present: set[Key] = set()
        self._version: str | None = None
        self._heard_at = clock()
        self.synced = asyncio.Event()
        self.is_forbidden = False

    @property
    def namespace(self) -> str | None:
        return self._namespace

    @property
    def silence(self) -> float:
        """Seconds since the last sign that what was delivered is current."""
        return self._clock() - self._heard_at

    async def run(self) -> None:
        pause = _FIRST_RETRY_SECONDS
        while True:
            try:
                await self.follow()
                pause = _FIRST_RETRY_SECONDS
            except ApiError as error:
                self.is_forbidden = error.status == 403
                logger.warning("cannot watch %s: %s", self._kind.path(self._namespace), error.message)
                pause = min(pause * 2, _LONGEST_RETRY_SECONDS)
            await asyncio.sleep(pause * random.uniform(0.5, 1))

    async def follow(self) -> None:
        """One watch, after a list if there is nothing to resume from."""
        # A quiet watch proves nothing until it ends, which after an outage is too long to go on refusing.
        if self.silence > 1.5 * self._watch_seconds:
            self._version = None
        version = self._version = self._version or await self._list()
        events = self._kube.watch(
            self._kind, self._namespace, version, labels=self._labels, fields=self._fields, seconds=self._watch_seconds
        )
        try:
            async for event in events:
                if event["type"] != "BOOKMARK":
                    self._set(_key(event["object"]), None if event["type"] == "DELETED" else event["object"])
                self._version, self._heard_at = event["object"]["metadata"]["resourceVersion"], self._clock()
                # Buffered events arrive without a pause, and requests must not queue behind a burst of them.
                await asyncio.sleep(0)
        except ApiError as error:
            # Any answer may mean that the version is no good: too old, or too new after a restore of etcd.
            if error.status not in (0, 429):
                self._version = None
            if error.status != 410:
                raise
        else:
            self._heard_at = self._clock()

    async def _list(self) -> str:
        vanished, version = set(self._present), ""
        async for page in self._kube.pages(self._kind, self._namespace, labels=self._labels, fields=self._fields):
            version = page["metadata"]["resourceVersion"]
            for item in page.get("items") or ():
                vanished.discard(_key(item))
                self._set(_key(item), item)
                await asyncio.sleep(0)
        for key in vanished:
            self._set(key, None)
        self._heard_at = self._clock()
        self.is_forbidden = False
        self.synced.set()
        return version

    def _set(self, key: Key, item: Object | None) -> None:
        if item is None:
            self._present.discard(key)
        else:
            self._present.add(key)
        self._deliver(key, item)


def _key(item: Object) -> Key:
    return item["metadata"].get("namespace", ""), item["metadata"]["name"]
