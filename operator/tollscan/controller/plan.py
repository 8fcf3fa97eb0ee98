"""From what was observed to what should be. Pure: the clock and the keys are passed in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api import names
from tollscan.api.digests import digest_json
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import McpServerStatus
from tollscan.controller import schedule
from tollscan.controller.config import OperatorConfig
from tollscan.controller.events import Event, transitions
from tollscan.controller.observed import Observed
from tollscan.controller.ownership import Owner
from tollscan.controller.publication import Policy, attest, closed_policy, policy_from
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.request import Outcome, ScanRequest, attempt_digest
from tollscan.controller.situation import Situation
from tollscan.controller.status import status_for, status_when_refused
from tollscan.kube.client import Object
from tollscan.verdict.drift import next_baseline
from tollscan.verdict.keys import key_id
from tollscan.verdict.record import Record, RecordTooLargeError, seal
from tollscan.verdict.scan import Scan

# Someone else's ConfigMap has none of our labels, so no watch tells of its removal.
_CONFLICT_RECHECK = timedelta(seconds=15)


@dataclass(frozen=True)
class Context:
    config: OperatorConfig
    key: Ed25519PrivateKey
    ruleset: str
    now: datetime
    outcome: Outcome | None = None
    obstacle: Cause | None = None


@dataclass(frozen=True)
class Plan:
    config_maps: list[Object]
    """Those that differ from the cluster's, the record first, so that a crash leaves nothing looser."""
    obsolete: list[Object]
    status: McpServerStatus
    events: list[Event]
    scan: ScanRequest | None
    wake_at: datetime | None


def plan(observed: Observed, policy_maps: Mapping[str, Object], context: Context) -> Plan:
    """`policy_maps` holds those of `observed.policy_names` that exist."""
    try:
        return _plan(observed, policy_maps, context)
    except RecordTooLargeError as error:
        cause = Cause(Reason.RECORD_TOO_LARGE, str(error))
        if context.outcome and isinstance(context.outcome.result, Scan):
            return plan(observed, policy_maps, replace(context, outcome=replace(context.outcome, result=cause)))
        return _plan(replace(observed, spec=None, spec_fault=cause), policy_maps, context)


def plan_after_refusal(
    observed: Observed, policy_maps: Mapping[str, Object], refused: Plan, message: str, now: datetime
) -> Plan:
    """When `refused` cannot be stored, a published policy that it would have changed is closed instead."""
    owner, wanted = observed.owner, refused.status.policy
    outdated = [
        closed_policy("The current policy could not be stored", name, owner, observed.spec)
        for name, config_map in sorted(policy_maps.items())
        if observed.may_write_policy(config_map) and digest_json(config_map.get("data")) != (wanted and wanted.digest)
    ]
    bodies = (_policy_map(owner, policy, policy_maps) for policy in outdated)
    status = status_when_refused(observed, Cause(Reason.WRITE_REFUSED, message), next(iter(outdated), None), now)
    events = list(transitions(observed.status, status, same_image=False))
    return Plan(list(filter(None, bodies)), [], status, events, scan=None, wake_at=None)


def _plan(observed: Observed, policy_maps: Mapping[str, Object], context: Context) -> Plan:
    owner, spec, now = observed.owner, observed.spec, context.now
    attempt = attempt_digest(owner, spec, observed.rescan_token, context.config.job) if spec else ""
    outcome = context.outcome if context.outcome and context.outcome.attempt == attempt else None
    loss = observed.record_loss(policy_maps)
    record, record_map = _stored(observed, _updated_record(observed, outcome, loss, context), context.key)
    is_current = bool(record and spec and schedule.describes(record, owner, spec))

    judgement = policy = envelope = None
    if record:
        judgement, loss = record.judge(now), None
        policy = policy_from(record, judgement, None if is_current else spec, now)
        if record.uid == owner.uid and now < record.valid_until:
            envelope = attest(record, judgement, policy, context.key, context.config.signing.predicate_type)
    elif loss:
        name = spec.policy_name(owner.name) if spec else min(policy_maps, default=names.default_policy_name(owner.name))
        policy = closed_policy("The stored scan does not verify", name, owner, spec)

    conflict = _conflict(observed, policy_maps, policy)
    published = policy if policy and _may_publish(observed, policy.name, policy_maps) else None
    next_scan = failure = None
    if spec and not spec.suspend and not observed.record_is_foreign:
        next_scan = schedule.next_scan(owner, spec, observed.rescan_token, record, context.ruleset)
        failure = schedule.current_failure(observed.status.last_failure, outcome, attempt, record)
        failure = failure if next_scan.is_due(now) else None
        next_scan = schedule.retry(failure, spec) if failure else next_scan

    blocker = observed.spec_fault or conflict or _size_fault(policy)
    situation = Situation(now, record, judgement, is_current, loss, blocker, failure, context.obstacle, next_scan)
    status = status_for(observed, situation, published, envelope)
    same_image = bool(record and observed.record and record.scan.image == observed.record.scan.image)
    wanted = spec and next_scan and next_scan.is_due(now) and ScanRequest(owner, attempt, spec, next_scan.routine)
    return Plan(
        config_maps=[body for body in (record_map, published and _policy_map(owner, published, policy_maps)) if body],
        obsolete=_obsolete(observed, policy_maps, policy),
        status=status,
        events=list(transitions(observed.status, status, same_image)),
        scan=wanted or None,
        wake_at=min(filter(None, (situation.next_change, conflict and now + _CONFLICT_RECHECK)), default=None),
    )


def _updated_record(observed: Observed, outcome: Outcome | None, loss: str | None, context: Context) -> Record | None:
    """With a finished scan taken in, and decided under the present settings if the scan is of the present inputs."""
    owner, spec, record = observed.owner, observed.spec, observed.record
    if spec is None or observed.record_is_foreign:
        return record
    if outcome and isinstance(scan := outcome.result, Scan):
        baseline = record.baseline if record else observed.remains_of_baseline(spec) if loss else None
        return Record(
            format=1,
            **owner._asdict(),
            spec=spec,
            rescan_token=observed.rescan_token or (record.rescan_token if record else None),
            ruleset=context.ruleset,
            scan=scan,
            baseline=next_baseline(baseline, scan.report, spec, spec.source, scan.image_digest),
        )
    # An expired record stays as it is, or a longer validFor would revive it.
    if record and schedule.describes(record, owner, spec) and context.now < record.valid_until:
        return _decided_under(record, spec)
    return record


def _decided_under(record: Record, spec: McpServerSpec) -> Record:
    baseline = next_baseline(record.baseline, record.scan.report, spec, spec.source, record.scan.image_digest)
    return record.model_copy(update={"spec": spec, "baseline": baseline})


def _stored(observed: Observed, record: Record | None, key: Ed25519PrivateKey) -> tuple[Record | None, Object | None]:
    """The record as it fits in its ConfigMap, and that ConfigMap if it must be written."""
    if record is None:
        return None, None
    contents: Object = {}
    if record != observed.record or observed.record_signer != key_id(key.public_key()):
        record, contents = seal(record, key)
    name = names.record_name(observed.owner.name)
    return record, _changed(observed.owner, name, names.RECORD_ROLE, observed.record_map, contents)


def _policy_map(owner: Owner, policy: Policy, policy_maps: Mapping[str, Object]) -> Object | None:
    contents = {"data": policy.data, "binaryData": None}
    return _changed(owner, policy.name, names.POLICY_ROLE, policy_maps.get(policy.name), contents)


def _changed(owner: Owner, name: str, role: str, existing: Object | None, contents: Object) -> Object | None:
    merged = (existing or {"apiVersion": "v1", "kind": "ConfigMap"}) | contents
    wanted = {key: value for key, value in merged.items() if value is not None}
    wanted["metadata"] = owner.child_metadata(name, role, existing)
    return wanted if wanted != existing else None


def _may_publish(observed: Observed, name: str, policy_maps: Mapping[str, Object]) -> bool:
    return name not in policy_maps or observed.may_write_policy(policy_maps[name])


def _obsolete(observed: Observed, policy_maps: Mapping[str, Object], policy: Policy | None) -> list[Object]:
    """A policy under a former name would never be tightened again, so it goes."""
    return [
        config_map
        for name, config_map in policy_maps.items()
        if policy and name != policy.name and observed.may_write_policy(config_map)
    ]


def _conflict(observed: Observed, policy_maps: Mapping[str, Object], policy: Policy | None) -> Cause | None:
    owner = observed.owner
    if observed.record_is_foreign:
        name, advice = names.record_name(owner.name), "rename the McpServer"
    elif policy and not _may_publish(observed, policy.name, policy_maps):
        name, advice = policy.name, "set spec.policy.configMapName"
    else:
        return None
    message = f"the ConfigMap {name} belongs to someone else and is left alone; delete it, or {advice}"
    return Cause(Reason.CONFIG_MAP_CONFLICT, message)


def _size_fault(policy: Policy | None) -> Cause | None:
    if policy and policy.too_large:
        message = "the policy does not fit in a ConfigMap, so everything is denied; list fewer spec.policy.formats"
        return Cause(Reason.POLICY_TOO_LARGE, message)
    return None
