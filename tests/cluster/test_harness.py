"""The image, and the parts of the harness whose silent failure would let other tests pass for nothing."""

import errno
import json

from tests.cluster.harness.cluster import RESTRICTED

READ_ONLY_ROOT = {"readOnlyRootFilesystem": True}
LIST_TOOLS = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


def test_image_runs_under_any_user_with_a_read_only_root(cluster, images, namespace):
    cluster.start_pod("help", namespace, images.tollscan, args=["--help"], securityContext=RESTRICTED | READ_ONLY_ROOT)

    assert "scan" in cluster.pod_output("help", namespace)


def test_sample_takes_its_surface_from_the_desk_and_reports_requests(cluster, images, namespace, desk):
    env = desk.env("sample", {"tools": [{"name": "from_the_desk"}]})
    script = f"echo '{LIST_TOOLS}' | python /server.py"
    cluster.start_pod("sample", namespace, images.sample, command=["sh", "-c", script], env=env)

    assert json.loads(cluster.pod_output("sample", namespace))["result"] == {"tools": [{"name": "from_the_desk"}]}
    assert desk.requests["sample"] == ["tools/list"]


def test_private_image_is_pulled_only_with_the_secret(cluster, images, namespace, eventually):
    image = images.private_sample()
    cluster.start_pod("without", namespace, image, args=["--help"])
    eventually(lambda: any("401 Unauthorized" in event["message"] for event in cluster.list("Event", namespace)))

    secrets = {"imagePullSecrets": [{"name": images.create_pull_secret(namespace)}]}
    cluster.start_pod("with", namespace, image, args=["--help"], spec=secrets)

    assert "scriptable" in cluster.pod_output("with", namespace)


def test_audit_log_shows_a_write(cluster, namespace, eventually):
    writes = cluster.record_writes()
    cluster.create_secret("seen", namespace, {})

    eventually(lambda: ("secrets", "seen") in [(write.resource, write.name) for write in writes(namespace=namespace)])


def test_outage_cuts_pods_off_from_the_api_until_it_ends(cluster, images, namespace):
    script = "import socket; s = socket.socket(); s.settimeout(10); print(s.connect_ex(('kubernetes.default', 443)))"

    def reaches_api(pod):
        cluster.start_pod(pod, namespace, images.python, command=["python", "-c", script])
        return cluster.pod_output(pod, namespace).strip()

    with cluster.api_outage():
        assert reaches_api("during") == str(errno.ECONNREFUSED)
    assert reaches_api("after") == "0"
