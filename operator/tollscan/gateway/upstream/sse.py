"""The HTTP+SSE transport of revision 2024-11-05: one event stream, whose first event says where to post."""

from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from yarl import URL

from tollscan.gateway.framing import Event, Oversized, events
from tollscan.gateway.messages import TOO_LARGE, Message, encode
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.interface import Receiver, ServerError, Transport
from tollscan.gateway.upstream.origin import EVENT_STREAM, Origin, body_chunks, is_event_stream, status_error


async def open_sse(origin: Origin, receiver: Receiver) -> Transport:
    try:
        response = await origin.send("GET", origin.url, {"Accept": EVENT_STREAM})
        if not is_event_stream(response):
            raise ServerError(f"The server answered HTTP {response.status}, and opened no event stream.")
        stream = events(body_chunks(response))
        async for event in stream:
            if isinstance(event, Event) and event.type == "endpoint":
                return _Sse(origin, origin.resolve(response.url, event.data.decode("latin-1")), stream, receiver)
        raise ServerError("The server ended its event stream before it named an endpoint.")
    except BaseException:
        await origin.close()
        raise


class _Sse:
    def __init__(
        self, origin: Origin, endpoint: URL, stream: AsyncIterator[Event | Oversized], receiver: Receiver
    ) -> None:
        self._origin = origin
        self._endpoint = endpoint
        self._receiver = receiver
        self._tasks = Tasks()
        self._tasks.start(self._read(stream))

    async def _read(self, stream: AsyncIterator[Event | Oversized]) -> None:
        cause = "The server ended its event stream."
        with suppress(ServerError):
            async for event in stream:
                if isinstance(event, Oversized):
                    cause = f"The server sent a message {TOO_LARGE}."
                elif event.is_message:
                    self._receiver.receive(event.data)
        self._receiver.lose(cause)

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        response = await self._origin.send(
            "POST", self._endpoint, {"Content-Type": "application/json"}, encode(message)
        )
        response.release()
        if response.status == 404:
            self._receiver.lose("The server no longer knows the session.")
        if not response.ok:
            raise status_error(response)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._origin.close()
