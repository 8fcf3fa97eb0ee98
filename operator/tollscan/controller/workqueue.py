"""A queue of keys: each is in it at most once, and is handled by one worker at a time."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from datetime import datetime

from tollscan.api.times import utc_now
from tollscan.controller import metrics
from tollscan.controller.ownership import Key
from tollscan.kube.errors import ApiError

logger = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 30.0
# A timer runs on the monotonic clock, which a paused VM or a corrected wall clock leaves behind.
_LONGEST_SLEEP_SECONDS = 3600.0


class WorkQueue:
    def __init__(self) -> None:
        # Dicts, as sets that keep their order.
        self._urgent: dict[Key, None] = {}
        self._routine: dict[Key, None] = {}
        self._busy: set[Key] = set()
        self._timers: dict[Key, asyncio.TimerHandle] = {}
        self._failures: Counter[Key] = Counter()
        self._changed = asyncio.Event()
        metrics.QUEUE_DEPTH.set_function(lambda: len(self._urgent) + len(self._routine))

    def add(self, key: Key, *, urgent: bool = True) -> None:
        if urgent:
            self._routine.pop(key, None)
            self._urgent[key] = None
        elif key not in self._urgent:
            self._routine[key] = None
        self._changed.set()

    async def work(self, handle: Callable[[Key], Awaitable[datetime | None]]) -> None:
        """One worker. `handle` returns when it wants the key again; if it raises, it gets it after a back-off."""
        while True:
            key = await self._take()
            try:
                wake_at = await handle(key)
            except Exception as error:
                _log_failure(key, error)
                self._failures[key] += 1
                delay = min(_FIRST_RETRY_SECONDS * 2 ** min(self._failures[key] - 1, 20), _LONGEST_RETRY_SECONDS)
                self._wake(key, delay)
            else:
                del self._failures[key]
                self._wake(key, (wake_at - utc_now()).total_seconds() if wake_at else None)
            finally:
                self._busy.remove(key)
                self._changed.set()

    async def _take(self) -> Key:
        while True:
            for keys in (self._urgent, self._routine):
                if key := next((key for key in keys if key not in self._busy), None):
                    del keys[key]
                    self._busy.add(key)
                    return key
            self._changed.clear()
            await self._changed.wait()

    def _wake(self, key: Key, delay: float | None) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if delay is not None:
            self._timers[key] = asyncio.get_running_loop().call_later(min(delay, _LONGEST_SLEEP_SECONDS), self.add, key)


def _log_failure(key: Key, error: Exception) -> None:
    if isinstance(error, ApiError) and error.status == 409:
        logger.debug("an object changed while it was being reconciled", extra={"mcpserver": str(key)})
        return
    metrics.RECONCILE_ERRORS.inc()
    details = {"mcpserver": str(key), "error": str(error)}
    logger.error("could not reconcile", extra=details, exc_info=not isinstance(error, ApiError))
