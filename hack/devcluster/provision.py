"""Everything that a test run or the demo needs, with independent steps side by side."""

from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from hack.devcluster import base_images, buildah, last_release, node, packages, tools
from hack.devcluster.layout import REPOSITORY
from hack.devcluster.registry import Image

FIXTURES = REPOSITORY / "tests/cluster/images"
DEPENDENCY_INPUTS = ["Dockerfile", "requirements/runtime.txt"]
PRODUCT_INPUTS = [
    ".dockerignore",
    "Dockerfile",
    "README.md",
    "operator",
    "pyproject.toml",
    "requirements/build.txt",
    "requirements/runtime.txt",
]


@dataclass(frozen=True)
class Images:
    tollscan: Image
    python: Image
    node: Image
    sample: Image
    memory: Image
    everything: Image
    last_release: Image | None

    def references(self) -> dict[str, str]:
        return {name: str(image) for name, image in vars(self).items() if image}


def provision(*, with_last_release: bool = False) -> Images:
    """Install, start, build and push whatever is missing or out of date."""
    tools.check_machine()
    # Each task blocks on those it needs, so each needs a thread of its own.
    with ThreadPoolExecutor(max_workers=32) as pool:
        debian = pool.submit(tools.install_debian_packages)
        conda = pool.submit(tools.install_conda_environments)
        debian.result()
        pause = pool.submit(base_images.pause)
        python = pool.submit(base_images.python)
        dependencies = pool.submit(lambda: _build_dependencies(python.result()))
        tollscan = pool.submit(lambda: _build_product(python.result(), after=dependencies))
        released = pool.submit(lambda: _build_last_release(dependencies.result()) if with_last_release else None)
        sample = pool.submit(lambda: buildah.build("sample", python.result(), FIXTURES / "sample"))
        wheels = pool.submit(lambda: packages.download_pypi(python.result()))
        conda.result()
        nodejs = pool.submit(base_images.node)
        memory = pool.submit(lambda: buildah.build("memory", nodejs.result(), FIXTURES / "memory"))
        everything = pool.submit(lambda: buildah.build("everything", nodejs.result(), FIXTURES / "everything"))
        tarballs = pool.submit(packages.download_npm)
        node.start()
        # One at a time and bases first, so that a shared layer is compressed only once.
        for built in (pause, python, nodejs, sample, memory, everything, tollscan):
            buildah.publish(built.result())
        if image := released.result():
            buildah.publish(image)
        wheels.result()
        tarballs.result()
    return Images(
        tollscan=tollscan.result(),
        python=python.result(),
        node=nodejs.result(),
        sample=sample.result(),
        memory=memory.result(),
        everything=everything.result(),
        last_release=released.result(),
    )


def _build_dependencies(python: Image) -> Image:
    return buildah.build("dependencies", python, REPOSITORY, DEPENDENCY_INPUTS, stage="dependencies")


def _build_product(python: Image, after: Future[Image]) -> Image:
    """Wait for the dependencies, so that the build finds their layers in the cache."""
    after.result()
    return buildah.build("tollscan", python, REPOSITORY, PRODUCT_INPUTS)


def _build_last_release(dependencies: Image) -> Image | None:
    """Build on today's dependencies, so that pip installs only the pins that differ."""
    try:
        return buildah.build("last-release", dependencies, last_release.source(), PRODUCT_INPUTS)
    except last_release.NotInHistory:
        # Only the upgrade tests need it, and they report this.
        return None
