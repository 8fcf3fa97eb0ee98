"""Run one replica of the operator: serve its probes, lead once it holds the Lease, and stop cleanly."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor

from tollscan import __version__
from tollscan.api.times import parse_duration
from tollscan.controller import metrics
from tollscan.controller.config import OperatorConfig
from tollscan.controller.leader import WORKERS, Leader
from tollscan.kube.client import Kube, RateLimit, allow_deep_objects
from tollscan.kube.errors import ApiError
from tollscan.kube.lease import Lease, LeaseLostError
from tollscan.kube.resources import PODS
from tollscan.runtime.servers import listening, probe_app
from tollscan.runtime.signals import stop_event

logger = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 8


class Replica:
    def __init__(self, config: OperatorConfig, identity: str) -> None:
        self._config = config
        self._pod_name = identity
        self._kube = Kube.in_cluster(RateLimit(config.api_calls_per_second, burst=config.api_calls_per_second))
        # Its own client, so that a busy queue never delays a renewal.
        self._lease_kube = Kube(self._kube.configuration, timeout=3)
        duration = parse_duration(config.lease_duration).total_seconds()
        self._lease = Lease(self._lease_kube, config.namespace, identity, duration)
        self._leader: Leader | None = None

    def why_not_alive(self) -> str | None:
        return "a watch has stalled" if self._leader and self._leader.is_stalled else None

    def why_not_ready(self) -> str | None:
        """Return why this replica is not ready. A standby is ready, or no rollout could finish."""
        if not self._lease.is_reachable:
            return "the Lease cannot be read"
        return self._leader.why_not_ready if self._leader else None

    async def run(self) -> None:
        await self._lease.acquire()
        logger.info("holding the Lease")
        metrics.LEADER.set(1)
        holding = asyncio.create_task(self._hold_or_die())
        try:
            self._leader = Leader(self._kube, await self._with_own_image())
            await self._leader.run()
        finally:
            holding.cancel()
            await asyncio.wait([holding])
            await self._lease.release()

    async def _with_own_image(self) -> OperatorConfig:
        pod = await self._kube.get(PODS, self._config.namespace, self._pod_name)
        if pod is None:
            raise ApiError(404, f"the operator's own pod, {self._pod_name}, does not exist")
        (image,) = (container["image"] for container in pod["spec"]["containers"] if container["name"] == "operator")
        return self._config.model_copy(update={"job": self._config.job.model_copy(update={"scanner_image": image})})

    async def _hold_or_die(self) -> None:
        try:
            await self._lease.hold()
        except LeaseLostError as error:
            logger.critical("stopping at once: %s", error)
        except Exception:
            logger.exception("stopping at once: the Lease cannot be kept")
        # No tidying up: another replica may be working already, and it deletes our Jobs.
        os._exit(1)

    async def close(self) -> None:
        await self._kube.close()
        await self._lease_kube.close()


async def run_operator(config: OperatorConfig, identity: str) -> int:
    logger.info("starting", extra={"version": __version__, "identity": identity})
    allow_deep_objects()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(WORKERS))
    stop, replica = stop_event(), Replica(config, identity)
    async with listening(probe_app(liveness=replica.why_not_alive, readiness=replica.why_not_ready), config.port):
        working, stopping = asyncio.create_task(replica.run()), asyncio.create_task(stop.wait())
        await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            logger.critical("the operator failed", exc_info=working.exception())
        working.cancel()
        _, unfinished = await asyncio.wait([working], timeout=_SHUTDOWN_SECONDS)
        if unfinished:
            logger.error("stopping without having deleted every scan Job; the next leader does that")
            os._exit(1)
    await replica.close()
    logger.info("stopped")
    return 0 if stop.is_set() else 1
