"""What the analyzers know about the place where a server runs."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Returns every IP address of a host name, or raises `OSError`."""


async def system_resolver(host: str) -> list[str]:
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in answers]


@dataclass(frozen=True, slots=True, kw_only=True)
class ServerContext:
    resolve: Resolver
    roots: tuple[str, ...] = ()
    """The absolute paths of the folders that the server is meant to work in. Empty if they are not known."""
    working_directory: str | None = None
    """Where the server was started, if the gateway started it."""
    shares_filesystem: bool = False
    """The gateway sees the same files as the server, so it can follow symbolic links."""
