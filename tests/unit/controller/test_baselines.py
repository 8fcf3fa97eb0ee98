"""What becomes the baseline, and that only an approval or a new source releases a held tool."""

from datetime import timedelta
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reconciling import CLOSED, CRASH, DRIFTED, GENTLE, HELD, NORMAL, POISONED, RELEASED, Operator
from tests.support.reports import make_entry, make_report

ARCHIVED = ("configmaps", "system", "baseline.team.notes")


def holding_a_tool():
    operator = Operator().scan(GENTLE).scan(DRIFTED)
    assert operator.actions == HELD
    return operator


def restore(operator, plural, saved, *, keep_owner=True):
    dropped = ("uid", "resourceVersion", *(() if keep_owner else ("ownerReferences",)))
    metadata = {key: value for key, value in saved["metadata"].items() if key not in dropped}
    key = (plural, metadata["namespace"], metadata["name"])
    if existing := operator.api.objects.get(key):
        metadata["uid"] = existing["metadata"]["uid"]
    operator.api.add(plural, saved | {"metadata": metadata})


def test_a_server_that_is_deleted_and_applied_again_keeps_its_hold():
    operator = holding_a_tool()
    operator.delete()
    operator.settle()
    operator.wait(days=29)
    operator.apply()
    assert operator.scan(DRIFTED).actions == HELD and operator.conditions["Drifted"] == "SurfaceChanged"


def test_the_baseline_of_a_deleted_server_goes_after_thirty_days():
    operator = holding_a_tool()
    operator.delete()
    assert operator.settle() == operator.now + timedelta(days=30)
    operator.wait(days=30)
    assert operator.settle() is None and ARCHIVED not in operator.api.objects


def test_deleting_the_server_and_its_archived_baseline_starts_afresh():
    operator = holding_a_tool()
    operator.delete()
    del operator.api.objects[ARCHIVED]
    operator.apply()
    assert operator.scan(DRIFTED).actions == RELEASED


def test_a_namesake_with_another_source_starts_afresh():
    operator = holding_a_tool()
    operator.delete()
    operator.apply(image="registry.example.com/other:1")
    assert operator.scan(DRIFTED).actions == RELEASED


@pytest.mark.parametrize("keep_owner", [True, False])
@pytest.mark.parametrize("order", list(permutations(["server", "record", "archive"])), ids="-".join)
def test_a_restore_into_a_new_cluster_keeps_the_hold_in_any_order(order, keep_owner):
    operator = holding_a_tool()
    saved, archived = operator.delete(), operator.api.objects.pop(ARCHIVED)
    steps = {
        "server": operator.apply,
        "record": lambda: restore(operator, "configmaps", saved["notes-scan"], keep_owner=keep_owner),
        "archive": lambda: restore(operator, "configmaps", archived),
    }
    operator.restart()
    for step in order:
        steps[step]()
        operator.settle()
        if operator.scans.request:
            operator.scan(DRIFTED)
    assert operator.actions == HELD


def test_a_damaged_archive_holds_everything():
    operator = holding_a_tool()
    operator.delete()
    operator.api.objects[ARCHIVED]["binaryData"] = {}
    operator.apply()
    assert operator.scan(DRIFTED).actions == CLOSED and operator.conditions["Drifted"] == "NoBaseline"


def test_a_first_scan_that_fails_is_no_baseline():
    operator = Operator().scan(POISONED)
    assert "baselineFingerprint" not in operator.status and ARCHIVED not in operator.api.objects
    assert operator.scan(GENTLE).actions == NORMAL
    assert operator.condition("Drifted")["reason"] == "SurfaceUnchanged"


def test_only_an_approval_is_called_one():
    operator = holding_a_tool()
    operator.edit(approvedFingerprint=DRIFTED.fingerprint)
    assert operator.actions == RELEASED and operator.condition("Drifted")["reason"] == "SurfaceApproved"


@pytest.mark.parametrize("approve", [False, True])
def test_a_failing_surface_is_not_offered_for_approval_and_going_back_works(approve):
    operator = Operator().scan(GENTLE).scan(POISONED)
    assert "approvedFingerprint" not in operator.condition("Drifted")["message"] + "".join(operator.events("Drifted"))
    if approve:
        operator.edit(approvedFingerprint=POISONED.fingerprint)
    assert operator.actions == CLOSED
    assert operator.scan(GENTLE).actions == NORMAL and "Drifted" not in operator.conditions


def test_approving_the_surface_digest_by_mistake_names_the_right_value():
    operator = holding_a_tool()
    operator.edit(approvedFingerprint=DRIFTED.surface_digest)
    message = operator.condition("Ready")["message"]
    assert operator.conditions["Stalled"] == "ApprovalMismatch"
    assert "status.surfaceDigest" in message and DRIFTED.fingerprint in message
    operator.edit(approvedFingerprint=None)
    assert operator.actions == HELD


def test_changed_instructions_hold_the_server_until_they_are_approved():
    changed = make_report(entries=[make_entry("server", "instructions", "Use the notes.")])
    operator = Operator().scan(GENTLE).scan(changed)
    assert operator.actions == CLOSED and operator.conditions["Stalled"] == "ServerHeld"
    operator.edit(approvedFingerprint=changed.fingerprint)
    assert operator.actions == NORMAL


def recreate(operator):
    operator.delete()
    operator.settle()
    operator.apply()


def generation(operator):
    return operator.server["metadata"]["generation"]


STEPS = {
    "gentle": lambda operator: operator.scan(GENTLE),
    "drifted": lambda operator: operator.scan(DRIFTED),
    "poisoned": lambda operator: operator.scan(POISONED),
    "crash": lambda operator: operator.scan(CRASH),
    "new arguments": lambda operator: operator.edit(args=[str(generation(operator))]),
    "new timeout": lambda operator: operator.edit(scan={"timeout": f"{generation(operator)}m"}),
    "degraded allowed": lambda operator: operator.edit(allowDegraded=True),
    "tool allowed": lambda operator: operator.edit(policy={"tools": {"get_tags": {"action": "allow"}}}),
    "record lost": lambda operator: operator.api.objects.pop(("configmaps", "team", "notes-scan"), None),
    "policy lost": lambda operator: operator.api.objects.pop(("configmaps", "team", "notes-tollgate"), None),
    "status lost": lambda operator: operator.server.update(status={"observedGeneration": -1}),
    "re-created": recreate,
    "restart": Operator.restart,
    "a week": lambda operator: operator.wait(days=7),
}


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from(list(STEPS)), max_size=8))
def test_nothing_but_an_approval_or_a_new_source_releases_a_new_tool(steps):
    operator = Operator().scan(GENTLE)
    for step in [*steps, "drifted"]:
        operator.wait(hours=1)
        STEPS[step](operator)
        operator.settle()
        actions = operator.actions if operator.config_map("notes-tollgate") else CLOSED
        assert actions.get("get_tags", "deny") == "deny"
        assert operator.status.get("verdict") != "FAIL" or actions == CLOSED
