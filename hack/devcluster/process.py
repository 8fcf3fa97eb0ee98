"""Running programs, waiting and locking."""

import fcntl
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hack.devcluster.layout import HOME, LOGS, TOOLS


class ClusterError(Exception):
    """A step failed. The message is meant for the user."""


class MissingPrerequisite(ClusterError):
    """This machine cannot run the local cluster."""


def say(message: str) -> None:
    sys.stderr.write(f"cluster: {message}\n")
    sys.stderr.flush()


def search_path() -> str:
    return os.pathsep.join([str(TOOLS / "bin"), os.environ["PATH"], "/usr/sbin", "/sbin"])


def run(*command: str | Path, env: dict[str, str] | None = None, **options: Any) -> str:
    """Return the command's output, or raise with the end of it."""
    words = [str(word) for word in command]
    environment = os.environ | {"PATH": search_path()} | (env or {})
    result = subprocess.run(words, env=environment, capture_output=True, text=True, **options)
    if result.returncode:
        output = (result.stdout + result.stderr)[-4000:]
        raise ClusterError(f"`{shlex.join(words)}` exited with {result.returncode}:\n{output}")
    return str(result.stdout)


def succeeds(*command: str | Path) -> bool:
    try:
        run(*command)
    except ClusterError:
        return False
    return True


def wait_for(what: str, condition: Callable[[], object], timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise ClusterError(f"gave up waiting for {what} after {timeout:g} s; the logs are in {LOGS}")
        time.sleep(0.3)


@contextmanager
def step(what: str) -> Iterator[None]:
    started = time.monotonic()
    say(f"{what} ...")
    yield
    say(f"{what} took {time.monotonic() - started:.0f} s")


@contextmanager
def exclusive_use() -> Iterator[None]:
    """Hold the cluster and its cache against other runs, waiting for them if need be."""
    HOME.mkdir(parents=True, exist_ok=True)
    with (HOME / "lock").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.seek(0)
            say(f"waiting for process {lock.read()}, which is using the cluster")
            fcntl.flock(lock, fcntl.LOCK_EX)
        lock.truncate(0)
        lock.write(str(os.getpid()))
        lock.flush()
        yield
