"""A running container's stdin and stdout, through the API server."""

from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress

import aiohttp

from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import PODS

_STDIN, _STDOUT = b"\x00", b"\x01"


class Stdio:
    """A container's stdin and stdout. Its stderr stays in the pod's log."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket

    async def output(self) -> AsyncIterator[bytes]:
        async for message in self._socket:
            if message.type is aiohttp.WSMsgType.BINARY and message.data[:1] == _STDOUT and len(message.data) > 1:
                yield message.data[1:]

    async def send(self, chunks: Iterable[bytes]) -> None:
        # A container that is gone shows as the end of its output, which is where that is handled.
        with suppress(ConnectionError):
            for chunk in chunks:
                await self._socket.send_bytes(_STDIN + chunk)


@asynccontextmanager
async def attach(kube: Kube, pod: Object, container: str) -> AsyncIterator[Stdio]:
    path = PODS.path(pod["metadata"]["namespace"], pod["metadata"]["name"], "attach")
    async with kube.socket(path, {"container": container, "stdin": "true", "stdout": "true"}) as socket:
        yield Stdio(socket)
