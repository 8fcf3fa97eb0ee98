"""Admission while the operator runs."""

import pytest

from tests.support.admission import (
    ENFORCE,
    FAILING,
    WARN,
    await_refusal,
    await_verdict,
    container,
    gateway,
    mcpserver,
    refusal,
    refusal_of,
    scanned,
    steady_stream,
)
from tollscan.api import names
from tollscan.api.images import ImageReference

OTHER_DIGEST = "sha256:" + "2" * 64


@pytest.fixture
def enforced(release, new_namespace):
    return new_namespace(ENFORCE)


def test_a_pass_is_admitted_and_runs_the_scanned_digest(cluster, enforced, images, eventually):
    image = images.sample_with()
    pinned = ImageReference.parse(image).pinned(images.digest(image))
    scanned(cluster, enforced, "notes", image)
    images.sample_with(env={"MOVED": "yes"}, replacing=image)

    pod = gateway("notes", mount="notes-tollgate", containers=[container(image, stdin=True)], nodeSelector={})
    pod["spec"]["terminationGracePeriodSeconds"] = 1
    assert cluster.create(pod, enforced)["spec"]["containers"][0]["image"] == pinned
    assert cluster.warnings == []
    assert (
        eventually(lambda: cluster.get("Pod", "gateway", enforced)["status"]["containerStatuses"][0]["imageID"])
        == pinned
    )


def test_a_fail_no_verdict_and_no_server_are_refused_but_a_pod_that_only_denies_is_not(cluster, enforced, images):
    cluster.create(mcpserver("waiting", images.sample, suspend=True), enforced)
    scanned(cluster, enforced, "failed", images.sample, "FAIL", **FAILING)
    policy = {"name": "failed-tollgate"}
    variable = {"name": "POLICY", "valueFrom": {"configMapKeyRef": policy | {"key": "tollgate.yaml"}}}
    assert refusal(cluster, enforced, gateway("failed")) == "NotAccepted"
    for pod in [
        gateway(mount="failed-tollgate"),
        gateway(volumes=[{"name": "policy", "projected": {"sources": [{"configMap": policy}]}}]),
        gateway(initContainers=[container(name="init", envFrom=[{"configMapRef": policy}])]),
        gateway(containers=[container(env=[variable])]),
    ]:
        # Its policy denies everything, so it may replace a gateway that still serves the old one.
        await_refusal(cluster, enforced, pod, None)
        pod["spec"]["containers"].append(container(images.sample, name="server"))
        assert refusal(cluster, enforced, pod) == "NotAccepted"
    assert refusal(cluster, enforced, gateway("waiting")) == "NoVerdict"
    assert refusal(cluster, enforced, gateway(mount="waiting-tollgate")) == "NoVerdict"
    assert refusal(cluster, enforced, gateway("absent")) == "NoSuchServer"
    assert refusal(cluster, enforced, gateway(mount="settings")) is None


def test_a_new_image_is_admitted_only_once_it_has_passed(cluster, enforced, images):
    old, new = images.sample_with(), images.sample_with(env={"VERSION": "2"})
    scanned(cluster, enforced, "notes", old)
    cluster.patch("McpServer", "notes", enforced, {"spec": {"image": new, "suspend": True}})
    assert refusal(cluster, enforced, gateway("notes", new)) == "ImageNotScanned"
    assert refusal(cluster, enforced, gateway("notes", old)) is None

    cluster.patch("McpServer", "notes", enforced, {"spec": {"suspend": False}})
    await_verdict(cluster, enforced, "notes")
    assert refusal(cluster, enforced, gateway("notes", new)) is None
    await_refusal(cluster, enforced, gateway("notes", old), "ImageNotScanned")


def test_another_digest_is_refused_on_creation_and_on_update(cluster, enforced, images, eventually):
    pinned = scanned(cluster, enforced, "notes", images.sample)["status"]["resolvedImage"]
    other = ImageReference.parse(images.sample).pinned(OTHER_DIGEST)
    assert refusal(cluster, enforced, gateway("notes", other)) == "ImageNotScanned"
    assert refusal(cluster, enforced, gateway("notes", initContainers=[container(other, "init")])) == "ImageNotScanned"

    pod = gateway("notes", images.sample)
    pod["metadata"]["finalizers"] = ["example.com/hold"]
    cluster.create(pod, enforced)

    def update(patch, subresource=None):
        return refusal_of(lambda: cluster.patch("Pod", "gateway", enforced, patch, subresource=subresource))

    def debug(image):
        return update({"spec": {"ephemeralContainers": [container(image, "debug")]}}, "ephemeralcontainers")

    unlabel = {"metadata": {"labels": {names.SERVER_LABEL: None}}}
    try:
        assert update([{"op": "replace", "path": "/spec/containers/0/image", "value": other}]) == "ImageNotScanned"
        assert update(unlabel) == update(unlabel, "status") == "LabelChanged"
        assert debug(other) == "ImageNotScanned"
        assert debug(images.sample) is None
        assert cluster.get("Pod", "gateway", enforced)["spec"]["ephemeralContainers"][0]["image"] == pinned
        cluster.delete("McpServer", "notes", enforced)
        await_refusal(cluster, enforced, gateway("notes"), "NoSuchServer")
        cluster.delete("Pod", "gateway", enforced)
    finally:
        assert update({"metadata": {"finalizers": None}}) is None
    eventually(lambda: cluster.find("Pod", "gateway", enforced) is None)


def test_no_pod_is_refused_while_the_policy_changes(cluster, enforced, images):
    digests = {scanned(cluster, enforced, "notes", images.sample)["status"]["policy"]["digest"]}
    with steady_stream(cluster, enforced, gateway("notes", images.sample, mount="notes-tollgate")) as outcomes:
        for number in range(10):
            cluster.patch("McpServer", "notes", enforced, {"spec": {"policy": {"serverName": f"notes-{number}"}}})
            digests.add(await_verdict(cluster, enforced, "notes")["status"]["policy"]["digest"])
    assert len(digests) == 11 and set(outcomes) == {None}


def workload(kind):
    template = {key: gateway("absent")[key] for key in ("metadata", "spec")}
    if kind in ("Job", "CronJob"):
        template["spec"]["restartPolicy"] = "Never"
        job = {"template": template}
        group, spec = "batch", job if kind == "Job" else {"schedule": "@daily", "jobTemplate": {"spec": job}}
    else:
        group, spec = "apps", {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    return {"apiVersion": f"{group}/v1", "kind": kind, "metadata": {"name": "gateway"}, "spec": spec}


def test_workloads_and_warn_namespaces_get_a_warning(cluster, enforced, new_namespace):
    def warnings(manifest, namespace):
        cluster.create(manifest, namespace, dry_run=True)
        return [warning for warning in cluster.warnings if "NoSuchServer" in warning]

    for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "CronJob"):
        assert len(warnings(workload(kind), enforced)) == 1, kind
    owned = workload("ReplicaSet")
    owned["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "Deployment", "name": "a", "uid": "1"}]
    assert warnings(owned, enforced) == []
    assert len(warnings(gateway("absent"), new_namespace(WARN))) == 1
    assert warnings(gateway("absent"), new_namespace()) == []
