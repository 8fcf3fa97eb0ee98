"""The HTTP responses that carry messages to a client."""

import asyncio
from collections import deque

from aiohttp import web

from tollscan.gateway.messages import MAX_UNSENT_BYTES, Message, encode

KEEP_ALIVE_SECONDS = 15

_MAX_BACKLOG = 100
_MAX_BACKLOG_MESSAGE_BYTES = 64 * 1024
_EVENT_STREAM_HEADERS = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache", "X-Accel-Buffering": "no"}


class Stream:
    """The response to one POST, or to a GET."""

    def __init__(self) -> None:
        self.is_open = True
        self.reply: Message | None = None
        self._unsent = bytearray()
        self._waiter: asyncio.Future[None] | None = None

    def send(self, message: Message) -> None:
        if len(self._unsent) > MAX_UNSENT_BYTES:
            self.is_open = False
        if self.is_open:
            self._unsent += _event(message)
        self._wake()

    def finish(self, reply: Message | None) -> None:
        self.reply, self.is_open = reply, False
        self._wake()

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    async def wait(self) -> None:
        """Return when there is something to write, or when it is time to show that the connection lives."""
        if self.is_open and not self._unsent:
            loop = asyncio.get_running_loop()
            self._waiter = loop.create_future()
            timer = loop.call_later(KEEP_ALIVE_SECONDS, self._wake)
            try:
                await self._waiter
            finally:
                timer.cancel()

    @property
    def sole_reply(self) -> Message | None:
        """The reply, if nothing came before it, so that it can be sent as plain JSON."""
        return None if self._unsent else self.reply

    async def write_events(self, request: web.BaseRequest, headers: dict[str, str]) -> web.StreamResponse:
        response = web.StreamResponse(headers=_EVENT_STREAM_HEADERS | headers)
        await response.prepare(request)
        while self.is_open:
            unsent, self._unsent = self._unsent, bytearray()
            await response.write(unsent or b": keep-alive\n\n")
            await self.wait()
        await response.write_eof(bytes(self._unsent) + (_event(self.reply) if self.reply else b""))
        return response


def _event(message: Message) -> bytes:
    return b"event: message\ndata: %b\n\n" % encode(message)


class SessionStreams:
    """The channel for a session's messages that belong to no request.

    They go to its GET stream, or else to any response that is open. With none, the newest wait for the next.
    """

    is_open = True

    def __init__(self) -> None:
        self.listener: Stream | None = None
        self.responses: list[Stream] = []
        self._backlog: deque[Message] = deque(maxlen=_MAX_BACKLOG)

    def send(self, message: Message) -> None:
        for stream in (self.listener, *self.responses):
            if stream is not None and stream.is_open:
                stream.send(message)
                return
        if message not in self._backlog and len(encode(message)) <= _MAX_BACKLOG_MESSAGE_BYTES:
            self._backlog.append(message)

    def send_backlog(self) -> None:
        for _ in range(len(self._backlog)):
            self.send(self._backlog.popleft())
