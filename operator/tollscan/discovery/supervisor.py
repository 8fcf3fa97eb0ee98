"""Runs one server and ends everything that it started. `process.py` runs this file as a script.

It is a process of its own so that it still acts when the scanner is killed: the control socket closes however the
scanner ends. It reads (executable, argv, env) from that socket, and writes back "exit STATUS" or "errno NUMBER".
It starts on every scan, so it imports little, and nothing from tollscan.
"""

# ruff: noqa: PTH123, PTH208

import marshal
import os
import select
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
# Long enough for a container runtime's client to pass the signal on, short enough not to be noticed.
_GRACE_SECONDS = 0.2
_GIVE_UP_SECONDS = 5.0


def main(control: int) -> None:
    os.set_inheritable(control, False)
    with open(control, "rb", closefd=False) as orders:
        executable, argv, env = marshal.load(orders)
    _adopt_orphans()
    signals = _signal_pipe()
    try:
        server = _spawn(executable, argv, env)
    except OSError as error:
        os.write(control, b"errno %d" % (error.errno or 0))
        return
    try:
        # The scanner sees the end of the server's output only when no other process holds these.
        os.closerange(0, 3)
        _watch(server, control, signals)
    finally:
        _end_all(server, signals)


def _spawn(executable: str, argv: list[str], env: dict[str, str]) -> int:
    """Starts a session's leader. posix_spawn cannot on a Python that was built for an old glibc, as conda's is."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.setsid()
            # Python ignores these, and exec would keep that.
            for number in (signal.SIGPIPE, signal.SIGXFSZ):
                signal.signal(number, signal.SIG_DFL)
            os.execve(executable, argv, env)
        except OSError as error:
            os.write(writer, b"%d" % (error.errno or 0))
        finally:
            os._exit(127)
    os.close(writer)
    with open(reader, "rb") as report:
        # A successful exec closes the pipe unwritten.
        if failure := report.read():
            os.waitpid(pid, 0)
            raise OSError(int(failure), os.strerror(int(failure)))
    return pid


def _adopt_orphans() -> None:
    """Have descendants that leave the server's process group, as daemons do, become children of this process."""
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _signal_pipe() -> int:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader


def _watch(server: int, control: int, signals: int) -> None:
    """Returns when the server has exited, the scanner has hung up, or this process is told to stop."""
    # select() cannot take a descriptor above 1023, and the control socket keeps the number it had in the scanner.
    events = select.poll()
    events.register(control, select.POLLIN)
    events.register(signals, select.POLLIN)
    while control not in dict(events.poll()) and set(os.read(signals, 4096)) == {signal.SIGCHLD}:
        pid, status = os.waitpid(server, os.WNOHANG)
        if pid:
            os.write(control, b"exit %d" % os.waitstatus_to_exitcode(status))
            return


def _end_all(server: int, signals: int) -> None:
    started = time.monotonic()
    _send(-server, signal.SIGTERM)
    while _reap() and time.monotonic() - started < _GRACE_SECONDS:
        _pause(signals)
    _send(-server, signal.SIGKILL)
    while _reap() and time.monotonic() - started < _GIVE_UP_SECONDS:
        for child in _children():
            _send(child, signal.SIGKILL)
        _pause(signals)


def _pause(signals: int) -> None:
    if select.select([signals], [], [], 0.02)[0]:
        os.read(signals, 4096)


def _reap() -> bool:
    """Whether any child is still running."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _children() -> list[int]:
    children = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        try:
            with open(f"/proc/{int(name)}/stat", "rb") as stat:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
        except (OSError, ValueError, IndexError):
            continue
        if parent == os.getpid():
            children.append(int(name))
    return children


def _send(target: int, number: int) -> None:
    try:
        os.kill(target, number)
    except (ProcessLookupError, PermissionError):
        return


if __name__ == "__main__":
    main(int(sys.argv[1]))
