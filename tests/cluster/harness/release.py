"""The chart, installed."""

import json
from contextlib import suppress

from hack.devcluster import chart
from hack.devcluster.layout import REPOSITORY
from tests.cluster.harness.api import ApiError, NotFound
from tests.cluster.harness.waiting import eventually

OPERATOR_LABEL = "app.kubernetes.io/component=operator"


def merged(base, changes):
    """Deep-merge the changes, whose keys may be dotted paths as with `helm --set`."""
    result = dict(base)
    for path, value in changes.items():
        key, _, rest = path.partition(".")
        result[key] = merged(result.get(key, {}), {rest: value}) if rest else _overlaid(result.get(key), value)
    return result


def _overlaid(base, value):
    if isinstance(base, dict) and isinstance(value, dict):
        return base | {key: _overlaid(base.get(key), item) for key, item in value.items()}
    return value


class Release:
    name = chart.RELEASE
    namespace = chart.NAMESPACE
    # Matches every service account of the release, in Cluster.record_writes.
    user = f"system:serviceaccount:{chart.NAMESPACE}:"

    def __init__(self, cluster, base_values, *, is_installed=False):
        self._cluster = cluster
        self._base_values = base_values
        self._is_running = is_installed
        self.values = base_values

    def install(self):
        self._is_running = False
        self.restore()

    def configure(self, changes):
        """Upgrade to the base values with these changes, until restore() or the next test."""
        if not self._is_running:
            self._cluster.kubectl(*chart.apply_crds())
            self._forget_interrupted_upgrade()
        self._helm_upgrade(REPOSITORY, merged(self._base_values, changes), chart.TAKE_BACK_FIELDS)
        self._is_running = True

    def ensure(self, changes):
        """Like configure, but do nothing if the release already runs with these values."""
        if not self._is_running or self.values != merged(self._base_values, changes):
            self.configure(changes)

    def restore(self):
        self.ensure({})

    def uninstall(self):
        self._cluster.require_exclusive("uninstalling")
        self._is_running = False
        self._cluster.helm("uninstall", self.name, "--namespace", self.namespace, "--ignore-not-found")
        # Nothing needs the webhook to drain, and an old operator could still act.
        for pod in self._cluster.list("Pod", self.namespace):
            with suppress(NotFound):
                self._cluster.delete("Pod", pod["metadata"]["name"], self.namespace, grace=1)
        eventually(lambda: not self._cluster.list("Pod", self.namespace))

    def replace_with(self, source, values):
        """Install the CRD and chart of another source tree, with no key or Lease left from this one."""
        self.uninstall()
        self._cluster.kubectl("delete", "secrets,configmaps,leases", "--all", "--namespace", self.namespace)
        self._cluster.kubectl(*chart.apply_crds(source))
        self._helm_upgrade(source, values)

    def upgrade(self):
        """Go to the working tree by the two commands in the manual, which force no conflict on helm."""
        self._cluster.kubectl(*chart.apply_crds())
        self._helm_upgrade(REPOSITORY, self._base_values)
        self._is_running = True

    def pods(self):
        return self._cluster.list("Pod", self.namespace, labels=OPERATOR_LABEL)

    def restart(self, *, grace=None):
        """Replace the operator's pods. With grace=0 they get no time to clean up."""
        old = {pod["metadata"]["name"] for pod in self.pods()}
        for name in old:
            self._cluster.delete("Pod", name, self.namespace, grace=grace)
        eventually(lambda: not old & {pod["metadata"]["name"] for pod in self.pods()})
        self._wait_for_rollout()

    def kill(self, pod_name):
        self._cluster.require_exclusive("killing the operator")
        return self._cluster.kill(pod_name, self.namespace)

    def stop(self):
        self._cluster.require_exclusive("stopping the operator")
        self._is_running = False
        self._scale(0)

    def start(self):
        self._scale(self.values["replicaCount"])
        self._is_running = True

    def logs(self, *, tail=""):
        """The logs of the operator's present pods."""
        logs = []
        for pod in self.pods():
            try:
                logs.append(self._cluster.logs(pod["metadata"]["name"], self.namespace, tail=tail))
            except ApiError as error:
                logs.append(f"no log from {pod['metadata']['name']}: {error}\n")
        return "".join(logs)

    def leader(self):
        return self._cluster.get("Lease", self.name, self.namespace)["spec"]["holderIdentity"]

    def metrics(self):
        path = f"/api/v1/namespaces/{self.namespace}/pods/{self.leader()}:8080/proxy/metrics"
        return self._cluster.raw("GET", path).decode()

    def _helm_upgrade(self, source, values, *flags):
        self._cluster.require_exclusive("changing the release")
        self._is_running = False
        self.values = values
        self._cluster.helm(*chart.upgrade(source), *flags, stdin=json.dumps(values))
        self._wait_for_rollout()

    def _scale(self, replicas):
        self._cluster.patch("Deployment", self.name, self.namespace, {"spec": {"replicas": replicas}})
        self._wait_for_rollout()

    def _wait_for_rollout(self):
        """Unlike helm, also wait for the old pods to be gone, since they could still act."""

        def only_ready_pods_remain():
            replicas = self._cluster.get("Deployment", self.name, self.namespace)["spec"]["replicas"]
            pods = self.pods()
            return len(pods) == replicas and all(map(_is_serving, pods))

        eventually(only_ready_pods_remain)

    def _forget_interrupted_upgrade(self):
        """helm refuses to touch a release that a killed run left pending."""
        pending = f"owner=helm,name={self.name},status in (pending-install,pending-upgrade,pending-rollback)"
        for record in self._cluster.list("Secret", self.namespace, labels=pending):
            self._cluster.delete("Secret", record["metadata"]["name"], self.namespace)


def _is_serving(pod):
    conditions = {condition["type"]: condition["status"] for condition in pod["status"].get("conditions", [])}
    return conditions.get("Ready") == "True" and "deletionTimestamp" not in pod["metadata"]
