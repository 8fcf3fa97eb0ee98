"""What an admin reads in the status when settings change, scans fall short or something is amiss."""

import asyncio
from datetime import timedelta

import pytest

from tests.support.reconciling import CLOSED, CRASH, DRIFTED, GENTLE, NORMAL, POISONED, Operator
from tests.support.reports import make_finding, make_report, make_tool
from tollscan.api import names
from tollscan.model.report import Layer

UNSEEN = {Layer.DESCRIPTIONS: "tools/list answered 429"}
PARTIAL = make_report([make_tool("get_note")], not_runnable=UNSEEN)
WAIVER = {"id": "hidden-text:1", "reason": "It quotes an attack in order to warn of it"}


@pytest.mark.parametrize(
    "stricter",
    [{"maxRisk": "read"}, {"waivers": None}, {"scan": {"validFor": "30m", "interval": "10m"}}],
    ids=["maxRisk", "a waiver removed", "validFor"],
)
def test_a_stricter_setting_applies_at_once_beside_new_arguments_and_suspend(stricter):
    operator = Operator(waivers=[WAIVER]).scan(make_report(findings=[make_finding()]))
    assert operator.actions == NORMAL
    operator.wait(hours=1)
    operator.edit(args=["--new"], suspend=True, **stricter)
    assert operator.actions == CLOSED and "Ready" not in operator.conditions


def test_a_rescan_that_saw_only_part_is_retried_and_the_verdict_stands():
    operator = Operator().scan(GENTLE).scan(PARTIAL)
    assert operator.actions == NORMAL and operator.conditions == {"Ready": "Passed", "RescanFailed": "ScanIncomplete"}
    assert operator.settle() == operator.now + timedelta(seconds=10)


@pytest.mark.parametrize(
    "worse",
    [
        make_report([make_tool("get_note")], [make_finding()], not_runnable=UNSEEN),
        make_report([make_tool("get_note", description="Changed.")], not_runnable=UNSEEN),
        make_report([make_tool("get_tags")], not_runnable=UNSEEN),
    ],
    ids=["a finding", "a changed tool", "a new tool"],
)
def test_anything_worse_in_the_part_that_was_seen_applies_at_once(worse):
    assert Operator().scan(GENTLE).scan(worse).actions == CLOSED


def test_a_first_scan_that_saw_only_part_is_retried_with_back_off():
    operator = Operator()
    for seconds in (10, 30, 90):
        assert operator.scan(PARTIAL).settle() == operator.now + timedelta(seconds=seconds)
    assert operator.scan(GENTLE).actions == NORMAL


def test_the_status_counts_what_is_held_waived_and_loosened():
    flagged = make_report([*zip(DRIFTED.tools, DRIFTED.entries, strict=True)], [make_finding()])
    operator = Operator(waivers=[WAIVER], policy={"tools": {"delete_note": {"action": "allow"}}})
    operator.scan(GENTLE).scan(flagged)
    counts = {"allowed": 2, "smart": 0, "prompted": 1, "denied": 1, "held": 1, "waived": 1, "loosened": 1}
    assert operator.status["counts"] == counts
    assert "held tools: 1; waived findings: 1; loosened tools: 1" in operator.condition("Ready")["message"]


def test_a_misspelt_override_is_a_finding_that_names_the_nearest_tool():
    (finding,) = Operator(policy={"tools": {"delete_notte": {"action": "deny"}}}).scan(GENTLE).status["findings"]
    assert finding["checkId"] == "unknown-override" and "did you mean delete_note?" in finding["message"]


def test_a_fail_names_the_waiver_that_expired():
    operator = Operator(waivers=[WAIVER | {"expires": "2026-03-02"}]).scan(POISONED)
    assert operator.status["verdict"] == "PASS"
    operator.wait(hours=13)
    operator.settle()
    assert "Its waiver expired at 2026-03-02T00:00:00Z" in operator.condition("Ready")["message"]


def test_a_failure_gives_the_next_try_and_stays_when_the_server_is_suspended():
    operator = Operator().scan(CRASH)
    assert operator.condition("Ready")["message"] == "it crashed (next try at 2026-03-01T12:00:12Z)"
    operator.edit(suspend=True)
    assert operator.status["lastFailure"]["reason"] == "ServerExited"
    assert "it crashed" in operator.condition("Ready")["message"]


def test_another_servers_policy_name_is_not_advised_to_be_deleted():
    operator = Operator(policy={"configMapName": "shared"})
    theirs = {"namespace": "team", "name": "shared", "annotations": {names.OWNER_ANNOTATION: "files"}}
    operator.api.add("configmaps", {"metadata": theirs, "data": {"tollgate.yaml": "theirs"}})
    message = operator.scan(GENTLE).condition("Ready")["message"]
    assert "belongs to the McpServer files" in message and "delete" not in message
    assert operator.config_map("shared")["data"] == {"tollgate.yaml": "theirs"}


def test_a_format_that_cannot_guard_the_server_denies_everything_and_says_so():
    operator = Operator(policy={"formats": ["agentgateway"]}).scan(make_report(protocol="a2a"))
    assert operator.conditions == {"Stalled": "FormatUnsupported"}


@pytest.mark.parametrize("written", ["note", "notes-tollgate"])
def test_a_reload_annotation_that_names_no_server_gets_one_warning_with_the_likely_name(written):
    operator = Operator().scan(GENTLE)
    metadata = {"namespace": "team", "name": "gateway", "annotations": {names.RELOAD_ANNOTATION: written}}
    operator.api.add("deployments", {"metadata": metadata})
    for _ in range(2):
        asyncio.run(operator.reconciler.patrol(["team"], lambda key: None))
        operator.restart()
    on_workload, on_server = operator.events("ReloadTargetMissing")
    assert on_workload == on_server and 'did you mean "notes"?' in on_server
