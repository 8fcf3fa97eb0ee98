"""The operator's process: its probes, its turn as leader, and how it stops."""

import asyncio
import logging
import os
import signal
from concurrent.futures import ThreadPoolExecutor

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tollscan import __version__
from tollscan.api.times import parse_duration
from tollscan.controller import metrics
from tollscan.controller.config import OperatorConfig
from tollscan.controller.leader import WORKERS, Leader
from tollscan.controller.lease import Lease, LeaseLostError
from tollscan.kube.client import Kube, RateLimit
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import PODS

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

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._liveness), web.get("/readyz", self._readiness), web.get("/metrics", _metrics)]

    async def _liveness(self, _: web.Request) -> web.Response:
        return _probe("a watch has stalled" if self._leader and self._leader.is_stalled else None)

    async def _readiness(self, _: web.Request) -> web.Response:
        """A standby is ready too, or no rollout could finish."""
        if not self._lease.is_reachable:
            return _probe("the Lease cannot be read")
        return _probe(self._leader.unready if self._leader else None)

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


def _probe(fault: str | None) -> web.Response:
    return web.Response(status=503 if fault else 200, text=fault or "ok")


async def _metrics(_: web.Request) -> web.Response:
    return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})


async def run_operator(config: OperatorConfig, identity: str) -> int:
    logger.info("starting", extra={"version": __version__, "identity": identity})
    loop, stop = asyncio.get_running_loop(), asyncio.Event()
    loop.set_default_executor(ThreadPoolExecutor(WORKERS))
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stop.set)
    replica, application = Replica(config, identity), web.Application()
    application.add_routes(replica.routes())
    server = web.AppRunner(application, access_log=None, shutdown_timeout=1)
    await server.setup()
    await web.TCPSite(server, port=config.port).start()

    working, stopping = asyncio.create_task(replica.run()), asyncio.create_task(stop.wait())
    await asyncio.wait([working, stopping], return_when=asyncio.FIRST_COMPLETED)
    if working.done():
        logger.critical("the operator failed", exc_info=working.exception())
    working.cancel()
    _, unfinished = await asyncio.wait([working], timeout=_SHUTDOWN_SECONDS)
    if unfinished:
        logger.error("stopping without having deleted every scan Job; the next leader does that")
        os._exit(1)
    await server.cleanup()
    await replica.close()
    logger.info("stopped")
    return 0 if stop.is_set() else 1
