"""Ways for a gateway to reach a MockServer in its own process: directly, over Streamable HTTP and over SSE."""

import asyncio
import itertools
import json
from contextlib import asynccontextmanager

from aiohttp import web

from tollscan.gateway.tasks import Tasks


def frame(message):
    return message if isinstance(message, bytes) else json.dumps(message).encode()


class Direct:
    """A Launch and its Transport, which behave like stdio."""

    def __init__(self, server):
        self.server = server
        self.receiver = None
        self.connections = 0

    async def open(self, receiver):
        self.receiver = receiver
        self.connections += 1
        return _DirectConnection(self, receiver)

    def push(self, message):
        self.receiver.receive(frame(message))


class _DirectConnection:
    def __init__(self, launch, receiver):
        self._launch = launch
        self._receiver = receiver
        self._tasks = Tasks()

    async def send(self, message, headers):
        copy = json.loads(json.dumps(message))
        self._tasks.start(self._launch.server.handle(copy, lambda each: self._receiver.receive(frame(each))))

    async def close(self):
        self._launch.connections -= 1
        await self._tasks.cancel()


class OverHttp:
    """Streamable HTTP at /mcp, which always answers with an event stream, and HTTP+SSE at /sse."""

    def __init__(self, server):
        self._server = server
        self._ids = itertools.count(1)
        self._tasks = Tasks()
        self.sessions = set()
        self.requests = []
        self._listeners = {}
        self.listener = None
        """The newest GET stream."""
        self.intercept = None
        """`async (request, message) -> response or None`, for a test that answers a POST in its own way."""

    @asynccontextmanager
    async def running(self):
        runner = web.ServerRunner(web.Server(self._handle, handler_cancellation=True), shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
        try:
            yield self
        finally:
            await self._tasks.cancel()
            await runner.cleanup()

    def push(self, message):
        self.listener.put_nowait(message)

    async def _handle(self, request):
        self.requests.append(request)
        message = json.loads(await request.content.read() or "null")
        if self.intercept and (response := await self.intercept(request, message)) is not None:
            return response
        session = request.headers.get("Mcp-Session-Id")
        if session is not None and session not in self.sessions:
            return web.Response(status=404)
        if request.method == "DELETE":
            self.sessions.remove(session)
            return web.Response()
        if request.method == "GET":
            endpoint = f"/messages/{next(self._ids)}"
            self.listener = self._listeners[endpoint] = asyncio.Queue()
            first = f"event: endpoint\r\ndata: {endpoint}\r\n\r\n" if request.path == "/sse" else ": hello\n\n"
            return await self._stream(request, self.listener, {}, first.encode())
        if request.path in self._listeners:
            self._tasks.start(self._server.handle(message, self._listeners[request.path].put_nowait))
            return web.Response(status=202)
        if "id" not in message or "method" not in message:
            self._tasks.start(self._server.handle(message, self.push))
            return web.Response(status=202)
        return await self._answer(request, message)

    async def _answer(self, request, message):
        headers, queue = {}, asyncio.Queue()
        if message["method"] == "initialize":
            self.sessions.add(headers.setdefault("Mcp-Session-Id", f"session-{next(self._ids)}"))
        task = self._tasks.start(self._server.handle(message, queue.put_nowait))
        task.add_done_callback(lambda _: queue.put_nowait(None))
        try:
            return await self._stream(request, queue, headers, b": hello\n\n")
        finally:
            task.cancel()

    async def _stream(self, request, queue, headers, first):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", **headers})
        await response.prepare(request)
        await response.write(first)
        while (message := await queue.get()) is not None:
            await response.write(b"data: %b\r\n\r\n" % frame(message))
        return response
