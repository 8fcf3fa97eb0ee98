"""The fixtures and markers of the cluster tests. docs/dev/development.md describes them."""

import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from hack.devcluster import chart, last_release, tools
from hack.devcluster.process import ClusterError, MissingPrerequisite
from tests.cluster.harness import diagnosis, preparation, scheduling, waiting
from tests.cluster.harness.api import ApiError, NotFound
from tests.cluster.harness.cluster import Cluster, CommandFailed
from tests.cluster.harness.images import Images
from tests.cluster.harness.mirrors import Mirrors
from tests.cluster.harness.release import Release
from tests.cluster.harness.surface_server import serving_surfaces
from tests.cluster.harness.values import value_set
from tests.cluster.mcpservers import Servers

CLUSTER = pytest.StashKey[Cluster]()
NAMESPACES = pytest.StashKey[list]()
RUNNING_TEST = pytest.StashKey[pytest.Item]()
WORKER_INPUT = pytest.StashKey[dict]()
WORKER_LOCK = pytest.StashKey[scheduling.WorkerLock]()


def pytest_addoption(parser):
    group = parser.getgroup("cluster")
    group.addoption("--kubeconfig", help="test on this cluster instead of the local one")
    group.addoption("--image", help="with --kubeconfig: the tollscan image, as REPOSITORY:TAG")
    group.addoption("--fixture-registry", help="with --kubeconfig: the prefix under which it finds the test images")
    group.addoption("--foreign-crds", help="a folder with other projects' real CRDs, as GROUP_PLURAL.yaml")
    group.addoption("--full-fault-run", action="store_true", help="run the fault test at full length")


def pytest_configure(config):
    if bool(config.getoption("kubeconfig")) != bool(config.getoption("image")):
        raise pytest.UsageError("--kubeconfig and --image go together")
    if (image := config.getoption("image")) and ("@" in image or ":" not in image.rpartition("/")[2]):
        raise pytest.UsageError(f"--image must be REPOSITORY:TAG, not {image}")
    if path := getattr(config, "workerinput", {}).get("worker_lock"):
        config.stash[WORKER_LOCK] = scheduling.WorkerLock(Path(path))


def pytest_xdist_setupnodes(config):
    """Prepare the cluster once, in the process that outlives the workers."""
    if config.getoption("dist") != "loadgroup":
        raise pytest.UsageError("the cluster tests need --dist=loadgroup")
    stack = ExitStack()
    config.add_cleanup(stack.close)
    try:
        references = stack.enter_context(preparation.prepared(config))
    except MissingPrerequisite:
        # The workers find the same, and report it with each test.
        return
    except (ClusterError, CommandFailed) as error:
        pytest.exit(str(error), pytest.ExitCode.TESTS_FAILED)
    directory = stack.enter_context(tempfile.TemporaryDirectory())
    config.stash[WORKER_INPUT] = {"images": references, "worker_lock": f"{directory}/workers"}


def pytest_configure_node(node):
    node.workerinput.update(node.config.stash.get(WORKER_INPUT, {}))


def pytest_collection_modifyitems(items):
    scheduling.arrange(items)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    """Wait before the test's clock and fixtures start, since a module's fixture may change the release too."""
    item.config.stash[RUNNING_TEST] = item
    if scheduling.is_exclusive(item) and WORKER_LOCK in item.config.stash:
        item.config.stash[WORKER_LOCK].wait_for_other_workers()
    return (yield)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session):
    if lock := session.config.stash.get(WORKER_LOCK, None):
        lock.release()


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


@pytest.fixture(scope="session")
def image_references(pytestconfig):
    """Have a cluster with the chart installed, and name the images that it can pull."""
    if preparation.is_local(pytestconfig):
        try:
            tools.check_machine()
        except MissingPrerequisite as missing:
            # In CI a skip would let the run pass without its cluster.
            give_up = pytest.fail if os.environ.get("CI") else pytest.skip
            give_up(f"{missing}; or pass --kubeconfig and --image")
    if hasattr(pytestconfig, "workerinput"):
        if "images" not in pytestconfig.workerinput:
            pytest.fail("with -n, name tests/cluster or its files on the command line", pytrace=False)
        yield pytestconfig.workerinput["images"]
        return
    with ExitStack() as stack:
        # Waiting for the lock and building can take minutes, so show the progress.
        with pytestconfig.pluginmanager.getplugin("capturemanager").global_and_fixture_disabled():
            try:
                references = stack.enter_context(preparation.prepared(pytestconfig))
            except ClusterError as error:
                raise pytest.fail.Exception(str(error), pytrace=False) from None
        yield references


@pytest.fixture(scope="session")
def cluster(pytestconfig, image_references):
    with preparation.connected(pytestconfig) as cluster:
        cluster.is_exclusive = lambda: scheduling.is_exclusive(pytestconfig.stash[RUNNING_TEST])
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
def surface_server(cluster):
    cluster.require_local("a route from pods to the tests")
    with serving_surfaces() as server:
        yield server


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
    return Release(cluster, preparation.base_values(cluster, image_references), is_installed=True)


@pytest.fixture
def release(request, cluster, session_release):
    """The session's one release, running with the values of the test's marker whatever the last test did."""
    if not request.node.get_closest_marker("reconfigures"):
        session_release.ensure(value_set(scheduling.value_sets(request.node)[0], cluster))
    return session_release


@pytest.fixture
def old_release(cluster, release, image_references):
    """The last released version, newly installed. `upgrade()` takes it to the working tree."""
    cluster.require_local("an image of the last release")
    source = last_release.source()
    references = image_references | {"tollscan": image_references["last_release"]}
    release.replace_with(source, chart.values(references, mirrors=True))
    return release


@pytest.fixture
def servers(release, cluster, images, namespace):
    return Servers(cluster, images, namespace)
