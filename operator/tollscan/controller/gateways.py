"""Rolling the gateways that asked for it, since they read their policy only at start."""

from collections.abc import AsyncIterator

from tollscan.api import names
from tollscan.controller.events import Event
from tollscan.controller.ownership import Owner
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import DEPLOYMENTS, STATEFUL_SETS, Kind

_MAX_ANNOTATION_NAME = 63


async def roll(kube: Kube, owner: Owner, policy_digest: str) -> AsyncIterator[Event]:
    """Safe to repeat: the digest in a pod template is what rolls it, and writing it again changes nothing."""
    annotation = f"policy.{names.GROUP}/{names.shorten(owner.name, _MAX_ANNOTATION_NAME)}"
    for kind in (DEPLOYMENTS, STATEFUL_SETS):
        # No server-side selector reads annotations, so workloads are listed when needed instead of watched.
        async for listed in kube.each(kind, owner.namespace, metadata_only=True):
            wanted = listed["metadata"].get("annotations", {}).get(names.RELOAD_ANNOTATION, "")
            if owner.name in (name.strip() for name in wanted.split(",")):
                async for event in _roll_one(kube, kind, listed["metadata"], {annotation: policy_digest}):
                    yield event


async def _roll_one(kube: Kube, kind: Kind, metadata: Object, annotations: dict[str, str]) -> AsyncIterator[Event]:
    changes = {"spec": {"template": {"metadata": {"annotations": annotations}}}}
    try:
        workload = await kube.patch(kind, metadata["namespace"], metadata["name"], changes)
    except ApiError as error:
        if error.status == 404:
            return
        raise
    if workload["metadata"]["generation"] == metadata["generation"]:
        return
    name = f"{workload['kind']} {metadata['name']}"
    if keeps_old_pods(workload):
        message = f"{name} was told to roll, but its update strategy can keep pods with the old policy running"
        yield Event("GatewayMayLag", message, is_warning=True)
    yield Event("GatewayRolled", f"rolled {name} for the new policy", is_warning=False)


def keeps_old_pods(workload: Object) -> bool:
    """After a FAIL, admission refuses the new pods. Only a workload that stops all its old ones first is then safe."""
    spec = workload["spec"]
    if workload["kind"] == "StatefulSet":
        return bool(spec["updateStrategy"]["type"] == "OnDelete" or spec["replicas"] > 1)
    rolling = spec["strategy"].get("rollingUpdate")
    return bool(spec.get("paused") or (rolling and rolling["maxUnavailable"] not in ("100%", spec["replicas"])))
