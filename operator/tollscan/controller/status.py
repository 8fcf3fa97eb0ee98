"""A McpServer's status. Pure."""

from typing import Any

from tollscan.api.cluster_rules import NO_RULES
from tollscan.api.images import ImageReference
from tollscan.api.status import (
    AppliedPolicy,
    Attestation,
    McpServerStatus,
    Override,
    PolicyStatus,
    StatusFinding,
    Summary,
)
from tollscan.controller.conditions import facts_of, stamped
from tollscan.controller.observed import Observed
from tollscan.controller.publication import Publication, RenderedPolicy
from tollscan.controller.state import ServerState
from tollscan.kube.client import Object
from tollscan.model.printable import printable
from tollscan.policy.overrides import applied_policy
from tollscan.verdict.judgement import JudgedFinding

_LISTED_FINDINGS = 5
_EXPLAINED_POLICIES = 4


def status_for(
    observed: Observed, state: ServerState, published: RenderedPolicy | None, envelope: Object | None
) -> McpServerStatus:
    previous, generation = observed.status, observed.server["metadata"]["generation"]
    publication = state.publication
    is_own = publication is not None and publication.record.uid == observed.owner.uid
    return McpServerStatus(
        observed_generation=generation,
        conditions=stamped(facts_of(state), previous.conditions, generation, state.now),
        verdict=state.in_force.judgement.verdict if state.in_force else None,
        attestation=Attestation.model_validate(envelope) if envelope else previous.attestation,
        next_scan_time=state.next_scan.at if state.next_scan else None,
        policy=policy_status(published, previous.policy) if published else None,
        gateway=state.workload.status,
        cluster_policies=_applied_policies(observed, state),
        last_failure=state.failure,
        **(_scan_fields(publication) if publication and is_own else {}),
    )


def _applied_policies(observed: Observed, state: ServerState) -> list[AppliedPolicy]:
    """Past the first few policies, the messages are left out, so that the status stays small."""
    if not observed.cluster_policies:
        return []
    unlimited = state.publication.record.with_rules(NO_RULES).judge(state.now) if state.publication else None
    spec = observed.spec or (state.publication.record.spec if state.publication else None)
    applied = [applied_policy(each, spec, unlimited, state.now) for each in observed.cluster_policies]
    applied.sort(key=lambda each: (not each.overrides, each.name))
    return applied[:_EXPLAINED_POLICIES] + [_without_messages(each) for each in applied[_EXPLAINED_POLICIES:]]


def _without_messages(applied: AppliedPolicy) -> AppliedPolicy:
    return applied.model_copy(
        update={"overrides": [Override(rule=each.rule, message="") for each in applied.overrides]}
    )


def with_rollout_pending(status: McpServerStatus, pending: bool) -> McpServerStatus:
    policy = status.policy and status.policy.model_copy(update={"rollout_pending": pending})
    return status.model_copy(update={"policy": policy})


def policy_status(policy: RenderedPolicy, previous: PolicyStatus | None) -> PolicyStatus:
    pending = previous is not None and (previous.rollout_pending or previous.digest != policy.digest)
    return PolicyStatus(config_map_name=policy.name, digest=policy.digest, rollout_pending=pending)


def _scan_fields(publication: Publication) -> dict[str, Any]:
    record, judgement = publication.record, publication.judgement
    scan, report = record.scan, record.scan.report
    pinned = ImageReference.parse(scan.image).pinned(scan.image_digest) if scan.image and scan.image_digest else None
    return {
        "overall_risk": report.overall_risk,
        "tool_count": len(report.tools),
        "summary": Summary(**report.summary),
        "counts": publication.counts,
        "findings": [_finding(judged) for judged in judgement.findings[:_LISTED_FINDINGS]],
        "findings_total": judgement.findings_total,
        "surface_digest": report.surface_digest,
        "fingerprint": report.fingerprint,
        "baseline_fingerprint": record.baseline.fingerprint if record.baseline else None,
        "last_scan_time": scan.scanned_at,
        "expires_at": publication.expires_at,
        "resolved_image": pinned,
        "resolved_version": scan.package_version,
    }


def _finding(judged: JudgedFinding) -> StatusFinding:
    finding = judged.finding
    return StatusFinding(
        id=finding.id,
        check_id=finding.check_id,
        severity=finding.severity,
        place=printable(finding.place, 100),
        message=printable(finding.message, 200),
        waived=judged.waiver is not None,
    )
