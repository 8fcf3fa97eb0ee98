"""The scan slots. They are counted here, never from a watch, so the limit holds however far a watch lags."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from tollscan.api.times import utc_now
from tollscan.controller import metrics
from tollscan.controller.ownership import Key
from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans import fairness
from tollscan.controller.scans.fairness import Ticket
from tollscan.controller.scans.request import Outcome, ScanRequest
from tollscan.verdict.scan import Scan

logger = logging.getLogger(__name__)

RunScan = Callable[[ScanRequest, Callable[[Cause | None], None]], Awaitable[Scan]]


class Scheduler:
    def __init__(
        self, limit: int, run_scan: RunScan, on_news: Callable[[Key], None], patience: float = fairness.PATIENCE_SECONDS
    ) -> None:
        self._patience = patience
        self._limit = limit
        self._run_scan = run_scan
        self._on_news = on_news
        self._waiting: dict[Key, Ticket] = {}
        self._running: dict[Key, tuple[Ticket, asyncio.Task[None]]] = {}
        self._outcomes: dict[Key, Outcome] = {}
        self._served: dict[str, float] = {}
        self._changed = asyncio.Event()
        metrics.SCANS_WAITING.set_function(lambda: len(self._waiting))
        metrics.SCANS_RUNNING.set_function(lambda: len(self._running))

    def outcome(self, key: Key) -> Outcome | None:
        """Kept until `settle` is told that it has been stored."""
        return self._outcomes.get(key)

    def obstacle(self, key: Key) -> Cause | None:
        return self._running[key][0].obstacle if key in self._running else None

    def settle(self, key: Key, stored: Outcome | None) -> None:
        if self._outcomes.get(key) is stored:
            self._outcomes.pop(key, None)

    def want(self, key: Key, request: ScanRequest | None) -> None:
        """Makes `request` the only scan of this resource, running or waiting."""
        if key in self._running:
            ticket, task = self._running[key]
            if ticket.request == request and not task.cancelling():
                return
            _cancel(task)
        if request is None or key in self._outcomes:
            self._waiting.pop(key, None)
        elif key not in self._waiting or self._waiting[key].request != request:
            self._waiting[key] = Ticket(request, time.monotonic())
            self._changed.set()

    async def run(self) -> None:
        try:
            while True:
                self._changed.clear()
                self._fill_slots()
                timer = asyncio.get_running_loop().call_later(1, self._changed.set)
                await self._changed.wait()
                timer.cancel()
        finally:
            tasks = [task for _, task in self._running.values()]
            for task in tasks:
                _cancel(task)
            await asyncio.gather(*tasks, return_exceptions=True)

    def _fill_slots(self) -> None:
        while waiting := [ticket for key, ticket in self._waiting.items() if key not in self._running]:
            running = [ticket for ticket, _ in self._running.values()]
            if len(running) >= self._limit:
                self._make_room(waiting, running)
                return
            self._start(fairness.next_to_start(waiting, running, self._served, time.monotonic(), self._patience))
        if not self._running:
            self._served.clear()

    def _make_room(self, waiting: list[Ticket], running: list[Ticket]) -> None:
        if any(task.cancelling() for _, task in self._running.values()):
            return
        now = time.monotonic()
        stuck = fairness.stuck(waiting, running, now, self._patience)
        if ticket := stuck or fairness.over_its_share(waiting, running, now, self._patience):
            key = ticket.request.owner.key
            self._waiting[key] = Ticket(ticket.request, now, has_yielded=True)
            _cancel(self._running[key][1])

    def _start(self, ticket: Ticket) -> None:
        key = ticket.request.owner.key
        del self._waiting[key]
        ticket.since = self._served[key.namespace] = time.monotonic()
        task = asyncio.create_task(self._scan(ticket))
        self._running[key] = ticket, task

        def release(_: object) -> None:
            del self._running[key]
            self._changed.set()

        task.add_done_callback(release)

    async def _scan(self, ticket: Ticket) -> None:
        key = ticket.request.owner.key

        def on_wait(obstacle: Cause | None) -> None:
            if obstacle != ticket.obstacle:
                ticket.obstacle_since = ticket.obstacle_since if ticket.obstacle else time.monotonic()
                ticket.obstacle = obstacle
                self._on_news(key)

        result: Scan | Cause
        try:
            result = await self._run_scan(ticket.request, on_wait)
        except ScanError as error:
            result = error.cause
        except Exception:
            logger.exception("a scan failed unexpectedly", extra={"mcpserver": str(key)})
            result = Cause(Reason.SCANNER_FAILED, "the operator failed, which is a bug; its log has the details")
        self._finish(ticket, result)

    def _finish(self, ticket: Ticket, result: Scan | Cause) -> None:
        key, seconds = ticket.request.owner.key, time.monotonic() - ticket.since
        self._outcomes[key] = Outcome(ticket.request.attempt, utc_now().replace(microsecond=0), result)
        details = {"mcpserver": str(key), "seconds": round(seconds, 2)}
        if isinstance(result, Cause):
            metrics.SCAN_FAILURES.labels(result.reason).inc()
            logger.warning(
                "scan failed", extra=details | {"reason": result.reason, "cause": result.presentable().message}
            )
        else:
            metrics.SCAN_SECONDS.observe(seconds)
            logger.info("scan finished", extra=details)
        self._on_news(key)


def _cancel(task: asyncio.Task[None]) -> None:
    """Only once: a second cancellation would interrupt the deleting of the Job."""
    if not task.cancelling():
        task.cancel()
