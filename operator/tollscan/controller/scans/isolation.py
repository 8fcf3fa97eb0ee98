"""The NetworkPolicy that cuts a scan pod off, and a check that no other policy lets traffic through."""

from collections.abc import Mapping

from tollscan.api import names
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Reason, ScanError
from tollscan.controller.scans.job import ISOLATED_LABEL
from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import NETWORK_POLICIES


async def isolate(kube: Kube, owner: Owner) -> None:
    """Write the NetworkPolicy. It outlives the Job, so that a stopping pod never gets the network back."""
    name = names.record_name(owner.name)
    existing = await kube.get(NETWORK_POLICIES, owner.namespace, name)
    if existing and not owner.may_write(existing, names.SCAN_ROLE):
        raise ScanError(Reason.JOB_REFUSED, f"the NetworkPolicy {name} belongs to someone else; rename one of the two")
    wanted = (existing or {}) | {
        "metadata": owner.child_metadata(name, names.SCAN_ROLE, existing),
        "spec": {"podSelector": {"matchLabels": {ISOLATED_LABEL: owner.uid}}, "policyTypes": ["Ingress", "Egress"]},
    }
    if existing is None:
        await kube.create(NETWORK_POLICIES, wanted)
    elif wanted != existing:
        await kube.replace(NETWORK_POLICIES, wanted)


async def is_cut_off(kube: Kube, namespace: str, pod_labels: Mapping[str, str]) -> bool:
    """Whether no traffic can reach or leave the pod. Policies add up, so any that allows something undoes ours."""
    closed: set[str] = set()
    async for policy in kube.each(NETWORK_POLICIES, namespace):
        spec = policy["spec"]
        if selects(spec.get("podSelector", {}), pod_labels):
            if any(spec.get(direction.lower()) for direction in spec["policyTypes"]):
                return False
            closed.update(spec["policyTypes"])
    return closed == {"Ingress", "Egress"}


def selects(selector: Object, labels: Mapping[str, str]) -> bool:
    def holds(expression: Object) -> bool:
        key, operator = expression["key"], expression["operator"]
        found = key in labels if operator.endswith(("Exists", "Exist")) else labels.get(key) in expression["values"]
        return found == (operator in ("In", "Exists"))

    wanted: dict[str, str] = selector.get("matchLabels", {})
    return wanted.items() <= labels.items() and all(map(holds, selector.get("matchExpressions", ())))
