"""A web server in the test's process, where sample servers fetch their surfaces and report their requests."""

import json
import threading
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

from hack.devcluster.layout import NODE_ADDRESS
from hack.devcluster.mirror import Server


class SurfaceServer:
    """Each sample has a name here. `surfaces` may be changed at any time; `requests` lists the methods it got."""

    def __init__(self, origin):
        self._origin = origin
        self.surfaces = {}
        self.requests = defaultdict(list)
        self.starts = defaultdict(int)

    def url(self, name):
        return f"{self._origin}/{name}"

    def env(self, name, surface=None):
        """The `env` of a sample that reports here and, if given a surface, fetches it from here at each start."""
        if surface is not None:
            self.surfaces[name] = surface
        variables = ["RECORD_URL", "SURFACE_URL"] if name in self.surfaces else ["RECORD_URL"]
        return [{"name": variable, "value": self.url(name)} for variable in variables]


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        state, name = self.server.state, self.path[1:]
        state.starts[name] += 1
        if name in state.surfaces:
            self.reply(json.dumps(state.surfaces[name]).encode())
        else:
            self.send_error(404)

    def do_POST(self):
        method = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.state.requests[self.path[1:]].append(method)
        self.reply(b"")

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextmanager
def serving_surfaces():
    with Server((NODE_ADDRESS, 0), Handler) as server:
        server.state = SurfaceServer(f"http://{NODE_ADDRESS}:{server.server_address[1]}")
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.state
        finally:
            server.shutdown()
