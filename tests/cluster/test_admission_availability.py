"""The webhook as a service: down, restarted, upgraded, and renewing its certificate."""

import base64
import json
import socket
import ssl
import time

import pytest
import yaml

from tests.support.admission import (
    ENFORCE,
    WARN,
    WEBHOOK,
    await_refusal,
    gateway,
    refusal,
    scanned,
    steady_stream,
    webhook_pods,
)
from tollscan.api import names

SECRET = "tollscan-webhook-tls"
CONFIGURATIONS = ("MutatingWebhookConfiguration", "ValidatingWebhookConfiguration")
OURS = "app.kubernetes.io/name=tollscan"


def secret_entry(cluster, release, entry):
    return base64.b64decode(cluster.get("Secret", SECRET, release.namespace)["data"][entry]).decode()


def bundles(cluster):
    hooks = [hook for kind in CONFIGURATIONS for item in cluster.list(kind, labels=OURS) for hook in item["webhooks"]]
    return {base64.b64decode(hook["clientConfig"]["caBundle"]).decode() for hook in hooks}


def served_certificate(pod):
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    with socket.create_connection((pod["status"]["podIP"], 8443), 10) as raw, context.wrap_socket(raw) as connection:
        return ssl.DER_cert_to_PEM_cert(connection.getpeercert(binary_form=True))


def await_webhook(cluster, release):
    cluster.kubectl("-n", release.namespace, "rollout", "status", f"deployment/{WEBHOOK}", "--timeout=120s")


@pytest.mark.exclusive
def test_with_the_webhook_down_only_checked_pods_in_enforcing_namespaces_wait(
    cluster, release, new_namespace, images, eventually
):
    enforced, warned, plain = new_namespace(ENFORCE), new_namespace(WARN), new_namespace()
    held = gateway(mount="settings")
    held["metadata"] = {"name": "held", "finalizers": ["example.com/hold"]}
    cluster.create(held, enforced)
    template = {key: gateway("notes")[key] for key in ("metadata", "spec")}
    spec = {"selector": {"matchLabels": template["metadata"]["labels"]}, "template": template}
    deployment = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "gateway"}, "spec": spec}
    try:
        cluster.patch("Namespace", release.namespace, None, {"metadata": {"labels": ENFORCE}})
        cluster.patch("Deployment", WEBHOOK, release.namespace, {"spec": {"replicas": 0}})
        eventually(lambda: "failed calling webhook" in refusal(cluster, enforced, gateway("notes")))

        for namespace in (plain, warned, release.namespace):
            assert refusal(cluster, namespace, gateway("notes", mount="notes-tollgate")) is None
        assert refusal(cluster, enforced, gateway()) is None
        assert refusal(cluster, enforced, deployment) is None
        cluster.delete("Pod", "held", enforced)
        cluster.patch("Pod", "held", enforced, {"metadata": {"finalizers": None}})
        scanned(cluster, enforced, "notes", images.sample)
    finally:
        cluster.patch("Namespace", release.namespace, None, {"metadata": {"labels": dict.fromkeys(ENFORCE)}})
        cluster.patch("Deployment", WEBHOOK, release.namespace, {"spec": {"replicas": 2}})
        await_webhook(cluster, release)
    await_refusal(cluster, enforced, gateway("notes"), None)


@pytest.mark.xdist_group("webhook")
def test_the_largest_config_map_stops_no_watch(cluster, release, new_namespace, images, tmp_path):
    namespace = new_namespace(ENFORCE)

    def restarts():
        pods = [*webhook_pods(cluster, release.namespace), *release.pods()]
        return sum(pod["status"]["containerStatuses"][0]["restartCount"] for pod in pods)

    before = restarts()
    (tmp_path / "large").write_text("<" * 1_000_000)
    cluster.kubectl("-n", namespace, "create", "configmap", "large", f"--from-file={tmp_path / 'large'}")
    cluster.kubectl("-n", namespace, "label", "configmap", "large", f"{names.ROLE_LABEL}={names.POLICY_ROLE}")

    # Only a cache that has read it knows that it is a policy.
    await_refusal(cluster, namespace, gateway(mount="large"), "OrphanedPolicy")
    scanned(cluster, namespace, "notes", images.sample)
    assert refusal(cluster, namespace, gateway("notes")) is None
    assert restarts() == before


@pytest.mark.slow
@pytest.mark.exclusive
def test_the_caches_age_limit_holds_when_packets_are_dropped(cluster, release, new_namespace, images, eventually):
    release.configure({"timing.cacheMaxAge": "18s"})
    await_webhook(cluster, release)
    namespace = new_namespace(ENFORCE)
    scanned(cluster, namespace, "notes", images.sample)
    await_refusal(cluster, namespace, gateway("notes"), None)
    with cluster.api_outage(silent=True):
        time.sleep(18)
        assert refusal(cluster, namespace, gateway("notes")) is not None
    eventually(lambda: refusal(cluster, namespace, gateway("notes")) is None, 120)


@pytest.mark.xdist_group("webhook")
def test_renewing_the_certificate_refuses_no_pod(cluster, release, new_namespace, images, eventually):
    cluster.require_local("a route from the tests to pods")
    namespace = new_namespace(ENFORCE)
    scanned(cluster, namespace, "notes", images.sample)
    pods = webhook_pods(cluster, release.namespace)

    def renew(patch):
        old = secret_entry(cluster, release, "tls.crt")
        cluster.patch("Secret", SECRET, release.namespace, patch)
        eventually(lambda: secret_entry(cluster, release, "tls.crt") != old)
        eventually(lambda: set(map(served_certificate, pods)) == {secret_entry(cluster, release, "tls.crt")})

    with cluster.harmless_writes(), steady_stream(cluster, namespace, gateway("notes", images.sample)) as outcomes:
        renew({"metadata": {"annotations": {names.ROTATE_ANNOTATION: namespace}}})
        renew({"data": None, "metadata": {"annotations": {names.ROTATE_ANNOTATION: None}}})
        # A changed caBundle makes the API server connect afresh, so it meets the new certificate.
        eventually(lambda: bundles(cluster) == {secret_entry(cluster, release, "ca.crt")}, interval=1)
        so_far = len(outcomes)
        eventually(lambda: len(outcomes) > so_far + 20)
    assert set(outcomes) == {None}

    def processes(pods):
        return {pod["status"]["containerStatuses"][0]["containerID"] for pod in pods}

    assert processes(webhook_pods(cluster, release.namespace)) == processes(pods)


@pytest.mark.xdist_group("webhook")
def test_replacing_every_replica_refuses_no_pod(cluster, release, new_namespace, images, eventually):
    namespace = new_namespace(ENFORCE)
    scanned(cluster, namespace, "notes", images.sample)
    with cluster.harmless_writes(), steady_stream(cluster, namespace, gateway("notes", images.sample)) as outcomes:
        for pod in webhook_pods(cluster, release.namespace):
            name = pod["metadata"]["name"]
            cluster.delete("Pod", name, release.namespace)
            eventually(lambda name=name: cluster.find("Pod", name, release.namespace) is None)
            await_webhook(cluster, release)
    assert set(outcomes) == {None}


@pytest.mark.exclusive
def test_an_upgrade_keeps_the_certificate_and_leaves_no_difference(cluster, release):
    authority = secret_entry(cluster, release, "ca.crt")
    writes = cluster.record_writes()
    release.configure({})
    assert secret_entry(cluster, release, "ca.crt") == authority
    assert all(authority in bundle for bundle in bundles(cluster))
    assert [write for write in writes(user=release.user + WEBHOOK) if write.resource == "secrets"] == []

    template = ["template", release.name, "charts/tollscan", f"--namespace={release.namespace}", "--values=-"]
    template.append("--show-only=templates/admission/*")
    manifests, again = (cluster.helm(*template, stdin=json.dumps(release.values)).stdout for _ in range(2))
    assert manifests == again
    difference = cluster.kubectl("diff", "--server-side", "--filename=-", stdin=manifests, check=False)
    assert (difference.returncode, difference.stdout, difference.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("verb", "name", "allowed"),
    [("update", SECRET, True), ("get", "", False), ("list", "", False), ("create", "", False)],
)
def test_the_webhook_can_reach_no_secret_but_its_own(cluster, release, verb, name, allowed):
    target = f"secrets/{name}".rstrip("/")
    question = ["auth", "can-i", verb, target, "-n", release.namespace, f"--as={release.user}{WEBHOOK}"]
    assert cluster.kubectl(*question, check=False).stdout.strip() == ("yes" if allowed else "no")


@pytest.mark.parametrize("issuer", [{}, {"kind": "ClusterIssuer", "name": "internal"}])
def test_with_cert_manager_the_webhook_only_reads(cluster, issuer):
    values = json.dumps({"admission": {"certManager": {"enabled": True, "issuerRef": issuer}}})
    arguments = ["tollscan", "charts/tollscan", "--namespace=system", "--show-only=templates/admission/*", "--values=-"]
    rendered = filter(None, yaml.safe_load_all(cluster.helm("template", *arguments, stdin=values).stdout))
    objects = {(item["kind"], item["metadata"]["name"]): item for item in rendered}

    certificate = objects["Certificate", WEBHOOK]["spec"]
    command = objects["Deployment", WEBHOOK]["spec"]["template"]["spec"]["containers"][0]["args"]
    assert {f"--tls-secret={certificate['secretName']}", "--external-certificate"} <= set(command)
    assert certificate["dnsNames"] == [f"{WEBHOOK}.system.svc"]
    assert certificate["issuerRef"] == issuer if issuer else ("Issuer", certificate["issuerRef"]["name"]) in objects
    injected = [item["metadata"]["annotations"] for (kind, _), item in objects.items() if kind in CONFIGURATIONS]
    assert injected == [{"cert-manager.io/inject-ca-from": f"system/{WEBHOOK}"}] * 2
    verbs = {verb for item in objects.values() for rule in item.get("rules", ()) for verb in rule["verbs"]}
    assert verbs == {"get", "list", "watch"} and "Secret" not in {kind for kind, _ in objects}
