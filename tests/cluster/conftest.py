"""The fixtures of the cluster tests. docs/development.md describes them."""

import os
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import pytest

from hack.devcluster import chart, node, tools
from hack.devcluster.process import ClusterError, MissingPrerequisite, exclusive_use
from hack.devcluster.provision import provision
from tests.cluster.harness import diagnosis, waiting
from tests.cluster.harness.api import ApiError, NotFound, kubectl_proxy
from tests.cluster.harness.cluster import TEST_LABEL, Cluster
from tests.cluster.harness.desk import open_desk
from tests.cluster.harness.images import Images
from tests.cluster.harness.mirrors import Mirrors
from tests.cluster.harness.release import Release
from tests.cluster.mcpservers import Servers

FIXTURE_IMAGES = ["python", "node", "sample", "memory", "everything"]
TEST_VALUES = {"signing": {"publishDelay": "4s"}, "resyncInterval": "10s"}
CLUSTER = pytest.StashKey[Cluster]()
NAMESPACES = pytest.StashKey[list]()


def pytest_addoption(parser):
    group = parser.getgroup("cluster")
    group.addoption("--kubeconfig", help="test on this cluster instead of the local one")
    group.addoption("--image", help="with --kubeconfig: the tollscan image, as REPOSITORY:TAG")
    group.addoption("--fixture-registry", help="with --kubeconfig: the prefix under which it finds the test images")
    group.addoption("--full-fault-run", action="store_true", help="run the fault test at full length")


def pytest_configure(config):
    config.addinivalue_line("markers", "reconfigures: begins with release.configure(), which saves restoring first")
    if bool(config.getoption("kubeconfig")) != bool(config.getoption("image")):
        raise pytest.UsageError("--kubeconfig and --image go together")
    if (image := config.getoption("image")) and ("@" in image or ":" not in image.rpartition("/")[2]):
        raise pytest.UsageError(f"--image must be REPOSITORY:TAG, not {image}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.failed and report.when != "teardown" and CLUSTER in item.config.stash:
        try:
            found = diagnosis.sections(item.config.stash[CLUSTER], item.stash.get(NAMESPACES, []))
            report.sections += [(title, text) for title, text in found if text]
        except (ApiError, OSError) as error:
            report.sections.append(("cluster", f"could not be examined: {error}"))
    return report


@contextmanager
def local_cluster(config):
    """Yield the image references, with this thread on the node's network."""
    try:
        tools.check_machine()
    except MissingPrerequisite as missing:
        give_up = pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
        give_up(f"{missing}; or pass --kubeconfig and --image")
    with ExitStack() as stack:
        # Waiting for the lock and building can take minutes, so show the progress.
        with config.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            stack.enter_context(exclusive_use())
            if not node.pid():
                stack.callback(node.stop)
            try:
                built = provision()
            except ClusterError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
        node.end_api_outage()
        stack.enter_context(node.network())
        yield {name: str(image) for name, image in vars(built).items()}


@pytest.fixture(scope="session")
def image_references(pytestconfig):
    """Reach a cluster, point the environment at it, and name the images that it can pull."""
    with pytest.MonkeyPatch.context() as patch:
        if kubeconfig := pytestconfig.getoption("kubeconfig"):
            patch.setenv("KUBECONFIG", str(Path(kubeconfig).expanduser().resolve(strict=True)))
            prefix = pytestconfig.getoption("fixture_registry")
            fixtures = {name: f"{prefix}/{name}:latest" for name in FIXTURE_IMAGES if prefix}
            yield {"tollscan": pytestconfig.getoption("image"), **fixtures}
        else:
            with local_cluster(pytestconfig) as references:
                for name, value in node.environment().items():
                    patch.setenv(name, value)
                yield references


@pytest.fixture(scope="session")
def cluster(pytestconfig, image_references):
    with kubectl_proxy() as socket_path:
        cluster = Cluster(socket_path, is_local=not pytestconfig.getoption("kubeconfig"))
        if cluster.is_local:
            for abandoned in cluster.list("Namespace", labels=TEST_LABEL, fields="status.phase=Active"):
                cluster.delete("Namespace", abandoned["metadata"]["name"])
        pytestconfig.stash[CLUSTER] = cluster
        yield cluster
        del pytestconfig.stash[CLUSTER]


@pytest.fixture(scope="session")
def images(cluster, image_references):
    return Images(cluster, image_references["tollscan"], image_references)


@pytest.fixture(scope="session")
def mirrors(cluster):
    cluster.require_local("package mirrors")
    return Mirrors()


@pytest.fixture
def desk(cluster):
    cluster.require_local("a route from pods to the tests")
    with open_desk() as desk:
        yield desk


@pytest.fixture
def new_namespace(request, cluster):
    """Make namespaces that enforce `restricted` and go with the test."""
    created = request.node.stash.setdefault(NAMESPACES, [])

    def create(labels=None):
        created.append(cluster.create_namespace(labels))
        return created[-1]

    yield create
    for name in created:
        # A namespace takes seconds to empty, during which its servers would compete with the next test's.
        with suppress(NotFound):
            for server in cluster.list("McpServer", name):
                cluster.delete("McpServer", server["metadata"]["name"], name)
        with suppress(NotFound):
            cluster.delete("Namespace", name)


@pytest.fixture
def namespace(new_namespace):
    return new_namespace()


@pytest.fixture(scope="session")
def eventually():
    return waiting.eventually


@pytest.fixture(scope="session")
def session_release(cluster, image_references):
    release = Release(cluster, chart.values(image_references, mirrors=cluster.is_local) | TEST_VALUES)
    release.install()
    return release


@pytest.fixture
def release(request, session_release):
    """The session's one release, with the base values and a running operator whatever the last test did."""
    if not request.node.get_closest_marker("reconfigures"):
        session_release.restore()
    return session_release


@pytest.fixture
def servers(release, cluster, images, namespace):
    return Servers(cluster, images, namespace)
