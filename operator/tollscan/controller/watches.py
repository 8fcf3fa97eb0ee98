"""Run kopf only to report watch events. It writes no annotations or finalizers."""

import asyncio
import logging
import os
import ssl
import threading
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import kopf

from tollscan.api import names
from tollscan.controller.ownership import controller_of, owner_name
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, PODS, ObjectKey, Resource

_CONFIG_MAP_ROLES = (names.POLICY_ROLE, names.RECORD_ROLE, names.BUNDLE_ROLE, names.GATEWAY_ROLE)
SELECTORS = {
    MCP_SERVERS: "",
    CONFIG_MAPS: f"{names.ROLE_LABEL} in ({','.join(_CONFIG_MAP_ROLES)})",
    PODS: f"{names.ROLE_LABEL} in ({names.SCAN_ROLE},{names.GATEWAY_ROLE},{names.SERVER_ROLE})",
}


class WatchEvent(NamedTuple):
    resource: Resource
    namespace: str
    name: str
    version: str | None
    """The object's resourceVersion, or None if it was deleted."""
    owner: str | None
    """The name of the McpServer that the object is or belongs to."""
    is_urgent: bool
    """False for an object in a first list, unless it is a McpServer whose spec has not been reconciled."""
    job: str | None = None
    """For a scan pod, the name of its Job. Only that Job's scan is told, so it has no `owner`."""

    @classmethod
    def of(cls, resource: Resource, body: Mapping[str, Any], event_type: str | None) -> "WatchEvent":
        metadata = body["metadata"]
        is_urgent, owner, job = event_type is not None, None, None
        if resource == MCP_SERVERS:
            owner = metadata["name"]
            is_urgent = is_urgent or body.get("status", {}).get("observedGeneration") != metadata["generation"]
        elif resource != PODS:
            owner = owner_name(metadata)
        elif metadata.get("labels", {}).get(names.ROLE_LABEL) == names.SCAN_ROLE:
            job = (controller_of(metadata) or {}).get("name")
        else:
            owner = metadata.get("annotations", {}).get(names.OWNER_ANNOTATION)
        version = None if event_type == "DELETED" else metadata["resourceVersion"]
        return cls(resource, metadata["namespace"], metadata["name"], version, owner, is_urgent, job)

    @property
    def key(self) -> ObjectKey | None:
        return ObjectKey(self.namespace, self.owner) if self.owner else None


class WatchesEndedError(Exception):
    pass


async def watch(scopes: Collection[str | None], on_event: Callable[[WatchEvent], None]) -> None:
    """Run kopf until cancelled, or raise WatchesEndedError.

    It has its own thread, since it takes over the signals and tasks of its loop.
    """
    loop, kopf_loop = asyncio.get_running_loop(), asyncio.new_event_loop()
    # Not a threading.Event: kopf would wait for that in a thread, which keeps it from ending when it fails.
    stop = asyncio.Event()
    logging.getLogger("kopf").setLevel(logging.DEBUG if logging.root.level == logging.DEBUG else logging.WARNING)
    operator = kopf.operator(
        registry=_registry(lambda event: loop.call_soon_threadsafe(on_event, event)),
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
        """Accept a cluster CA without key identifiers, as `Kube` does."""
        context = super().as_ssl_context()
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        return context


def _selector(resource: Resource) -> tuple[str, str]:
    return resource.api_version, resource.plural


def _registry(report: Callable[[WatchEvent], object]) -> kopf.OperatorRegistry:
    registry = kopf.OperatorRegistry()

    @kopf.on.login(registry=registry)
    async def login(**arguments: Any) -> kopf.ConnectionInfo | None:
        info = kopf.login_with_service_account(**arguments)
        # By address, as client-go does, so that a DNS outage does not blind the operator.
        host, port = os.environ["KUBERNETES_SERVICE_HOST"], os.environ["KUBERNETES_SERVICE_PORT"]
        server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
        return info and _Connection(server=server, ca_path=info.ca_path, token=info.token)

    async def on_event(*, event: kopf.RawEvent, param: Any = None, **_: Any) -> None:
        report(WatchEvent.of(param, event["object"], event["type"]))

    for resource in SELECTORS:
        kopf.on.event(*_selector(resource), id=resource.plural, param=resource, registry=registry)(on_event)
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
    # These two keep few objects in memory during a list. One ConfigMap can take 6 MB as JSON.
    settings.watching.chunk_size = 8
    settings.queueing.idle_timeout = 0.01
    for resource, selector in SELECTORS.items():
        if selector:
            settings.watching.label_selectors[_selector(resource)] = selector
    return settings
