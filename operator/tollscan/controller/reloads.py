"""Rolling the gateways that asked for it, since they read their policy only at start."""

from collections.abc import AsyncIterator

from tollscan.api import names
from tollscan.controller.events import Event
from tollscan.controller.ownership import Owner
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import DEPLOYMENTS, STATEFUL_SETS, Resource

_MAX_ANNOTATION_NAME = 63


def servers_to_follow(metadata: Object) -> list[str]:
    """The McpServers that a workload's reload annotation names."""
    annotation: str = metadata.get("annotations", {}).get(names.RELOAD_ANNOTATION, "")
    return annotation.replace(",", " ").split()


async def _opted_in(kube: Kube, owner: Owner) -> AsyncIterator[tuple[Resource, Object]]:
    for kind in (DEPLOYMENTS, STATEFUL_SETS):
        # No server-side selector reads annotations, so workloads are listed when needed instead of watched.
        async for listed in kube.each(kind, owner.namespace, metadata_only=True):
            if owner.name in servers_to_follow(listed["metadata"]):
                yield kind, listed["metadata"]


async def any_is_running(kube: Kube, owner: Owner) -> bool:
    workloads = [await kube.get(kind, owner.namespace, found["name"]) async for kind, found in _opted_in(kube, owner)]
    return any(workload and workload.get("status", {}).get("readyReplicas") for workload in workloads)


async def roll(kube: Kube, owner: Owner, policy_digest: str) -> AsyncIterator[Event]:
    """Put the digest in each opted-in workload's pod template, which rolls it. Doing so again changes nothing."""
    annotation = f"policy.{names.GROUP}/{names.shorten(owner.name, _MAX_ANNOTATION_NAME)}"
    refusal: ApiError | None = None
    async for kind, metadata in _opted_in(kube, owner):
        try:
            for event in await _roll_one(kube, kind, metadata, {annotation: policy_digest}):
                yield event
        except ApiError as error:
            # One gateway that cannot be patched must not leave the others on the old policy.
            refusal = refusal if error.status == 404 else error
    if refusal:
        raise refusal


async def _roll_one(kube: Kube, kind: Resource, metadata: Object, annotations: dict[str, str]) -> list[Event]:
    changes = {"spec": {"template": {"metadata": {"annotations": annotations}}}}
    workload = await kube.patch(kind, metadata["namespace"], metadata["name"], changes)
    if workload["metadata"]["generation"] == metadata["generation"]:
        return []
    name = f"{workload['kind']} {metadata['name']}"
    rolled = Event("GatewayRolled", f"rolled {name} for the new policy", is_warning=False)
    lagging = Event("GatewayMayLag", f"the update strategy of {name} can keep pods with the old policy", True)
    return [rolled, lagging] if keeps_old_pods(workload) else [rolled]


def keeps_old_pods(workload: Object) -> bool:
    """Whether a change of its pod template can leave pods running as they are."""
    spec = workload["spec"]
    if workload["kind"] == "StatefulSet":
        strategy = spec["updateStrategy"]
        # It replaces one pod at a time, and stops at the first that is not ready.
        is_partial = spec["replicas"] > 1 or strategy.get("rollingUpdate", {}).get("partition", 0) > 0
        return bool(strategy["type"] == "OnDelete" or is_partial)
    # A gateway whose server is refused may never become ready, and a rolling update waits for that.
    rolling = spec["strategy"].get("rollingUpdate")
    return bool(spec.get("paused") or (rolling and rolling["maxUnavailable"] not in ("100%", spec["replicas"])))
