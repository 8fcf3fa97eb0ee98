"""Everything that a test run or the demo needs, with independent steps side by side."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hack.devcluster import base_images, buildah, node, packages, tools
from hack.devcluster.layout import REPOSITORY
from hack.devcluster.registry import Image

FIXTURES = REPOSITORY / "tests/cluster/images"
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


def provision() -> Images:
    """Install, start, build and push whatever is missing or out of date."""
    tools.check_machine()
    # Each task blocks on those it needs, so each needs a thread of its own.
    with ThreadPoolExecutor(max_workers=32) as pool:
        debian = pool.submit(tools.install_debian_packages)
        conda = pool.submit(tools.install_conda_environments)
        debian.result()
        pause = pool.submit(base_images.pause)
        python = pool.submit(base_images.python)
        tollscan = pool.submit(lambda: buildah.build("tollscan", python.result(), REPOSITORY, PRODUCT_INPUTS))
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
        wheels.result()
        tarballs.result()
    return Images(*(built.result() for built in (tollscan, python, nodejs, sample, memory, everything)))
