"""What to publish when a reconcile could not be completed. Pure.

A published policy stays only if it is known to be the right one. Any other is closed, and the status says why.
"""

from dataclasses import dataclass, field

from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.api.digests import digest_json
from tollscan.api.status import Attestation, GatewayStatus, McpServerStatus
from tollscan.api.times import parse_duration
from tollscan.controller.conditions import RECONCILE_FAILED, Fact, Readiness, readiness_facts, stamped
from tollscan.controller.events import transitions
from tollscan.controller.observed import Observed
from tollscan.controller.plan import Context, Plan, envelope_for, policy_config_map
from tollscan.controller.publication import RenderedPolicy, closed_policy
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.serving.bundles import StoredBundle, closed_bundle
from tollscan.controller.serving.plan import ServingPlan
from tollscan.controller.status import policy_status
from tollscan.kube.client import Object
from tollscan.policy.bundle import Bundle
from tollscan.verdict.predicate import Predicate
from tollscan.verdict.scan import Scan


@dataclass
class Progress:
    """How far a reconcile got."""

    observed: Observed
    cluster_policies: list[ClusterMcpPolicy] = field(default_factory=list)
    """All that there are."""
    policy_maps: dict[str, Object] = field(default_factory=dict)
    """As last read or written."""
    unread: set[str] = field(default_factory=set)
    """The policies that could not be read."""
    unwritable: set[str] = field(default_factory=set)
    """The policies that could not be closed."""
    bundle: StoredBundle | None = None
    """None if it could not be read."""
    wanted: Plan | None = None
    is_stored: bool = False
    """The record and the policies are as `wanted` says."""
    is_bundle_stored: bool = False


def plan_fallback(progress: Progress, cause: Cause, context: Context) -> Plan:
    observed, wanted = progress.observed, progress.wanted
    closed: list[RenderedPolicy] = []
    policy_maps = {name: {"metadata": {"name": name}} for name in progress.unread} | progress.policy_maps
    signed_digest = None if cause.reason == Reason.DELETING else _digest_still_signed(observed, context)
    if wanted and progress.is_stored:
        status = _with_warning(wanted.status, observed, cause, context)
        if status.gateway and not progress.is_bundle_stored:
            status = _unserved(status, observed, cause, context)
    else:
        closed = [
            closed_policy("The current policy could not be stored", name, observed.owner.name, observed.written_spec)
            for name, config_map in sorted(policy_maps.items())
            if (name in progress.unread or observed.may_write_policy(config_map))
            and name not in progress.unwritable
            and not _is_right(name, progress, signed_digest)
        ]
        if not closed and not progress.unwritable and _status_still_holds(progress, signed_digest):
            status = _with_warning(observed.status, observed, cause, context)
        else:
            status = _not_ready(progress, closed[0] if closed else None, cause, context)
    bodies = (policy_config_map(observed.owner, policy, policy_maps) for policy in closed)
    bundle = _bundle_after_error(progress, signed_digest, is_closed=bool(closed or progress.unwritable))
    if status.gateway and bundle and bundle.grant is None:
        status = status.model_copy(update={"gateway": GatewayStatus(url=status.gateway.url, ready=False)})
    return Plan(
        status=status,
        events=list(transitions(observed.status, status, same_image=False)),
        config_maps=list(filter(None, bodies)),
        serving=ServingPlan(bundle),
    )


def _bundle_after_error(progress: Progress, signed_digest: str | None, *, is_closed: bool) -> Bundle | None:
    """The bundle follows the policy: it stays or is renewed only where that is known to be right. None leaves it."""
    wanted, stored = progress.wanted, progress.bundle
    if not is_closed and wanted and (progress.is_stored or progress.policy_maps):
        return wanted.serving.bundle
    if stored and stored.config_map is None:
        return None
    is_of_signed_policy = stored is None or (stored.bundle and stored.bundle.policy_digest == signed_digest)
    if not is_closed and not wanted and signed_digest and is_of_signed_policy:
        return None
    return closed_bundle(progress.observed.owner, "The current policy could not be stored")


def _unserved(status: McpServerStatus, observed: Observed, cause: Cause, context: Context) -> McpServerStatus:
    """A gateway that may have an older bundle than the verdict is not what Ready promises."""
    cause = Cause(cause.reason, f"the gateway's bundle could not be stored: {cause.message}")
    facts = readiness_facts(Readiness.STALLED, cause)
    return status.model_copy(
        update={"conditions": stamped(facts, observed.status.conditions, status.observed_generation, context.now)}
    )


def _digest_still_signed(observed: Observed, context: Context) -> str | None:
    """The digest of the policy in the last signed verdict, unless time, an edit or a scan may have outdated it."""
    signed, spec = observed.last_signed, observed.written_spec
    if not (signed and signed.mcpserver and signed.scanned_at and signed.expires_at and spec):
        return None
    has_expired = context.now >= min(signed.expires_at, signed.scanned_at + parse_duration(spec.scan.valid_for))
    result = context.outcome.result if context.outcome else None
    is_superseded = isinstance(result, Scan) and not _repeats(result, signed)
    has_other_rules = observed.cluster_policies is not None and observed.rules.digest != signed.cluster_rules_digest
    if has_expired or is_superseded or has_other_rules or signed.mcpserver.settings_digest != spec.settings_digest:
        return None
    return signed.mcpserver.policy_digest


def _repeats(scan: Scan, signed: Predicate) -> bool:
    """Whether `scan` plainly gives the verdict that is already signed."""
    report = scan.report
    is_clean = not report.not_runnable and not any(finding.severity.fails for finding in report.findings)
    return is_clean and (report.fingerprint, scan.engine) == (signed.fingerprint, signed.scan_engine)


def _is_right(name: str, progress: Progress, signed_digest: str | None) -> bool:
    if name in progress.unread:
        return signed_digest is not None
    digest = digest_json(progress.policy_maps[name].get("data"))
    if progress.wanted is None:
        return digest == signed_digest
    return progress.wanted.publication is not None and digest == progress.wanted.publication.policy.digest


def _status_still_holds(progress: Progress, signed_digest: str | None) -> bool:
    observed = progress.observed
    published = [digest_json(config_map.get("data")) for config_map in progress.policy_maps.values()]
    is_published = signed_digest is not None and (bool(progress.unread) or signed_digest in published)
    is_observed = observed.status.observed_generation == observed.server["metadata"]["generation"]
    return is_published and is_observed and bool(observed.last_signed and observed.last_signed.accepted)


def _with_warning(status: McpServerStatus, observed: Observed, cause: Cause, context: Context) -> McpServerStatus:
    facts = [Fact(RECONCILE_FAILED, True, cause)]
    warning = stamped(facts, observed.status.conditions, status.observed_generation, context.now)
    others = [condition for condition in status.conditions if condition.type != RECONCILE_FAILED]
    return status.model_copy(update={"conditions": others + warning})


def _not_ready(progress: Progress, closed: RenderedPolicy | None, cause: Cause, context: Context) -> McpServerStatus:
    observed = progress.observed
    previous, generation = observed.status, observed.server["metadata"]["generation"]
    readiness = Readiness.RECONCILING if cause.reason == Reason.API_ERROR else Readiness.STALLED
    if progress.unwritable:
        stuck = ", ".join(sorted(progress.unwritable))
        cause = Cause(cause.reason, f"the ConfigMap {stuck} could not be closed: {cause.message}")
    elif closed:
        cause = Cause(cause.reason, f"{cause.message}; everything is denied meanwhile")
    changes = {
        "observed_generation": generation,
        "conditions": stamped(readiness_facts(readiness, cause), previous.conditions, generation, context.now),
        "policy": policy_status(closed, previous.policy) if closed else previous.policy,
    }
    return _with_newest_verdict(progress, closed, context).model_copy(update=changes)


def _with_newest_verdict(progress: Progress, closed: RenderedPolicy | None, context: Context) -> McpServerStatus:
    """A status that signs the newest scan. That outdates the stored record, so no restart can go back to it."""
    observed, wanted = progress.observed, progress.wanted
    stored = observed.record or observed.superseded_record
    if wanted and wanted.publication and stored and (closed or wanted.publication.record.scan != stored.scan):
        publication = wanted.publication.closed(closed) if closed else wanted.publication
        if envelope := envelope_for(observed, publication, context):
            signed = {"attestation": Attestation.model_validate(envelope), "counts": publication.counts}
            return wanted.status.model_copy(update=signed)
    return observed.status.model_copy(update={"verdict": None})
