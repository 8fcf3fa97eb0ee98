"""The signing key: rotation, a key from the admin, and a damaged one."""

import base64
import json

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.cluster.harness.api import ApiError
from tests.cluster.harness.history import watching
from tests.cluster.harness.waiting import eventually
from tests.support.admission import ENFORCE, gateway, refusal, steady_stream
from tollscan.verdict.keys import key_id, private_pem, public_pem


def signer(server):
    return server.status["attestation"]["signatures"][0]["keyid"]


def public_keys(cluster, release):
    return cluster.get("ConfigMap", "tollscan-public-keys", release.namespace)["data"]


@pytest.mark.exclusive
def test_rotation_refuses_no_pod_and_needs_no_rescan(servers, cluster, release, new_namespace):
    namespace = new_namespace(ENFORCE)
    server = servers.sample(namespace=namespace)
    before, old = server.wait(), signer(server)
    writes = cluster.record_writes()

    with (
        watching(cluster, f"/api/v1/namespaces/{release.namespace}/configmaps") as key_history,
        steady_stream(cluster, namespace, gateway(server.name)) as outcomes,
    ):
        rotate = {"metadata": {"annotations": {"tollscan.dev/rotate": "now"}}}
        cluster.patch("Secret", "tollscan-signing-key", release.namespace, rotate)
        eventually(lambda: signer(server) != old)
        so_far = len(outcomes)
        eventually(lambda: len(outcomes) > so_far + 20)
    assert set(outcomes) == {None}

    after, keys = server.status, public_keys(cluster, release)
    assert after | {"attestation": None} == before | {"attestation": None}
    assert after["attestation"]["payload"] == before["attestation"]["payload"]
    assert keys["current.pem"] == keys[f"{signer(server)}.pem"] != keys[f"{old}.pem"]
    versions = (event["object"].get("data", {}) for event in key_history)
    published = next(data for data in versions if f"{signer(server)}.pem" in data)
    assert published["current.pem"] == keys[f"{old}.pem"], "the new key is published before it signs"
    assert "jobs" not in [write.resource for write in writes(namespace=namespace)]
    audit = [entry for entry in map(json.loads, release.logs().splitlines()) if entry["logger"] == "tollscan.audit"]
    assert after["attestation"] in [entry["envelope"] for entry in audit]

    cluster.patch("ConfigMap", "tollscan-public-keys", release.namespace, {"data": {f"{old}.pem": None}})
    server.edit(maxRisk="destructive")
    assert server.wait()["lastScanTime"] == before["lastScanTime"]
    assert refusal(cluster, namespace, gateway(server.name)) is None


@pytest.mark.reconfigures
def test_a_supplied_key_signs_and_a_damaged_one_is_reported_and_left_alone(servers, cluster, release):
    key = Ed25519PrivateKey.generate()
    cluster.create_secret("own-key", release.namespace, {"key.pem": private_pem(key).decode()})
    release.configure({"signing.existingSecret": "own-key", "admission.enabled": False})
    server = servers.sample()
    server.wait()
    assert signer(server) == key_id(key.public_key())
    assert public_keys(cluster, release)["current.pem"] == public_pem(key.public_key())

    cluster.create_secret("own-key", release.namespace, {"key.pem": "not a key"})
    eventually(lambda: "tollscan_signing_key_usable 0.0" in release.metrics())
    server.edit(maxRisk="destructive")
    server.wait()

    (old_pod,) = release.pods()
    cluster.delete("Pod", old_pod["metadata"]["name"], release.namespace)

    def readiness_of_the_new_pod():
        (name,) = {pod["metadata"]["name"] for pod in release.pods()} - {old_pod["metadata"]["name"]} or [None]
        try:
            cluster.raw("GET", f"/api/v1/namespaces/{release.namespace}/pods/{name}:8080/proxy/readyz")
        except ApiError as error:
            return "Secret own-key is unusable: it is not a PEM private key" in error.message

    eventually(readiness_of_the_new_pod)
    assert cluster.list("Event", release.namespace, fields="reason=SigningKeyInvalid")
    assert base64.b64decode(cluster.get("Secret", "own-key", release.namespace)["data"]["key.pem"]) == b"not a key"
