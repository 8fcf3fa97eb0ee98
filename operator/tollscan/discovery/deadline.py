"""The time limit of one scan."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from tollscan.transport.errors import TransportError


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = asyncio.get_running_loop().time() + seconds
        self._timers: set[asyncio.Timeout] = set()

    @property
    def remaining(self) -> float:
        return self._end - asyncio.get_running_loop().time()

    @asynccontextmanager
    async def limit(self, patience: float | None = None) -> AsyncIterator[None]:
        """Raise TimeoutError at the deadline, or after `patience` seconds if that is sooner."""
        async with asyncio.timeout(min(patience or self.remaining, self.remaining)) as timer:
            self._timers.add(timer)
            try:
                yield
            finally:
                self._timers.discard(timer)

    async def pause(self, seconds: float) -> bool:
        """Wait as a busy server asks, if there is the time. It is not silent, so it gets until the deadline."""
        if seconds >= self.remaining:
            return False
        for timer in self._timers:
            if not timer.expired():
                timer.reschedule(self._end)
        await asyncio.sleep(seconds)
        return True

    def error(self, detail: str) -> TransportError:
        return TransportError("Timeout", f"The scan timed out after {self.seconds:g} s: {detail}")
