"""A server that the gateway starts, and talks to on stdio."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from tollscan.gateway.framing import chunks_of, lines
from tollscan.gateway.messages import Message, encode
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.interface import NotDeliveredError, Receiver, ServerError, Transport

_GRACE_SECONDS = 1.0
# Reads the server's process group, and kills it once the pipe closes: also if the gateway itself is killed.
_REAPER = 'read group || exit; read end; kill -s KILL -- "-$group"'


@dataclass(frozen=True)
class Command:
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(repr=False)
    """The server's whole environment."""
    cwd: str | None = None

    async def open(self, receiver: Receiver) -> Transport:
        server = _ServerProcess(receiver)
        try:
            await server.start(self)
        except BaseException as error:
            await server.close()
            if isinstance(error, OSError):
                raise ServerError(f"The server's command could not be started: {error.strerror}.") from None
            raise
        return server


class _ServerProcess:
    def __init__(self, receiver: Receiver) -> None:
        self._receiver = receiver
        self._tasks = Tasks()
        self._reaper: Process | None = None
        self._server: Process | None = None

    async def start(self, command: Command) -> None:
        self._reaper = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", _REAPER, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, env={}, start_new_session=True
        )
        self._server = await asyncio.create_subprocess_exec(
            *command.argv, stdin=PIPE, stdout=PIPE, env=command.env, cwd=command.cwd, start_new_session=True
        )
        assert self._reaper.stdin and self._server.stdout
        self._reaper.stdin.write(b"%d\n" % self._server.pid)
        self._tasks.start(self._read(self._server.stdout))
        self._tasks.start(self._watch(self._server))

    async def _read(self, stdout: asyncio.StreamReader) -> None:
        try:
            async for line in lines(chunks_of(stdout)):
                self._receiver.receive(line)
        finally:
            self._receiver.lose("The server exited. Its stderr is in the gateway's.")

    async def _watch(self, server: Process) -> None:
        """A child that the server leaves behind would hold stdout open, and hide the exit from the reader."""
        while server.returncode is None:  # noqa: ASYNC110 (`wait` also waits for the pipes to close)
            await asyncio.sleep(_GRACE_SECONDS)
        _signal_group(server, signal.SIGKILL)

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        assert self._server and self._server.stdin
        if self._server.stdin.is_closing():
            self._receiver.lose("The server closed its stdin.")
            raise NotDeliveredError("The server has exited.")
        self._server.stdin.write(encode(message) + b"\n")
        with suppress(ConnectionError):
            await self._server.stdin.drain()

    async def close(self) -> None:
        """Close its stdin, then send SIGTERM, then SIGKILL, as MCP asks."""
        if self._server and self._server.stdin:
            self._server.stdin.close()
            await _exit_of(self._server)
            _signal_group(self._server, signal.SIGTERM)
            await _exit_of(self._server)
        if self._reaper and self._reaper.stdin:
            self._reaper.stdin.close()
            await self._reaper.wait()
        if self._server:
            await _exit_of(self._server)
        await self._tasks.cancel()


def _signal_group(leader: Process, number: signal.Signals) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader.pid, number)


async def _exit_of(process: Process) -> None:
    with suppress(TimeoutError):
        await asyncio.wait_for(process.wait(), _GRACE_SECONDS)
