"""Checking the machine and installing the programs that the cluster is made of."""

import os
import shutil
import sys
from pathlib import Path

from hack.devcluster.layout import NODEJS, TOOLS
from hack.devcluster.process import MissingPrerequisite, run, step, succeeds

DEBIAN_PACKAGES = [
    "buildah",
    "busybox-static",
    "ca-certificates",
    "conntrack",
    "containerd",
    "containernetworking-plugins",
    "docker-registry",
    "iproute2",
    "iptables",
    "mmdebstrap",
    "openssl",
]
CONDA_ENVIRONMENTS = {
    NODEJS: ["nodejs=22"],
    TOOLS: [
        "coredns",
        "cosign=3",
        "etcd",
        "kubernetes-client=1.34",
        "kubernetes-helm=4",
        "kubernetes-node=1.34",
        "kubernetes-server=1.34",
        "runc",
    ],
}
NAMESPACES = ["--net", "--mount", "--pid", "--uts", "--ipc", "--cgroup"]


def check_machine() -> None:
    if sys.platform != "linux" or not Path("/etc/debian_version").exists():
        raise MissingPrerequisite("the local cluster needs Debian, whose packages it installs")
    if os.geteuid() != 0:
        raise MissingPrerequisite("the local cluster needs root")
    if not shutil.which("micromamba") and not all(map(_is_installed, CONDA_ENVIRONMENTS)):
        raise MissingPrerequisite("the local cluster needs micromamba on PATH, to install Kubernetes from conda-forge")
    if not succeeds("unshare", *NAMESPACES, "--fork", "--mount-proc", "true"):
        raise MissingPrerequisite("the local cluster needs to create namespaces (a container must be privileged)")
    if not any(os.access(f"/sys/fs/cgroup/{below}cgroup.procs", os.W_OK) for below in ("", "memory/")):
        raise MissingPrerequisite("the local cluster needs writable cgroups under /sys/fs/cgroup")


def install_debian_packages() -> None:
    missing = [name for name in DEBIAN_PACKAGES if not _has_debian_package(name)]
    if not missing:
        return
    with step(f"installing {', '.join(missing)}"):
        run("apt-get", "update", "-qq")
        quiet = {"DEBIAN_FRONTEND": "noninteractive"}
        run("apt-get", "install", "-qqy", "--no-install-recommends", *missing, env=quiet)


def _has_debian_package(name: str) -> bool:
    # Docker's own containerd.io conflicts with Debian's package, and installing ours would remove it.
    if name == "containerd":
        return shutil.which(name) is not None
    return succeeds("dpkg", "--status", name) and "ok installed" in run("dpkg", "--status", name)


def install_conda_environments() -> None:
    for prefix, packages in CONDA_ENVIRONMENTS.items():
        if _is_installed(prefix):
            continue
        with step(f"installing {', '.join(packages)}"):
            shutil.rmtree(prefix, ignore_errors=True)
            run("micromamba", "create", "-qy", "-p", prefix, "--override-channels", "-c", "conda-forge", *packages)
            (prefix / ".installed").write_text(" ".join(packages))


def _is_installed(prefix: Path) -> bool:
    stamp = prefix / ".installed"
    return stamp.exists() and stamp.read_text() == " ".join(CONDA_ENVIRONMENTS[prefix])
