"""Downloading the real servers that the node's mirrors offer, with their dependencies."""

import base64
import hashlib
import json
import os
import shutil
import tarfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hack.devcluster import buildah
from hack.devcluster.layout import NODEJS, PACKAGES
from hack.devcluster.process import run, step
from hack.devcluster.registry import Image

NPM_SERVER = "@modelcontextprotocol/server-memory@2026.8.31"
PYPI_SERVER = "mcp-server-time==2026.10.19"


def download_npm() -> None:
    _download_once("npm", NPM_SERVER, _repack_npm_tree)


def download_pypi(runner: Image) -> None:
    def download(target: Path) -> None:
        # pip runs in the image that will install the wheels, so they fit its Python and C library.
        with buildah.container(runner) as container:
            index = [f"--index-url={url}"] if (url := os.environ.get("PIP_INDEX_URL")) else []
            pip = ["python", "-m", "pip", "download", "--only-binary=:all:", "--dest=/mnt", *index, PYPI_SERVER]
            run(*buildah.BUILDAH, "run", "--isolation=chroot", f"--volume={target}:/mnt", container, *pip)

    _download_once("pypi", PYPI_SERVER, download)


def _download_once(ecosystem: str, package: str, download: Callable[[Path], None]) -> None:
    target = PACKAGES / ecosystem
    stamp = PACKAGES / f"{ecosystem}.done"
    if stamp.exists() and stamp.read_text() == package:
        return
    with step(f"downloading {package}"):
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir(parents=True)
        download(target)
        stamp.write_text(package)


def _repack_npm_tree(target: Path) -> None:
    """Let npm resolve the dependencies, then pack each installed package and index them all."""
    index: dict[str, dict[str, Any]] = {}
    with buildah.scratch_directory() as project:
        path = {"PATH": f"{NODEJS / 'bin'}:{os.environ['PATH']}"}
        flags = [f"--prefix={project}", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"]
        run("npm", "install", *flags, NPM_SERVER, env=path)
        for installed in project.rglob("package.json"):
            if _is_package_root(installed.parent):
                manifest = json.loads(installed.read_text())
                manifest["dist"] = _pack(installed.parent, manifest, target)
                index.setdefault(manifest["name"], {})[manifest["version"]] = manifest
    (target / "index.json").write_text(json.dumps(index))


def _is_package_root(directory: Path) -> bool:
    container = directory.parent.parent if directory.parent.name.startswith("@") else directory.parent
    return container.name == "node_modules"


def _pack(directory: Path, manifest: dict[str, Any], target: Path) -> dict[str, str]:
    tarball = target / f"{manifest['name'].lstrip('@').replace('/', '-')}-{manifest['version']}.tgz"
    with tarfile.open(tarball, "w:gz", compresslevel=1) as archive:
        archive.add(directory, "package", filter=lambda entry: None if entry.name == "package/node_modules" else entry)
    checksum = base64.b64encode(hashlib.sha512(tarball.read_bytes()).digest()).decode()
    return {"tarball": tarball.name, "integrity": f"sha512-{checksum}"}
