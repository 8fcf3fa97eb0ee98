"""What GitOps tools need of a resource."""

import json
import re
from functools import cache
from itertools import groupby

import celpy
import pytest
import yaml

from hack.devcluster.layout import REPOSITORY
from tests.cluster.harness.waiting import DEADLINE
from tests.cluster.mcpservers import GENTLE, POISON, Server, condition, manifest, surface_env
from tests.support.argocd import GUIDE, argocd_health
from tests.support.surfaces import surface, tool

POISONED = surface(tool("get_weather", POISON))


@cache
def flux_programs():
    """The guide's expressions, in the order in which Flux evaluates them."""
    (block,) = re.findall(r"```yaml\n(spec:\n  healthChecks.*?)```", GUIDE.read_text(), re.DOTALL)
    (expressions,) = yaml.safe_load(block)["spec"]["healthCheckExprs"]
    environment, states = celpy.Environment(), ("inProgress", "failed", "current")
    return {state: environment.program(environment.compile(expressions[state])) for state in states}


def flux_health(resource):
    variables = {key: celpy.json_to_cel(value) for key, value in resource.items()}
    return next((state for state, program in flux_programs().items() if program.evaluate(variables)), "inProgress")


def health(resource):
    return argocd_health(resource)["status"], flux_health(resource)


def test_health_is_progressing_until_a_verdict_is_for_the_present_spec(servers):
    with servers.history() as history:
        server = servers.sample()
        server.wait()
        server.edit(env=surface_env(POISONED))
        message = condition(server.wait("Stalled"), "Stalled")["message"]
        assert argocd_health(server.read())["message"] == message
        server.edit(env=surface_env(GENTLE))
        server.wait()

    versions = [event["object"] for event in history]
    assert versions[0]["status"] == {"observedGeneration": -1}
    phases = groupby((version["metadata"]["generation"], *health(version)) for version in versions)
    assert [phase for phase, _ in phases] == [
        (1, "Progressing", "inProgress"),
        (1, "Healthy", "current"),
        (2, "Progressing", "inProgress"),
        (2, "Degraded", "failed"),
        (3, "Progressing", "inProgress"),
        (3, "Healthy", "current"),
    ]


def test_helm_waits_for_pass_and_gives_up_on_fail(servers, cluster, images, tmp_path):
    (tmp_path / "Chart.yaml").write_text("apiVersion: v2\nname: gate\nversion: 1.0.0\n")
    (tmp_path / "templates").mkdir()

    def install(name, document, timeout):
        resource = manifest(name, {"image": images.sample, "env": surface_env(document)})
        (tmp_path / "templates/server.yaml").write_text(yaml.safe_dump(resource))
        return cluster.helm(
            "install", name, tmp_path, "-n", servers.namespace, "--wait", "--timeout", timeout, check=False
        )

    assert install("good", GENTLE, f"{DEADLINE}s").returncode == 0
    assert Server(cluster, servers.namespace, "good").status["verdict"] == "PASS"
    refused = install("bad", POISONED, "12s")
    assert refused.returncode != 0 and "McpServer" in refused.stderr
    assert Server(cluster, servers.namespace, "bad").wait("Stalled")["verdict"] == "FAIL"


def test_children_inherit_no_label_or_annotation(servers, cluster, eventually):
    tracking = {
        "labels": {"app.kubernetes.io/instance": "shop"},
        "annotations": {"argocd.argoproj.io/tracking-id": "shop"},
    }
    server = servers.sample(metadata=tracking, args=["--hang"])
    children = eventually(servers.jobs) + eventually(lambda: cluster.list("Pod", servers.namespace))
    server.edit(args=None)
    server.wait()
    children += [server.config_map(), server.config_map("scan"), *cluster.list("NetworkPolicy", servers.namespace)]

    assert len(children) == 5 and "shop" not in json.dumps([child["metadata"] for child in children])


@pytest.mark.xdist_group("webhook")
def test_what_is_applied_reads_back_the_same(servers, cluster, images, release, tmp_path):
    written = yaml.safe_load((REPOSITORY / "examples/image.yaml").read_text().replace("2027-06-01", '"2027-06-01"'))
    written["spec"] |= {"image": images.sample, "env": [], "imagePullSecrets": []}
    cluster.kubectl("apply", "-n", servers.namespace, "-f", "-", stdin=json.dumps(written))
    server = Server(cluster, servers.namespace, "tickets")
    server.wait()

    resource = server.read()
    assert resource["spec"] == written["spec"] and "finalizers" not in resource["metadata"]
    assert list(resource["metadata"]["annotations"]) == ["kubectl.kubernetes.io/last-applied-configuration"]
    cluster.kubectl("diff", "-n", servers.namespace, "-f", "-", stdin=json.dumps(written))
    cluster.kubectl("diff", "--server-side", "-f", "crds")

    template = ("template", release.name, "charts/tollscan", "-n", release.namespace, "--values=-")
    first, second = (cluster.helm(*template, stdin=json.dumps(release.values)).stdout for _ in range(2))
    assert first == second
    cluster.kubectl("diff", "--server-side", "--force-conflicts", "--field-manager=gitops", "-f", "-", stdin=first)


def test_a_spec_that_can_never_succeed_is_stalled(servers):
    invalid = servers.apply("invalid", image="Not/A/Repository:")
    clashing = servers.sample("clashing", policy={"configMapName": "clashing-scan"})
    oversubscribed = servers.sample("oversubscribed", resources={"requests": {"cpu": 2}, "limits": {"cpu": 1}})

    assert invalid.wait("Stalled", reason="InvalidImage")["observedGeneration"] == 1
    assert "holds the scan record" in condition(clashing.wait("Stalled", reason="InvalidSpec"), "Ready")["message"]
    assert "cpu limit" in condition(oversubscribed.wait("Stalled", reason="JobRefused"), "Ready")["message"]


@pytest.mark.parametrize("suffix", ["tollgate", "scan"])
def test_someone_elses_config_map_is_left_alone(servers, cluster, suffix):
    theirs = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": f"sample-{suffix}"}, "data": {"a": "b"}}
    theirs = cluster.create(theirs, servers.namespace)
    server = servers.sample()

    status = server.wait("Stalled", reason="ConfigMapConflict")
    assert f"sample-{suffix} belongs to someone else" in condition(status, "Ready")["message"]
    assert server.config_map(suffix) == theirs

    cluster.delete("ConfigMap", f"sample-{suffix}", servers.namespace)
    server.ask_for_rescan()
    server.wait()


def test_a_restored_backup_is_adopted_and_a_held_tool_stays_held(servers, cluster, surface_server, eventually):
    server = servers.sample(env=surface_server.env("notes", GENTLE), scan={"network": "Open"})
    server.wait()
    surface_server.surfaces["notes"] = surface(*GENTLE["tools"], tool("get_tags", "Get tags."))
    server.rescan()
    held = server.actions()
    backup = [server.config_map("scan"), server.config_map(), server.read()]
    old_uid = backup[-1]["metadata"]["uid"]

    server.delete()
    eventually(lambda: server.config_map() is None and server.config_map("scan") is None)
    for saved in backup:
        metadata = {key: value for key, value in saved["metadata"].items() if key in ("name", "labels", "annotations")}
        cluster.create(
            {key: value for key, value in saved.items() if key != "status"} | {"metadata": metadata}, servers.namespace
        )

    assert condition(server.wait(), "Drifted")["status"] == "True"
    assert server.actions() == held and held["get_tags"] == "deny"
    new_uid = server.read()["metadata"]["uid"]
    owners = {server.config_map(suffix)["metadata"]["ownerReferences"][0]["uid"] for suffix in ("scan", "tollgate")}
    assert owners == {new_uid} != {old_uid}
    assert server.statement()["predicate"]["mcpserver"]["uid"] == new_uid


def test_every_example_applies_and_the_packages_among_them_pass(servers, cluster, mirrors):
    """The others name hosts that do not exist, so they are applied but suspended."""
    names = set()
    for path in sorted((REPOSITORY / "examples").glob("*.yaml")):
        text = path.read_text()
        if "example.com" in text:
            text = re.sub(
                r"^spec:\n", "spec:\n  suspend: true\n" if "McpServer\n" in text else "spec:\n", text, flags=re.M
            )
            text = text.replace("replicas: 1", "replicas: 0")
        cluster.kubectl("apply", "-n", servers.namespace, "-f", "-", stdin=text)
        names.add(path.stem)

    assert {"memory", "pypi", "image", "url", "gateway"} <= names
    for name in ("memory", "time"):
        assert Server(cluster, servers.namespace, name).wait()["verdict"] == "PASS"
    for name in ("tickets", "wiki"):
        Server(cluster, servers.namespace, name).wait("Stalled", reason="Suspended")
