"""Scan a stdio server: one that is started on this machine, or one whose bytes are relayed, as in a Job."""

from collections.abc import Mapping, Sequence
from functools import partial

from tollscan.discovery.conversation import Conversation
from tollscan.discovery.deadline import Deadline
from tollscan.model.surface import Surface
from tollscan.transport.process import open_command
from tollscan.transport.stdio import ByteChannel, open_stdio


async def discover_command(
    argv: Sequence[str], env: Mapping[str, str], *, timeout: float, may_restart: bool = True, cwd: str | None = None
) -> Surface:
    """Start a server and list it. With `may_restart`, one that ties a process to one era is started for each."""
    connect = partial(open_command, argv, env, cwd=cwd)
    return await Conversation(connect, "stdio", Deadline(timeout), can_reconnect=may_restart).run()


async def discover_channel(channel: ByteChannel, *, timeout: float) -> Surface:
    return await Conversation(partial(open_stdio, channel), "stdio", Deadline(timeout), can_reconnect=False).run()
