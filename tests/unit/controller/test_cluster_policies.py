"""A McpServer under ClusterMcpPolicies, and their own status."""

import asyncio
import base64
import json
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.support.reconciling import CLOSED, DRIFTED, GENTLE, HELD, NORMAL, POISONED, Operator
from tests.support.reports import NOW, make_report, make_tool
from tests.unit.controller.test_serving import UPGRADE, serving
from tollscan.api.times import parse_time
from tollscan.kube.errors import ApiError

NO_READS = NORMAL | {"get_note": "deny", "*": "deny"}
DENY_READS = {"denyTools": ["get_*"]}


def limit(operator, name="floor", **spec):
    operator.set_cluster_policy(name, **spec)
    return operator.settle()


def overrides(operator):
    applied = operator.status.get("clusterPolicies", [])
    return {policy["name"]: [each["rule"] for each in policy.get("overrides", [])] for policy in applied}


def signed_rules(operator):
    statement = json.loads(base64.b64decode(operator.status["attestation"]["payload"]))
    return statement["predicate"].get("cluster_rules_digest")


def policy_status(operator, name="floor"):
    items = [item for (plural, *_), item in operator.api.objects.items() if plural == "clustermcppolicies"]
    asyncio.run(operator.reconciler.policy_tally.write_statuses(operator.api, items, [None]))
    return operator.api.objects["clustermcppolicies", None, name]["status"]


@pytest.mark.parametrize("state", [{}, {"suspend": True}, {"args": ["pending"]}, {"image": 7}], ids=str)
def test_a_rule_applies_from_the_stored_report_in_any_state_and_asks_for_no_scan(state):
    operator = Operator().scan(GENTLE)
    operator.edit(**state)
    request = operator.scans.request
    limit(operator, **DENY_READS)
    assert operator.actions == (CLOSED if "image" in state else NO_READS)
    assert operator.bundled_actions.get("get_note", "deny") == "deny"
    assert operator.scans.request == request and signed_rules(operator)


def test_removing_a_rule_gives_back_the_same_verdict():
    operator = Operator().scan(GENTLE)
    before = operator.status["attestation"]
    limit(operator, **DENY_READS)
    assert overrides(operator) == {"floor": ["denyTools"]}
    del operator.api.objects["clustermcppolicies", None, "floor"]
    operator.settle()
    assert (operator.status["attestation"], operator.actions, overrides(operator)) == (before, NORMAL, {})


def test_audit_mode_reports_and_changes_nothing():
    operator = Operator(onDrift="Accept").scan(GENTLE)
    before = operator.status["attestation"]
    limit(operator, mode="Audit", maxRisk="read", onDrift="Fail", allowedSources=[], actions={"read": "prompt"})
    assert overrides(operator) == {"floor": ["actions", "allowedSources", "maxRisk", "onDrift"]}
    assert (operator.status["attestation"], operator.actions) == (before, NORMAL) and "Ready" in operator.conditions
    assert "would override 1 of the 1" in policy_status(operator)["conditions"][0]["message"]


def test_policies_select_by_both_labels_and_combine_to_the_strictest():
    operator = Operator().scan(GENTLE)
    limit(operator, "asks", actions={"read": "prompt"})
    selectors = {"namespaceSelector": {"matchLabels": {"tier": "prod"}}, "serverSelector": {"matchLabels": {"a": "b"}}}
    limit(operator, "denies", **DENY_READS, **selectors)
    for item in (operator.server, operator.api.objects["namespaces", None, "team"]):
        assert (operator.actions["get_note"], list(overrides(operator))) == ("prompt", ["asks"])
        item["metadata"]["labels"] = {"tier": "prod", "a": "b"}
        operator.settle()
    assert (operator.actions["get_note"], list(overrides(operator))) == ("deny", ["asks", "denies"])


def test_a_source_that_is_not_allowed_is_not_scanned_until_it_is():
    operator = Operator(gateway={"anonymous": True})
    limit(operator, allowedSources=["npm:*"])
    assert (operator.scans.request, operator.conditions["Stalled"]) == (None, "SourceNotAllowed")
    assert ("statefulsets", "team", "notes-server") not in operator.api.objects
    limit(operator, allowedSources=["registry.example.com/*"])
    assert operator.scans.request


@pytest.mark.parametrize("rule", [{"requirePinned": True}, {"maxRisk": "write"}, {"onDrift": "Fail"}], ids=str)
def test_no_waiver_lifts_a_limit(rule):
    operator = Operator(onDrift="Accept").scan(GENTLE)
    limit(operator, **rule)
    if "onDrift" in rule:
        operator.scan(DRIFTED)
    operator.edit(waivers=[{"id": each["id"], "reason": "Reviewed"} for each in operator.status["findings"]])
    assert (operator.status["verdict"], operator.actions) == ("FAIL", CLOSED)
    assert overrides(operator) == {"floor": list(rule)}


def test_denying_a_tool_above_the_clusters_max_risk_passes():
    operator = Operator(policy={"tools": {"delete_note": {"action": "deny"}}}).scan(GENTLE)
    limit(operator, maxRisk="write")
    assert operator.status["verdict"] == "PASS" and overrides(operator) == {"floor": []}


def test_drift_is_held_although_the_server_accepts_it():
    operator = Operator(onDrift="Accept").scan(GENTLE)
    limit(operator, onDrift="Hold")
    assert operator.scan(DRIFTED).actions == HELD


@pytest.mark.parametrize(
    ("limits", "expires", "verdict"),
    [
        ({"maxSeverity": "medium"}, "2026-03-03", "FAIL"),
        ({"maxSeverity": "high"}, None, "PASS"),
        ({"maxDuration": "48h"}, None, "FAIL"),
        ({"maxDuration": "48h"}, "9998-01-01", "FAIL"),
        ({"maxDuration": "999999h"}, "0003-01-01", "FAIL"),
        ({"maxDuration": "48h"}, "2026-03-03", "PASS"),
    ],
)
def test_a_waiver_counts_only_within_the_limits(limits, expires, verdict):
    waiver = {"id": POISONED.findings[0].id, "reason": "Reviewed", "expires": expires}
    operator = Operator(waivers=[waiver]).scan(POISONED)
    limit(operator, waivers=limits)
    assert operator.status["verdict"] == verdict


def test_a_waiver_that_ends_too_far_ahead_is_looked_at_again_when_it_no_longer_does():
    waiver = {"id": POISONED.findings[0].id, "reason": "Reviewed", "expires": "2026-03-02"}
    operator = Operator(waivers=[waiver]).scan(POISONED)
    assert limit(operator, waivers={"maxDuration": "2h"}) == NOW + timedelta(hours=10)


def test_the_longest_validity_brings_the_rescan_forward_and_its_removal_revives_nothing():
    operator = Operator(scan={"interval": "90000h", "validFor": "99999h"}).scan(GENTLE)
    limit(operator, maxValidFor="2h")
    scanned_at = parse_time(operator.status["lastScanTime"])
    assert operator.bundle.grant.expires_at == scanned_at + timedelta(hours=2)
    assert parse_time(operator.status["nextScanTime"]) <= scanned_at + timedelta(hours=1)
    operator.wait(hours=3)
    limit(operator)
    assert operator.actions == CLOSED


def test_a_command_for_other_gateways_cannot_replace_an_allowed_source():
    operator = Operator(policy={"command": ["other-server"]}).scan(GENTLE)
    limit(operator, allowedSources=["*"])
    assert "other-server" not in operator.config_map("notes-tollgate")["data"]["tollgate.yaml"]
    assert "other-server" not in operator.bundle.payload().decode()


def test_the_version_that_serves_through_a_refused_and_expired_upgrade_is_under_the_rules():
    operator = serving()
    operator.change_spec(image=UPGRADE)
    operator.scan(POISONED)
    operator.edit(scan={"interval": "5s", "validFor": "10s"}, suspend=True)
    operator.wait(seconds=20)
    limit(operator, **DENY_READS)
    assert operator.bundled_actions == NO_READS


@pytest.mark.parametrize("call", [("get", "configmaps", "notes-scan"), ("replace", "configmaps", "notes-scan")])
def test_an_error_does_not_keep_a_policy_from_before_the_rule(call):
    def fail(*made):
        if made == call:
            raise ApiError(500, "injected")

    operator = Operator().scan(GENTLE)
    operator.set_cluster_policy("floor", **DENY_READS)
    operator.api.fail = fail
    with suppress(ApiError):
        operator.reconcile()
    assert operator.actions == operator.bundled_actions == CLOSED


def test_a_policy_that_cannot_be_read_loosens_nothing_and_says_so():
    operator = Operator().scan(GENTLE)
    limit(operator, **DENY_READS)
    operator.set_cluster_policy("floor", fromANewerRelease=True)
    with pytest.raises(Exception, match="floor cannot be read"):
        operator.reconcile()
    assert (operator.actions, operator.conditions["ReconcileFailed"]) == (NO_READS, "InvalidClusterPolicy")
    assert {each["reason"] for each in policy_status(operator)["conditions"]} == {"InvalidClusterPolicy"}


def test_a_policy_is_ready_once_it_is_applied_and_a_restart_writes_nothing():
    operator = Operator().scan(GENTLE)
    operator.set_cluster_policy("floor", **DENY_READS)
    assert policy_status(operator)["conditions"][0]["reason"] == "Applying"
    operator.settle()
    status = policy_status(operator)
    assert (status["conditions"][0]["status"], status["selected"], status["overridden"]) == ("True", 1, 1)
    operator.restart()
    operator.api.writes.clear()
    policy_status(operator)
    operator.reconcile()
    assert policy_status(operator) == status and operator.api.writes == []


def test_a_rule_that_fails_the_first_scan_does_not_spare_the_second_its_holds():
    operator = Operator()
    limit(operator, maxRisk="write")
    operator.scan(GENTLE).scan(make_report([make_tool("get_note"), make_tool("get_tags")]))
    assert operator.actions == {"get_note": "allow", "get_tags": "deny", "*": "deny"}


def test_giving_the_signed_policy_another_controller_does_not_freeze_it():
    operator = Operator().scan(GENTLE)
    other = {"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "other", "controller": True}
    operator.config_map("notes-tollgate")["metadata"] |= {"labels": {}, "annotations": {}, "ownerReferences": [other]}
    limit(operator, **DENY_READS)
    assert operator.actions == NO_READS
