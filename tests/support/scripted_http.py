"""A loopback HTTP server whose routes are functions, and routes that serve a surface as scripted_server does."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.scripted_server import Script, parse_options

JSON = {"Content-Type": "application/json"}
EVENTS = {"Content-Type": "text/event-stream"}


@dataclass
class Request:
    method: str
    target: str
    headers: object
    message: object


@dataclass
class Site:
    """`routes` maps "METHOD /path" to (status, headers, body), or to a function from a Request to that.

    A body is bytes, an iterator of bytes, or a dict to send as JSON.
    """

    routes: dict
    url: str = ""
    requests: list = field(default_factory=list)


class _Handler(BaseHTTPRequestHandler):
    def _respond(self):
        site = self.server.site
        content = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, self.headers, json.loads(content) if content else None)
        site.requests.append(request)
        route = site.routes.get(f"{self.command} {urlsplit(self.path).path}", (404, {}, b""))
        status, headers, body = route(request) if callable(route) else route
        if isinstance(body, dict):
            body = json.dumps(body).encode()
        with suppress(OSError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in [body] if isinstance(body, bytes) else body:
                self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = do_CONNECT = _respond

    def log_message(self, *_):
        pass


@contextmanager
def serve(routes, *, tls=None, port=0):
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.site = Site(routes, f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


def event(message):
    return b"event: message\r\ndata: " + json.dumps(message).encode() + b"\r\n\r\n"


def streamable(surface, *options, events=False):
    """A route for POST."""
    script = Script(surface, parse_options(["-", *options]))

    def route(request):
        if "id" not in request.message or "method" not in request.message:
            return 202, {}, b""
        reply = script.reply(request.message)
        if script.options.stateless and request.headers["Mcp-Method"] != request.message["method"]:
            return 400, JSON, {"jsonrpc": "2.0", "id": None, "error": {"code": -32020, "message": "Header mismatch"}}
        session = {} if script.options.stateless else {"Mcp-Session-Id": "session-1"}
        return (200, EVENTS | session, event(reply)) if events else (200, JSON | session, reply)

    return route


def legacy_sse(surface, *options, endpoint="/messages?session=1"):
    """The routes of a server at /sse, good for one session at a time."""
    script = Script(surface, parse_options(["-", *options]))
    sessions = []

    def stream():
        sessions.append(replies := queue.Queue())
        yield f"event: endpoint\ndata: {endpoint}\n\n".encode()
        with suppress(queue.Empty):
            while True:
                yield event(replies.get(timeout=20))

    def post(request):
        if "id" in request.message and request.message["method"] not in script.options.ignore:
            sessions[-1].put(script.reply(request.message))
        return 202, {}, b""

    return {"GET /sse": lambda _: (200, EVENTS, stream()), "POST /sse": (405, {}, b""), "POST /messages": post}
