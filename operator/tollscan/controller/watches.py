"""kopf's watches, as doorbells: they say what to look at, and store nothing in the cluster."""

import asyncio
import logging
import os
import ssl
import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import kopf

from tollscan.api import names
from tollscan.controller.ownership import Key, controller_of, owner_name
from tollscan.controller.scans.runner import SCAN_SELECTOR
from tollscan.kube.kinds import CONFIG_MAPS, MCP_SERVERS, PODS, Kind

SELECTORS = {
    MCP_SERVERS: "",
    CONFIG_MAPS: f"{names.ROLE_LABEL} in ({names.POLICY_ROLE},{names.RECORD_ROLE})",
    PODS: SCAN_SELECTOR,
}


class Sighting(NamedTuple):
    kind: Kind
    namespace: str
    name: str
    version: str | None
    """None once it is deleted."""
    concerns: str | None
    """The McpServer that it is or belongs to; for a pod, its Job."""
    is_news: bool
    """False for what a first listing finds settled."""

    @classmethod
    def of(cls, kind: Kind, body: Mapping[str, Any], event_type: str | None) -> "Sighting":
        metadata = body["metadata"]
        is_news = event_type is not None
        if kind == MCP_SERVERS:
            concerns = metadata["name"]
            is_news = is_news or body.get("status", {}).get("observedGeneration") != metadata["generation"]
        else:
            concerns = (controller_of(metadata) or {}).get("name") if kind == PODS else owner_name(metadata)
        version = None if event_type == "DELETED" else metadata["resourceVersion"]
        return cls(kind, metadata["namespace"], metadata["name"], version, concerns, is_news)

    @property
    def key(self) -> Key | None:
        return Key(self.namespace, self.concerns) if self.concerns else None


class WatchesEndedError(Exception):
    pass


async def watch(scopes: Collection[str | None], on_sighting: Callable[[Sighting], None]) -> None:
    """Runs kopf until cancelled. It has its own thread, since it takes over the signals and tasks of its loop."""
    loop, kopf_loop = asyncio.get_running_loop(), asyncio.new_event_loop()
    # Not a threading.Event: kopf would wait for that in a thread, which keeps it from ending when it fails.
    stop = asyncio.Event()
    logging.getLogger("kopf").setLevel(logging.DEBUG if logging.root.level == logging.DEBUG else logging.WARNING)
    operator = kopf.operator(
        registry=_registry(lambda sighting: loop.call_soon_threadsafe(on_sighting, sighting)),
        settings=_settings(),
        standalone=True,
        clusterwide=None in scopes,
        namespaces=[scope for scope in scopes if scope],
        stop_flag=stop,
    )
    threading.Thread(target=kopf_loop.run_forever, name="kopf", daemon=True).start()
    running = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(operator, kopf_loop))
    running.add_done_callback(lambda _: kopf_loop.call_soon_threadsafe(kopf_loop.stop))
    try:
        await asyncio.shield(running)
    except Exception as error:
        raise WatchesEndedError(f"kopf failed: {error!r}") from error
    finally:
        kopf_loop.call_soon_threadsafe(stop.set)
        await asyncio.wait([running], timeout=3)
    raise WatchesEndedError("kopf stopped")


class _Connection(kopf.ConnectionInfo):
    def as_ssl_context(self) -> ssl.SSLContext:
        """As lenient about a cluster's CA as `Kube.in_cluster` is."""
        context = super().as_ssl_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def _selector(kind: Kind) -> tuple[str, str]:
    return kind.api_version, kind.plural


def _registry(report: Callable[[Sighting], object]) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def login(**arguments: Any) -> kopf.ConnectionInfo | None:
        info = kopf.login_with_service_account(**arguments)
        # By address, as client-go does, so that a DNS outage does not blind the operator.
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        return info and _Connection(server=server, ca_path=info.ca_path, token=info.token)

    async def ring(*, event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        report(Sighting.of(param, event["object"], event["type"]))

    for kind in SELECTORS:
        kopf.on.event(*_selector(kind), id=kind.plural, param=kind, registry=registry)(ring)
    return registry


def _settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True
    # kopf removes the finalizer of its default name from objects that need none, and other operators use that name.
    settings.persistence.finalizer = f"{names.GROUP}/unused"
    settings.process.ultimate_exiting_timeout = None
    settings.networking.request_timeout = 30
    settings.networking.connect_timeout = 5
    settings.watching.server_timeout = 240
    settings.watching.client_timeout = 270
    settings.watching.connect_timeout = 5
    # These two keep few objects in memory at once during a listing.
    settings.watching.chunk_size = 50
    settings.queueing.idle_timeout = 0.01
    for kind, selector in SELECTORS.items():
        if selector:
            settings.watching.label_selectors[_selector(kind)] = selector
    return settings
