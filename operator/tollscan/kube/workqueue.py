"""A queue of keys: each is in it at most once, and is handled by one worker at a time."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Hashable
from datetime import datetime
from typing import Generic, TypeVar

from tollscan.api.times import utc_now

_Key = TypeVar("_Key", bound=Hashable)

_FIRST_RETRY_SECONDS = 0.05
_LONGEST_RETRY_SECONDS = 30.0
# A timer runs on the monotonic clock, which a paused VM or a corrected wall clock leaves behind.
_LONGEST_SLEEP_SECONDS = 3600.0


class WorkQueue(Generic[_Key]):
    def __init__(self, on_error: Callable[[_Key, Exception], None]) -> None:
        self._on_error = on_error
        # Dicts, as sets that keep their order.
        self._urgent: dict[_Key, None] = {}
        self._routine: dict[_Key, None] = {}
        self._busy: set[_Key] = set()
        self._timers: dict[_Key, asyncio.TimerHandle] = {}
        self._failures: Counter[_Key] = Counter()
        self._changed = asyncio.Event()

    def depth(self) -> int:
        return len(self._urgent) + len(self._routine)

    def add(self, key: _Key, *, urgent: bool = True) -> None:
        if urgent:
            self._routine.pop(key, None)
            self._urgent[key] = None
        elif key not in self._urgent:
            self._routine[key] = None
        self._changed.set()

    async def work(self, handle: Callable[[_Key], Awaitable[datetime | None]]) -> None:
        """Run one worker. `handle` returns the time to handle the key again; if it raises, that is after a back-off."""
        while True:
            key = await self._take()
            try:
                wake_at = await handle(key)
            except Exception as error:
                self._on_error(key, error)
                self._failures[key] += 1
                delay = min(_FIRST_RETRY_SECONDS * 2 ** min(self._failures[key] - 1, 20), _LONGEST_RETRY_SECONDS)
                self._wake(key, delay)
            else:
                del self._failures[key]
                self._wake(key, (wake_at - utc_now()).total_seconds() if wake_at else None)
            finally:
                self._busy.remove(key)
                self._changed.set()

    async def _take(self) -> _Key:
        while True:
            for keys in (self._urgent, self._routine):
                if key := next((key for key in keys if key not in self._busy), None):
                    del keys[key]
                    self._busy.add(key)
                    return key
            self._changed.clear()
            await self._changed.wait()

    def _wake(self, key: _Key, delay: float | None) -> None:
        if timer := self._timers.pop(key, None):
            timer.cancel()
        if delay is not None:
            self._timers[key] = asyncio.get_running_loop().call_later(min(delay, _LONGEST_SLEEP_SECONDS), self.add, key)
