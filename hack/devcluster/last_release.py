"""The source of the last released version, which the upgrade tests start from."""

from pathlib import Path

from hack.devcluster import buildah
from hack.devcluster.layout import CACHE, REPOSITORY
from hack.devcluster.process import ClusterError, run

COMMIT = "7a1ccfb3d175a4578100de4004c519f349d90832"


class NotInHistory(ClusterError):
    """This checkout cannot supply the last release."""


def source() -> Path:
    """Unpack the release from this repository's history, unless that was done before."""
    target = CACHE / f"release-{COMMIT}"
    if not target.exists():
        with buildah.scratch_directory() as scratch:
            _archive(scratch / "source.tar")
            run("tar", "--extract", "--file=source.tar", "--one-top-level", cwd=scratch)
            (scratch / "source").rename(target)
    return target


def _archive(output: Path) -> None:
    try:
        run("git", "archive", f"--output={output}", COMMIT, cwd=REPOSITORY)
    except (ClusterError, FileNotFoundError) as error:
        raise NotInHistory(
            f"the upgrade tests need git and the last release, commit {COMMIT[:7]}, in this checkout's history; "
            f"in a shallow clone, run `git fetch --unshallow`\n{error}"
        ) from error
