"""The chart's ValidatingAdmissionPolicies, in a release with no webhook."""

import json

import pytest

from tests.cluster.harness.values import APPROVERS
from tests.support.admission import ENFORCE, FAILING, WARN, container, gateway, mcpserver, refusal, scanned
from tollscan.api.images import ImageReference

pytestmark = pytest.mark.exclusive("hardened")

ATTACH_REFUSAL = "may attach only to the scanner and the server of a scan pod"
WAIVER = {"id": "hidden-text:1", "reason": "reviewed"}
FINGERPRINT = "sha256:" + "1" * 64


@pytest.fixture
def policies(cluster, release, eventually):
    waived = mcpserver("waived", "example.invalid/server:1", waivers=[WAIVER])
    # The API server loads policies about once a second.
    eventually(lambda: "is reserved" in (refusal(cluster, "default", waived) or ""))
    return release


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_the_operator_attaches_only_to_scan_pods(cluster, policies, namespace, method):
    containers = [container(name=name) for name in ("scanner", "server", "proxy")]
    for name in ("ordinary", "tollscan-scan-abc"):
        cluster.create(gateway(containers=containers) | {"metadata": {"name": name}}, namespace)

    def attach(pod, container_name, user=f"{policies.user}tollscan"):
        path = f"/api/v1/namespaces/{namespace}/pods/{pod}/attach?stdout=true&container={container_name}"
        verb = ["get"] if method == "GET" else ["create", "--filename=-"]
        return cluster.kubectl(*verb, f"--raw={path}", *([f"--as={user}"] if user else []), check=False).stderr

    assert ATTACH_REFUSAL in attach("ordinary", "server")
    assert ATTACH_REFUSAL in attach("tollscan-scan-abc", "proxy")
    assert ATTACH_REFUSAL in attach("tollscan-scan-abc", "")
    # The pods are not scheduled, which the API server notices only after admission.
    assert "does not have a host assigned" in attach("tollscan-scan-abc", "scanner")
    assert "does not have a host assigned" in attach("tollscan-scan-abc", "server")
    assert "does not have a host assigned" in attach("ordinary", "server", user=None)


def test_the_status_policy(cluster, policies, new_namespace, images, eventually):
    enforced, warned, plain = new_namespace(ENFORCE), new_namespace(WARN), new_namespace()
    assert refusal(cluster, enforced, gateway()) is None
    for namespace in (enforced, warned, plain):
        cluster.create(mcpserver("waiting", images.sample, suspend=True), namespace)
    cluster.create(mcpserver("good", images.sample), enforced)
    scanned(cluster, enforced, "failed", images.sample, "FAIL", **FAILING)
    pinned = eventually(lambda: cluster.get("McpServer", "good", enforced)["status"]["resolvedImage"])
    other = ImageReference.parse(pinned).pinned("sha256:" + "2" * 64)

    def outcome(pod, namespace=enforced):
        return refusal(cluster, namespace, pod) or "admitted"

    eventually(lambda: "has the verdict FAIL" in outcome(gateway("failed")))
    eventually(lambda: outcome(gateway("good", pinned, mount="good-tollgate")) == "admitted")
    assert "has the verdict FAIL" in outcome(gateway(mount="failed-tollgate"))
    assert "has the verdict none" in outcome(gateway("waiting"))
    assert f"Use {pinned}" in outcome(gateway("good", other))
    assert outcome(gateway("good", images.sample)) == outcome(gateway(mount="settings")) == "admitted"
    assert outcome(gateway("waiting"), warned) == "admitted" and "has the verdict none" in cluster.warnings[0]
    assert outcome(gateway("waiting"), plain) == "admitted" and cluster.warnings == []

    cluster.create(gateway("good", pinned), enforced)
    cluster.patch("McpServer", "good", enforced, {"spec": {"args": ["--tools=1"], "suspend": True}})
    eventually(lambda: "has the verdict none" in outcome(gateway("good")))
    cluster.patch("Pod", "gateway", enforced, {"metadata": {"annotations": {"still": "editable"}}})


LOOSENING = [
    ("waivers", {}, {"waivers": [WAIVER]}),
    ("waivers", {"waivers": [WAIVER | {"expires": "2030-01-01"}]}, {"waivers": [WAIVER]}),
    ("approvedFingerprint", {}, {"approvedFingerprint": FINGERPRINT}),
    ("approvedFingerprint", {"approvedFingerprint": FINGERPRINT}, {"approvedFingerprint": None}),
    ("policy.actions", {}, {"policy": {"actions": {"destructive": "allow"}}}),
    ("policy.tools", {"policy": {"tools": {"drop": {"action": "deny"}}}}, {"policy": None}),
    ("policy.command", {}, {"policy": {"command": ["other"]}}),
    ("maxRisk", {"maxRisk": "read"}, {"maxRisk": None}),
    ("allowDegraded", {}, {"allowDegraded": True}),
    ("scan.validFor", {}, {"scan": {"validFor": "200h"}}),
    ("onDrift", {}, {"onDrift": "Accept"}),
    ("onDrift", {"onDrift": "Fail"}, {"onDrift": "Hold"}),
]


def test_loosening_is_reserved_for_the_group(cluster, policies, namespace):
    cluster.kubectl("-n", namespace, "create", "role", "edit", "--verb=*", "--resource=mcpservers.tollscan.dev")
    cluster.kubectl("-n", namespace, "create", "rolebinding", "edit", "--role=edit", "--user=developer")

    def attempt(*arguments, groups=(), stdin=None):
        identity = ["--as=developer", *(f"--as-group={group}" for group in groups)]
        return cluster.kubectl("-n", namespace, *identity, *arguments, stdin=stdin, check=False).stderr

    def create(name, groups=(), **spec):
        manifest = mcpserver(name, "example.invalid/server:1", suspend=True, **spec)
        return attempt("create", "--filename=-", groups=groups, stdin=json.dumps(manifest))

    def edit(name, spec, groups=()):
        return attempt("patch", "mcpscan", name, "--type=merge", "--patch", json.dumps({"spec": spec}), groups=groups)

    assert create("strict", maxRisk="read", onDrift="Fail") == ""
    assert f"waivers is reserved. Ask a member of the group {APPROVERS}" in create("waived", waivers=[WAIVER])
    for number, (field, before, change) in enumerate(LOOSENING):
        assert create(f"server-{number}", [APPROVERS], **before) == ""
        assert f"this change to {field} is reserved" in edit(f"server-{number}", change)
    assert edit("server-0", {"waivers": [WAIVER], "allowDegraded": True, "onDrift": "Accept"}, [APPROVERS]) == ""
    assert edit("server-0", {"image": "example.invalid/server:2"}) == ""
    assert edit("server-0", {"waivers": [], "allowDegraded": False, "onDrift": "Hold", "maxRisk": "write"}) == ""
