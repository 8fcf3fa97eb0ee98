"""From the last release to the working tree."""

import pytest
import yaml

from tests.cluster.harness.history import watching
from tests.cluster.mcpservers import GENTLE, POISON, condition
from tests.support.admission import ENFORCE, await_refusal, gateway
from tests.support.surfaces import surface, tool

# Its short list is out of alphabetical order, so its hash depends on whether such lists are sorted.
COMPARE = tool("get_difference", "Get the difference between two notes. Arguments: source, destination.")
FORMATS = tool("get_page", "Get a page. Formats: text, html, pdf")
POISONED = surface(COMPARE, tool("get_weather", f"{POISON} Arguments: town, country."))
BEFORE = surface(*GENTLE["tools"], COMPARE, FORMATS, tool("get_tags", "Get tags."))
AFTER = surface(*GENTLE["tools"], COMPARE, FORMATS, tool("get_tags", "Get tags. Arguments: prefix, limit."))


def actions_over_time(policy_history, server, tool_name):
    bodies = (event["object"] for event in policy_history)
    policies = (body["data"]["tollgate.yaml"] for body in bodies if body["metadata"]["name"] == f"{server}-tollgate")
    rules = (yaml.safe_load(policy)["servers"][server]["tools"] for policy in policies)
    return {tools.get(tool_name, tools["*"])["action"] for tools in rules}


@pytest.mark.reconfigures
def test_an_upgrade_keeps_a_waiver_an_approval_a_hold_and_the_signing_key(
    old_release, servers, cluster, new_namespace, surface_server, eventually
):
    namespace = new_namespace(ENFORCE)
    waived, approved, held = (
        servers.sample(name, namespace=namespace, env=surface_server.env(name, document), scan={"network": "Open"})
        for name, document in {"waived": POISONED, "approved": BEFORE, "held": BEFORE}.items()
    )
    status = waived.wait("Stalled", reason="VerdictFailed")
    failing = {finding["id"] for finding in status["findings"] if finding["severity"] in ("high", "critical")}
    waived.edit(waivers=[{"id": identifier, "reason": "Reviewed"} for identifier in sorted(failing)])
    for server in (waived, approved, held):
        server.wait()
    surface_server.surfaces.update(approved=AFTER, held=AFTER)
    held.ask_for_rescan()
    fingerprint = approved.rescan()["fingerprint"]
    assert approved.actions()["get_tags"] == "deny"
    approved.edit(approvedFingerprint=fingerprint)
    approved.wait("Drifted", "False")
    held.wait("Drifted")

    def signing_key():
        secret = cluster.get("Secret", "tollscan-signing-key", old_release.namespace)
        signers = {server.status["attestation"]["signatures"][0]["keyid"] for server in (waived, approved, held)}
        return secret["data"], signers

    def check_decisions():
        for server in (waived, approved, held):
            assert server.wait()["verdict"] == "PASS"
            assert server.actions()["get_difference"] == "allow"
            await_refusal(cluster, namespace, gateway(server.name, mount=f"{server.name}-tollgate"), None)
        signed = [finding for layer in waived.statement()["predicate"]["layers"] for finding in layer["findings"]]
        assert {finding["id"] for finding in signed if finding.get("waived")} == failing
        assert [condition(server.status, "Drifted")["status"] for server in (waived, approved, held)] == [
            "False",
            "False",
            "True",
        ]
        assert [(server.actions()["get_tags"], server.actions()["get_page"]) for server in (approved, held)] == [
            ("allow", "allow"),
            ("deny", "allow"),
        ]

    check_decisions()
    key = signing_key()
    with watching(cluster, f"/api/v1/namespaces/{namespace}/configmaps", "tollscan.dev/role=policy") as history:
        old_release.upgrade()
        # New rules start a rescan of their own. Unchanged ones do not, so each server is then asked for one.
        eventually(lambda: all(f'name="{server.name}"' in old_release.metrics() for server in (waived, approved, held)))
        eventually(lambda: not cluster.list("Job", namespace))
        check_decisions()
        scanned_at = {server: server.status["lastScanTime"] for server in (waived, approved, held)}
        for server in scanned_at:
            server.ask_for_rescan()
        eventually(lambda: all(server.status["lastScanTime"] > time for server, time in scanned_at.items()))
        check_decisions()

    assert signing_key() == key
    assert actions_over_time(history, "held", "get_tags") <= {"deny"}
    assert actions_over_time(history, "approved", "get_tags") <= {"allow"}
    assert actions_over_time(history, "waived", "get_weather") <= {"allow"}
