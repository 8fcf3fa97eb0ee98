"""Read and write the objects of `spec.gateway`."""

from tollscan.api import names
from tollscan.controller.ownership import Owner
from tollscan.controller.serving.manifests import WORKLOAD_LABEL, Children
from tollscan.controller.serving.workload import APPLIED_KEY, LiveWorkload, WorkloadPlan, applied_digest, written
from tollscan.kube.client import Kube
from tollscan.kube.resources import PODS


async def read_workload(kube: Kube, owner: Owner, *, is_wanted: bool) -> LiveWorkload:
    """A McpServer that has no gateway and wants none costs one read."""
    state, *others = Children.of(owner.name)
    marker = await kube.get(state.resource, owner.namespace, state.name)
    if not is_wanted and not (marker and owner.may_write(marker, state.role)):
        return LiveWorkload()
    found = {state: marker} | {child: await kube.get(child.resource, owner.namespace, child.name) for child in others}
    selector = f"{WORKLOAD_LABEL}={names.workload_stem(owner.name)}"
    pods = [pod async for pod in kube.each(PODS, owner.namespace, labels=selector)]
    return LiveWorkload({child: body for child, body in found.items() if body}, pods)


async def write_workload(kube: Kube, owner: Owner, plan: WorkloadPlan, live: LiveWorkload) -> None:
    objects = dict(live.objects)
    for child, contents in plan.wanted.items():
        existing = objects.get(child)
        if (body := written(owner, child, contents, existing)) != existing:
            if existing and contents:
                # Their controllers write the status all the time, and a conflict with that would protect nothing.
                del body["metadata"]["resourceVersion"]
            objects[child] = await (kube.replace if existing else kube.create)(child.resource, body)
    if plan.wanted:
        state = Children.of(owner.name).state
        changes = {"data": {APPLIED_KEY: applied_digest(plan.wanted, objects)}}
        await kube.patch(state.resource, owner.namespace, state.name, changes)
    for child in plan.unwanted:
        await kube.delete(child.resource, owner.namespace, child.name, uid=objects[child]["metadata"]["uid"])
