"""Clusters that change scan pods, or that differ from the default in other ways."""

import json

import pytest

from hack.devcluster import layout
from tests.cluster.harness.cluster import RESTRICTED
from tests.cluster.harness.mutator import mutating
from tests.cluster.harness.values import value_set
from tests.cluster.mcpservers import Servers
from tests.support.admission import ENFORCE, gateway, refusal, webhook_pods


def test_an_injected_container_that_never_exits_does_not_hold_the_result_up(servers, cluster, images, eventually):
    injected = []

    def mesh(pod):
        if pod["metadata"]["labels"].get("sidecar.istio.io/inject") != "false":
            injected.append(pod["metadata"]["annotations"]["tollscan.dev/mcpserver"])
            proxy = {"name": "proxy", "image": images.python, "command": ["sleep", "1d"], "securityContext": RESTRICTED}
            pod["spec"]["containers"].insert(0, proxy)

    with mutating(cluster, servers.namespace, "pods", mesh):
        plain = servers.sample("plain")
        meshed = servers.sample("meshed", scan={"pod": {"labels": {"sidecar.istio.io/inject": "true"}}})
        assert plain.wait()["surfaceDigest"] == meshed.wait()["surfaceDigest"]
    assert injected == ["meshed"]
    eventually(lambda: not servers.jobs())


def test_junk_is_tolerated_and_results_that_are_not_whole_fail_and_end_their_jobs(servers, cluster, eventually):
    filters = {
        "junk": r"sed -u 's/^@tollscan:part:/junk\n@tollscan:part:!!\n&/; s/^@tollscan:end:.*/&\nmore junk/'",
        "no-parts": "grep --line-buffered -v ^@tollscan:part:",
        "no-end": "sed -u '/^@tollscan:part:/{s/....$//;q}'; kill 0",
        "damaged": "sed -u 's/^@tollscan:part:..../@tollscan:part:AAAA/'",
    }

    def saboteur(job):
        if pipe := filters.get(job["metadata"]["annotations"]["tollscan.dev/mcpserver"]):
            job["spec"]["template"]["spec"]["containers"][0]["command"] = ["sh", "-c", f"tollscan sidecar | ({pipe})"]

    with mutating(cluster, servers.namespace, "jobs", saboteur):
        broken = [servers.sample(name) for name in ("no-parts", "no-end", "damaged")]
        junk, clean = servers.sample("junk"), servers.sample("clean")
        assert junk.wait()["surfaceDigest"] == clean.wait()["surfaceDigest"]
        for server in broken:
            assert server.failure()["reason"] == "ScannerFailed"
            assert "verdict" not in server.status and server.config_map() is None
        eventually(lambda: not servers.jobs())


@pytest.mark.slow
@pytest.mark.reconfigures
def test_a_private_scanner_image_on_a_cluster_that_assigns_user_ids(servers, cluster, images, release):
    images.create_pull_secret(release.namespace, "scanner-pull")
    repository = images.tollscan.rpartition(":")[0].replace(layout.REGISTRY, layout.PRIVATE_REGISTRY)
    image = {"repository": repository, "pullPolicy": "Always"}
    release.configure({"image": image, "imagePullSecrets": [{"name": "scanner-pull"}], "runAsUser": 0})
    asked_for = []

    def openshift(pod):
        asked_for.append(json.dumps(pod["spec"]))
        pod["spec"]["securityContext"]["runAsUser"] = 1000680000

    with mutating(cluster, servers.namespace, "pods", openshift):
        server = servers.sample(args=["--write-files"])
        failure = server.failure()
        assert failure["reason"] == "ImagePullFailed" and "scanner container" in failure["message"]
        images.create_pull_secret(servers.namespace, "scanner-pull")
        server.ask_for_rescan()
        assert server.wait()["verdict"] == "PASS"
    assert "runAsUser" not in "".join([*asked_for, json.dumps(release.pods()[0]["spec"])])


@pytest.mark.slow
@pytest.mark.reconfigures
def test_an_install_limited_to_namespaces_acts_only_there_and_outlives_one(
    release, cluster, images, new_namespace, eventually
):
    lasting, doomed, elsewhere = new_namespace(ENFORCE), new_namespace(), new_namespace(ENFORCE)
    release.configure({"watchNamespaces": [lasting, doomed]})
    ignored, *scanned = (Servers(cluster, images, namespace).sample() for namespace in (elsewhere, lasting, doomed))

    assert [server.wait()["verdict"] for server in scanned] == ["PASS", "PASS"]
    assert ignored.status == {"observedGeneration": -1}
    assert [refusal(cluster, namespace, gateway("absent")) for namespace in (lasting, elsewhere)] == [
        "NoSuchServer",
        None,
    ]
    for account in ("tollscan", "tollscan-webhook"):
        rights = cluster.kubectl("auth", "can-i", "--list", "-n", elsewhere, "--as", release.user + account).stdout
        assert not any(resource in rights for resource in ("configmaps", "jobs", "pods", "mcpservers", "secrets"))

    cluster.delete("Namespace", doomed)
    eventually(lambda: "cannot work in a namespace" in release.logs())
    Servers(cluster, images, lasting).sample("later").wait()
    assert release.pods()[0]["status"]["containerStatuses"][0]["restartCount"] == 0

    old = {pod["metadata"]["name"] for pod in webhook_pods(cluster, release.namespace)}
    cluster.kubectl("rollout", "restart", "deployment/tollscan-webhook", "-n", release.namespace)
    cluster.kubectl("rollout", "status", "deployment/tollscan-webhook", "-n", release.namespace, "--timeout=90s")
    assert {pod["metadata"]["name"] for pod in webhook_pods(cluster, release.namespace)} - old
    assert refusal(cluster, lasting, gateway("later")) is None
    # Its Roles must go before their namespace does.
    release.uninstall()


@pytest.mark.exclusive("base", "hardened")
def test_new_values_lose_nothing_and_egress_posture_is_claimed_only_when_true(servers, cluster, release):
    def posture(server):
        return server.statement()["predicate"].get("egress_posture")

    isolated = servers.sample("isolated")
    before, key = isolated.wait(), cluster.get("Secret", "tollscan-signing-key", release.namespace)
    (policy,) = cluster.list("NetworkPolicy", servers.namespace)
    selector = {"matchLabels": {"tollscan.dev/isolated": isolated.read()["metadata"]["uid"]}}
    assert policy["spec"] == {"podSelector": selector, "policyTypes": ["Ingress", "Egress"]}
    assert posture(isolated) is None

    release.configure(value_set("hardened", cluster))
    open_network = servers.sample("open", scan={"network": "Open"})
    open_network.wait()
    assert isolated.status == before and cluster.get("Secret", "tollscan-signing-key", release.namespace) == key
    isolated.rescan()
    assert (posture(isolated), posture(open_network)) == ("no_network", None)

    allow_dns = {"podSelector": {}, "policyTypes": ["Egress"], "egress": [{"ports": [{"port": 53}]}]}
    kind = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy"}
    cluster.create(kind | {"metadata": {"name": "allow-dns"}, "spec": allow_dns}, servers.namespace)
    isolated.rescan()
    assert posture(isolated) is None


def test_the_image_runs_under_any_user_with_a_read_only_root(cluster, images, namespace):
    read_only = RESTRICTED | {"readOnlyRootFilesystem": True}
    cluster.start_pod("help", namespace, images.tollscan, args=["--help"], securityContext=read_only)

    assert "scan" in cluster.pod_output("help", namespace)
