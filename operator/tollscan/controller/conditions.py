"""A McpServer's conditions. Ready, Reconciling and Stalled all come from one answer, so they cannot disagree. Pure."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from enum import Enum

from tollscan.api.levels import Verdict
from tollscan.api.status import Condition
from tollscan.api.times import format_time
from tollscan.controller.reasons import HOPELESS, Cause, Reason
from tollscan.controller.situation import WAIVER_WARNING, Situation
from tollscan.model.printable import printable
from tollscan.policy.decisions import unknown_overrides
from tollscan.verdict.drift import name_a_few
from tollscan.verdict.judgement import Judgement

READY = "Ready"
RECONCILING = "Reconciling"
STALLED = "Stalled"
DRIFTED = "Drifted"
RESCAN_FAILED = "RescanFailed"
EXPIRING = "Expiring"
UNUSED_SETTINGS = "UnusedSettings"

# Retries go on after this many failures, but GitOps is told to stop waiting for them.
FAILURES_UNTIL_STALLED = 3


class Health(Enum):
    GOOD = READY
    WORKING = RECONCILING
    STUCK = STALLED


def conditions_for(situation: Situation, previous: Sequence[Condition], generation: int) -> list[Condition]:
    health, cause = _health(situation)
    facts = [*_readiness(health, cause), *_details(situation)]
    return _stamped(facts, previous, generation, situation.now)


def conditions_when_refused(
    cause: Cause, previous: Sequence[Condition], generation: int, now: datetime
) -> list[Condition]:
    return _stamped(list(_readiness(Health.STUCK, cause)), previous, generation, now)


def _readiness(health: Health, cause: Cause) -> Iterator[tuple[str, bool, Cause]]:
    yield READY, health is Health.GOOD, cause
    if health is not Health.GOOD:
        yield health.value, True, cause


def _stamped(
    facts: list[tuple[str, bool, Cause]], previous: Sequence[Condition], generation: int, now: datetime
) -> list[Condition]:
    since = {(condition.type, condition.status == "True"): condition.last_transition_time for condition in previous}
    return [
        Condition(
            type=kind,
            status="True" if holds else "False",
            **cause.presentable()._asdict(),
            observed_generation=generation,
            last_transition_time=since.get((kind, holds), now),
        )
        for kind, holds, cause in facts
    ]


def _health(situation: Situation) -> tuple[Health, Cause]:
    if situation.blocker:
        return Health.STUCK, situation.blocker
    if judgement := situation.standing:
        return (Health.GOOD if judgement.accepted else Health.STUCK), _verdict_cause(judgement)
    cause = _why_no_verdict(situation)
    failure = situation.failure
    hopeless = failure is not None and (failure.reason in HOPELESS or failure.count >= FAILURES_UNTIL_STALLED)
    return (Health.STUCK if hopeless or situation.next_scan is None else Health.WORKING), cause


def _why_no_verdict(situation: Situation) -> Cause:
    failure = situation.failure and Cause(situation.failure.reason, situation.failure.message)
    if situation.next_scan is None:
        progress = Cause(Reason.SUSPENDED, "a scan is needed, but spec.suspend is set")
    else:
        progress = failure or situation.obstacle or Cause(Reason.SCANNING, "a scan is waiting or running")
    if situation.record and situation.is_expired and situation.is_current:
        ended = format_time(situation.record.valid_until)
        return Cause(Reason.EXPIRED, f"the verdict expired at {ended}, so everything is denied; {progress.message}")
    if situation.record_loss:
        lost = f"the stored scan cannot be used ({situation.record_loss})"
        return Cause(Reason.RECORD_INVALID, f"{lost}, so everything is denied; {progress.message}")
    return progress


def _verdict_cause(judgement: Judgement) -> Cause:
    report = judgement.report
    if judgement.verdict is Verdict.PASS:
        return Cause(Reason.PASSED, f"PASS with {len(report.tools)} tools; overall risk {report.overall_risk}")
    if judgement.verdict is Verdict.FAIL:
        worst = judgement.findings[0].finding
        message = f"FAIL, so everything is denied: {worst.place}: {worst.message} (finding {worst.id})"
        return Cause(Reason.VERDICT_FAILED, f"{message}. `tollscan report` lists all findings")
    unseen = "; ".join(dict.fromkeys(judgement.not_runnable.values()))
    if judgement.accepted:
        return Cause(Reason.DEGRADED_ALLOWED, f"DEGRADED, which spec.allowDegraded accepts: {unseen}")
    return Cause(Reason.VERDICT_DEGRADED, f"DEGRADED, so everything is denied: {unseen}")


def _details(situation: Situation) -> Iterator[tuple[str, bool, Cause]]:
    judgement = situation.standing
    if judgement is None:
        return
    yield DRIFTED, judgement.drift is not None, _drift_cause(judgement)
    if failure := situation.failure:
        yield RESCAN_FAILED, True, Cause(failure.reason, failure.message)
    if cause := _expiring(situation):
        yield EXPIRING, True, cause
    if cause := _unused(judgement):
        yield UNUSED_SETTINGS, True, cause


def _drift_cause(judgement: Judgement) -> Cause:
    drift = judgement.drift
    if drift is None:
        return Cause(Reason.SURFACE_APPROVED, "the surface is the baseline")
    return Cause(
        Reason.NO_BASELINE if drift.no_baseline else Reason.SURFACE_CHANGED,
        f"{printable(drift.describe(), 400)}. Held tools: {len(judgement.held_tools)}. Review with `tollscan diff`; "
        f"to approve, set spec.approvedFingerprint: {drift.fingerprint}",
    )


def _expiring(situation: Situation) -> Cause | None:
    warn_at, waiver_expiry = situation.verdict_warning_time, situation.waiver_expiry
    if situation.record and warn_at and situation.now >= warn_at:
        ends = format_time(situation.record.valid_until)
        return Cause(Reason.VERDICT_EXPIRING, f"no rescan has succeeded; at {ends} everything will be denied")
    if situation.judgement and waiver_expiry and situation.now >= waiver_expiry - WAIVER_WARNING:
        waivers = (judged.waiver for judged in situation.judgement.findings)
        ids = [waiver.id for waiver in waivers if waiver and waiver.expires_at == waiver_expiry]
        return Cause(Reason.WAIVER_EXPIRING, f"the waiver of {name_a_few(ids)} lapses at {format_time(waiver_expiry)}")
    return None


def _unused(judgement: Judgement) -> Cause | None:
    groups = {
        "policy.tools names no such tool": unknown_overrides(judgement),
        "waivers that have expired or match no finding": [waiver.id for waiver in judgement.unused_waivers],
    }
    parts = [f"{what}: {name_a_few(names)}" for what, names in groups.items() if names]
    return Cause(Reason.NOTHING_MATCHES, printable("; ".join(parts), 400)) if parts else None
