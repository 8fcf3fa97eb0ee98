"""The pod in which the operator runs the server, and the two ways of reaching it."""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from urllib.parse import urlsplit

from tollscan.api import names
from tollscan.gateway.framing import lines
from tollscan.gateway.messages import Message, encode
from tollscan.gateway.tasks import Tasks
from tollscan.gateway.upstream.http import Endpoint
from tollscan.gateway.upstream.interface import Receiver, ServerError, Transport
from tollscan.kube.attach import Stdio, attach
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import PODS

log = logging.getLogger(__name__)

WAIT_SECONDS = 20
"""How long a request waits for a pod that is being replaced."""

_POLL_SECONDS = 0.5
_RESTART_SPACING_SECONDS = 60
_KEEP_ALIVE_SECONDS = 20
_FRAME_BYTES = 1024 * 1024


class ServerPod:
    def __init__(self, kube: Kube, namespace: str, server_name: str, version: str) -> None:
        self.kube = kube
        self._namespace = namespace
        self._name = names.server_pod_name(server_name)
        self._version = version
        self._next_restart = 0.0

    async def running(self) -> Object:
        """Wait until the pod runs the version that the bundle is for. Raises ServerError."""
        cause = "it is starting, or being updated"
        with suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                while True:
                    try:
                        if (pod := await self.kube.get(PODS, self._namespace, self._name)) and self._serves(pod):
                            return pod
                    except ApiError as error:
                        cause = error.message
                    await asyncio.sleep(_POLL_SECONDS)
        raise ServerError(f"The server's pod {self._name} cannot be reached: {cause}.")

    def _serves(self, pod: Object) -> bool:
        metadata, statuses = pod["metadata"], pod["status"].get("containerStatuses", ())
        is_ready = any(status["name"] == names.SERVER_CONTAINER and status["ready"] for status in statuses)
        is_wanted = metadata.get("annotations", {}).get(names.VERSION_ANNOTATION) == self._version
        return is_ready and is_wanted and "deletionTimestamp" not in metadata

    async def restart(self) -> None:
        """Delete the pod, which its StatefulSet then replaces."""
        if time.monotonic() >= self._next_restart:
            self._next_restart = time.monotonic() + _RESTART_SPACING_SECONDS
            try:
                await self.kube.delete(PODS, self._namespace, self._name)
            except ApiError as error:
                log.warning("The server's pod cannot be restarted: %s", error.message)


class OnceRunning:
    """A `Launch` for a server with a port. It waits out an upgrade, and from then on needs no API server."""

    def __init__(self, pod: ServerPod, endpoint: Endpoint) -> None:
        self._pod = pod
        self._endpoint = endpoint
        self._has_run = False

    async def open(self, receiver: Receiver) -> Transport:
        if not self._has_run:
            await self._pod.running()
            await self._await_service()
            self._has_run = True
        return await self._endpoint.open(receiver)

    async def _await_service(self) -> None:
        """A Service leads to a pod only a moment after that is ready."""
        url = urlsplit(self._endpoint.url)
        for _ in range(int(WAIT_SECONDS / _POLL_SECONDS)):
            with suppress(OSError):
                _, writer = await asyncio.wait_for(asyncio.open_connection(url.hostname, url.port), _POLL_SECONDS)
                writer.close()
                return
            await asyncio.sleep(_POLL_SECONDS)


class Attachment:
    """A `Launch` for a stdio server. It needs nothing in the server's container, so any image keeps its entrypoint."""

    def __init__(self, pod: ServerPod) -> None:
        self._pod = pod

    async def open(self, receiver: Receiver) -> Transport:
        pod, stack = await self._pod.running(), AsyncExitStack()
        try:
            stdio = await stack.enter_async_context(attach(self._pod.kube, pod, names.SERVER_CONTAINER))
        except ApiError as error:
            raise ServerError(f"The gateway cannot attach to the server's pod: {error.message}.") from None
        return _Attached(stdio, stack, receiver)


class _Attached:
    def __init__(self, stdio: Stdio, stack: AsyncExitStack, receiver: Receiver) -> None:
        self._stdio = stdio
        self._stack = stack
        self._receiver = receiver
        self._writing = asyncio.Lock()
        self._tasks = Tasks()
        self._tasks.start(self._read())
        self._tasks.start(self._keep_alive())

    async def _read(self) -> None:
        try:
            async for line in lines(self._stdio.output()):
                self._receiver.receive(line)
        finally:
            self._receiver.lose("The server exited, or the API server ended the connection to its pod.")

    async def _keep_alive(self) -> None:
        """A frame without data keeps a load balancer from dropping an idle connection, and finds a dead one."""
        while True:
            await asyncio.sleep(_KEEP_ALIVE_SECONDS)
            await self._write([b""])

    async def send(self, message: Message, headers: Mapping[str, str]) -> None:
        line = encode(message) + b"\n"
        frames = [line[start : start + _FRAME_BYTES] for start in range(0, len(line), _FRAME_BYTES)]
        # Half a line would spoil the next session's message, so a cancelled request is still written whole.
        await asyncio.wait([self._tasks.start(self._write(frames))])

    async def _write(self, frames: list[bytes]) -> None:
        async with self._writing:
            await self._stdio.send(frames)

    async def close(self) -> None:
        await self._tasks.cancel()
        await self._stack.aclose()
