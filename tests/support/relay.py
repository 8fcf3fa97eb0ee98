"""A gateway in the test's own process, and clients for it."""

import asyncio
import copy
import itertools
import json
import re

import aiohttp

from tests.support.mock_server import META, MockServer
from tests.support.mock_transports import Direct, OverHttp
from tollscan.gateway.analyzers.context import ServerContext
from tollscan.gateway.approvals import FileApprovals
from tollscan.gateway.audit import AuditLog
from tollscan.gateway.client import Request
from tollscan.gateway.config import read_server
from tollscan.gateway.core import Gateway, Settings
from tollscan.gateway.messages import checked, is_request
from tollscan.gateway.policy import Policy
from tollscan.gateway.serve.access import Access, admit_anyone
from tollscan.gateway.serve.http import serving_http
from tollscan.gateway.serve.sessions import SessionLimits
from tollscan.gateway.server import Server
from tollscan.gateway.session import Session
from tollscan.gateway.upstream.http import Endpoint
from tollscan.gateway.upstream.shared import SharedServer
from tollscan.model.pins import declarations_in, pins_of

LEGACY, STATELESS = "2025-11-25", "2026-07-28"
RULES = {"list_*": "allow", "create_note": "prompt", "delete_*": "deny", "query": {"analyzer": "sql"}}
FORMS = {"elicitation": {}}
YES = {"action": "accept", "content": {"approve": True}}
PATIENCE_SECONDS = 20


async def until(condition):
    async with asyncio.timeout(PATIENCE_SECONDS):
        while not (value := condition()):  # noqa: ASYNC110
            await asyncio.sleep(0.002)
    return value


def text_of(result):
    return result["content"][0]["text"]


def refusal_id(result):
    assert result.get("isError") is True, result
    return re.search(r"id: (\w+)\)", text_of(result))[1]


async def no_resolver(host):
    raise OSError


class Rig:
    """Edit `server` before `start` to change what is pinned, and after it to drift."""

    def __init__(self, folder, stack):
        self.folder, self._stack = folder, stack
        self.server = MockServer()
        self.approvals = FileApprovals(folder / "approvals")
        self.audit_path = folder / "audit.jsonl"
        self.held = []

    async def start(self, rules=RULES, *, over="stdio", secrets=(), defaults=None, **settings):
        """`over` is a transport, or the revision of one process that all sessions share."""
        if over == "stdio":
            launch = self.wire = Direct(self.server)
        elif over in (LEGACY, STATELESS):
            self.wire = Direct(self.server)
            launch = SharedServer(self.wire, over, PATIENCE_SECONDS, self._restart)
        else:
            self.wire = await self._stack.enter_async_context(OverHttp(self.server).running())
            launch = Endpoint(f"{self.wire.url}/{'mcp' if over == 'http' else 'sse'}", over, {"X-Key": "k"})
        server = Server(launch, "notes", ServerContext(resolve=no_resolver), frozenset(secrets))
        self.pins = pins_of(declarations_in(copy.deepcopy(self.server.surface)), server.redactor)
        self.gateway = Gateway(
            server,
            self.policy(rules, defaults),
            settings=Settings(**settings),
            audit=AuditLog(self.audit_path),
            approvals=self.approvals,
            report_held=self._report_held,
        )
        return self

    async def _restart(self):
        self.server.handlers.clear()

    def _report_held(self, entries):
        self.held = [each.declaration.name for each in entries]
        return "Accept it"

    def policy(self, rules, defaults=None):
        _, read = read_server({"servers": {"notes": {"tools": rules, "defaults": defaults}}}, None)
        return Policy("notes", read.rules, read.default, self.pins, approval_seconds=read.approval_seconds)

    @property
    def audit(self):
        return [json.loads(line) for line in self.audit_path.read_text().splitlines()]

    async def client(self, revision=LEGACY, capabilities=None, caller="agent"):
        client = SessionClient(revision, capabilities or {})
        client.session = Session(self.gateway, caller, client)
        self._stack.push_async_callback(client.session.close)
        return await client.open()

    async def listen(self, access=None, **limits):
        serving = serving_http(self.gateway, "127.0.0.1", 0, access or Access(admit_anyone), SessionLimits(**limits))
        self.url = f"http://127.0.0.1:{await self._stack.enter_async_context(serving)}/mcp"
        self.http = await self._stack.enter_async_context(
            aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(PATIENCE_SECONDS))
        )
        return self

    async def http_client(self, revision=LEGACY, capabilities=None, headers=None):
        client = HttpClient(revision, capabilities or {})
        client.http, client.url, client.headers = self.http, self.url, dict(headers or {})
        return await client.open()


class _Client:
    def __init__(self, revision, capabilities):
        self.revision, self.capabilities = revision, capabilities
        self.inbox = []
        """The notifications and requests that it has been sent."""
        self._ids = itertools.count(1)

    async def open(self):
        if self.revision == STATELESS:
            self.opening = await self.ask("server/discover")
        else:
            hello = {"protocolVersion": self.revision, "capabilities": self.capabilities}
            self.opening = await self.ask("initialize", **hello)
            await self.notify("notifications/initialized")
        return self

    def message(self, method, **params):
        if self.revision == STATELESS:
            envelope = {f"{META}protocolVersion": STATELESS, f"{META}clientCapabilities": self.capabilities}
            params["_meta"] = envelope | params.get("_meta", {})
        return {"jsonrpc": "2.0", "id": f"c{next(self._ids)}", "method": method, "params": params}

    async def ask(self, method, **params):
        """The result, or the whole reply if it is an error."""
        reply = await asyncio.wait_for(self.exchange(self.message(method, **params)), PATIENCE_SECONDS)
        return reply.get("result", reply)

    async def call(self, name, arguments=None, **params):
        return await self.ask("tools/call", name=name, arguments=arguments or {}, **params)

    def start_call(self, name, arguments=None, **params):
        message = self.message("tools/call", name=name, arguments=arguments or {}, **params)
        return message["id"], asyncio.create_task(self.exchange(message))

    async def call_and_answer(self, name, arguments, answer):
        """Call a tool that asks, in either revision. Returns the form and the result."""
        if self.revision == STATELESS:
            asked = await self.call(name, arguments)
            ((key, form),) = asked["inputRequests"].items()
            retry = {"inputResponses": {key: answer}, "requestState": asked["requestState"]}
            return form["params"], await self.call(name, arguments, **retry)
        _, calling = self.start_call(name, arguments)
        form = await self.receive("elicitation/create")
        await self.reply(form, answer)
        return form["params"], (await calling)["result"]

    async def tools(self):
        return [each["name"] for each in (await self.ask("tools/list"))["tools"]]

    async def notify(self, method, **params):
        await self.exchange({"jsonrpc": "2.0", "method": method, "params": params})

    async def reply(self, request, result):
        await self.exchange({"jsonrpc": "2.0", "id": request["id"], "result": result})

    async def receive(self, method):
        found = await until(lambda: next((each for each in self.inbox if each["method"] == method), None))
        self.inbox.remove(found)
        return found


class SessionClient(_Client):
    """Talks to a Session as the stdio endpoint does."""

    is_open = True

    def send(self, message):
        self.inbox.append(json.loads(json.dumps(message)))

    async def exchange(self, message):
        if not is_request(checked(message)):
            return self.session.take(message)
        channel = _ReplyChannel(self)
        self.session.start(Request(message, channel))
        return await channel.reply


class _ReplyChannel:
    is_open = True

    def __init__(self, client):
        self.send = client.send
        self.reply = asyncio.get_running_loop().create_future()

    def finish(self, reply):
        if not self.reply.done():
            self.reply.set_result(json.loads(json.dumps(reply)))


class HttpClient(_Client):
    def post(self, message, **headers):
        if self.revision == STATELESS:
            routing = {"MCP-Protocol-Version": STATELESS, "Mcp-Method": message["method"]}
            headers = routing | ({"Mcp-Name": name} if (name := message["params"].get("name")) else {}) | headers
        return self.http.post(self.url, json=message, headers=self.headers | headers)

    async def exchange(self, message):
        async with self.post(message) as response:
            if session := response.headers.get("Mcp-Session-Id"):
                self.headers["Mcp-Session-Id"] = session
            if response.content_type == "text/event-stream":
                return await self._read_events(response)
            return await response.json() if response.content_type == "application/json" else {"status": response.status}

    async def listen(self):
        async with self.http.get(self.url, headers=self.headers) as response:
            await self._read_events(response)

    async def _read_events(self, response):
        async for line in response.content:
            if line.startswith(b"data:"):
                if "method" not in (message := json.loads(line[5:])):
                    return message
                self.inbox.append(message)
        return None
