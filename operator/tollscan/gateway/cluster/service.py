"""Wire together and run the gateway's pod. It watches its bundle and the keys, so the operator need not be up."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack
from pathlib import Path

from tollscan.api import names
from tollscan.api.times import utc_now
from tollscan.gateway.analyzers.context import ServerContext, system_resolver
from tollscan.gateway.audit import AuditLog
from tollscan.gateway.bundles import BundleError, BundleFollower, Identity, Offer, ReplayGuard
from tollscan.gateway.cluster.approvals import ClusterApprovals
from tollscan.gateway.cluster.callers import callers_of
from tollscan.gateway.cluster.reports import HeldReporter
from tollscan.gateway.cluster.server_pod import Attachment, OnceRunning, ServerPod
from tollscan.gateway.cluster.tls import Certificate
from tollscan.gateway.core import Gateway, Settings
from tollscan.gateway.enforce import LiveDeclaration
from tollscan.gateway.serve.access import Access, admit_anyone
from tollscan.gateway.serve.http import serving_http
from tollscan.gateway.serve.sessions import SessionLimits
from tollscan.gateway.server import Server
from tollscan.gateway.state import state_folder
from tollscan.gateway.upstream.http import Endpoint
from tollscan.gateway.upstream.interface import Launch
from tollscan.gateway.upstream.shared import SharedServer
from tollscan.kube.client import Kube, Object, RateLimit
from tollscan.kube.informer import Informer
from tollscan.kube.resources import CONFIG_MAPS, ObjectKey
from tollscan.policy.bundle import BUNDLE_KEY, Bundle, Grant
from tollscan.runtime.servers import listening, probe_app
from tollscan.runtime.signals import stop_event
from tollscan.sidecar.gateway_config import MCP_PORT, PROBE_PORT, TLS_FOLDER, GatewayConfig
from tollscan.sidecar.references import client_credentials, header_values, secret_values
from tollscan.verdict.keys import published_keys

# A session costs little here, since it starts no process.
_SESSION_LIMITS = SessionLimits(most=1_000)
_API_CALLS_PER_SECOND = 20


class GatewayPod:
    def __init__(self, config: GatewayConfig, kube: Kube) -> None:
        self._config = config
        self._kube = kube
        self._config_maps: dict[str, Object] = {}
        """The data of the bundle and of the public keys, by name."""
        self._servers: dict[str, Server] = {}
        """The one for the present `Grant.version`, which a renewed bundle must not replace."""
        self._informers = [
            Informer(kube, CONFIG_MAPS, config.namespace, self._on_config_map, name=names.bundle_name(config.name)),
            Informer(
                kube, CONFIG_MAPS, config.operator_namespace, self._on_config_map, name=names.PUBLIC_KEYS_CONFIG_MAP
            ),
        ]
        self._reporter = HeldReporter(kube, config.namespace, config.name)
        expected = Identity(config.name, config.namespace, config.uid)
        self._bundles = BundleFollower(self._offer, self._server_of, expected, ReplayGuard(state_folder() / "bundles"))
        policy, server = self._bundles.current(utc_now())
        self._gateway = Gateway(
            server,
            policy,
            settings=Settings(),
            audit=AuditLog(None),
            approvals=ClusterApprovals(kube, config.namespace, config.name),
            report_held=self._report_held,
        )

    async def run(self) -> None:
        stop, settings = stop_event(), self._config.settings
        certificate = Certificate(Path(TLS_FOLDER)) if settings.tls else None
        work = [self._reporter.run(), self._bundles.follow(self._gateway), *(each.run() for each in self._informers)]
        async with asyncio.TaskGroup() as group, AsyncExitStack() as stack:
            for each in (*work, *([certificate.follow()] if certificate else ())):
                stack.callback(group.create_task(each).cancel)
            tls = certificate.context if certificate else None
            await stack.enter_async_context(
                serving_http(self._gateway, None, MCP_PORT, self._access(), _SESSION_LIMITS, tls)
            )
            probes = probe_app(liveness=lambda: None, readiness=self._why_not_ready)
            await stack.enter_async_context(listening(probes, PROBE_PORT))
            await stop.wait()

    def _why_not_ready(self) -> str | None:
        """A gateway that denies everything is ready, so that callers can read why."""
        if all(informer.synced.is_set() for informer in self._informers):
            return None
        return "the bundle or the public keys have not been read"

    def _access(self) -> Access:
        config, settings = self._config, self._config.settings
        service = names.gateway_name(config.name)
        own = [service, *(f"{service}.{config.namespace}{domain}" for domain in ("", ".svc", ".svc.cluster.local"))]
        callers = callers_of(settings.callers, config.namespace, self._kube, config.cluster_ca)
        return Access(admit_anyone if settings.anonymous else callers.authenticate, frozenset([*own, *settings.hosts]))

    def _on_config_map(self, key: ObjectKey, config_map: Object | None) -> None:
        self._config_maps[key.name] = (config_map or {}).get("data", {})
        self._gateway.update(*self._bundles.current(utc_now()))

    def _offer(self) -> Offer:
        name = names.bundle_name(self._config.name)
        # Otherwise, removing its rights would keep a later verdict from this gateway.
        if any(informer.refusal in (401, 403) for informer in self._informers):
            raise BundleError("the API server no longer lets the gateway read it, or the public keys")
        if BUNDLE_KEY not in (data := self._config_maps.get(name, {})):
            raise BundleError(f"the ConfigMap {name} has none. The first scan may not have finished")
        return Offer(data[BUNDLE_KEY], published_keys(self._config_maps.get(names.PUBLIC_KEYS_CONFIG_MAP, {})))

    def _server_of(self, bundle: Bundle, grant: Grant) -> Server:
        if self._config.version not in (None, grant.version):
            raise BundleError("it is for other settings than this gateway's, which is about to be replaced")
        if grant.version not in self._servers:
            context = ServerContext(resolve=system_resolver)
            self._servers = {
                grant.version: Server(self._launch(grant), bundle.uid, context, frozenset(secret_values()))
            }
        return self._servers[grant.version]

    def _launch(self, grant: Grant) -> Launch:
        config, upstream = self._config, self._config.upstream
        pod = ServerPod(self._kube, config.namespace, config.name, grant.version)
        if upstream.url is None:
            return SharedServer(Attachment(pod), grant.protocol_version, Settings.call_seconds, pod.restart)
        is_sse = grant.transport == "sse"
        headers, login = header_values(upstream), client_credentials(upstream)
        endpoint = Endpoint(upstream.url, "sse" if is_sse else "http", headers, upstream.ca_pem, login)
        return OnceRunning(pod, endpoint) if upstream.server_in_pod else endpoint

    def _report_held(self, held: Sequence[LiveDeclaration]) -> str:
        if self._bundles.grant:
            self._reporter.note(self._bundles.grant.scanned_at, held)
        return f"The status of McpServer {self._config.namespace}/{self._config.name} says how to release it"


async def run_gateway_pod(config: GatewayConfig) -> None:
    kube = Kube.in_cluster(RateLimit(_API_CALLS_PER_SECOND, burst=_API_CALLS_PER_SECOND))
    try:
        await GatewayPod(config, kube).run()
    finally:
        await kube.close()
