"""A McpServer's conditions. Ready, Reconciling and Stalled all come from one answer, so they cannot disagree. Pure."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from tollscan.api.status import Condition
from tollscan.api.times import format_time
from tollscan.controller.publication import Publication
from tollscan.controller.reasons import TERMINAL_REASONS, Cause, Reason
from tollscan.controller.state import ServerState
from tollscan.controller.verdict_causes import (
    drift_cause,
    expiry_cause,
    held_by_gateway_cause,
    unused_settings_cause,
    verdict_cause,
)

READY = "Ready"
RECONCILING = "Reconciling"
STALLED = "Stalled"
DRIFTED = "Drifted"
RESCAN_FAILED = "RescanFailed"
RECONCILE_FAILED = "ReconcileFailed"
EXPIRING = "Expiring"
UNUSED_SETTINGS = "UnusedSettings"

# Retries go on after this many failures, but GitOps is told to stop waiting for them.
FAILURES_UNTIL_STALLED = 3


class Readiness(Enum):
    READY = READY
    RECONCILING = RECONCILING
    STALLED = STALLED


class Fact(NamedTuple):
    """A condition without its generation and time."""

    type: str
    holds: bool
    cause: Cause


def facts_of(state: ServerState) -> list[Fact]:
    return [*readiness_facts(*_readiness(state)), *_details(state)]


def readiness_facts(readiness: Readiness, cause: Cause) -> Iterator[Fact]:
    yield Fact(READY, readiness is Readiness.READY, cause)
    if readiness is not Readiness.READY:
        yield Fact(readiness.value, True, cause)


def stamped(facts: Iterable[Fact], previous: Sequence[Condition], generation: int, now: datetime) -> list[Condition]:
    """Turn facts into conditions. One that has not flipped keeps its transition time."""
    since = {(condition.type, condition.status == "True"): condition.last_transition_time for condition in previous}
    return [
        Condition(
            type=fact.type,
            status="True" if fact.holds else "False",
            **fact.cause.presentable()._asdict(),
            observed_generation=generation,
            last_transition_time=since.get((fact.type, fact.holds), now),
        )
        for fact in facts
    ]


def _readiness(state: ServerState) -> tuple[Readiness, Cause]:
    if state.fault:
        # GitOps may apply the followed resource a moment later.
        is_awaited = state.fault.reason == Reason.SOURCE_NOT_FOUND
        return Readiness.RECONCILING if is_awaited else Readiness.STALLED, state.fault
    if publication := state.in_force:
        return _readiness_of_verdict(publication, state)
    failure = state.failure
    is_terminal = failure and (failure.reason in TERMINAL_REASONS or failure.count >= FAILURES_UNTIL_STALLED)
    readiness = Readiness.STALLED if is_terminal or state.next_scan is None else Readiness.RECONCILING
    return readiness, _why_no_verdict(state)


def _readiness_of_verdict(publication: Publication, state: ServerState) -> tuple[Readiness, Cause]:
    cause, gateway = verdict_cause(publication, state.now), state.workload.status
    if publication.decisions.refusal is None:
        return (Readiness.RECONCILING, state.workload.delay) if state.workload.delay else (Readiness.READY, cause)
    if gateway and gateway.source:
        cause = Cause(
            cause.reason,
            f"the gateway still serves {gateway.source} as it was accepted. For the upgrade: {cause.message}",
        )
    return Readiness.STALLED, cause


def _why_no_verdict(state: ServerState) -> Cause:
    progress, publication = _scan_progress(state), state.publication
    if publication and state.is_expired and state.is_current:
        ended = format_time(publication.record.valid_until)
        return Cause(Reason.EXPIRED, f"the verdict expired at {ended}, so everything is denied; {progress.message}")
    if state.record_loss:
        lost = f"the stored scan cannot be used ({state.record_loss})"
        return Cause(Reason.RECORD_INVALID, f"{lost}, so everything is denied; {progress.message}")
    if publication and publication.decisions.refusal:
        return Cause(progress.reason, f"everything is denied until a scan is accepted; {progress.message}")
    return progress


def _scan_progress(state: ServerState) -> Cause:
    if state.next_scan is None:
        last = f"; the last one failed: {state.failure.message}" if state.failure else ""
        return Cause(Reason.SUSPENDED, f"a scan is needed, but spec.suspend is set{last}")
    return _failure_cause(state) or state.scan_delay or Cause(Reason.SCANNING, "a scan is waiting or running")


def _failure_cause(state: ServerState) -> Cause | None:
    if state.failure is None:
        return None
    retry = state.next_scan.at if state.next_scan else None
    next_try = f" (next try at {format_time(retry)})" if retry else ""
    return Cause(state.failure.reason, state.failure.message + next_try)


def _details(state: ServerState) -> Iterator[Fact]:
    publication = state.in_force
    if publication is None:
        return
    judgement = publication.judgement
    if state.held_by_gateway and judgement.drift is None:
        yield Fact(DRIFTED, True, held_by_gateway_cause(state.held_by_gateway))
    elif judgement.baseline:
        yield Fact(DRIFTED, judgement.drift is not None, drift_cause(judgement))
    warnings = {
        RESCAN_FAILED: _failure_cause(state),
        EXPIRING: expiry_cause(publication, state.now),
        UNUSED_SETTINGS: unused_settings_cause(judgement),
    }
    yield from (Fact(kind, True, cause) for kind, cause in warnings.items() if cause)
