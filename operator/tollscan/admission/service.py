"""The webhook process: its watches, its certificate, its two ports and its shutdown."""

import asyncio
import gc
import logging
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import timedelta

from tollscan.admission.cache import Cache
from tollscan.admission.certificates import ServingContext
from tollscan.admission.endpoints import review_app
from tollscan.admission.health import WebhookHealth
from tollscan.admission.recheck import Rechecker
from tollscan.admission.renewal import CONFIGURATION_RESOURCES, Renewer
from tollscan.admission.reviews import Reviewer
from tollscan.api.names import POLICY_ROLE, PUBLIC_KEYS_CONFIG_MAP, ROLE_LABEL
from tollscan.kube.client import Kube, RateLimit, allow_deep_objects
from tollscan.kube.cluster_policies import PolicyWatch
from tollscan.kube.informer import Informer
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, SECRETS
from tollscan.runtime.servers import listening, probe_app
from tollscan.runtime.signals import stop_event

logger = logging.getLogger(__name__)

_LIVE_READS_PER_SECOND = 50


@dataclass(frozen=True)
class WebhookSettings:
    namespace: str
    watch_namespaces: tuple[str, ...]
    cluster_policies: bool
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
        """A healthy cache is up to two watches old, which leaves two thirds of the limit for an outage."""
        return max(1, int(self.cache_max_age.total_seconds() / 6))


async def serve(settings: WebhookSettings) -> None:
    """Serve until SIGTERM or SIGINT. A task that fails ends the process, so that no stale cache answers."""
    allow_deep_objects()
    stop = stop_event()
    async with AsyncExitStack() as stack:
        # Two clients, so that a flood of refused pods cannot delay a watch or a renewal.
        kube, paced = Kube.in_cluster(), Kube.in_cluster(RateLimit(_LIVE_READS_PER_SECOND, _LIVE_READS_PER_SECOND))
        stack.push_async_callback(kube.close)
        stack.push_async_callback(paced.close)
        policies = PolicyWatch(kube, watch_seconds=settings.watch_seconds)
        cache, context = Cache(policies.for_namespace), ServingContext()
        keys = Informer(
            kube,
            CONFIG_MAPS,
            settings.namespace,
            cache.set_keys,
            name=PUBLIC_KEYS_CONFIG_MAP,
            watch_seconds=settings.watch_seconds,
        )
        informers = _verdict_informers(kube, cache, settings)
        informers += policies.informers if settings.cluster_policies else []
        shared = [keys, *(informer for informer in informers if informer.namespace is None)]
        namespaced = [informer for informer in informers if informer.namespace is not None]
        health = WebhookHealth(context, settings.cache_max_age.total_seconds(), shared, namespaced)
        rechecker = Rechecker(paced, cache, settings.namespace)
        reviewer = Reviewer(rechecker, health.cache_is_current, settings.watch_namespaces)
        async with (
            asyncio.TaskGroup() as group,
            listening(probe_app(liveness=health.why_not_alive, readiness=health.why_not_ready), settings.probe_port),
            listening(review_app(reviewer, health), settings.port, context.listener, shutdown_seconds=10),
        ):
            tasks = [
                group.create_task(_keep_certificate(kube, context, settings)),
                group.create_task(_keep_cache(keys, informers)),
            ]
            await stop.wait()
            health.draining = True
            logger.info("stopping in %d s", settings.drain.total_seconds())
            await asyncio.sleep(settings.drain.total_seconds())
            for task in tasks:
                task.cancel()


def _verdict_informers(kube: Kube, cache: Cache, settings: WebhookSettings) -> list[Informer]:
    informers = []
    for namespace in settings.watch_namespaces or (None,):
        informers.append(Informer(kube, MCP_SERVERS, namespace, cache.set_server, watch_seconds=settings.watch_seconds))
        informers.append(
            Informer(
                kube,
                CONFIG_MAPS,
                namespace,
                cache.set_policy,
                labels=f"{ROLE_LABEL}={POLICY_ROLE}",
                watch_seconds=settings.watch_seconds,
            )
        )
    return informers


async def _keep_cache(keys: Informer, informers: list[Informer]) -> None:
    async with asyncio.TaskGroup() as group:
        group.create_task(keys.run())
        # Verdicts that came before the keys would all be kept whole and verified twice.
        await keys.synced.wait()
        for informer in informers:
            group.create_task(informer.run())
        for informer in informers:
            await informer.synced.wait()
        # A full collection would otherwise walk every imported module while a request waits.
        gc.collect()
        gc.freeze()
        logger.info("the cache has synced")


async def _keep_certificate(kube: Kube, context: ServingContext, settings: WebhookSettings) -> None:
    renewer = Renewer(
        kube,
        context,
        namespace=settings.namespace,
        secret=settings.tls_secret,
        host=f"{settings.service}.{settings.namespace}.svc",
        configuration=settings.configuration,
        trust_delay=settings.trust_delay,
    )
    informers = [Informer(kube, SECRETS, settings.namespace, renewer.wake, name=settings.tls_secret)]
    if settings.configuration:
        informers += [
            Informer(kube, resource, None, renewer.wake, name=settings.configuration)
            for resource in CONFIGURATION_RESOURCES
        ]
    await asyncio.gather(renewer.run(), *(informer.run() for informer in informers))
