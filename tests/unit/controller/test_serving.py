"""The bundle of every McpServer, and the workload of one that has `spec.gateway`."""

import json
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.reconciling import CLOSED, DRIFTED, GENTLE, HELD, NORMAL, POISONED, Operator
from tests.support.reports import IMAGE, IMAGE_DIGEST, make_report, make_tool
from tollscan.api.times import parse_time
from tollscan.kube.errors import ApiError

OPEN = {"anonymous": True}
UPGRADE = "registry.example.com/notes:2"


def child(operator, plural, name):
    return operator.api.objects.get((plural, "team", name))


def start_pods(operator, **status):
    """Do what the workloads' controllers and the kubelet would."""
    for plural, name in (("deployments", "notes-gateway"), ("statefulsets", "notes-server")):
        if workload := child(operator, plural, name):
            template = deepcopy(workload["spec"]["template"])
            template["metadata"] |= {"namespace": "team", "name": name}
            ready = {"conditions": [{"type": "Ready", "status": "True"}]}
            operator.api.add("pods", template | {"status": status or ready})
    operator.settle()
    return operator


def serving(**spec):
    return start_pods(Operator(gateway=OPEN, **spec).scan(GENTLE))


def served_container(operator):
    return child(operator, "statefulsets", "notes-server")["spec"]["template"]["spec"]["containers"][0]


def test_a_bundle_is_renewed_with_each_scan_and_rolls_no_other_gateway():
    operator = Operator().scan(GENTLE)
    first, digest = operator.bundle, operator.status["policy"]["digest"]
    assert operator.bundled_actions == NORMAL | CLOSED
    assert first.grant.expires_at == parse_time(operator.status["expiresAt"])
    operator.scan(GENTLE)
    assert operator.bundle.issued_at > first.issued_at and operator.bundle.grant.expires_at > first.grant.expires_at
    assert operator.status["policy"]["digest"] == digest and "gateway" not in operator.status


def test_two_bundles_in_one_instant_are_still_in_order():
    operator = Operator().scan(GENTLE)
    first = operator.bundle
    operator.edit(maxRisk="read")
    assert operator.bundle.grant is None and operator.bundle.issued_at > first.issued_at


@pytest.mark.parametrize("damage", [{"data": {}}, {"data": {"bundle.json": "{}"}, "immutable": True}])
def test_an_edited_or_frozen_bundle_is_restored(damage):
    operator = Operator().scan(DRIFTED)
    wanted = operator.bundle.content_digest
    operator.config_map("notes-bundle").update(damage)
    operator.settle()
    assert operator.bundle.content_digest == wanted


def test_a_policy_that_has_the_bundles_name_keeps_it():
    operator = Operator(policy={"configMapName": "notes-bundle"}).scan(GENTLE)
    assert list(operator.config_map("notes-bundle")["data"]) == ["tollgate.yaml"] and "Ready" in operator.conditions
    operator.edit(gateway=OPEN)
    assert operator.conditions["Stalled"] == "GatewayConflict"


def test_a_surface_too_large_for_a_bundle_is_denied_there_and_keeps_its_policy():
    operator = Operator().scan(make_report([make_tool(f"get_{number:0150}") for number in range(2_500)]))
    assert "too much" in operator.bundle.refusal and "Ready" in operator.conditions


def test_ready_waits_for_the_pods_and_says_why():
    operator = Operator(gateway=OPEN)
    operator.settle()
    assert child(operator, "deployments", "notes-gateway") and not child(operator, "statefulsets", "notes-server")
    operator.scan(GENTLE)
    assert served_container(operator)["image"].endswith(f"@{IMAGE_DIGEST}")
    waiting = {"reason": "CreateContainerError", "message": "exec hunter2"}
    start_pods(operator, containerStatuses=[{"name": "gateway", "state": {"waiting": waiting}}])
    assert operator.conditions["Reconciling"] == "GatewayNotReady"
    assert "CreateContainerError" in (message := operator.condition("Ready")["message"]) and "hunter2" not in message
    start_pods(operator)
    assert operator.status["gateway"]["ready"] and "Ready" in operator.conditions


def test_a_server_that_fails_its_first_scan_is_never_started():
    operator = start_pods(Operator(gateway=OPEN).scan(POISONED))
    assert child(operator, "statefulsets", "notes-server") is None and not operator.status["gateway"]["ready"]


@pytest.mark.parametrize("report", [POISONED, DRIFTED])
def test_a_new_verdict_changes_no_pod(report):
    operator = serving()
    operator.finish_scan(report)
    operator.reconcile()
    assert {plural for _, plural, _ in operator.api.writes} <= {"configmaps", "mcpservers", "events"}
    assert operator.bundled_actions == (HELD if report is DRIFTED else CLOSED)


def test_the_old_source_serves_through_a_refused_upgrade_under_the_newest_settings():
    operator = serving()
    operator.edit(image=UPGRADE)
    assert operator.status["gateway"] | {"url": ""} == {"url": "", "ready": True, "source": f"image:{IMAGE}"}
    for _ in range(2):
        operator.scan(POISONED)
        assert (operator.actions, operator.bundled_actions) == (CLOSED, NORMAL | CLOSED)
    assert IMAGE in operator.condition("Ready")["message"]
    operator.edit(policy={"actions": {"read": "deny"}})
    assert operator.bundled_actions["get_note"] == "deny"
    operator.wait(days=7, seconds=-3)
    operator.settle()
    assert operator.bundle.grant is None


def test_once_an_upgrade_was_accepted_its_failure_does_not_bring_back_the_old_source():
    operator = serving()
    operator.edit(image=UPGRADE)
    operator.scan(POISONED)
    operator.edit(waivers=[{"id": POISONED.findings[0].id, "reason": "Reviewed"}])
    assert operator.bundle.grant.source == f"image:{UPGRADE}"
    operator.edit(waivers=None)
    assert operator.bundle.grant is None


def test_a_failure_after_any_edit_but_the_sources_closes_the_gateway():
    operator = serving()
    operator.edit(args=["--verbose"])
    assert operator.scan(POISONED).bundle.grant is None


def test_a_report_from_the_gateway_is_drift_and_brings_rescans_at_a_falling_rate():
    operator, waits = serving(), []
    for _ in range(4):
        scanned_at = parse_time(operator.status["lastScanTime"])
        report = {"scanned_at": scanned_at.isoformat(), "names": ["tools/get_note"]}
        operator.config_map("notes-gateway-state")["data"]["held.json"] = json.dumps(report)
        operator.settle()
        assert operator.conditions["Drifted"] == "ChangedWhileRunning" and operator.scans.request is None
        operator.now = parse_time(operator.status["nextScanTime"])
        waits.append(operator.now - scanned_at)
        operator.scan(GENTLE)
        assert "Drifted" not in operator.conditions
    assert waits == [timedelta(seconds=seconds) for seconds in (10, 30, 90, 270)]


def test_an_edited_workload_is_restored_but_a_restart_stays():
    operator = serving()
    template = child(operator, "statefulsets", "notes-server")["spec"]["template"]
    template["metadata"]["annotations"]["kubectl.kubernetes.io/restartedAt"] = "now"
    template["spec"]["containers"][0]["image"] = UPGRADE
    del operator.api.objects["networkpolicies", "team", "notes-server"]
    operator.settle()
    assert served_container(operator)["image"].endswith(IMAGE_DIGEST)
    assert child(operator, "networkpolicies", "notes-server")["spec"]["policyTypes"] == ["Ingress"]
    assert (
        "now" in child(operator, "statefulsets", "notes-server")["spec"]["template"]["metadata"]["annotations"].values()
    )


def test_someone_elses_deployment_is_neither_replaced_nor_removed():
    operator = Operator(gateway=OPEN)
    theirs = deepcopy(operator.api.add("deployments", {"metadata": {"namespace": "team", "name": "notes-gateway"}}))
    assert operator.scan(GENTLE).conditions["Stalled"] == "GatewayConflict"
    operator.edit(gateway=None)
    assert child(operator, "deployments", "notes-gateway") == theirs and "Ready" in operator.conditions


def test_without_the_charts_value_nothing_runs_and_the_status_names_it():
    operator = Operator(gateway=OPEN)
    operator.restart(manage_gateways=False)
    assert "gateways.managed" in operator.scan(GENTLE).condition("Stalled")["message"]
    assert child(operator, "deployments", "notes-gateway") is None


def test_a_bundle_that_cannot_be_written_is_not_ready_for_a_gateway():
    def fail(verb, plural, name):
        if (verb, name) == ("replace", "notes-bundle"):
            raise ApiError(403, "a rule forbids it")

    operator = serving()
    operator.finish_scan(GENTLE)
    operator.api.fail = fail
    with pytest.raises(ApiError):
        operator.reconcile()
    assert operator.conditions["Stalled"] == "WriteRefused"


def test_the_gateways_pod_settings_lie_on_top_of_the_scans():
    scratch = {"volumes": [{"name": "data", "emptyDir": {}}], "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    claim = {"volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "notes"}}], "runAsUser": 7}
    operator = Operator(scan={"pod": scratch | {"nodeSelector": {"pool": "a"}}}, gateway=OPEN | {"pod": claim})
    pod = child(operator.scan(GENTLE), "statefulsets", "notes-server")["spec"]["template"]["spec"]
    assert pod["volumes"][-1] == {"name": "server-data", "persistentVolumeClaim": {"claimName": "notes"}}
    assert (pod["nodeSelector"], pod["containers"][0]["securityContext"]["runAsUser"]) == ({"pool": "a"}, 7)
    assert pod["automountServiceAccountToken"] is False


@pytest.mark.parametrize("markings", [{}, {"labels": {"tollscan.dev/role": "other"}}])
def test_a_bundle_that_lost_its_markings_still_follows_the_verdict(markings):
    operator = Operator().scan(GENTLE)
    metadata = operator.config_map("notes-bundle")["metadata"]
    metadata |= {"labels": {}, "annotations": {}, "ownerReferences": []} | markings
    operator.scan(POISONED)
    assert operator.bundled_actions == CLOSED


def test_a_bundle_whose_name_is_given_to_the_policy_still_follows_the_verdict():
    operator = Operator().scan(GENTLE)
    operator.edit(policy={"configMapName": "notes-bundle"}, maxRisk="read")
    assert operator.bundled_actions == CLOSED and operator.conditions["Stalled"] == "ConfigMapConflict"


def test_the_accepted_digest_serves_on_when_its_tag_moves_to_one_that_fails():
    operator = serving()
    operator.finish_scan(POISONED)
    finished = operator.scans.finished
    moved = finished.result.model_copy(update={"image_digest": "sha256:" + "b" * 64})
    operator.scans.finished = replace(finished, result=moved)
    operator.settle()
    assert (operator.actions, operator.bundled_actions) == (CLOSED, NORMAL | CLOSED)
    assert served_container(operator)["image"].endswith(IMAGE_DIGEST)


def test_a_refused_server_that_runs_stays_isolated():
    operator = serving(port=8000).scan(POISONED)
    del operator.api.objects["networkpolicies", "team", "notes-server"]
    operator.settle()
    assert child(operator, "networkpolicies", "notes-server")
