"""Following other operators' resources, and writing the policy working group's reports.

Their CRDs are stand-ins that accept anything, unless --foreign-crds names a folder with the real ones.
"""

import json
from pathlib import Path

import pytest
import yaml

from tests.cluster.mcpservers import GENTLE, POISON, surface_env
from tests.support.surfaces import surface, tool
from tollscan.translators.kinds import KINDS

HTTP = ["--http", "9000"]


@pytest.fixture
def install_crd(cluster, pytestconfig, eventually):
    installed = []

    def install(group, kind, plural, version):
        name = f"{plural}.{group}"
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        versions = [{"name": version, "served": True, "storage": True, "schema": schema}]
        spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions}
        metadata = {"name": name, "annotations": {"api-approved.kubernetes.io": "unapproved, for a test"}}
        crd = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition", "metadata": metadata}
        crd["spec"] = spec
        if folder := pytestconfig.getoption("foreign_crds"):
            crd = yaml.safe_load(Path(folder, f"{group}_{plural}.yaml").read_text())
        cluster.kubectl("apply", "--server-side", "-f", "-", stdin=json.dumps(crd))
        installed.append(name)
        # `kubectl wait` fails outright on a CRD that has no conditions yet.
        wait = ("wait", f"crd/{name}", "--for=condition=Established")
        eventually(lambda: cluster.kubectl(*wait, check=False).returncode == 0)

    yield install
    for name in installed:
        cluster.kubectl("delete", "crd", name, "--wait=false")


def descriptions(image, url, document):
    """For each kind, the version and the spec of a server that declares `document`."""
    env = surface_env(document)
    source = {"type": "ContainerImage", "containerImage": {"ref": image}}
    deployment = {"image": image, "env": {each["name"]: each["value"] for each in env}}
    return {
        ("toolhive.stacklok.dev", "MCPServer"): ("v1beta1", {"image": image, "env": env}),
        ("toolhive.stacklok.dev", "MCPRemoteProxy"): ("v1beta1", {"remoteUrl": url}),
        ("kagent.dev", "MCPServer"): ("v1alpha1", {"deployment": deployment, "transportType": "stdio"}),
        ("kagent.dev", "RemoteMCPServer"): ("v1alpha2", {"url": url, "description": "Notes"}),
        ("mcp.x-k8s.io", "MCPServer"): (
            "v1alpha1",
            {"source": source, "config": {"port": 9000, "arguments": HTTP, "env": env}},
        ),
    }


@pytest.mark.exclusive
def test_each_kind_is_followed_from_before_its_crd_exists(servers, cluster, images, install_crd):
    namespace = servers.namespace
    followers = {
        (group, kind): servers.apply(f"f{number}", sourceRef={"apiGroup": group, "kind": kind, "name": "theirs"})
        for number, (group, kind) in enumerate(KINDS)
    }
    for follower in followers.values():
        follower.wait("Reconciling", reason="SourceNotFound")

    for name, document, verdict in (("good", GENTLE, "Ready"), ("bad", surface(tool("get_note", POISON)), "Stalled")):
        cluster.serve(name, namespace, images.sample, 9000, args=HTTP, env=surface_env(document))
        described = descriptions(images.sample, f"http://{name}.{namespace}.svc:9000/mcp", document)
        for (group, kind), (version, spec) in described.items():
            if name == "good":
                install_crd(group, kind, KINDS[group, kind].plural, version)
            theirs = {"apiVersion": f"{group}/{version}", "kind": kind, "metadata": {"name": "theirs"}, "spec": spec}
            cluster.kubectl("apply", "-n", namespace, "--validate=strict", "-f", "-", stdin=json.dumps(theirs))
        for follower in followers.values():
            follower.wait(verdict, reason="Passed" if name == "good" else "VerdictFailed")
            assert follower.denies_everything() == (name == "bad")


@pytest.mark.reconfigures
@pytest.mark.parametrize(
    "crd",
    [
        ("wgpolicyk8s.io", "PolicyReport", "policyreports", "v1alpha2"),
        pytest.param(("openreports.io", "Report", "reports", "v1alpha1"), marks=pytest.mark.slow),
    ],
    ids=lambda crd: crd[0],
)
def test_a_report_follows_its_server_and_is_not_written_again(servers, cluster, release, install_crd, eventually, crd):
    group, _, plural, version = crd
    install_crd(*crd)
    release.configure({"policyReports": {"enabled": True, "api": group}})
    server = servers.sample("notes", surface(tool("get_note", POISON)))
    findings = server.wait("Stalled", reason="VerdictFailed")["findings"]
    path = f"/apis/{group}/{version}/namespaces/{server.namespace}/{plural}/tollscan-notes"

    eventually(lambda: cluster.request("GET", path)["summary"]["fail"] == 1 + len(findings))
    writes = cluster.record_writes()
    server.edit(waivers=[{"id": finding["id"], "reason": "A quotation"} for finding in findings])
    eventually(lambda: cluster.request("GET", path)["summary"]["pass"] == 1)
    server.edit(suspend=True)
    server.wait()
    assert cluster.request("GET", path)["scope"]["uid"] == server.read()["metadata"]["uid"]
    assert [write.verb for write in writes(user=release.user) if write.resource == plural] == ["update"]
