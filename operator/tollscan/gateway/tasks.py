"""Background tasks that end with their owner."""

import asyncio
import logging
import traceback
from collections.abc import Coroutine
from typing import Any

log = logging.getLogger(__name__)


class Tasks:
    """Unlike a TaskGroup, this needs no enclosing block, and one task's failure does not cancel the others."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._running)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finish)
        return task

    def _finish(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_crash(error)

    async def wait(self, timeout: float | None = None) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=timeout)

    async def cancel(self) -> None:
        for task in self._running:
            task.cancel()
        await self.wait()


def log_crash(error: BaseException) -> None:
    """Log where an error arose, but not its text, which can quote a secret."""
    log.error(
        "Internal error (%s) at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__, -20))
    )
