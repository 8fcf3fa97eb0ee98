"""Time and peak memory of a command and of the processes under it. Linux only."""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_SAMPLE_SECONDS = 0.01
_SERVER_PROGRAMS = (b"node", b"sh", b"cat")


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str
    seconds: float
    cpu_seconds: float
    """The server's included."""
    own_mib: float
    """The sum of the peaks of the command's processes, without the server."""
    largest_mib: float
    """The peak of the largest process, which may be the server."""


def measure(command: Sequence[str | Path], env: dict[str, str] | None = None) -> Run:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    peaks: dict[int, tuple[bool, float]] = {}
    ended = threading.Event()
    with tempfile.TemporaryFile("w+") as stdout, tempfile.TemporaryFile("w+") as stderr:
        started = time.perf_counter()
        process = subprocess.Popen(
            command, env=environment | (env or {}), stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr
        )

        # wait4's own peak will not do: it has one figure for all processes, and starts from this one's size.
        def sample() -> None:
            while not ended.wait(_SAMPLE_SECONDS):
                _note_peaks(process.pid, peaks)

        sampler = threading.Thread(target=sample, daemon=True)
        sampler.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        ended.set()
        sampler.join()
        stdout.seek(0)
        stderr.seek(0)
        return Run(
            process.returncode,
            stdout.read(),
            stderr.read(),
            seconds,
            usage.ru_utime + usage.ru_stime,
            own_mib=sum(mib for is_server, mib in peaks.values() if not is_server),
            largest_mib=max(mib for _, mib in peaks.values()),
        )


def _note_peaks(pid: int, peaks: dict[int, tuple[bool, float]], parent: bytes = b"") -> None:
    folder = Path(f"/proc/{pid}")
    # A process can end between any two reads.
    with suppress(FileNotFoundError, ProcessLookupError):
        words = (folder / "cmdline").read_bytes()
        peak = (folder / "status").read_text().partition("VmHWM:")[2].split()
        # Until it execs, a child shows its parent's memory.
        if peak and words and words != parent:
            peaks[pid] = (words.split(b"\0")[0].rpartition(b"/")[2] in _SERVER_PROGRAMS, int(peak[0]) / 1024)
        for children in folder.glob("task/*/children"):
            for child in children.read_text().split():
                _note_peaks(int(child), peaks, words)


@cache
def without_network() -> tuple[str, ...]:
    """The words that run a command in an empty network namespace, or none where that is not allowed."""
    for words in (("unshare", "--net"), ("unshare", "--net", "--map-root-user")):
        with suppress(FileNotFoundError):
            if subprocess.run([*words, "true"], capture_output=True).returncode == 0:
                return words
    return ()
