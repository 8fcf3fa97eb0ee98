"""The cgroups that hold the node, so that all of it can be found and removed."""

import os
from pathlib import Path

from hack.devcluster.layout import HOME, STATE
from hack.devcluster.process import run, succeeds, wait_for

ROOT = Path("/sys/fs/cgroup")
RECORD = STATE / "cgroups"


def _is_unified() -> bool:
    return (ROOT / "cgroup.controllers").exists()


def _parents() -> list[Path]:
    # Under cgroup v2 a group that holds processes, as the caller's does, cannot hand controllers down.
    if _is_unified():
        return [ROOT]
    memberships = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    groups = (ROOT / (kind.removeprefix("name=") or "unified") / path.lstrip("/") for _, kind, path in memberships)
    return [group for group in groups if group.is_dir()]


def enter() -> None:
    """Move this process into a new group of each hierarchy."""
    groups = [parent / HOME.name for parent in _parents()]
    RECORD.write_text("\n".join(map(str, groups)))
    for group in groups:
        group.mkdir(exist_ok=True)
        if not _is_unified():
            _inherit_cpuset(group)
        (group / "cgroup.procs").write_text(str(os.getpid()))


def _inherit_cpuset(group: Path) -> None:
    for name in ("cpuset.cpus", "cpuset.mems"):
        if (group / name).exists():
            (group / name).write_text((group.parent / name).read_text())


def remount() -> None:
    """Inside the new cgroup namespace, show the node's groups as the roots."""
    mounts = run("findmnt", "--raw", "--noheadings", "--types=cgroup,cgroup2", "--output=FSTYPE,FS-OPTIONS,TARGET")
    for kind, options, target in map(str.split, mounts.splitlines()):
        run("umount", target)
        run("mount", "-t", kind, "-o", options, kind, target)


def vacate_root() -> None:
    """Under cgroup v2, move on to a leaf, so that the kubelet can enable controllers."""
    if _is_unified():
        leaf = ROOT / HOME.name / "daemons"
        leaf.mkdir(exist_ok=True)
        (leaf / "cgroup.procs").write_text(str(os.getpid()))


def remove() -> None:
    groups = RECORD.read_text().splitlines() if RECORD.exists() else []

    def all_removed() -> bool:
        left = [group for group in groups if Path(group).exists()]
        return not left or succeeds("find", *left, "-depth", "-type", "d", "-delete")

    wait_for("the node's processes to end", all_removed, timeout=60)
