"""Queue scans, and run a limited number. Slots are counted in memory, so the limit holds however far a watch lags."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

from tollscan.api.times import utc_now
from tollscan.controller import metrics
from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans.fairness import QueuedScan, next_to_start
from tollscan.controller.scans.request import Outcome, ScanRequest
from tollscan.kube.resources import ObjectKey
from tollscan.verdict.scan import Scan

logger = logging.getLogger(__name__)

RunScan = Callable[[ScanRequest, Callable[[Cause | None], None]], Awaitable[Scan]]


class ScanQueue:
    def __init__(self, limit: int, run_scan: RunScan, on_change: Callable[[ObjectKey], None]) -> None:
        """`on_change` is called when a resource's scan has an outcome, or a new cause for its delay."""
        self._limit = limit
        self._run_scan = run_scan
        self._on_change = on_change
        self._waiting: dict[ObjectKey, QueuedScan] = {}
        self._running: dict[ObjectKey, tuple[QueuedScan, asyncio.Task[None]]] = {}
        self._outcomes: dict[ObjectKey, Outcome] = {}
        self._last_started: dict[str, float] = {}
        self._changed = asyncio.Event()
        metrics.SCANS_WAITING.set_function(lambda: len(self._waiting))
        metrics.SCANS_RUNNING.set_function(lambda: len(self._running))

    def outcome(self, key: ObjectKey) -> Outcome | None:
        """Return how the last scan went, until `settle` is told that this has been stored."""
        return self._outcomes.get(key)

    def pending_cause(self, key: ObjectKey) -> Cause | None:
        return self._running[key][0].pending_cause if key in self._running else None

    def settle(self, key: ObjectKey, stored: Outcome | None) -> None:
        if self._outcomes.get(key) is stored:
            self._outcomes.pop(key, None)

    def want(self, key: ObjectKey, request: ScanRequest | None) -> None:
        """Make `request` the only scan of this resource, running or waiting."""
        if key in self._running:
            scan, task = self._running[key]
            if scan.request == request and not task.cancelling():
                return
            _cancel(task)
        if request is None or key in self._outcomes:
            self._waiting.pop(key, None)
        elif key not in self._waiting or self._waiting[key].request != request:
            self._waiting[key] = QueuedScan(request, time.monotonic())
            self._changed.set()

    async def run(self) -> None:
        try:
            while True:
                self._changed.clear()
                self._fill_slots()
                await self._changed.wait()
        finally:
            tasks = [task for _, task in self._running.values()]
            for task in tasks:
                _cancel(task)
            await asyncio.gather(*tasks, return_exceptions=True)

    def _fill_slots(self) -> None:
        while scan := self._next():
            self._start(scan)
        if not self._running and not self._waiting:
            self._last_started.clear()

    def _next(self) -> QueuedScan | None:
        # A resource whose earlier scan is still deleting its Job must wait for that.
        waiting = [scan for key, scan in self._waiting.items() if key not in self._running]
        return next_to_start(waiting, [scan for scan, _ in self._running.values()], self._last_started, self._limit)

    def _start(self, scan: QueuedScan) -> None:
        key = scan.request.owner.key
        del self._waiting[key]
        scan.since = self._last_started[key.namespace] = time.monotonic()
        task = asyncio.create_task(self._scan(scan))
        self._running[key] = scan, task

        def release(_: object) -> None:
            del self._running[key]
            self._changed.set()

        task.add_done_callback(release)

    async def _scan(self, scan: QueuedScan) -> None:
        key = scan.request.owner.key

        def on_wait(pending_cause: Cause | None) -> None:
            if pending_cause != scan.pending_cause:
                scan.pending_cause = pending_cause
                self._on_change(key)

        result: Scan | Cause
        try:
            result = await self._run_scan(scan.request, on_wait)
        except ScanError as error:
            result = error.cause
        except Exception:
            logger.exception("a scan failed unexpectedly", extra={"mcpserver": str(key)})
            result = Cause(Reason.SCANNER_FAILED, "the operator failed, which is a bug; its log has the details")
        self._finish(scan, result)

    def _finish(self, scan: QueuedScan, result: Scan | Cause) -> None:
        key, seconds = scan.request.owner.key, time.monotonic() - scan.since
        self._outcomes[key] = Outcome(scan.request.attempt, utc_now().replace(microsecond=0), result)
        details = {"mcpserver": str(key), "seconds": round(seconds, 2)}
        if isinstance(result, Scan):
            metrics.SCAN_SECONDS.observe(seconds)
            logger.info("scan finished", extra=details)
        elif result.reason != Reason.DELETING:
            metrics.SCAN_FAILURES.labels(result.reason).inc()
            details |= {"reason": result.reason, "cause": result.presentable().message}
            logger.warning("scan failed", extra=details)
        self._on_change(key)


def _cancel(task: asyncio.Task[None]) -> None:
    """Cancel a scan, but only once: a second time would interrupt the deletion of its Job."""
    if not task.cancelling():
        task.cancel()
