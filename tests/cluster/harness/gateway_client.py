"""An MCP client that reaches a gateway by its Service's address, since the tests have no cluster DNS."""

import itertools
import json
import socket
from http.client import HTTPConnection


class HttpRefusal(Exception):
    def __init__(self, status, text):
        super().__init__(f"{status}: {text}")
        self.status = status


class GatewayClient:
    def __init__(self, address, url, token=None, tls=None):
        self._address, self._url, self._tls = address, url, tls
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._ids = itertools.count(1)
        self._http = None

    def _connect(self):
        http = HTTPConnection(self._url.netloc)
        http.sock = socket.create_connection((self._address, self._url.port), timeout=2)
        http.sock.settimeout(60)
        http.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self._tls:
            http.sock = self._tls.wrap_socket(http.sock, server_hostname=self._url.hostname)
        return http

    def is_reachable(self):
        try:
            self._connect().close()
        except (ConnectionError, TimeoutError):
            return False
        return True

    def open(self):
        """Start a session, on a new connection."""
        self._http = self._connect()
        self._headers.pop("Mcp-Session-Id", None)
        about = {"name": "test", "version": "1"}
        self.opening = self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        if "error" in self.opening:
            raise HttpRefusal(200, self.opening["error"]["message"])
        self._post({"method": "notifications/initialized"})
        return self

    def ask(self, method, **params):
        """The result, or the whole reply if it is an error."""
        request_id = next(self._ids)
        body = self._post({"id": request_id, "method": method, "params": params})
        lines = [line.removeprefix(b"data: ") for line in body.splitlines() if line.startswith((b"data: ", b"{"))]
        (reply,) = (message for message in map(json.loads, lines) if "method" not in message)
        assert reply["id"] == request_id
        return reply.get("result", reply)

    def call(self, name, /, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def tools(self):
        return [tool["name"] for tool in self.ask("tools/list")["tools"]]

    def _post(self, message):
        self._http.request("POST", self._url.path, json.dumps({"jsonrpc": "2.0"} | message).encode(), self._headers)
        response = self._http.getresponse()
        body = response.read()
        if response.status >= 400:
            raise HttpRefusal(response.status, body)
        if session := response.getheader("Mcp-Session-Id"):
            self._headers["Mcp-Session-Id"] = session
        return body
