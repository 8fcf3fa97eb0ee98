"""Polling."""

import time

from tests.cluster.harness.api import NotFound

# Only a failing test waits this long, so it is set for a machine that is busy with other work.
DEADLINE = 180


def eventually(check, timeout=DEADLINE, interval=0.2):
    """Return check()'s first true result.

    A failed assertion, a missing key or a missing object means "not yet". The last of them is raised on timeout.
    """
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while True:
        try:
            if result := check():
                return result
            raise AssertionError(f"{getattr(check, '__qualname__', check)} returned {result!r}")
        except (AssertionError, LookupError, NotFound) as error:
            if time.monotonic() > deadline:
                error.add_note(f"still so after {timeout:g} s")
                raise
        time.sleep(interval)
