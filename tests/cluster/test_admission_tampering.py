"""With the operator stopped: edits that it would undo, and deletion. Each test has a server of its own."""

import base64
import time
from contextlib import suppress
from datetime import datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.cluster.harness.api import NotFound
from tests.support.admission import ENFORCE, FAILING, await_refusal, await_verdict, gateway, mcpserver, refusal
from tollscan.api import names
from tollscan.verdict import dsse

pytestmark = pytest.mark.exclusive

SPECS = {
    "good": {},
    "patched": FAILING,
    "copied": FAILING,
    "forged": {},
    "edited": {},
    "orphaned": {},
    "replayed": {},
    "expiring": {},
    "deleted": {},
}


class Scene:
    def __init__(self, cluster, namespace):
        self.cluster, self.namespace, self.before = cluster, namespace, {}
        self.doomed_namespace = cluster.create_namespace()

    def set_status(self, name, **status):
        self.cluster.patch("McpServer", name, self.namespace, {"status": status}, subresource="status")

    def patch(self, kind, name, patch):
        self.cluster.patch(kind, name, self.namespace, patch)

    def expect(self, pod, reason):
        await_refusal(self.cluster, self.namespace, pod, reason)


@pytest.fixture(scope="module")
def scene(cluster, session_release, images, eventually):
    session_release.restore()
    scene = Scene(cluster, cluster.create_namespace(ENFORCE))
    try:
        cluster.create(mcpserver("doomed", images.sample), scene.doomed_namespace)
        for name, spec in SPECS.items():
            cluster.create(mcpserver(name, images.sample, **spec), scene.namespace)
        for name, spec in SPECS.items():
            scene.before[name] = await_verdict(cluster, scene.namespace, name, "FAIL" if spec else "PASS")["status"]
            scene.expect(gateway(name), "NotAccepted" if spec else None)
        await_verdict(cluster, scene.doomed_namespace, "doomed")

        scene.patch("McpServer", "replayed", {"metadata": {"annotations": {names.RESCAN_ANNOTATION: "again"}}})
        first = scene.before["replayed"]["lastScanTime"]
        eventually(lambda: cluster.get("McpServer", "replayed", scene.namespace)["status"]["lastScanTime"] > first)

        scanned_at = datetime.fromisoformat(scene.before["expiring"]["lastScanTime"])
        scan = {"interval": "5s", "validFor": f"{time.time() - scanned_at.timestamp() + 30:.0f}s"}
        scene.patch("McpServer", "expiring", {"spec": {"suspend": True, "scan": scan}})
        await_verdict(cluster, scene.namespace, "expiring")
        scene.expect(gateway("expiring"), None)
        session_release.stop()
        yield scene
    finally:
        for namespace in (scene.namespace, scene.doomed_namespace):
            with suppress(NotFound):
                cluster.delete("Namespace", namespace)
        session_release.start()


def test_an_untouched_server_needs_no_operator(scene):
    assert refusal(scene.cluster, scene.namespace, gateway("good", mount="good-tollgate")) is None


def test_a_verdict_patched_to_pass(scene):
    scene.set_status("patched", verdict="PASS")
    scene.expect(gateway("patched"), "NotAccepted")

    envelope = scene.before["patched"]["attestation"]
    payload = base64.b64decode(envelope["payload"]).replace(b'"FAIL"', b'"PASS"')
    scene.set_status("patched", attestation={"payload": base64.b64encode(payload).decode()})
    scene.expect(gateway("patched"), "BadSignature")


def test_an_envelope_copied_from_another_resource(scene):
    scene.set_status("copied", verdict="PASS", attestation=scene.before["good"]["attestation"])
    scene.expect(gateway("copied"), "WrongObject")


def test_an_envelope_signed_by_an_unknown_key(scene):
    envelope = scene.before["forged"]["attestation"]
    forged = dsse.sign(envelope["payloadType"], base64.b64decode(envelope["payload"]), Ed25519PrivateKey.generate())
    scene.set_status("forged", attestation=forged)
    scene.expect(gateway("forged"), "UnknownKey")


def test_an_edited_policy_with_or_without_its_label(scene):
    scene.patch("ConfigMap", "edited-tollgate", {"data": {"tollgate.yaml": "defaults: {action: allow}"}})
    scene.expect(gateway(mount="edited-tollgate"), "PolicyMismatch")
    scene.patch("ConfigMap", "edited-tollgate", {"metadata": {"labels": None}})
    scene.expect(gateway(mount="edited-tollgate"), "PolicyMismatch")


def test_a_policy_whose_server_is_gone(scene):
    scene.patch("ConfigMap", "orphaned-tollgate", {"metadata": {"ownerReferences": None}})
    scene.cluster.delete("McpServer", "orphaned", scene.namespace)
    scene.expect(gateway(mount="orphaned-tollgate"), "OrphanedPolicy")


def test_an_older_envelope_of_the_same_server(scene):
    scene.set_status("replayed", attestation=scene.before["replayed"]["attestation"])
    scene.expect(gateway("replayed"), "Superseded")


def test_deleting_needs_no_operator(scene, cluster, eventually):
    cluster.delete("McpServer", "deleted", scene.namespace)
    cluster.delete("Namespace", scene.doomed_namespace)
    assert cluster.find("McpServer", "deleted", scene.namespace) is None
    eventually(lambda: cluster.find("ConfigMap", "deleted-tollgate", scene.namespace) is None)
    eventually(lambda: cluster.find("Namespace", scene.doomed_namespace) is None)


def test_an_expired_verdict(scene):
    scene.expect(gateway("expiring"), "Expired")
