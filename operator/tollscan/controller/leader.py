"""Wire together and run what only the replica with the Lease does: watches, scans and reconciles."""

import asyncio
import logging
from contextlib import suppress
from datetime import datetime
from functools import partial

from tollscan.api.times import parse_duration
from tollscan.controller import metrics
from tollscan.controller.config import OperatorConfig
from tollscan.controller.keyring import Keyring
from tollscan.controller.reconciler import Reconciler
from tollscan.controller.resync import Resync
from tollscan.controller.scans.queue import ScanQueue
from tollscan.controller.scans.runner import JobRunner
from tollscan.controller.watches import WatchEvent, watch
from tollscan.kube.client import Kube
from tollscan.kube.cluster_policies import PolicyWatch
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import PODS, ObjectKey
from tollscan.kube.workqueue import WorkQueue

logger = logging.getLogger(__name__)

WORKERS = 4
_RETRY_SECONDS = 2
_TALLY_SECONDS = 2


def _report_failure(key: ObjectKey, error: Exception) -> None:
    if isinstance(error, ApiError) and error.status == 409:
        logger.debug("an object changed while it was being reconciled", extra={"mcpserver": str(key)})
        return
    metrics.RECONCILE_ERRORS.inc()
    details = {"mcpserver": str(key), "error": str(error)}
    logger.error("could not reconcile", extra=details, exc_info=not isinstance(error, ApiError))


class Leader:
    def __init__(self, kube: Kube, config: OperatorConfig) -> None:
        self._kube = kube
        self._config = config
        self._queue = WorkQueue(_report_failure)
        metrics.QUEUE_DEPTH.set_function(self._queue.depth)
        self._resync = Resync()
        self._keyring = Keyring(kube, config)
        self._runner = JobRunner(kube, config.job)
        self._scans = ScanQueue(config.max_concurrent_scans, self._runner.run, self._queue.add)
        self._reconciler = Reconciler(kube, config, self._keyring, self._scans)
        self._scopes: frozenset[str | None] = frozenset()
        """The configured scopes that can be read."""
        self._scopes_changed = asyncio.Event()
        self._start_fault: str | None = "starting"

    @property
    def why_not_ready(self) -> str | None:
        return self._keyring.fault or self._start_fault

    @property
    def is_stalled(self) -> bool:
        return self._resync.is_stalled

    async def run(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keyring.run(on_change=self._reconcile_all))
            # The last leader's Jobs go before any new one starts, or the limit could be passed.
            await self._sweep_until_done()
            tasks.create_task(self._watch_forever())
            await self._keyring.loaded.wait()
            tasks.create_task(self._scans.run())
            tasks.create_task(self._resync_forever())
            tasks.create_task(self._reconciler.source_refs.run(self._queue.add))
            if self._config.cluster_policies:
                tasks.create_task(self._follow_cluster_policies())
            for _ in range(WORKERS):
                tasks.create_task(self._queue.work(self._reconcile))
            self._start_fault = None
            logger.info("working")

    async def _reconcile(self, key: ObjectKey) -> datetime | None:
        if self._scopes.isdisjoint({None, key.namespace}):
            self._reconciler.forget(key)
            return None
        return await self._reconciler.reconcile(key)

    async def _watch_forever(self) -> None:
        """Run the watches, and start them again from a list after any error, or when the readable scopes change."""
        while True:
            self._scopes_changed.clear()
            watching = asyncio.create_task(watch(self._scopes, self._on_event))
            changing = asyncio.create_task(self._scopes_changed.wait())
            try:
                await asyncio.wait([watching, changing], return_when=asyncio.FIRST_COMPLETED)
                if watching.done():
                    logger.warning("starting the watches again", extra={"error": repr(watching.exception())})
                    await asyncio.sleep(_RETRY_SECONDS)
                    # One forbidden namespace ends all of kopf's watches, so find out which are left.
                    with suppress(ApiError):
                        await self._sweep()
            finally:
                watching.cancel()
                changing.cancel()
                await asyncio.gather(watching, changing, return_exceptions=True)

    def _on_event(self, event: WatchEvent) -> None:
        if event.job:
            self._runner.notice_pod(event.job)
        if event.resource != PODS:
            self._resync.note(event)
        if event.key:
            self._queue.add(event.key, urgent=event.is_urgent)

    def _reconcile_all(self, namespace: str | None = None) -> None:
        for key in self._resync.servers:
            if namespace in (None, key.namespace):
                self._queue.add(key, urgent=False)

    async def _follow_cluster_policies(self) -> None:
        """The watch only says when to reconcile. Each reconcile reads the policies itself."""
        policies = PolicyWatch(self._kube, self._reconcile_all)
        async with asyncio.TaskGroup() as tasks:
            for informer in policies.informers:
                tasks.create_task(informer.run())
            while True:
                await asyncio.sleep(_TALLY_SECONDS)
                try:
                    items = list(policies.objects.values())
                    await self._reconciler.policy_tally.write_statuses(self._kube, items, self._scopes)
                except ApiError as error:
                    if error.status not in (404, 409):
                        logger.warning("could not write a ClusterMcpPolicy's status", extra={"error": error.message})

    async def _sweep(self) -> None:
        """Delete stray scan Jobs, and learn which scopes can be read: a deleted namespace takes its Role with it."""
        refusals: dict[str | None, ApiError] = {}
        for scope in self._config.scopes:
            try:
                await self._runner.sweep(scope)
            except ApiError as error:
                if error.status != 403:
                    raise
                refusals[scope] = error
                if scope in self._scopes or self._start_fault:
                    details = {"namespace": scope or "all", "error": error.message}
                    logger.warning("cannot work in a namespace", extra=details)
        readable = frozenset(self._config.scopes) - refusals.keys()
        if not readable:
            raise next(iter(refusals.values()))
        if readable != self._scopes:
            self._scopes = frozenset(readable)
            self._scopes_changed.set()

    async def _sweep_until_done(self) -> None:
        while True:
            try:
                return await self._sweep()
            except ApiError as error:
                self._start_fault = f"cannot clear away unfinished scans: {error.message}"
                logger.error(self._start_fault)
                await asyncio.sleep(_RETRY_SECONDS)

    async def _resync_forever(self) -> None:
        while True:
            await asyncio.sleep(parse_duration(self._config.resync_interval).total_seconds())
            try:
                await self._sweep()
                for key in await self._resync.missed(self._kube, self._scopes):
                    self._queue.add(key)
                await self._reconciler.patrol(self._scopes, partial(self._queue.add, urgent=False))
            except ApiError as error:
                logger.warning("could not resync", extra={"error": error.message})
