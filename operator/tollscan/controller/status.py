"""A McpServer's status. Pure."""

from datetime import datetime
from typing import Any

from tollscan.api.images import ImageReference
from tollscan.api.status import Attestation, McpServerStatus, PolicyStatus, StatusFinding, Summary
from tollscan.controller.conditions import conditions_for, conditions_when_refused
from tollscan.controller.observed import Observed
from tollscan.controller.publication import Policy, expiry
from tollscan.controller.reasons import Cause
from tollscan.controller.situation import Situation
from tollscan.kube.client import Object
from tollscan.model.printable import printable
from tollscan.verdict.judgement import JudgedFinding, Judgement
from tollscan.verdict.record import Record

_LISTED_FINDINGS = 5


def status_for(
    observed: Observed, situation: Situation, published: Policy | None, envelope: Object | None
) -> McpServerStatus:
    previous, generation = observed.status, observed.server["metadata"]["generation"]
    record, judgement = situation.record, situation.judgement
    is_own = record is not None and record.uid == observed.owner.uid
    return McpServerStatus(
        observed_generation=generation,
        conditions=conditions_for(situation, previous.conditions, generation),
        verdict=situation.standing.verdict if situation.standing else None,
        attestation=Attestation.model_validate(envelope) if envelope else previous.attestation,
        next_scan_time=situation.next_scan.at if situation.next_scan else None,
        policy=_policy_status(published, previous.policy) if published else None,
        last_failure=situation.failure,
        **(_scan_fields(record, judgement) if record and judgement and is_own else {}),
    )


def status_when_refused(observed: Observed, cause: Cause, closed: Policy | None, now: datetime) -> McpServerStatus:
    previous, generation = observed.status, observed.server["metadata"]["generation"]
    changes = {
        "observed_generation": generation,
        "conditions": conditions_when_refused(cause, previous.conditions, generation, now),
        "verdict": None,
        "policy": _policy_status(closed, previous.policy) if closed else previous.policy,
    }
    return previous.model_copy(update=changes)


def with_rollout_pending(status: McpServerStatus, pending: bool) -> McpServerStatus:
    policy = status.policy and status.policy.model_copy(update={"rollout_pending": pending})
    return status.model_copy(update={"policy": policy})


def _policy_status(policy: Policy, previous: PolicyStatus | None) -> PolicyStatus:
    pending = previous is not None and (previous.rollout_pending or previous.digest != policy.digest)
    return PolicyStatus(config_map_name=policy.name, digest=policy.digest, rollout_pending=pending)


def _scan_fields(record: Record, judgement: Judgement) -> dict[str, Any]:
    scan, report = record.scan, record.scan.report
    return {
        "overall_risk": report.overall_risk,
        "tool_count": len(report.tools),
        "summary": Summary(**report.summary),
        "findings": [_finding(judged) for judged in judgement.findings[:_LISTED_FINDINGS]],
        "findings_total": judgement.findings_total,
        "surface_digest": report.surface_digest,
        "fingerprint": report.fingerprint,
        "baseline_fingerprint": record.baseline.fingerprint,
        "last_scan_time": scan.scanned_at,
        "expires_at": expiry(record, judgement),
        "resolved_image": scan.image
        and scan.image_digest
        and ImageReference.parse(scan.image).pinned(scan.image_digest),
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
