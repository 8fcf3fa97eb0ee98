"""Read again before a refusal, because the cache lags and the operator writes in steps."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from tollscan.admission.cache import Cache, TrustedKeys
from tollscan.admission.decision import AdmissionDecision
from tollscan.admission.facts import Facts, PolicyConfigMap
from tollscan.admission.pods import Pod
from tollscan.api.names import PUBLIC_KEYS_CONFIG_MAP
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, Resource

logger = logging.getLogger(__name__)

Judge = Callable[[Facts], AdmissionDecision]

# Two reads and the wait between them stay under the 10 s that the chart gives the webhook.
READ_SECONDS = 2.0
SETTLE_SECONDS = 4.0
MAX_READERS = 8
_MAX_REFUSALS_READ = 4
_MAX_WAITERS = 512
_POLL_SECONDS = 0.05
_OBJECT_NAME = re.compile(r"[a-z0-9][a-z0-9.-]{0,252}")


class Rechecker:
    """Reads are bounded here and paced by `kube`. They never enter the cache, where they could overtake a watch."""

    def __init__(self, kube: Kube, cache: Cache, keys_namespace: str, settle_seconds: float = SETTLE_SECONDS) -> None:
        self._kube, self._cache, self._keys_namespace = kube, cache, keys_namespace
        self._settle_seconds = settle_seconds
        self._readers = self._waiters = 0

    async def decide(self, pod: Pod, judge: Judge, *, may_wait: bool) -> AdmissionDecision:
        """Judge a pod. If `may_wait`, give the operator a few seconds to resolve a transient refusal."""
        cached = judge(self._cache.facts_for(pod))
        if not cached.refusals:
            return cached
        live = await self._decide_live(pod, judge, cached)
        is_final = live and not (live.refusals and all(refusal.is_transient for refusal in live.refusals))
        if is_final or not may_wait or self._waiters >= _MAX_WAITERS:
            return live or cached
        cached = await self._await_cache(pod, judge)
        return (await self._decide_live(pod, judge, cached) or cached) if cached.refusals else cached

    async def _await_cache(self, pod: Pod, judge: Judge) -> AdmissionDecision:
        self._waiters += 1
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(self._settle_seconds):
                    while True:
                        await asyncio.sleep(_POLL_SECONDS)
                        if not (decision := judge(self._cache.facts_for(pod))).refusals:
                            return decision
        finally:
            self._waiters -= 1
        return judge(self._cache.facts_for(pod))

    async def _decide_live(self, pod: Pod, judge: Judge, cached: AdmissionDecision) -> AdmissionDecision | None:
        """Judge from fresh reads, or return None if the API server could not be asked."""
        if self._readers >= MAX_READERS:
            return None
        self._readers += 1
        try:
            async with asyncio.timeout(READ_SECONDS):
                return judge(await self._read_facts(pod, cached))
        except (ApiError, TimeoutError) as error:
            logger.warning("cannot read again before refusing: %s", str(error) or "the API server is slow")
            return None
        finally:
            self._readers -= 1

    async def _read_facts(self, pod: Pod, cached: AdmissionDecision) -> Facts:
        doubted = cached.refusals[:_MAX_REFUSALS_READ]
        mcpservers = await self._read(MCP_SERVERS, pod.namespace, (refusal.server for refusal in doubted))
        # After the verdicts, because a key is published before it signs.
        trusted = TrustedKeys(await self._kube.get(CONFIG_MAPS, self._keys_namespace, PUBLIC_KEYS_CONFIG_MAP))
        servers = {name: self._cache.verify(found, trusted) for name, found in mcpservers.items() if found}
        signed_names = [server.signed.policy_name for server in servers.values() if server.signed]
        config_maps = await self._read(
            CONFIG_MAPS, pod.namespace, (*signed_names, *(refusal.config_map for refusal in doubted))
        )
        policies = {name: PolicyConfigMap.read(found) for name, found in config_maps.items() if found}
        known = self._cache.facts_for(pod)
        return Facts(
            {name: server for name, server in known.servers.items() if name not in mcpservers} | servers,
            {name: policy for name, policy in known.policies.items() if name not in config_maps} | policies,
            trusted.ids,
            known.cluster_policies,
        )

    async def _read(self, resource: Resource, namespace: str, names: Iterable[str | None]) -> dict[str, Object | None]:
        # Names come from a pod that nothing has validated yet. An empty one would ask for a whole list.
        valid = {name for name in names if name and _OBJECT_NAME.fullmatch(name)}
        return {name: await self._kube.get(resource, namespace, name) for name in valid}
