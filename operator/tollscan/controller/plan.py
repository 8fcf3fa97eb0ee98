"""From what was observed to what should be. Pure: the clock and the keys are passed in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api import names
from tollscan.api.status import Failure, McpServerStatus
from tollscan.controller import schedule
from tollscan.controller.archive import archive_update
from tollscan.controller.config import OperatorConfig
from tollscan.controller.events import Event, transitions
from tollscan.controller.observed import Observed
from tollscan.controller.ownership import Owner, owner_name
from tollscan.controller.publication import Publication, RenderedPolicy, attest, closed_policy, publish
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.records import incomplete_rescan, record_of_scan, updated_record, without_spent_predecessor
from tollscan.controller.scans.request import Outcome, ScanRequest, attempt_digest
from tollscan.controller.schedule import NextScan
from tollscan.controller.serving.plan import ServingPlan, plan_serving
from tollscan.controller.state import ServerState
from tollscan.controller.status import status_for
from tollscan.kube.client import Object
from tollscan.verdict.keys import key_id
from tollscan.verdict.record import Record, RecordTooLargeError, seal
from tollscan.verdict.scan import Scan

# Someone else's ConfigMap has none of our labels, so no watch tells of its removal.
_CONFLICT_RECHECK = timedelta(seconds=15)
# Only a workload's pods are watched, so this is how long an edited Service or Role can last.
_WORKLOAD_RECHECK = timedelta(minutes=2)


@dataclass(frozen=True)
class Context:
    config: OperatorConfig
    key: Ed25519PrivateKey
    ruleset: str
    now: datetime
    outcome: Outcome | None = None
    scan_delay: Cause | None = None


@dataclass(frozen=True)
class Plan:
    """What to write. ConfigMaps that already are as they should be are left out."""

    status: McpServerStatus
    events: list[Event]
    config_maps: list[Object] = field(default_factory=list)
    """The record comes first, so that a crash leaves nothing looser."""
    obsolete: list[Object] = field(default_factory=list)
    archive: Object | None = None
    publication: Publication | None = None
    serving: ServingPlan = field(default_factory=ServingPlan)
    scan: ScanRequest | None = None
    wake_at: datetime | None = None


def plan(observed: Observed, policy_maps: Mapping[str, Object], context: Context) -> Plan:
    """`policy_maps` holds those of `observed.policy_names` that exist."""
    try:
        return _plan(observed, policy_maps, context)
    except RecordTooLargeError as error:
        cause = Cause(Reason.RECORD_TOO_LARGE, str(error))
        if context.outcome and isinstance(context.outcome.result, Scan):
            return plan(observed, policy_maps, replace(context, outcome=replace(context.outcome, result=cause)))
        return _plan(replace(observed, spec=None, spec_fault=cause), policy_maps, context)


def _plan(observed: Observed, policy_maps: Mapping[str, Object], context: Context) -> Plan:
    owner, spec, now = observed.owner, observed.spec, context.now
    attempt = attempt_digest(owner, spec, observed.rescan_token, context.config.job) if spec else ""
    outcome = _outcome_of(attempt, observed, context)
    loss = observed.record_loss(policy_maps)
    record, record_map = _sealed(observed, _next_record(observed, outcome, loss, context), context.key)

    publication = publish(record, observed.written_spec, now, context.config.job.registries) if record else None
    policy = publication.policy if publication else _policy_without_record(observed, policy_maps, loss)
    conflict = _conflict(observed, policy_maps, policy)
    published = policy if policy and _may_publish(observed, policy.name, policy_maps) else None
    serving = plan_serving(observed, publication, None if record else loss, context.config, now)
    next_scan, failure = _schedule(observed, record, outcome, attempt, context)
    published_fault = publication.fault if publication else None
    state = ServerState(
        now=now,
        publication=publication,
        is_current=bool(record and spec and schedule.describes(record, owner, spec)),
        record_loss=None if record else loss,
        fault=observed.spec_fault or observed.source_fault or conflict or published_fault or serving.workload.fault,
        failure=failure,
        scan_delay=context.scan_delay,
        next_scan=next_scan,
        workload=serving.workload,
        held_by_gateway=observed.held_by_gateway(record),
    )
    status = status_for(observed, state, published, envelope_for(observed, publication, context))

    policy_map = policy_config_map(owner, published, policy_maps) if published else None
    own_baseline = record.baseline if record and record.uid == owner.uid else None
    same_image = bool(record and observed.record and record.scan.image == observed.record.scan.image)
    wake_times = [state.next_change, now + _WORKLOAD_RECHECK if status.gateway else None]
    awaits_source = observed.spec_fault and observed.spec_fault.reason == Reason.SOURCE_NOT_FOUND
    if conflict or awaits_source or serving.workload.fault or serving.workload.delay:
        wake_times.append(now + _CONFLICT_RECHECK)
    return Plan(
        status=status,
        events=list(transitions(observed.status, status, same_image)),
        config_maps=[body for body in (record_map, policy_map) if body],
        obsolete=_obsolete(observed, policy_maps, policy),
        archive=archive_update(observed.archived, owner, own_baseline, context.config.namespace),
        publication=publication,
        serving=serving,
        scan=ScanRequest(owner, attempt, spec, next_scan.routine)
        if spec and next_scan and next_scan.is_due(now)
        else None,
        wake_at=min(filter(None, wake_times), default=None),
    )


def _outcome_of(attempt: str, observed: Observed, context: Context) -> Outcome | None:
    """The finished scan if it is of this attempt, as a failure if it was a rescan that saw too little."""
    outcome = context.outcome
    if outcome is None or outcome.attempt != attempt:
        return None
    if isinstance(outcome.result, Scan) and (cause := incomplete_rescan(observed, outcome.result, context.now)):
        return replace(outcome, result=cause)
    return outcome


def _next_record(observed: Observed, outcome: Outcome | None, loss: str | None, context: Context) -> Record | None:
    if observed.spec and outcome and isinstance(outcome.result, Scan) and not observed.record_is_foreign:
        record: Record | None = record_of_scan(
            observed, observed.spec, outcome.result, context.ruleset, context.now, record_is_lost=loss is not None
        )
    else:
        record = updated_record(observed, context.now)
    return without_spent_predecessor(record, context.now) if record else None


def _sealed(observed: Observed, record: Record | None, key: Ed25519PrivateKey) -> tuple[Record | None, Object | None]:
    """The record as it fits in its ConfigMap, and that ConfigMap if it must be written."""
    if record is None:
        return None, None
    contents: Object = {}
    if record != observed.record or observed.record_signer != key_id(key.public_key()):
        record, contents = seal(record, key)
    name = names.record_name(observed.owner.name)
    return record, observed.owner.changed_config_map(name, names.RECORD_ROLE, observed.record_map, contents)


def _policy_without_record(
    observed: Observed, policy_maps: Mapping[str, Object], loss: str | None
) -> RenderedPolicy | None:
    if loss is None:
        return None
    owner, spec = observed.owner, observed.spec
    name = spec.policy_name(owner.name) if spec else min(policy_maps, default=names.default_policy_name(owner.name))
    return closed_policy("The stored scan does not verify", name, owner.name, spec)


def _schedule(
    observed: Observed, record: Record | None, outcome: Outcome | None, attempt: str, context: Context
) -> tuple[NextScan | None, Failure | None]:
    """When to scan next, if at all, and the failure of the scan that is due."""
    spec, now = observed.spec, context.now
    if spec is None or observed.record_is_foreign or observed.source_fault:
        return None, None
    spec = observed.rules.effective(spec)
    is_held = bool(observed.held_by_gateway(record))
    next_scan = schedule.next_scan(
        observed.owner, spec, observed.rescan_token, record, context.ruleset, is_held=is_held
    )
    failure = None
    if next_scan.is_due(now):
        failure = schedule.current_failure(observed.status.last_failure, outcome, attempt, record, now)
    if spec.suspend:
        return None, failure
    return (schedule.retry(failure, spec) if failure else next_scan), failure


def envelope_for(observed: Observed, publication: Publication | None, context: Context) -> Object | None:
    """The signed verdict, unless the record has expired or was made for an earlier object of the same name."""
    if publication and publication.record.uid == observed.owner.uid and context.now < publication.record.valid_until:
        return attest(publication, context.key, context.config.signing.predicate_type)
    return None


def policy_config_map(owner: Owner, policy: RenderedPolicy, policy_maps: Mapping[str, Object]) -> Object | None:
    """The policy's ConfigMap, if it must be written."""
    contents = {"data": policy.data, "binaryData": None}
    return owner.changed_config_map(policy.name, names.POLICY_ROLE, policy_maps.get(policy.name), contents)


def _may_publish(observed: Observed, name: str, policy_maps: Mapping[str, Object]) -> bool:
    return name not in policy_maps or observed.may_write_policy(policy_maps[name])


def _obsolete(observed: Observed, policy_maps: Mapping[str, Object], policy: RenderedPolicy | None) -> list[Object]:
    """Policies under a former name. They are deleted, since they would never be tightened again."""
    return [
        config_map
        for name, config_map in policy_maps.items()
        if policy and name != policy.name and observed.may_write_policy(config_map)
    ]


def _conflict(observed: Observed, policy_maps: Mapping[str, Object], policy: RenderedPolicy | None) -> Cause | None:
    owner = observed.owner
    if observed.record_is_foreign:
        name, advice = names.record_name(owner.name), "rename the McpServer"
    elif policy and not _may_publish(observed, policy.name, policy_maps):
        name, advice = policy.name, "set spec.policy.configMapName"
        if (other := owner_name(policy_maps[name]["metadata"])) not in (None, owner.name):
            message = f"the ConfigMap {name} belongs to the McpServer {other}; give this one another name"
            return Cause(Reason.CONFIG_MAP_CONFLICT, f"{message} in spec.policy.configMapName")
    else:
        return None
    message = f"the ConfigMap {name} belongs to someone else and is left alone; delete it, or {advice}"
    return Cause(Reason.CONFIG_MAP_CONFLICT, message)
