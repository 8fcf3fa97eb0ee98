"""What the cluster tests of admission share."""

import re
import threading
from contextlib import contextmanager

from tests.cluster.harness.api import ApiError
from tests.cluster.harness.cluster import RESTRICTED
from tests.cluster.harness.waiting import eventually
from tollscan.api import names

ENFORCE = {names.ADMISSION_LABEL: "enforce"}
WARN = {names.ADMISSION_LABEL: "warn"}
WEBHOOK = "tollscan-webhook"
WEBHOOK_PODS = "app.kubernetes.io/component=webhook"
GATEWAY_IMAGE = "gateway.invalid/gateway:1"
# The sample's extra tool only reads, which is already above this.
FAILING = {"maxRisk": "safe", "args": ["--tools=1"]}


def mcpserver(name, image, **spec):
    return {
        "apiVersion": names.API_VERSION,
        "kind": names.KIND,
        "metadata": {"name": name},
        "spec": {"image": image} | spec,
    }


def await_verdict(cluster, namespace, name, verdict="PASS"):
    def decided():
        server = cluster.get("McpServer", name, namespace)
        assert server["status"]["observedGeneration"] == server["metadata"]["generation"]
        assert server["status"]["verdict"] == verdict
        return server

    return eventually(decided)


def scanned(cluster, namespace, name, image, verdict="PASS", **spec):
    cluster.create(mcpserver(name, image, **spec), namespace)
    return await_verdict(cluster, namespace, name, verdict)


def container(image=GATEWAY_IMAGE, name="main", **fields):
    return {"name": name, "image": image, "securityContext": RESTRICTED, **fields}


def gateway(server=None, image=GATEWAY_IMAGE, *, mount=None, **spec):
    """A pod that is never scheduled, so that its images need not exist."""
    volumes = [{"name": "policy", "configMap": {"name": mount}}] if mount else []
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "gateway", "labels": {names.SERVER_LABEL: server} if server else {}},
        "spec": {"containers": [container(image)], "volumes": volumes, "nodeSelector": {"nowhere": "true"}} | spec,
    }


def refusal_of(action):
    """The webhook's reason, any other error's whole message, or None."""
    try:
        action()
    except ApiError as error:
        reason = re.search(r'"enforce.tollscan.dev" denied the request: (\w+):', error.message)
        return reason[1] if reason else error.message
    return None


def refusal(cluster, namespace, manifest):
    return refusal_of(lambda: cluster.create(manifest, namespace, dry_run=True))


def await_refusal(cluster, namespace, manifest, reason):
    """An admission comes from the cache, which needs a moment to see a change."""

    def is_refused():
        assert refusal(cluster, namespace, manifest) == reason
        return True

    eventually(is_refused)


def webhook_pods(cluster, namespace):
    pods = cluster.list("Pod", namespace, labels=WEBHOOK_PODS)
    return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"]]


@contextmanager
def steady_stream(cluster, namespace, pod):
    """Yields a list that gains the outcome of one dry run after another: None for each that is admitted."""
    outcomes, done = [], threading.Event()

    def submit():
        while not done.wait(0.05):
            outcomes.append(refusal(cluster, namespace, pod))

    thread = threading.Thread(target=submit)
    thread.start()
    try:
        yield outcomes
        assert thread.is_alive()
    finally:
        done.set()
        thread.join()
