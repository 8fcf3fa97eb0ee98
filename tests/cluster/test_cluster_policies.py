"""ClusterMcpPolicies, against a tenant who has every right in one namespace."""

import json
import subprocess
import sys
from contextlib import suppress
from datetime import timedelta

import pytest
import yaml

from tests.cluster.harness.api import ApiError, NotFound
from tests.cluster.mcpservers import GENTLE, POISON, manifest, surface_env
from tests.support.admission import ENFORCE, await_refusal, gateway
from tests.support.relay import text_of
from tests.support.surfaces import surface, tool
from tollscan.api import names
from tollscan.api.times import parse_time

SECRETIVE = surface(*GENTLE["tools"], tool("get_secret_note", "Get a private note."))
FLOOR = {
    "get_note": "allow",
    "create_note": "prompt",
    "delete_note": "deny",
    "get_secret_note": "deny",
    "*": "deny",
}


@pytest.fixture
def limit(cluster, namespace):
    """Applies a policy named like the test's namespace, which by default is all that it selects."""

    def apply(**spec):
        spec.setdefault("namespaceSelector", {"matchLabels": {"kubernetes.io/metadata.name": namespace}})
        policy = {"apiVersion": names.API_VERSION, "kind": names.POLICY_KIND, "metadata": {"name": namespace}}
        cluster.apply(policy | {"spec": spec})
        return policy | {"spec": spec}

    yield apply
    with suppress(NotFound):
        cluster.delete(names.POLICY_KIND, namespace)


def test_no_field_of_a_mcpserver_gets_a_tenant_under_the_rules(servers, cluster, images, limit, surface_server):
    namespace = servers.namespace
    limit(
        maxRisk="destructive",
        actions={"write": "prompt", "destructive": "deny"},
        denyTools=["*_secret*"],
        allowedSources=[images.sample.partition("/")[0] + "/*"],
        onDrift="Hold",
        allowDegraded=False,
        maxValidFor="48h",
        waivers={"maxSeverity": "medium"},
    )
    cluster.kubectl("-n", namespace, "create", "rolebinding", "tenant", "--clusterrole=cluster-admin", "--user=tenant")
    loosest = {
        "maxRisk": "dangerous",
        "allowDegraded": True,
        "onDrift": "Accept",
        "scan": {"interval": "800000h", "validFor": "900000h", "network": "Open"},
        "policy": {
            "command": ["other-server"],
            "actions": dict.fromkeys(("safe", "read", "write", "destructive", "dangerous", "unknown"), "allow"),
            "tools": {name: {"action": "allow"} for name in FLOOR},
        },
    }
    server = servers.sample(env=surface_server.env("live", SECRETIVE), **loosest)

    def edit_as_tenant(**spec):
        patch = json.dumps({"spec": spec})
        cluster.kubectl("--as=tenant", "-n", namespace, "patch", "mcpscan", server.name, "--type=merge", "-p", patch)

    status = server.wait()
    assert server.actions() == FLOOR and "other-server" not in json.dumps(server.policy())
    assert parse_time(status["expiresAt"]) - parse_time(status["lastScanTime"]) == timedelta(hours=48)
    (applied,) = status["clusterPolicies"]
    rules = ["actions", "allowDegraded", "allowedSources", "denyTools", "maxValidFor", "onDrift"]
    assert (applied["name"], [each["rule"] for each in applied["overrides"]]) == (namespace, rules)

    surface_server.surfaces["live"] = surface(*SECRETIVE["tools"], tool("get_tags", "Get the tags."))
    server.rescan()
    assert server.actions()["get_tags"] == "deny"

    for worse in (tool("get_weather", POISON), tool("run_python", "Execute arbitrary Python code.")):
        surface_server.surfaces["live"] = surface(*SECRETIVE["tools"], worse)
        status = server.rescan()
        waivers = [{"id": finding["id"], "reason": "Trust me"} for finding in status["findings"]]
        edit_as_tenant(waivers=waivers, approvedFingerprint=status["fingerprint"])
        server.wait("Stalled", reason="VerdictFailed")
        assert server.denies_everything()

    with servers.history() as history:
        for source in ({"image": "elsewhere.invalid/notes"}, {"image": None, "npm": "notes"}):
            edit_as_tenant(**source)
            server.wait("Stalled", reason="SourceNotAllowed")
    assert servers.jobs() == [] and not any(each["object"]["status"].get("lastFailure") for each in history)

    for verb in ("create", "update", "delete"):
        assert cluster.kubectl("--as=tenant", "auth", "can-i", verb, "mcppolicy", check=False).stdout.strip() == "no"


def test_a_tighter_rule_reaches_a_running_gateway_and_a_suspended_server_with_no_job(
    servers, cluster, limit, eventually
):
    namespace = servers.namespace
    served, suspended = servers.sample(gateway={"anonymous": True}), servers.sample("suspended")
    suspended.wait()
    suspended.edit(suspend=True)
    scanned_at = served.wait()["lastScanTime"]
    client = served.connect()
    selector = {"matchLabels": {"rules": namespace}}

    def counts():
        policy = cluster.get(names.POLICY_KIND, namespace)
        assert policy["status"]["observedGeneration"] == policy["metadata"]["generation"]
        return policy["status"]["selected"], policy["status"]["overridden"]

    limit(denyTools=["get_*"], mode="Audit", namespaceSelector=selector)
    eventually(lambda: counts() == (0, 0))
    cluster.patch("Namespace", namespace, None, {"metadata": {"labels": selector["matchLabels"]}})
    eventually(lambda: counts() == (2, 2))
    assert "isError" not in client.call("get_note")

    limit(denyTools=["get_*"], namespaceSelector=selector)
    eventually(lambda: client.tools() == ["create_note"])
    assert "denied" in text_of(client.call("get_note"))
    cluster.kubectl("wait", f"mcppolicy/{namespace}", "--for=condition=Ready")
    assert suspended.actions()["get_note"] == "deny"
    assert served.status["lastScanTime"] == scanned_at and servers.jobs() == []


def test_scan_f_gives_the_clusters_verdicts_and_decisions(servers, images, limit, tmp_path):
    policy = limit(maxRisk="destructive", actions={"read": "prompt"}, denyTools=["*_secret*"])
    surfaces = {"notes": SECRETIVE, "runner": surface(tool("run_python", "Execute arbitrary Python code."))}
    documents, words = [policy], ["-f", tmp_path / "all.yaml", "-g", "--json"]
    for name, document in surfaces.items():
        spec = {"image": images.sample, "env": surface_env(document)}
        documents.append(manifest(name, spec, namespace=servers.namespace))
        (tmp_path / name).write_text(json.dumps(document))
        words += ["--surface", f"{name}={tmp_path / name}"]
    applied = [servers.sample(name, document) for name, document in surfaces.items()]
    (tmp_path / "all.yaml").write_text(yaml.safe_dump_all(documents))
    scan = subprocess.run([sys.executable, "-m", "tollscan", "scan", *words], capture_output=True, check=False)
    result = json.loads(scan.stdout)
    sections = yaml.safe_load(result["config"])["servers"]
    for server, scanned, condition in zip(applied, result["servers"], ("Ready", "Stalled"), strict=True):
        assert server.wait(condition)["verdict"] == scanned["verdict"]
        assert server.policy()["servers"][server.name]["tools"] == sections[server.name]["tools"]


def test_the_api_server_refuses_a_mistake_by_name(limit, release):
    with pytest.raises(ApiError, match="maxValidFor must be at least"):
        limit(maxValidFor="1s")


@pytest.mark.exclusive
def test_admission_refuses_a_verdict_from_before_a_rule_while_the_operator_is_down(servers, cluster, release, limit):
    namespace = servers.namespace
    cluster.patch("Namespace", namespace, None, {"metadata": {"labels": ENFORCE}})
    servers.sample("notes").wait()
    await_refusal(cluster, namespace, gateway("notes"), None)
    release.stop()
    limit(denyTools=["get_*"])
    await_refusal(cluster, namespace, gateway("notes"), "RulesChanged")
    release.start()
    await_refusal(cluster, namespace, gateway("notes"), None)
