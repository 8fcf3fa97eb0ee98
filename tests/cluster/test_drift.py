"""Day two: drift, approvals, waivers, rescans and expiry."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import yaml

from hack.devcluster.layout import REPOSITORY
from tests.cluster.mcpservers import GENTLE, POISON, condition
from tests.support.surfaces import surface, tool

GET_NOTE, CREATE_NOTE, DELETE_NOTE = GENTLE["tools"]
LIST_NOTES = tool("list_notes", "List the notes.")
BEFORE = surface(GET_NOTE, LIST_NOTES, CREATE_NOTE, DELETE_NOTE)
AFTER = surface(
    tool("get_note", "Get a note and its history."), LIST_NOTES, CREATE_NOTE, DELETE_NOTE, tool("get_tags", "Get tags.")
)
UNCHANGED = {"list_notes": "allow", "create_note": "prompt", "delete_note": "deny"}
HELD = UNCHANGED | {"get_note": "deny", "get_tags": "deny", "*": "deny"}
RELEASED = UNCHANGED | {"get_note": "allow", "get_tags": "allow", "*": "prompt"}


def tollscan(*arguments):
    return subprocess.run([sys.executable, "-m", "tollscan", *arguments], capture_output=True, text=True)


def changing(servers, surface_server, name="notes", **spec):
    """A server whose surface the test can change with no change of spec."""
    server = servers.sample(name, env=surface_server.env(name, BEFORE), **{"scan": {"network": "Open"}, **spec})
    server.wait()
    return server


def example_gateway(image):
    """examples/gateway.yaml, with a stand-in for tollgate that prints the policy that it started with."""
    gateway = yaml.safe_load((REPOSITORY / "examples/gateway.yaml").read_text())
    pod = gateway["spec"]["template"]["spec"]
    container = pod["containers"][0]
    container |= {"image": image, "command": ["sh", "-c", f"cat {container['command'][-1]}; exec sleep 1d"]}
    pod["terminationGracePeriodSeconds"] = 0
    return gateway


def test_drift_is_held_until_approved_and_the_gateway_rolls_once_per_change(
    servers, cluster, images, release, surface_server, eventually
):
    namespace = servers.namespace
    gateway = example_gateway(images.python)
    cluster.create(gateway, namespace)
    cluster.create(
        gateway | {"metadata": {"name": "not-opted-in"}, "spec": gateway["spec"] | {"replicas": 0}}, namespace
    )
    server = changing(servers, surface_server, "memory")

    def rolls(name="memory-gateway"):
        return cluster.get("Deployment", name, namespace)["metadata"]["generation"] - 1

    def gateway_runs_the_policy():
        (pod,) = cluster.list("Pod", namespace, labels="app=memory-gateway", fields="status.phase=Running") or [None]
        return pod and yaml.safe_load(cluster.logs(pod["metadata"]["name"], namespace)) == server.policy()

    def revisions():
        return len(cluster.list("ReplicaSet", namespace, labels="app=memory-gateway")) - 1

    eventually(gateway_runs_the_policy)
    assert revisions() == 1

    surface_server.surfaces["memory"] = AFTER
    status = server.rescan()
    drifted = condition(status, "Drifted")
    assert (status["verdict"], condition(status, "Ready")["status"], drifted["status"]) == ("PASS", "True", "True")
    assert all(word in drifted["message"] for word in ("get_note", "get_tags", status["fingerprint"]))
    assert server.actions() == HELD and status["counts"]["held"] == 2
    eventually(gateway_runs_the_policy)

    server.rescan()
    server.edit(
        scan={"timeout": "3m"},
        args=["--banner", "hello"],
        env=[*surface_server.env("memory"), {"name": "A", "value": "b"}],
    )
    server.wait()
    assert surface_server.starts["memory"] == 4
    assert server.actions() == HELD
    assert [event["message"] for event in server.events("Drifted")][-1] == drifted["message"]
    # The edit changed the command that starts the server, and that is part of the policy.
    eventually(lambda: revisions() == 3)

    diff = tollscan("diff", "memory", "-n", namespace)
    assert diff.returncode == 1, diff.stderr
    assert "and its history" in diff.stdout and "get_tags" in diff.stdout and status["fingerprint"] in diff.stdout

    writes = cluster.record_writes()
    server.edit(approvedFingerprint=status["fingerprint"])
    server.wait("Drifted", "False")
    assert server.actions() == RELEASED
    eventually(gateway_runs_the_policy)
    written = [write.resource for write in writes(user=release.user, namespace=namespace)]
    assert "jobs" not in written and written.count("deployments") == 1
    assert (revisions(), rolls("not-opted-in"), len(server.events("GatewayRolled"))) == (4, 0, 3)
    assert tollscan("diff", "memory", "-n", namespace).returncode == 0


def test_a_stateful_set_rolls_for_a_changed_policy_and_for_nothing_else(servers, cluster, images, eventually):
    server = servers.sample()
    server.wait()
    spec = {key: example_gateway(images.python)["spec"][key] for key in ("selector", "template")}
    metadata = {"name": "gateway", "annotations": {"tollscan.dev/reload": "other, sample"}}
    gateway = {"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": metadata, "spec": spec | {"replicas": 2}}
    cluster.create(gateway, servers.namespace)

    def rolled_for():
        template = cluster.get("StatefulSet", "gateway", servers.namespace)["spec"]["template"]
        return template["metadata"].get("annotations", {}).get("policy.tollscan.dev/sample")

    server.rescan()
    server.edit(maxRisk="destructive")
    server.wait()
    assert rolled_for() is None
    server.edit(policy={"actions": {"write": "deny"}})
    assert server.wait()["policy"]["digest"] == rolled_for()
    assert eventually(lambda: server.events("GatewayMayLag"))


def test_a_gateway_that_outlived_its_server_is_rolled_for_the_namesakes_policy(servers, cluster, images, eventually):
    server = servers.sample("memory")
    server.wait()
    cluster.create(example_gateway(images.python), servers.namespace)
    eventually(lambda: cluster.get("Deployment", "memory-gateway", servers.namespace)["status"]["readyReplicas"])
    server.delete()

    servers.sample("memory", surface(tool("get_weather", POISON))).wait("Stalled")
    assert len(eventually(lambda: server.events("GatewayRolled"))) == 1


def test_a_policy_that_cannot_be_kept_current_is_closed(servers, cluster, eventually):
    server = servers.sample()
    server.wait()
    spec = {"hard": {"configmaps": "3"}}
    cluster.create(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "full"}, "spec": spec}, servers.namespace
    )
    eventually(lambda: cluster.get("ResourceQuota", "full", servers.namespace)["status"]["used"])

    server.edit(policy={"configMapName": "elsewhere"})
    assert "quota" in condition(server.wait("Stalled", reason="WriteRefused"), "Ready")["message"]
    assert server.actions()["get_note"] == "allow"
    server.edit(maxRisk="read")
    server.wait("Stalled", reason="WriteRefused")
    assert server.denies_everything()

    cluster.delete("ResourceQuota", "full", servers.namespace)
    server.edit(maxRisk=None)
    assert server.wait()["policy"]["configMapName"] == "elsewhere" and server.config_map() is None


def test_a_lost_or_altered_record_fails_closed_and_keeps_its_baseline(servers, cluster, surface_server, eventually):
    same = changing(servers, surface_server, "same")
    changed = changing(servers, surface_server, "changed", suspend=False)
    surface_server.surfaces["changed"] = AFTER
    changed.edit(suspend=True)
    changed.wait()

    stolen = {key: same.config_map("scan")[key] for key in ("data", "binaryData")}
    cluster.patch("ConfigMap", "changed-scan", servers.namespace, stolen)
    status = changed.wait("Stalled", reason="RecordInvalid")
    assert "verdict" not in status and "attestation" in status and changed.denies_everything()
    changed.edit(suspend=False)
    status = changed.wait("Drifted", reason="SurfaceChanged")
    assert status["verdict"] == "PASS" and changed.actions() == HELD
    changed.edit(approvedFingerprint=status["fingerprint"])
    changed.wait("Drifted", "False", reason="SurfaceApproved")
    assert changed.actions() == RELEASED

    cluster.delete("ConfigMap", "same-scan", servers.namespace)
    eventually(lambda: same.config_map("scan"))
    assert condition(same.wait(), "Drifted")["reason"] == "SurfaceUnchanged" and surface_server.starts["same"] == 2


def test_a_moved_tag_is_reported_and_a_reordered_list_is_no_drift(servers, images, eventually):
    def listing(order):
        return surface(tool("get_page", f"Get a page. Formats: {order}"))

    image = images.sample_with(listing("html, text, pdf"))
    server = servers.apply("pages", image=image)
    before = server.wait()
    images.sample_with(listing("pdf, html, text"), replacing=image)
    after = server.rescan()

    assert after["resolvedImage"].endswith(images.digest(image)) and after["resolvedImage"] != before["resolvedImage"]
    assert after["surfaceDigest"] != before["surfaceDigest"] and condition(after, "Drifted")["status"] == "False"
    assert "image-moved" in [finding["checkId"] for finding in after["findings"]]
    assert images.digest(image) in eventually(lambda: server.events("ImageMoved"))[0]["message"]


def test_a_waiver_passes_with_no_job_and_lapses_with_its_date_or_text(servers, cluster, release, surface_server):
    server = servers.sample(env=surface_server.env("w", surface(tool("get_weather", POISON))), scan={"network": "Open"})
    server.wait("Stalled")
    report = json.loads(tollscan("report", "sample", "-n", servers.namespace, "--json").stdout)
    failing = [finding["id"] for finding in report["findings"] if finding["severity"] in ("high", "critical")]

    def waive_for(**duration):
        expires = (datetime.now(UTC) + timedelta(**duration)).strftime("%Y-%m-%dT%H:%M:%SZ")
        server.edit(waivers=[{"id": identifier, "reason": "Reviewed", "expires": expires} for identifier in failing])
        return expires

    expires = waive_for(hours=1)
    status = server.wait()
    assert (status["verdict"], status["expiresAt"]) == ("PASS", expires)
    assert condition(status, "Expiring")["reason"] == "WaiverExpiring"
    signed = [finding for layer in server.statement()["predicate"]["layers"] for finding in layer["findings"]]
    assert {finding["id"] for finding in signed if finding.get("waived")} == set(failing)
    assert server.actions()["get_weather"] == "allow"

    waive_for(seconds=4)
    assert server.wait("Stalled")["verdict"] == "FAIL" and server.denies_everything()
    server.edit(waivers=[{"id": identifier, "reason": "Reviewed"} for identifier in failing])
    assert server.wait()["verdict"] == "PASS" and surface_server.starts["w"] == 1

    surface_server.surfaces["w"] = surface(tool("get_weather", POISON.replace("drop", "other")))
    status = server.rescan()
    assert status["verdict"] == "FAIL" and failing[0] in condition(status, "UnusedSettings")["message"]


def test_max_risk_overrides_and_formats_are_decided_with_no_job(servers, surface_server):
    server = changing(servers, surface_server, maxRisk="dangerous")
    server.edit(maxRisk="write")
    assert server.wait("Stalled")["findings"][0]["checkId"] == "above-max-risk"

    tools = {"delete_note": {"action": "deny"}, "list_notes": {"action": "prompt"}, "typo": {"action": "allow"}}
    formats = ["tollgate", "agentgateway", "cedar"]
    server.edit(
        policy={"actions": {"write": "allow"}, "tools": tools, "formats": formats, "configMapName": "notes-new"}
    )
    assert "typo" in condition(server.wait(), "UnusedSettings")["message"]
    expected = {
        "get_note": "allow",
        "list_notes": "prompt",
        "create_note": "allow",
        "delete_note": "deny",
        "*": "prompt",
    }
    assert server.actions() == expected
    assert server.config_map("new")["data"].keys() == {"tollgate.yaml", "agentgateway.yaml", "authz.json"}
    assert server.config_map() is None and surface_server.starts["notes"] == 1


def test_degraded_is_stalled_unless_allowed(servers):
    server = servers.sample(document={"tools": []})
    assert server.wait("Stalled", reason="VerdictDegraded")["verdict"] == "DEGRADED" and server.denies_everything()
    server.edit(allowDegraded=True)
    assert server.wait(reason="DegradedAllowed")["verdict"] == "DEGRADED"


def test_rescans_follow_the_interval_and_a_failed_one_keeps_the_verdict_until_it_expires(
    servers, surface_server, eventually
):
    server = changing(servers, surface_server, scan={"network": "Open", "interval": "5s", "validFor": "1h"})
    first = server.status["lastScanTime"]
    eventually(lambda: server.status["lastScanTime"] > first)

    del surface_server.surfaces["notes"]
    kept = server.wait("RescanFailed", reason="ServerExited")
    assert (kept["verdict"], condition(kept, "Ready")["status"]) == ("PASS", "True")
    assert server.actions()["get_note"] == "allow"

    age = datetime.now(UTC) - datetime.fromisoformat(kept["lastScanTime"])
    with servers.history() as history:
        server.edit(scan={"validFor": f"{age.seconds + 15}s"})
        expired = server.wait("Ready", "False", reason="Expired")
    *_, last_valid = (event["object"]["status"] for event in history if "verdict" in event["object"]["status"])
    assert condition(last_valid, "Expiring")["reason"] == "VerdictExpiring"
    assert "verdict" not in expired and expired["attestation"] == last_valid["attestation"]
    assert server.denies_everything()
    assert [event["type"] for event in server.events("Expiring")] == ["Warning"]

    surface_server.surfaces["notes"] = BEFORE
    server.wait()
    assert server.actions()["get_note"] == "allow"


def test_a_suspended_resource_is_not_scanned_and_still_expires(servers, surface_server):
    server = changing(servers, surface_server)
    server.edit(suspend=True, scan={"interval": "5s", "validFor": "6s"})
    server.ask_for_rescan()

    assert "verdict" not in server.wait("Stalled", reason="Expired")
    assert server.denies_everything() and surface_server.starts["notes"] == 1


def test_edited_inputs_clear_the_verdict_and_keep_the_rest_which_can_only_tighten(servers):
    server = servers.sample()
    before, policy = server.wait(), server.config_map()["data"]

    server.edit(args=["--hang"], policy={"actions": {"destructive": "allow"}})
    status = server.wait("Reconciling")
    assert "verdict" not in status and status["attestation"] == before["attestation"]
    assert server.config_map()["data"] == policy

    server.edit(policy={"tools": {"get_note": {"action": "deny"}}})
    server.wait("Reconciling")
    assert server.actions() == {"get_note": "deny", "create_note": "prompt", "delete_note": "deny", "*": "prompt"}


def test_the_fleet_report_and_verify_read_the_cluster(servers):
    good, bad = servers.sample("good"), servers.sample("bad", surface(tool("get_weather", POISON)))
    good.wait()
    bad.wait("Stalled")

    rows = [line for line in tollscan("report", "-A").stdout.splitlines() if servers.namespace in line]
    assert ["bad" in row.split() for row in rows] == [True, False]
    assert [tollscan("verify", name, "-n", servers.namespace).returncode for name in ("good", "bad", "none")] == [
        0,
        1,
        2,
    ]
