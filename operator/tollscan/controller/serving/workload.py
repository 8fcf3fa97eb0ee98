"""What to write for `spec.gateway`, and whether its endpoint serves. Pure."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import ValidationError

from tollscan.api.digests import digest_json
from tollscan.api.status import GatewayStatus
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans import pod_state
from tollscan.controller.serving.manifests import TEMPLATE_ANNOTATION, Child, Children, Manifests, gateway_url
from tollscan.kube.client import Object
from tollscan.policy.bundle import Bundle
from tollscan.sidecar.gateway_config import REPORT_KEY, HeldReport

APPLIED_KEY = "applied"

_RESTART_ANNOTATION = "kubectl.kubernetes.io/restartedAt"
_DISABLED = Cause(Reason.GATEWAY_UNSUPPORTED, "spec.gateway needs the chart's value gateways.managed, which is off")
_NO_DIGEST = Cause(
    Reason.GATEWAY_UNSUPPORTED,
    "the node gave no digest for the image, so what was scanned cannot be pinned; push it, or name it by digest",
)


@dataclass(frozen=True)
class LiveWorkload:
    """What exists under the names of a McpServer's workload, whoever owns it."""

    objects: Mapping[Child, Object] = field(default_factory=dict)
    pods: Sequence[Object] = ()

    def held_since(self, name: str, scanned_at: datetime) -> list[str]:
        """What the gateway reports as differing from the pins of that scan."""
        with suppress(ValidationError):
            report = HeldReport.model_validate_json(self.state(name).get(REPORT_KEY, ""))
            if report.scanned_at == scanned_at:
                return report.names
        return []

    def state(self, name: str) -> dict[str, str]:
        data: dict[str, str] = self.objects.get(Children.of(name).state, {}).get("data", {})
        return data


@dataclass(frozen=True)
class WorkloadPlan:
    status: GatewayStatus | None = None
    fault: Cause | None = None
    """What only a person can mend."""
    delay: Cause | None = None
    """What the endpoint is waiting for."""
    wanted: Mapping[Child, Object] = field(default_factory=dict)
    """Without metadata. Empty if everything is as it was applied."""
    unwanted: Sequence[Child] = ()


def plan_removal(owner: Owner, live: LiveWorkload) -> WorkloadPlan:
    return WorkloadPlan(unwanted=[child for child in reversed(Children.of(owner.name)) if _is_ours(owner, child, live)])


def plan_workload(manifests: Manifests, bundle: Bundle | None, live: LiveWorkload) -> WorkloadPlan:
    """A refused server is neither started nor updated. One that runs is left, isolated, since it may hold data."""
    owner, scan = manifests.owner, manifests.scan
    grant = bundle.grant if bundle else None
    status = GatewayStatus(url=gateway_url(owner, manifests.settings), ready=False)
    if not manifests.config.manage_gateways:
        return WorkloadPlan(status, _DISABLED)
    lacks_digest = bool(grant and scan and scan.image and not scan.image_digest)
    children, server = Children.of(owner.name), dict(manifests.server())
    if not grant or lacks_digest:
        is_running = _is_ours(owner, children.server, live)
        server = {child: contents for child, contents in server.items() if is_running and child == children.isolation}
    wanted = dict(manifests.gateway()) | server
    if foreign := next((child for child in wanted if child in live.objects and not _is_ours(owner, child, live)), None):
        message = f"the {foreign.kind} {foreign.name} belongs to someone else; delete it, or rename the McpServer"
        return WorkloadPlan(status, Cause(Reason.GATEWAY_CONFLICT, message))
    is_applied = live.state(owner.name).get(APPLIED_KEY) == applied_digest(wanted, live.objects)
    delay = next(_delays(children, wanted, live), None)
    if grant and not lacks_digest:
        status = status.model_copy(update={"ready": delay is None, "source": grant.source})
    return WorkloadPlan(
        status,
        _NO_DIGEST if lacks_digest else None,
        delay,
        {} if is_applied else wanted,
        [child for child in plan_removal(owner, live).unwanted if grant and child not in wanted],
    )


def _is_ours(owner: Owner, child: Child, live: LiveWorkload) -> bool:
    return child in live.objects and owner.may_write(live.objects[child], child.role)


def applied_digest(wanted: Mapping[Child, Object], objects: Mapping[Child, Object]) -> str:
    """Digest what was asked for with what the API server made of it. While that holds, nothing needs to be written.

    Comparing the two would not do: defaults, webhooks and the spelling of quantities make them differ for ever.
    """
    pairs = []
    for child, contents in wanted.items():
        live = objects.get(child, {"metadata": {}})
        pairs.append([contents, live["metadata"].get("ownerReferences"), [live.get(key) for key in contents]])
    return digest_json(ascii(pairs))


def written(owner: Owner, child: Child, contents: Object, existing: Object | None) -> Object:
    """The whole object to send. A restart that someone asked for with kubectl is not undone."""
    body = (existing or {"apiVersion": child.resource.api_version, "kind": child.kind}) | contents
    if existing and "template" in contents.get("spec", ()):
        before, template = existing["spec"]["template"]["metadata"].get("annotations", {}), contents["spec"]["template"]
        kept = {key: value for key, value in before.items() if key == _RESTART_ANNOTATION}
        metadata = template["metadata"] | {"annotations": template["metadata"]["annotations"] | kept}
        body["spec"] = contents["spec"] | {"template": template | {"metadata": metadata}}
    return body | {"metadata": owner.child_metadata(child.name, child.role, existing)}


def _delays(children: Children, wanted: Mapping[Child, Object], live: LiveWorkload) -> Iterator[Cause]:
    for child in (children.gateway, children.server):
        if child not in wanted:
            continue
        template = wanted[child]["spec"]["template"]["metadata"]["annotations"][TEMPLATE_ANNOTATION]
        pods = [pod for pod in live.pods if _is_of(pod, template)]
        if not any(map(_is_ready, pods)):
            detail = _why_not_ready(pods[0]) if pods else f"its {child.kind} has not created it yet"
            advice = f"If that lasts, see `kubectl describe {child.kind.lower()} {child.name}` and the pod's log"
            yield Cause(Reason.GATEWAY_NOT_READY, f"the {child.role}'s pod is not ready: {detail}. {advice}")


def _is_of(pod: Object, template: str) -> bool:
    metadata = pod["metadata"]
    return metadata.get("annotations", {}).get(TEMPLATE_ANNOTATION) == template and "deletionTimestamp" not in metadata


def _is_ready(pod: Object) -> bool:
    conditions = pod.get("status", {}).get("conditions", ())
    return any(condition["type"] == "Ready" and condition["status"] == "True" for condition in conditions)


def _why_not_ready(pod: Object) -> str:
    """Give only the kubelet's reason, since its message can quote a command with a Secret's value in it."""
    if pod_state.unschedulable(pod):
        return "no node takes it"
    status = pod.get("status", {})
    for container in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
        waiting = container.get("state", {}).get("waiting", {})
        if missing := pod_state.missing_reference(waiting.get("message", "")):
            return missing.message
        if waiting.get("reason") not in (None, "PodInitializing", "ContainerCreating"):
            return f"its container {container['name']} is in {waiting['reason']}"
    if "tcpSocket" in pod["spec"]["containers"][0].get("startupProbe", ()):
        return "it is starting, or listens only on localhost, where the gateway cannot reach it"
    return "it is starting, or a volume such as a Secret is missing"
