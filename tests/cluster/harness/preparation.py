"""Getting a cluster ready for a test run, and reaching it."""

from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from hack.devcluster import chart, node, tools
from hack.devcluster.process import exclusive_use
from hack.devcluster.provision import provision
from tests.cluster.harness.api import kubectl_proxy
from tests.cluster.harness.cluster import TEST_LABEL, Cluster
from tests.cluster.harness.release import Release, merged
from tests.cluster.harness.values import BASE
from tollscan.api import names

FIXTURE_IMAGES = ["python", "node", "sample", "memory", "everything"]


def is_local(config):
    return not config.getoption("kubeconfig")


@contextmanager
def prepared(config):
    """Hold a cluster with the chart installed, and yield the references of the images that it can pull."""
    with _local_images() if is_local(config) else _given_images(config) as references:
        with connected(config) as cluster:
            if cluster.is_local:
                _remove_leftovers(cluster)
            Release(cluster, base_values(cluster, references)).install()
        yield references


@contextmanager
def connected(config):
    """Yield a client, with the environment and this thread's network set up for the cluster."""
    with ExitStack() as stack:
        patch = stack.enter_context(pytest.MonkeyPatch.context())
        if is_local(config):
            stack.enter_context(node.network())
            for name, value in node.environment().items():
                patch.setenv(name, value)
        else:
            patch.setenv("KUBECONFIG", str(Path(config.getoption("kubeconfig")).expanduser().resolve(strict=True)))
        yield Cluster(stack.enter_context(kubectl_proxy()), is_local=is_local(config))


def base_values(cluster, references):
    return merged(chart.values(references, mirrors=cluster.is_local), BASE)


def _remove_leftovers(cluster):
    """Delete the namespaces of a killed run, and the baselines that the operator keeps of every deleted McpServer."""
    for abandoned in cluster.list("Namespace", labels=TEST_LABEL, fields="status.phase=Active"):
        cluster.delete("Namespace", abandoned["metadata"]["name"])
    baselines = f"{names.ROLE_LABEL}={names.BASELINE_ROLE}"
    cluster.request("DELETE", f"/api/v1/namespaces/{chart.NAMESPACE}/configmaps", labelSelector=baselines)


@contextmanager
def _local_images():
    tools.check_machine()
    with exclusive_use(), ExitStack() as stack:
        if not node.pid():
            stack.callback(node.stop)
        built = provision(with_last_release=True)
        node.end_api_outage()
        yield built.references()


@contextmanager
def _given_images(config):
    prefix = config.getoption("fixture_registry")
    fixtures = {name: f"{prefix}/{name}:latest" for name in FIXTURE_IMAGES if prefix}
    yield {"tollscan": config.getoption("image"), **fixtures}
