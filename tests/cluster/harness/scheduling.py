"""Which tests run side by side, and which have the release to themselves.

Unmarked tests come first, on every worker. The exclusive ones follow on one worker, once the others have finished,
ordered so that each value set is installed once.
"""

import fcntl

import pytest


def is_exclusive(item):
    return bool(item.get_closest_marker("exclusive") or item.get_closest_marker("reconfigures"))


def value_sets(item):
    """The name of the value set that the test starts under, then that of any which it installs itself."""
    marker = item.get_closest_marker("exclusive")
    return marker.args if marker and marker.args else ("base",)


def arrange(items):
    items.sort(key=_position)
    for item in filter(is_exclusive, items):
        item.add_marker(pytest.mark.xdist_group("exclusive"))


def _position(item):
    if "old_release" in item.fixturenames:
        return 4, ()
    if item.get_closest_marker("reconfigures"):
        return 3, ()
    if is_exclusive(item):
        return 2, value_sets(item)
    # A group is the longest piece of work that one worker gets, so it starts first.
    return (0 if item.get_closest_marker("xdist_group") else 1), ()


class WorkerLock:
    """Every worker shares this lock from its start, so it can be had alone only when the others are done."""

    def __init__(self, path):
        self._file = path.open("a")
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def wait_for_other_workers(self):
        fcntl.flock(self._file, fcntl.LOCK_EX)

    def release(self):
        self._file.close()
