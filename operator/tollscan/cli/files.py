"""Write the user's files. A write replaces the whole file or leaves it as it was."""

import errno
import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tollscan.cli.errors import CliError
from tollscan.cli.inputs import DocumentError, read_bytes
from tollscan.model.printable import printable

STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)


def check_writable(path: str) -> None:
    """Find a mistyped path before a slow scan, and before any other output is written."""
    with write_errors(path):
        file = Path(os.path.realpath(path))
        if file.is_dir() or path.endswith("/"):
            raise OSError(errno.EISDIR, "it is a folder")
        if is_stream(path):
            return
        if not file.parent.is_dir():
            raise OSError(errno.ENOENT, "its folder does not exist")
        if not os.access(file.parent, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
            raise OSError(errno.EACCES, "it or its folder is read-only")


def present_content(path: str) -> bytes:
    """Return what a write to `path` would replace."""
    if not Path(path).exists() or is_stream(path):
        return b""
    return read_bytes(path)


def write_file(path: str, content: bytes) -> None:
    with write_errors(path):
        if is_stream(path):
            with Path(path).open("ab") as stream:
                stream.write(content)
        else:
            with _stop_signals_as_interrupts():
                _replace(Path(os.path.realpath(path)), content)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keep parallel appends from losing each other's work. The lock is on the folder, since the file is replaced."""
    with write_errors(path):
        folder = os.open(Path(os.path.realpath(path)).parent, os.O_RDONLY)
    try:
        # Some network file systems have no locks.
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def is_stream(path: str) -> bool:
    # /dev/stdout can lead to a regular file, which must not be replaced under the shell that opened it.
    return path.startswith(("/dev/std", "/dev/fd/")) or (Path(path).exists() and not Path(path).is_file())


def _replace(file: Path, content: bytes) -> None:
    draft = file.with_name(f".tollscan-{os.urandom(8).hex()}")
    try:
        draft.touch(0o600 if file.exists() else 0o666, exist_ok=False)
        with draft.open("wb") as stream:
            if file.exists():
                _copy_permissions(file, draft)
            stream.write(content)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(file: Path, draft: Path) -> None:
    """Give the draft the file's group, owner, mode and ACL, so that nobody gains or loses access."""
    # A member of the file's group may keep the group, though not the owner.
    with suppress(OSError):
        os.chown(draft, -1, file.stat().st_gid)
        os.chown(draft, file.stat().st_uid, -1)
    if sys.platform == "linux":
        # The draft may have inherited an ACL from its folder.
        with suppress(OSError):
            os.removexattr(draft, "system.posix_acl_access")
    shutil.copystat(file, draft)


@contextmanager
def _stop_signals_as_interrupts() -> Iterator[None]:
    """Raise KeyboardInterrupt for signals that would end the process without running `finally` blocks."""
    fatal = [number for number in STOP_SIGNALS if signal.getsignal(number) is signal.SIG_DFL]
    for number in fatal:
        signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def write_errors(path: str) -> Iterator[None]:
    """Turn a failure to write or edit the file into a CliError that names it."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CliError(f"cannot write {printable(path)}: {error.strerror}") from None
    except DocumentError as error:
        raise CliError(printable(f"cannot write {path}: {error}. The file is unchanged")) from None
