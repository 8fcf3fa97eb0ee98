"""What the analyzers know about the place where a server runs."""

import asyncio
import os
import re
import socket
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Resolver = Callable[[str], Awaitable[Sequence[str]]]
"""Returns every IP address of a host name, or raises `OSError`."""

_LAUNCHER = re.compile(r"node|npx|bunx?|deno|uvx?|python[0-9.]*")
_ROOT_OPTION = re.compile(r"root|repo|allow|workspace|vault|^--$|^--dirs?$")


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


def roots_of_command(command: Sequence[str], working_directory: str) -> tuple[str, ...]:
    """The folders that a local server is told to work in: its operands, and the values of options for them."""
    words = [part for word in command for part in (word.split("=", 1) if word.startswith("--") else [word])]
    roots: list[str] = []
    # A folder right after a launcher or another option is the server's code, its cache or the like.
    wanted = not _LAUNCHER.fullmatch(Path(words[0]).name)
    for word in words[1:]:
        folder = os.path.normpath(Path(working_directory, os.path.expanduser(word)))  # noqa: PTH111
        if word.startswith("-"):
            wanted = _ROOT_OPTION.search(word) is not None
        elif not word or not os.path.isdir(folder):  # noqa: PTH112
            wanted = word not in ("run", "exec")
        elif wanted:
            roots.append(folder)
        else:
            wanted = True
    return tuple(roots)
