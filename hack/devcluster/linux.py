"""The two system calls that Python's os module offers only from 3.12."""

import ctypes
import os

CLONE_NEWCGROUP = 0x02000000
CLONE_NEWNET = 0x40000000


def unshare(flags: int) -> None:
    _call("unshare", flags)


def setns(descriptor: int, kind: int) -> None:
    _call("setns", descriptor, kind)


def _call(name: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        code = ctypes.get_errno()
        raise OSError(code, f"{name}: {os.strerror(code)}")
