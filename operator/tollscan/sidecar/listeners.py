"""Explain why the server does not answer on its port. The scanner shares its network, and so sees its sockets."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LISTENING = "0A"
_GRACE_SECONDS = 5
_POLL_SECONDS = 1


def listening_ports() -> set[int]:
    rows: list[list[str]] = []
    for table in _SOCKET_TABLES:
        with suppress(OSError):
            rows += [line.split() for line in table.read_text().splitlines()[1:]]
    return {int(address.rpartition(":")[2], 16) for _, address, _, state, *_ in rows if state == _LISTENING}


def explain(port: int, listening: set[int]) -> str:
    if listening:
        others = ", ".join(map(str, sorted(listening)[:5]))
        return f"nothing listens on port {port}, but the server listens on {others}; correct spec.port"
    return f"nothing listens on port {port}; if the server has started, check that spec.args make it serve HTTP"


async def report_listeners(port: int, report: Callable[[str], object]) -> None:
    """Report the cause until the port is open, and then an empty text.

    It does not end the scan, since a slow server may open another port first.
    """
    await asyncio.sleep(_GRACE_SECONDS)
    while port not in (listening := listening_ports()):
        report(explain(port, listening))
        await asyncio.sleep(_POLL_SECONDS)
    report("")
