"""Stand-ins for the public python, node and pause images, so that the local cluster needs no image registry."""

import shutil
from collections.abc import Callable
from pathlib import Path

from hack.devcluster import buildah
from hack.devcluster.layout import NODEJS
from hack.devcluster.process import run, step
from hack.devcluster.registry import Image

SUITE = "bookworm"
SHELL_PACKAGES = ["base-files", "bash", "coreutils", "dash", "grep", "libc-bin", "netbase", "sed"]
# numpy needs libstdc++, which the official image has.
PYTHON_PACKAGES = ["libstdc++6", "python-is-python3", "python3", "python3-pip", "python3-venv", "tzdata"]
PATH = "--env=PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
# Builds download through whatever proxy the host trusts.
TRUST_STORE = "etc/ssl/certs/ca-certificates.crt"


def python() -> Image:
    return _assemble("python", _fill_python, PATH, f"--env=PIP_CERT=/{TRUST_STORE}")


def node() -> Image:
    return _assemble("node", _fill_node, PATH, f"--env=NODE_EXTRA_CA_CERTS=/{TRUST_STORE}")


def pause() -> Image:
    return _assemble("pause", _fill_pause, "--user=65535", '--entrypoint=["/busybox", "sleep", "inf"]')


def _assemble(name: str, fill: Callable[[Path], None], *settings: str) -> Image:
    image = Image(name, buildah.content_tag(Path(__file__).read_bytes()))
    if not buildah.exists(image):
        with step(f"building the {name} image"), buildah.scratch_directory() as scratch:
            root = scratch / "root"
            root.mkdir()
            fill(root)
            buildah.import_tree(image, root, *settings)
    return image


def _fill_pause(root: Path) -> None:
    shutil.copy("/bin/busybox", root)


def _fill_python(root: Path) -> None:
    _unpack_debian(root, PYTHON_PACKAGES)
    for marker in root.glob("usr/lib/python3*/EXTERNALLY-MANAGED"):
        marker.unlink()
    libraries = [f"/{path.relative_to(root)}" for path in root.glob("usr/lib/python3*")]
    run("chroot", root, "/usr/bin/python3", "-m", "compileall", "-q", *libraries)


def _fill_node(root: Path) -> None:
    """Debian's Node.js is too old for current MCP servers, so this one is conda-forge's."""
    _unpack_debian(root, [])
    prefix = root / "opt/node"
    unused = shutil.ignore_patterns("*.a", "lib*san.so*")
    for directory in ("bin", "lib"):
        shutil.copytree(NODEJS / directory, prefix / directory, symlinks=True, ignore=unused)
    (root / "usr/local/bin").mkdir(parents=True, exist_ok=True)
    for program in ("node", "npm", "npx"):
        (root / "usr/local/bin" / program).symlink_to(f"/opt/node/bin/{program}")


def _unpack_debian(root: Path, packages: list[str]) -> None:
    """Unpack without running install scripts, which is several times faster, and do their few useful jobs here."""
    run("mmdebstrap", "--variant=extract", f"--include={','.join(SHELL_PACKAGES + packages)}", SUITE, root)
    for unused in ("usr/share/doc", "usr/share/info", "usr/share/locale", "usr/share/man", "var/cache", "var/lib/apt"):
        shutil.rmtree(root / unused, ignore_errors=True)
    for entry in (root / "dev").iterdir():
        if entry.is_char_device():
            entry.unlink()
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\n")
    (root / TRUST_STORE).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(f"/{TRUST_STORE}", root / TRUST_STORE)
