"""The cluster under test: its API, its command-line tools and, on the local one, the node."""

import json
import secrets
import shlex
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest

from hack.devcluster import chart, layout, node
from tests.cluster.harness.api import Api
from tests.cluster.harness.waiting import eventually

TEST_LABEL = "tollscan.dev/test"
RESTRICTED = {
    "runAsNonRoot": True,
    "runAsUser": 12345,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}


class CommandFailed(AssertionError):
    pass


def run(program, *arguments, stdin=None, check=True, timeout=300):
    """Run from the repository's root and return the CompletedProcess, with text output."""
    __tracebackhide__ = True
    command = [program, *map(str, arguments)]
    result = subprocess.run(
        command, input=stdin or "", capture_output=True, text=True, timeout=timeout, cwd=layout.REPOSITORY
    )
    if check and result.returncode:
        raise CommandFailed(f"`{shlex.join(command)}` exited with {result.returncode}:\n{result.stdout}{result.stderr}")
    return result


@dataclass(frozen=True)
class Write:
    user: str
    verb: str
    resource: str
    namespace: str | None
    name: str | None
    code: int

    @classmethod
    def from_audit_event(cls, event):
        target = event.get("objectRef", {})
        resource = "/".join(filter(None, [target.get("resource"), target.get("subresource")]))
        user, code = event["user"]["username"], event["responseStatus"]["code"]
        return cls(user, event["verb"], resource, target.get("namespace"), target.get("name"), code)


class Cluster(Api):
    def __init__(self, socket_path, *, is_local):
        super().__init__(socket_path)
        self.is_local = is_local
        self.is_exclusive = lambda: True
        self._may_write_to_release = False

    def kubectl(self, *arguments, **options):
        return run("kubectl", *arguments, **options)

    def helm(self, *arguments, **options):
        return run("helm", *arguments, **options)

    def cosign(self, *arguments, **options):
        return run("cosign", *arguments, **options)

    def require_local(self, feature):
        if not self.is_local:
            pytest.skip(f"only the local cluster has {feature}")

    def require_exclusive(self, action):
        __tracebackhide__ = True
        if not self.is_exclusive():
            pytest.fail(f"{action} would disturb the tests that run beside this one: mark it `pytest.mark.exclusive`")

    def raw(self, method, path, *arguments, **query):
        if method != "GET" and f"/namespaces/{chart.NAMESPACE}/" in f"{path}/" and not self._may_write_to_release:
            self.require_exclusive(f"a write in {chart.NAMESPACE}")
        return super().raw(method, path, *arguments, **query)

    @contextmanager
    def harmless_writes(self):
        """Allow writes in the release's namespace that the product must hide from every other test."""
        self._may_write_to_release = True
        try:
            yield
        finally:
            self._may_write_to_release = False

    def create_namespace(self, labels=None):
        name = f"test-{secrets.token_hex(4)}"
        labels = {TEST_LABEL: "true", "pod-security.kubernetes.io/enforce": "restricted", **(labels or {})}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
        # Pods are refused until this exists.
        eventually(lambda: self.get("ServiceAccount", "default", name), interval=0.03)
        return name

    def create_secret(self, name, namespace, data, secret_type="Opaque"):
        secret = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "type": secret_type}
        return self.apply(secret | {"stringData": data}, namespace)

    def start_pod(self, name, namespace, image, *, labels=None, spec=None, **container):
        """Create a one-container pod that `restricted` admits. Other keywords are the container's fields."""
        containers = [{"name": "main", "image": image, "securityContext": RESTRICTED, **container}]
        spec = {"restartPolicy": "Never", "terminationGracePeriodSeconds": 1, "containers": containers, **(spec or {})}
        metadata = {"name": name, "labels": labels or {}}
        return self.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, namespace)

    def pod_output(self, name, namespace):
        """Wait for the pod to succeed, and return its log."""

        def final_phase():
            status = self.get("Pod", name, namespace)["status"]
            assert status["phase"] in ("Succeeded", "Failed"), status.get("containerStatuses")
            return status["phase"]

        phase = eventually(final_phase)
        output = self.logs(name, namespace)
        assert phase == "Succeeded", output
        return output

    def serve(self, name, namespace, image, port, **container):
        """Start a pod behind a Service, wait until it listens, and return its origin as pods see it."""
        probe = {"tcpSocket": {"port": port}, "periodSeconds": 1}
        self.start_pod(name, namespace, image, labels={"serves": name}, readinessProbe=probe, **container)
        # Headless, so that the name leads to the pod as soon as it resolves, with no wait for kube-proxy.
        spec = {"clusterIP": "None", "selector": {"serves": name}, "ports": [{"port": port}]}
        self.create({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec}, namespace)

        def is_ready():
            slices = self.list("EndpointSlice", namespace, labels=f"kubernetes.io/service-name={name}")
            return any(endpoint["conditions"]["ready"] for item in slices for endpoint in item["endpoints"] or [])

        eventually(is_ready)
        return f"http://{name}.{namespace}.svc.cluster.local:{port}"

    def kill(self, pod_name, namespace):
        """SIGKILL, which deleting a pod cannot send without a SIGTERM first. False if it was not running."""
        self.require_local("a container runtime that tests can reach")
        pod = self.find("Pod", pod_name, namespace) or {"status": {}}
        statuses = pod["status"].get("containerStatuses", [])
        ids = [status.get("containerID", "").partition("://")[2] for status in statuses]
        ctr = ("ctr", "--address", f"/proc/{node.pid()}/root/run/containerd/containerd.sock", "--namespace=k8s.io")
        return any(run(*ctr, "tasks", "kill", "--signal=KILL", each, check=False).returncode == 0 for each in ids)

    def token(self, account, namespace, audience="tollscan"):
        """A token of a ServiceAccount, which is created if need be."""
        self.apply({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account}}, namespace)
        path = f"/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"
        return self.request("POST", path, {"spec": {"audiences": [audience] if audience else []}})["status"]["token"]

    def record_writes(self):
        """Return a function that lists the API writes since now, filtered by namespace or by a user name's prefix."""
        self.require_local("an audit log")
        start = layout.AUDIT_LOG.stat().st_size

        def writes(*, user="", namespace=None):
            with layout.AUDIT_LOG.open("rb") as log:
                log.seek(start)
                found = [Write.from_audit_event(json.loads(line)) for line in log if line.endswith(b"\n")]
            return [write for write in found if write.user.startswith(user) and namespace in (None, write.namespace)]

        return writes

    def api_outage(self, *, silent=False):
        """A context in which pods cannot reach the API server. Tests and the kubelet still can."""
        self.require_local("a way to cut the API server off")
        self.require_exclusive("an API outage")
        return node.api_outage(silent=silent)
