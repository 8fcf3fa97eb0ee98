"""What a McpServer's gateways should be given, and what should run for it. Pure."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from tollscan.api import names
from tollscan.controller.config import OperatorConfig
from tollscan.controller.observed import Observed
from tollscan.controller.publication import Publication, publish
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.serving.bundles import bundle_for, closed_bundle
from tollscan.controller.serving.manifests import Manifests
from tollscan.controller.serving.workload import WorkloadPlan, plan_removal, plan_workload
from tollscan.policy.bundle import Bundle


@dataclass(frozen=True)
class ServingPlan:
    bundle: Bundle | None = None
    """None until there is a verdict."""
    workload: WorkloadPlan = field(default_factory=WorkloadPlan)


def plan_serving(
    observed: Observed, publication: Publication | None, record_loss: str | None, config: OperatorConfig, now: datetime
) -> ServingPlan:
    owner, spec = observed.owner, observed.spec
    bundle = closed_bundle(owner, "The stored scan does not verify") if record_loss else None
    served = publication
    if publication and (predecessor := publication.record.predecessor):
        served = publish(predecessor, observed.written_spec, now, config.job.registries)
    if publication and served:
        bundle = bundle_for(owner, served, publication.policy.digest, config.job.registries)
    if spec is None:
        last = observed.status.gateway
        return ServingPlan(bundle, WorkloadPlan(last.model_copy(update={"ready": False}) if last else None))
    if spec.gateway is None:
        return ServingPlan(bundle, plan_removal(owner, observed.workload))
    scanned, scan = (served.record.spec, served.record.scan) if served else (spec, None)
    workload = plan_workload(Manifests(owner, spec.gateway, scanned, scan, config), bundle, observed.workload)
    return ServingPlan(bundle, replace(workload, fault=workload.fault or _bundle_fault(observed, served, bundle)))


def _bundle_fault(observed: Observed, served: Publication | None, bundle: Bundle | None) -> Cause | None:
    """Why a server that the verdict accepts cannot be served."""
    if observed.bundle_is_foreign:
        name = names.bundle_name(observed.owner.name)
        return Cause(
            Reason.GATEWAY_CONFLICT, f"the ConfigMap {name} is not this McpServer's bundle; rename one of them"
        )
    if served and bundle and bundle.refusal and served.decisions.refusal is None:
        return Cause(Reason.GATEWAY_UNSUPPORTED, f"the gateway denies everything. {bundle.refusal}")
    return None
