"""Whatever goes wrong in a reconcile, the tighter policy and an honest status are written."""

from contextlib import suppress
from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.support.reconciling import CLOSED, DRIFTED, GENTLE, HELD, NORMAL, POISONED, Operator
from tollscan.api.levels import Action
from tollscan.controller import reconciler
from tollscan.kube.errors import ApiError

STRICT = {"actions": {"read": "prompt"}}
# What happens just before the reconcile, and the loosest policy that may be left after it.
CHANGES = {
    "nothing": (lambda operator: None, NORMAL),
    "a failing rescan": (lambda operator: operator.finish_scan(POISONED), CLOSED),
    "a drifted rescan": (lambda operator: operator.finish_scan(DRIFTED), HELD),
    "a lower maxRisk": (lambda operator: operator.change_spec(maxRisk="read"), CLOSED),
    "a stricter action": (lambda operator: operator.change_spec(policy=STRICT), NORMAL | {"get_note": "prompt"}),
    "a lower maxRisk and new arguments": (lambda operator: operator.change_spec(maxRisk="read", args=["x"]), CLOSED),
    "expiry": (lambda operator: operator.wait(days=8), CLOSED),
}
READ_SERVER, WRITE_STATUS = ("get", "mcpservers", "notes"), ("replace", "mcpservers", "notes")
READ_RECORD, WRITE_POLICY = ("get", "configmaps", "notes-scan"), ("replace", "configmaps", "notes-tollgate")
WRITE_BUNDLE = ("replace", "configmaps", "notes-bundle")
CALLS = [
    WRITE_BUNDLE,
    ("get", "configmaps", "notes-bundle"),
    ("get", "configmaps", "notes-gateway-state"),
    READ_SERVER,
    WRITE_STATUS,
    READ_RECORD,
    WRITE_POLICY,
    ("get", "namespaces", "team"),
    ("get", "configmaps", "notes-tollgate"),
    ("replace", "configmaps", "notes-scan"),
    ("get", "configmaps", "baseline.team.notes"),
    ("replace", "configmaps", "baseline.team.notes"),
    ("list", "deployments", None),
    ("list", "clustermcppolicies", None),
    ("create", "events", None),
]
ERRORS = st.sampled_from([0, 400, 401, 403, 409, 413, 422, 429, 500, 503, 504])
TIMES = st.sampled_from(["9999-12-31T23:59:59Z", "0001-01-01T00:00:00+14:00", "2026-03-01T12:00:00Z", "soon"])
READY = {"type": "Ready", "status": "True", "reason": "Passed", "message": "PASS", "observedGeneration": 1}
STATUS_EDITS = st.fixed_dictionaries(
    {},
    optional={
        "observedGeneration": st.sampled_from([-1, 0, 2, 2**63]),
        "verdict": st.sampled_from(["PASS", "GREAT"]),
        "expiresAt": TIMES,
        "nextScanTime": TIMES,
        "lastScanTime": TIMES,
        "resolvedImage": st.sampled_from(["", "@", "x@sha256:0"]),
        "conditions": st.lists(TIMES.map(lambda time: READY | {"lastTransitionTime": time}), max_size=2),
        "lastFailure": st.fixed_dictionaries(
            {"time": TIMES, "count": st.sampled_from([-1, 1, 2**63])}
            | {key: st.just("x") for key in ("attempt", "reason", "message")}
        ),
        "policy": st.sampled_from([None, {"configMapName": "other", "digest": "x"}]),
        "attestation": st.sampled_from([None, {"payloadType": "x", "payload": "x", "signatures": []}]),
    },
)


def looser_rules(actions, loosest):
    def rank(rules, name):
        return Action(rules.get(name, rules["*"])).rank

    return [name for name in actions.keys() | loosest.keys() if rank(actions, name) < rank(loosest, name)]


def check_that_it_failed_closed(operator, change, broken=()):
    # While the McpServer cannot be read, an edit of it cannot be known, and anything else only through its record.
    is_unknowable = READ_SERVER in broken and (READ_RECORD in broken or operator.server["metadata"]["generation"] > 1)
    if WRITE_POLICY not in broken and not is_unknowable:
        assert looser_rules(operator.actions, CHANGES[change][1]) == []
    if WRITE_BUNDLE not in broken and not is_unknowable:
        assert looser_rules(operator.bundled_actions, CHANGES[change][1]) == []
    if change == "expiry" and not {READ_SERVER, WRITE_STATUS} & set(broken):
        assert "Ready" not in operator.conditions


@settings(derandomize=True, max_examples=200, deadline=None, phases=[Phase.generate])
@given(st.sampled_from(list(CHANGES)), STATUS_EDITS, st.dictionaries(st.sampled_from(CALLS), ERRORS, max_size=3))
def test_no_api_error_and_no_status_leaves_a_looser_policy_or_ready_past_expiry(change, status_edits, broken):
    def fail(*call):
        if call in broken:
            raise ApiError(broken[call], "injected")

    operator = Operator().scan(GENTLE)
    CHANGES[change][0](operator)
    operator.server["status"] = {key: value for key, value in (operator.status | status_edits).items() if value}
    operator.api.fail = fail
    with suppress(ApiError):
        operator.reconcile()
    check_that_it_failed_closed(operator, change, broken)

    operator.api.fail = lambda *call: None
    operator.settle()
    check_that_it_failed_closed(operator, change)


@pytest.mark.parametrize("change", CHANGES)
def test_an_error_in_any_one_call_is_made_good_by_the_next_pass(change):
    for position in count():
        calls = count()

        def fail(*call, position=position, calls=calls):
            if next(calls) == position:
                raise ApiError(500, "injected")

        operator = Operator().scan(GENTLE)
        CHANGES[change][0](operator)
        operator.api.fail = fail
        with suppress(ApiError):
            operator.reconcile()
        operator.api.fail = lambda *call: None
        operator.settle()
        assert operator.actions == CHANGES[change][1], position
        assert operator.bundled_actions == CHANGES[change][1] | CLOSED, position
        if next(calls) <= position:
            break
    assert position >= 4


def test_an_error_that_changes_nothing_leaves_a_valid_policy_open_and_is_reported():
    def fail(verb, plural, name):
        if name == "baseline.team.notes":
            raise ApiError(500, "etcd is slow")

    operator = Operator().scan(GENTLE)
    operator.api.fail = fail
    with pytest.raises(ApiError):
        operator.reconcile()
    assert operator.actions == NORMAL and operator.conditions == {"Ready": "Passed", "ReconcileFailed": "ApiError"}


def test_someone_elses_config_map_is_left_alone_even_when_it_cannot_be_read():
    def fail(*call):
        if call == ("get", "configmaps", "notes-tollgate"):
            raise ApiError(500, "etcd is slow")

    operator = Operator()
    operator.api.add("configmaps", {"metadata": {"namespace": "team", "name": "notes-tollgate"}, "data": {"a": "b"}})
    operator.scan(GENTLE).wait(days=8)
    operator.api.fail = fail
    with pytest.raises(ApiError):
        operator.reconcile()
    assert operator.config_map("notes-tollgate")["data"] == {"a": "b"}


def test_a_bug_in_the_plan_still_closes_an_expired_policy(monkeypatch):
    operator = Operator().scan(GENTLE)
    operator.wait(days=8)
    monkeypatch.setattr(reconciler, "plan", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        operator.reconcile()
    assert operator.actions == CLOSED and operator.conditions == {"Stalled": "InternalError"}


def freeze(config_map):
    config_map["immutable"] = True
    config_map["metadata"]["finalizers"] = ["example.com/hold"]


def test_a_frozen_record_cannot_keep_a_pass_even_over_a_restart():
    operator = Operator().scan(GENTLE)
    operator.finish_scan(POISONED)
    freeze(operator.config_map("notes-scan"))
    for _ in range(2):
        with suppress(Exception):
            operator.reconcile()
        assert operator.actions == CLOSED and "Ready" not in operator.conditions
        assert operator.status.get("verdict") != "PASS"
        assert "notes-scan" in operator.condition("Ready")["message"] or operator.scans.request
        operator.restart()


def test_a_frozen_policy_is_replaced():
    operator = Operator().scan(GENTLE)
    operator.finish_scan(POISONED)
    freeze(operator.config_map("notes-tollgate"))
    operator.settle()
    assert operator.actions == CLOSED and operator.status["verdict"] == "FAIL"
    assert "notes-tollgate" in operator.events("ConfigMapReplaced")[0]


def test_a_server_that_a_finalizer_keeps_from_being_deleted_is_closed():
    operator = Operator().scan(GENTLE)
    operator.server["metadata"] |= {"deletionTimestamp": "2026-03-01T12:00:00Z", "finalizers": ["example.com/hold"]}
    operator.settle()
    assert operator.actions == CLOSED and operator.conditions == {"Stalled": "Deleting"}


def test_nothing_is_written_into_a_namespace_that_is_being_deleted():
    operator = Operator().scan(GENTLE)
    operator.api.objects["namespaces", None, "team"]["metadata"]["deletionTimestamp"] = "2026-03-01T12:00:00Z"
    for name in ("notes-scan", "notes-tollgate"):
        del operator.api.objects["configmaps", "team", name]
    operator.reconcile()
    assert operator.api.writes == [] and operator.scans.request is None
