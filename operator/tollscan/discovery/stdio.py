"""Scan a stdio server whose bytes are relayed, as in a Job."""

from functools import partial

from tollscan.discovery.conversation import Conversation
from tollscan.discovery.deadline import Deadline
from tollscan.model.surface import Surface
from tollscan.transport.stdio import ByteChannel, open_stdio


async def discover_channel(channel: ByteChannel, *, timeout: float) -> Surface:
    return await Conversation(partial(open_stdio, channel), "stdio", Deadline(timeout), can_reconnect=False).run()
