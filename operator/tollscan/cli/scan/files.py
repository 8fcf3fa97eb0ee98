"""Reading and writing the user's files. A write replaces the whole file or leaves it as it was."""

import errno
import fcntl
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tollscan.cli.errors import CliError
from tollscan.cli.scan.options import STANDARD_STREAM
from tollscan.model.printable import printable

MAX_FILE_BYTES = 64 * 1024 * 1024


def read_file(path: str) -> bytes:
    with _explained("read", path), ExitStack() as stack:
        file = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(Path(path).open("rb"))
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise CliError(f"{printable(path)} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return content


def check_readable(path: str) -> None:
    """It opens nothing, since that would use up a named pipe."""
    with _explained("read", path):
        if path != STANDARD_STREAM and stat.S_ISDIR(Path(path).stat().st_mode):
            raise OSError(errno.EISDIR, "it is a folder")


def check_writable(path: str) -> None:
    """So that a mistyped path is found before a slow scan, and before any other output is written."""
    with _explained("write", path):
        file = Path(os.path.realpath(path))
        if file.is_dir() or path.endswith("/"):
            raise OSError(errno.EISDIR, "it is a folder")
        if _is_stream(path):
            return
        if not file.parent.is_dir():
            raise OSError(errno.ENOENT, "its folder does not exist")
        if not os.access(file.parent, os.W_OK) or (file.exists() and not os.access(file, os.W_OK)):
            raise OSError(errno.EACCES, "it or its folder is read-only")


def write_file(path: str, content: bytes) -> None:
    with _explained("write", path):
        if _is_stream(path):
            with Path(path).open("ab") as stream:
                stream.write(content)
        else:
            _replace(Path(os.path.realpath(path)), content)


@contextmanager
def locked(path: str) -> Iterator[None]:
    """Keeps parallel appends from losing each other's work. The lock is on the folder, since the file is replaced."""
    with _explained("write", path):
        folder = os.open(Path(os.path.realpath(path)).parent, os.O_RDONLY)
    try:
        # Some network file systems have no locks.
        with suppress(OSError):
            fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _is_stream(path: str) -> bool:
    # /dev/stdout can lead to a regular file, which must not be replaced under the shell that opened it.
    return path.startswith(("/dev/std", "/dev/fd/")) or (Path(path).exists() and not Path(path).is_file())


def _replace(file: Path, content: bytes) -> None:
    old = file.stat() if file.exists() else None
    draft = file.with_name(f".tollscan-{os.urandom(8).hex()}")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if old else 0o666), "wb") as stream:
            stream.write(content)
            stream.flush()
            if old:
                _copy_permissions(file, old, stream.fileno())
            os.fsync(stream.fileno())
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(file: Path, old: os.stat_result, draft: int) -> None:
    # One at a time: a member of the file's group may keep the group, though not the owner.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.fchown(draft, owner, group)
    if sys.platform == "linux":
        # The draft may have inherited an ACL from its folder.
        with suppress(OSError):
            os.removexattr(draft, "system.posix_acl_access")
        # With an ACL, the mode's group bits are its mask. Without that ACL they would go to the whole group.
        with suppress(OSError):
            for name in os.listxattr(file):
                with suppress(OSError):
                    os.setxattr(draft, name, os.getxattr(file, name))
    os.fchmod(draft, stat.S_IMODE(old.st_mode))


@contextmanager
def _explained(verb: str, path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise CliError(f"cannot {verb} {printable(path)}: {error.strerror}") from None
