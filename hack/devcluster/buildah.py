"""Building images into a private store, each tagged with a hash of what went into it."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hack.devcluster import node, registry
from hack.devcluster.layout import CACHE
from hack.devcluster.process import run, step, succeeds
from hack.devcluster.registry import Image

BUILDAH = ["buildah", f"--root={CACHE / 'buildah'}", f"--runroot={CACHE / 'buildah-run'}"]


def content_tag(*parts: str | bytes) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def exists(image: Image) -> bool:
    return succeeds(*BUILDAH, "inspect", "--type=image", str(image))


@contextmanager
def scratch_directory() -> Iterator[Path]:
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as directory:
        yield Path(directory)


def build(name: str, base: Image, directory: Path, inputs: list[str] | None = None, stage: str = "") -> Image:
    """Build the directory's Dockerfile from the named inputs (default: all), unless that was done before."""
    # A snapshot keeps the tag true when files are edited during the build.
    with scratch_directory() as context:
        for source in [directory / entry for entry in inputs] if inputs else directory.iterdir():
            _copy(source, context / source.relative_to(directory))
        files = sorted(path for path in context.rglob("*") if path.is_file())
        contents = (part for path in files for part in (str(path.relative_to(context)), path.read_bytes()))
        image = Image(name, content_tag(str(base), *contents))
        if not exists(image):
            flags = ["--isolation=chroot", "--pull-never", f"--tag={image}", f"--build-arg=BASE_IMAGE={base}"]
            flags += ["--layers"] if inputs else []
            flags += [f"--target={stage}"] if stage else []
            flags += [f"--build-arg={key}" for key in ("PIP_INDEX_URL", "NPM_CONFIG_REGISTRY") if key in os.environ]
            with step(f"building the {name} image"):
                run(*BUILDAH, "build", *flags, context)
    return image


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("__pycache__"))
    else:
        shutil.copy(source, target)


@contextmanager
def container(base: Image | str) -> Iterator[str]:
    name = run(*BUILDAH, "from", "--pull-never", str(base)).strip()
    try:
        yield name
    finally:
        run(*BUILDAH, "rm", name)


def import_tree(image: Image, root: Path, *settings: str) -> None:
    with container("scratch") as name:
        run(*BUILDAH, "copy", name, root, "/")
        run(*BUILDAH, "config", *settings, name)
        run(*BUILDAH, "commit", name, str(image))


def publish(image: Image) -> None:
    """Put the image in the node's registry, also as `latest`."""
    if not registry.digest(image):
        with step(f"pushing the {image.name} image"), node.network():
            flags = ["--tls-verify=false", "--format=oci", "--compression-level=1"]
            run(*BUILDAH, "push", *flags, str(image), env=node.environment())
    registry.retag(image, "latest")
