"""The webhook process: its watches, its certificate, its two ports and its shutdown."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from ssl import SSLContext

from aiohttp import web

from tollscan.admission.cache import Cache
from tollscan.admission.certificates import ServingContext
from tollscan.admission.endpoints import Health, probe_app, review_app
from tollscan.admission.feed import Feed
from tollscan.admission.recheck import Rechecker
from tollscan.admission.renewal import CONFIGURATION_KINDS, Renewer
from tollscan.admission.reviews import Reviewer
from tollscan.api.names import POLICY_ROLE, PUBLIC_KEYS_CONFIG_MAP, ROLE_LABEL
from tollscan.kube.client import Kube, RateLimit
from tollscan.kube.kinds import CONFIG_MAPS, MCP_SERVERS, SECRETS

logger = logging.getLogger(__name__)

_LIVE_READS_PER_SECOND = 50


@dataclass(frozen=True)
class Settings:
    namespace: str
    watch_namespaces: tuple[str, ...]
    service: str
    tls_secret: str
    configuration: str | None
    """The webhook configurations whose caBundle to keep. None when someone else provides the certificate."""
    port: int
    probe_port: int
    drain: timedelta
    """How long a stopping replica goes on answering, while the Service stops sending it connections."""
    trust_delay: timedelta
    cache_max_age: timedelta

    @property
    def watch_seconds(self) -> int:
        return max(1, int(self.cache_max_age.total_seconds() / 3))


async def serve(settings: Settings) -> None:
    """Returns after SIGTERM or SIGINT. A task that fails ends the process, so that nothing runs blind."""
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    async with AsyncExitStack() as stack:
        # Apart, so that a flood of refused pods cannot delay a watch or a renewal.
        kube, paced = Kube.in_cluster(), Kube.in_cluster(RateLimit(_LIVE_READS_PER_SECOND, _LIVE_READS_PER_SECOND))
        stack.push_async_callback(kube.close)
        stack.push_async_callback(paced.close)
        cache, context = Cache(), ServingContext()
        keys = Feed(
            kube,
            CONFIG_MAPS,
            settings.namespace,
            cache.set_keys,
            name=PUBLIC_KEYS_CONFIG_MAP,
            watch_seconds=settings.watch_seconds,
        )
        feeds = _verdict_feeds(kube, cache, settings)
        shared, namespaced = ([keys], feeds) if settings.watch_namespaces else ([keys, *feeds], [])
        health = Health(shared, context, namespaced, settings.cache_max_age.total_seconds())
        rechecker = Rechecker(paced, cache, settings.namespace)
        reviewer = Reviewer(rechecker, health.cache_is_current, settings.watch_namespaces)
        async with (
            asyncio.TaskGroup() as group,
            _listening(probe_app(health), settings.probe_port),
            _listening(review_app(reviewer, health), settings.port, context.listener),
        ):
            tasks = [
                group.create_task(_keep_certificate(kube, context, settings)),
                group.create_task(_keep_cache(keys, feeds)),
            ]
            await stop.wait()
            health.draining = True
            logger.info("stopping in %d s", settings.drain.total_seconds())
            await asyncio.sleep(settings.drain.total_seconds())
            for task in tasks:
                task.cancel()


def _verdict_feeds(kube: Kube, cache: Cache, settings: Settings) -> list[Feed]:
    feeds = []
    for namespace in settings.watch_namespaces or (None,):
        feeds.append(Feed(kube, MCP_SERVERS, namespace, cache.set_server, watch_seconds=settings.watch_seconds))
        feeds.append(
            Feed(
                kube,
                CONFIG_MAPS,
                namespace,
                cache.set_policy,
                labels=f"{ROLE_LABEL}={POLICY_ROLE}",
                watch_seconds=settings.watch_seconds,
            )
        )
    return feeds


async def _keep_cache(keys: Feed, feeds: list[Feed]) -> None:
    async with asyncio.TaskGroup() as group:
        group.create_task(keys.run())
        # Verdicts that came before the keys would all be kept whole and verified twice.
        await keys.synced.wait()
        for feed in feeds:
            group.create_task(feed.run())
        for feed in feeds:
            await feed.synced.wait()
        # A full collection would otherwise walk every imported module while a request waits.
        gc.collect()
        gc.freeze()
        logger.info("the cache has synced")


async def _keep_certificate(kube: Kube, context: ServingContext, settings: Settings) -> None:
    renewer = Renewer(
        kube,
        context,
        namespace=settings.namespace,
        secret=settings.tls_secret,
        host=f"{settings.service}.{settings.namespace}.svc",
        configuration=settings.configuration,
        trust_delay=settings.trust_delay,
    )
    feeds = [Feed(kube, SECRETS, settings.namespace, renewer.wake, name=settings.tls_secret)]
    if settings.configuration:
        feeds += [Feed(kube, kind, None, renewer.wake, name=settings.configuration) for kind in CONFIGURATION_KINDS]
    await asyncio.gather(renewer.run(), *(feed.run() for feed in feeds))


@asynccontextmanager
async def _listening(app: web.Application, port: int, tls: SSLContext | None = None) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=10)
    await runner.setup()
    try:
        await web.TCPSite(runner, port=port, ssl_context=tls).start()
        yield
    finally:
        await runner.cleanup()
