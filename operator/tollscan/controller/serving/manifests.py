"""The objects that run a server behind its gateway. Pure.

The two have a pod each. So the server cannot read the gateway's token, nor take its port and hear callers' tokens.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tollscan.api import names
from tollscan.api.digests import digest_json
from tollscan.api.gateway import GatewaySettings
from tollscan.api.images import ImageReference
from tollscan.api.pod import ScanPod
from tollscan.api.spec import McpServerSpec
from tollscan.controller import pods
from tollscan.controller.config import OperatorConfig
from tollscan.controller.ownership import Owner, child_labels
from tollscan.controller.scans.scanner_inputs import ScannerInputs, instructions_for
from tollscan.controller.serving.bundles import version_of
from tollscan.kube import resources
from tollscan.kube.client import Object
from tollscan.kube.resources import Resource
from tollscan.policy.launch import pinned_package
from tollscan.sidecar.gateway_config import CONFIG_VARIABLE, MCP_PORT, PROBE_PORT, TLS_FOLDER, GatewayConfig
from tollscan.sidecar.messages import Instructions
from tollscan.verdict.scan import Scan

WORKLOAD_LABEL = f"{names.GROUP}/workload"
TEMPLATE_ANNOTATION = f"{names.GROUP}/template"

_STATE_FOLDER = "/var/lib/tollscan"
_RBAC = "rbac.authorization.k8s.io"


class Child(NamedTuple):
    resource: Resource
    kind: str
    name: str
    role: str


class Children(NamedTuple):
    """In the order of creation. `state` comes first and goes last, so that it marks a workload that is half there."""

    state: Child
    approvals: Child
    account: Child
    role: Child
    binding: Child
    gateway_service: Child
    gateway: Child
    isolation: Child
    server_service: Child
    server: Child

    @classmethod
    def of(cls, name: str) -> "Children":
        gateway = (names.gateway_name(name), names.GATEWAY_ROLE)
        server = (names.server_workload_name(name), names.SERVER_ROLE)
        return cls(
            Child(resources.CONFIG_MAPS, "ConfigMap", names.gateway_state_name(name), names.GATEWAY_ROLE),
            Child(resources.CONFIG_MAPS, "ConfigMap", names.approvals_name(name), names.APPROVALS_ROLE),
            Child(resources.SERVICE_ACCOUNTS, "ServiceAccount", *gateway),
            Child(resources.ROLES, "Role", *gateway),
            Child(resources.ROLE_BINDINGS, "RoleBinding", *gateway),
            Child(resources.SERVICES, "Service", *gateway),
            Child(resources.DEPLOYMENTS, "Deployment", *gateway),
            Child(resources.NETWORK_POLICIES, "NetworkPolicy", *server),
            Child(resources.SERVICES, "Service", *server),
            Child(resources.STATEFUL_SETS, "StatefulSet", *server),
        )


def gateway_url(owner: Owner, settings: GatewaySettings) -> str:
    scheme = "https" if settings.tls else "http"
    return f"{scheme}://{names.gateway_name(owner.name)}.{owner.namespace}.svc:{MCP_PORT}/mcp"


@dataclass(frozen=True)
class Manifests:
    """Each method yields objects without their metadata."""

    owner: Owner
    settings: GatewaySettings
    scanned: McpServerSpec
    """The spec that `scan` is of. Before the first scan, the present one."""
    scan: Scan | None
    config: OperatorConfig

    @property
    def _spec(self) -> McpServerSpec:
        """The scanned spec, with `gateway.pod` on top of `scan.pod`, and its source pinned."""
        scanned, scan = self.scanned, self.scan
        source = getattr(scanned, scanned.source_kind)
        if scan and scanned.image and scan.image_digest:
            source = ImageReference.parse(scanned.image).pinned(scan.image_digest)
        elif scan and (scanned.npm or scanned.pypi):
            source = pinned_package(scanned, scan.package_version)
        settings = scanned.scan.model_copy(update={"pod": _overlaid(scanned.scan.pod, self.settings.pod)})
        return scanned.model_copy(update={scanned.source_kind: source, "scan": settings})

    def gateway(self) -> Iterator[tuple[Child, Object]]:
        children = Children.of(self.owner.name)
        name, selector = children.gateway.name, self._selector(names.GATEWAY_ROLE)
        yield children.state, {}
        yield children.approvals, {}
        yield children.account, {}
        yield children.role, {"rules": list(self._rights(children))}
        subjects = [{"kind": "ServiceAccount", "name": name, "namespace": self.owner.namespace}]
        yield children.binding, {"roleRef": {"apiGroup": _RBAC, "kind": "Role", "name": name}, "subjects": subjects}
        yield children.gateway_service, {"spec": {"selector": selector, "ports": [{"name": "mcp", "port": MCP_PORT}]}}
        # One replica, and never two: sessions are in its memory, and a process has only one stdin.
        deployment = {"replicas": 1, "strategy": {"type": "Recreate"}, "selector": {"matchLabels": selector}}
        template = self._template(names.GATEWAY_ROLE, self._gateway_pod(name), {})
        yield children.gateway, {"spec": deployment | {"revisionHistoryLimit": 0, "template": template}}

    def server(self) -> Iterator[tuple[Child, Object]]:
        spec, children, selector = self._spec, Children.of(self.owner.name), self._selector(names.SERVER_ROLE)
        if spec.url:
            return
        is_offline = spec.scan.network == "None"
        isolation: Object = {"podSelector": {"matchLabels": selector}}
        isolation["policyTypes"] = ["Ingress", "Egress"] if is_offline else ["Ingress"]
        pod = pods.server_pod(spec, self.config.job, is_offline=is_offline)
        pod["terminationGracePeriodSeconds"] = 3
        if spec.port:
            gateway = {"podSelector": {"matchLabels": self._selector(names.GATEWAY_ROLE)}}
            isolation["ingress"] = [{"from": [gateway], "ports": [{"port": spec.port}]}]
            pod["containers"][0]["startupProbe"] = _quick_probe({"tcpSocket": {"port": spec.port}})
        else:
            pod["containers"][0]["stdin"] = True
        yield children.isolation, {"spec": isolation}
        if spec.port:
            yield children.server_service, {"spec": {"selector": selector, "ports": [{"port": spec.port}]}}
        # A StatefulSet gives the pod a name that a Role can hold. Parallel lets it replace a pod that is not ready.
        stateful = {"replicas": 1, "serviceName": children.server.name, "podManagementPolicy": "Parallel"}
        annotations = pods.without_cloud_token() | {names.VERSION_ANNOTATION: version_of(self.scanned, self.scan)}
        template = self._template(names.SERVER_ROLE, pod, annotations)
        yield children.server, {"spec": stateful | {"selector": {"matchLabels": selector}, "template": template}}

    def _selector(self, role: str) -> dict[str, str]:
        return {names.ROLE_LABEL: role, WORKLOAD_LABEL: names.workload_stem(self.owner.name)}

    def _template(self, role: str, pod: Object, annotations: dict[str, str]) -> Object:
        settings = self._spec.scan.pod
        labels = settings.labels | child_labels(role) | self._selector(role)
        annotations = settings.annotations | annotations | {names.OWNER_ANNOTATION: self.owner.name}
        # The digest tells this template's pods from an earlier one's. JSON numbers past 2**53 have no digest.
        annotations[TEMPLATE_ANNOTATION] = digest_json(ascii([labels, annotations, pod]))
        return {"metadata": {"labels": labels, "annotations": annotations}, "spec": pod}

    def _rights(self, children: Children) -> Iterator[Object]:
        rights = [
            ("configmaps", names.bundle_name(self.owner.name), ["get", "list", "watch"]),
            ("configmaps", children.approvals.name, ["get", "update"]),
            ("configmaps", children.state.name, ["patch"]),
        ]
        pod = names.server_pod_name(self.owner.name)
        if self.scanned.uses_stdio:
            rights += [("pods", pod, ["get", "delete"]), ("pods/attach", pod, ["get", "create"])]
        elif self.scanned.port:
            rights.append(("pods", pod, ["get"]))
        for resource, name, verbs in rights:
            yield {"apiGroups": [""], "resources": [resource], "resourceNames": [name], "verbs": verbs}

    def _gateway_pod(self, account: str) -> Object:
        spec, job = self._spec, self.config.job
        # The gateway needs the server's references as a scanner does: for headers, and to redact them.
        inputs = ScannerInputs.of(spec)
        volumes = [*inputs.volumes, {"name": "state", "emptyDir": {"sizeLimit": "16Mi"}}]
        mounts = [*inputs.mounts, {"name": "state", "mountPath": _STATE_FOLDER}]
        if self.settings.tls:
            volumes.append({"name": "tls", "secret": {"secretName": self.settings.tls.secret_name}})
            mounts.append({"name": "tls", "mountPath": TLS_FOLDER, "readOnly": True})
        env = {CONFIG_VARIABLE: self._gateway_config().model_dump_json(), "XDG_STATE_HOME": _STATE_FOLDER}
        container = {
            "name": names.GATEWAY_ROLE,
            "image": job.scanner_image,
            "imagePullPolicy": job.scanner_pull_policy,
            "command": ["tollscan", "gateway-pod"],
            "env": pods.literal_env(env) + inputs.env + pods.proxy_env(job),
            "envFrom": inputs.env_from,
            "ports": [{"name": "mcp", "containerPort": MCP_PORT}, {"name": "metrics", "containerPort": PROBE_PORT}],
            "startupProbe": _quick_probe({"httpGet": {"path": "/readyz", "port": PROBE_PORT}}),
            "livenessProbe": {"httpGet": {"path": "/healthz", "port": PROBE_PORT}, "timeoutSeconds": 10},
            "volumeMounts": mounts,
            "resources": self.config.gateway_resources.to_json(),
            "securityContext": pods.security_context(job.run_as_user),
        }
        own = {"serviceAccountName": account, "automountServiceAccountToken": True, "terminationGracePeriodSeconds": 5}
        return pods.bare_pod(spec, job) | own | {"containers": [container], "volumes": volumes}

    def _gateway_config(self) -> GatewayConfig:
        return GatewayConfig(
            **self.owner._asdict(),
            operator_namespace=self.config.namespace,
            settings=self.settings.model_copy(update={"pod": ScanPod()}),
            cluster_ca=self.config.job.ca_bundle,
            upstream=self._upstream(),
            version=version_of(self.scanned, None) if self.scanned.url else None,
        )

    def _upstream(self) -> Instructions:
        spec = self._spec
        upstream = instructions_for(spec, self.config.job.ca_bundle, timeout=0)
        if not (spec.port and upstream.url):
            return upstream
        service = f"{names.server_workload_name(self.owner.name)}.{self.owner.namespace}.svc"
        headers = dict(upstream.headers)
        # The scan reached it as localhost, and the SDKs' servers refuse any other name by default.
        if "host" not in (header.name.lower() for header in spec.headers):
            headers["Host"] = f"localhost:{spec.port}"
        return upstream.model_copy(update={"url": upstream.url.replace("localhost", service, 1), "headers": headers})


def _quick_probe(check: Object) -> Object:
    return check | {"periodSeconds": 1, "timeoutSeconds": 5, "failureThreshold": 600}


def _overlaid(base: ScanPod, top: ScanPod) -> ScanPod:
    """Maps are merged, and so are volumes by name and mounts by path. Any other field that `top` sets is replaced."""
    merged = {
        "labels": base.labels | top.labels,
        "annotations": base.annotations | top.annotations,
        "volumes": list({volume.name: volume for volume in (*base.volumes, *top.volumes)}.values()),
        "volume_mounts": list(
            {mount.mount_path: mount for mount in (*base.volume_mounts, *top.volume_mounts)}.values()
        ),
    }
    return base.model_copy(update={name: getattr(top, name) for name in top.model_dump(exclude_defaults=True)} | merged)
