"""An MCP server that a test can change while it runs. It needs only the standard library.

In process, a test edits `surface` and `handlers`. As `python mock_server.py FOLDER` it serves stdio: it reads
FOLDER/surface.json for each request, and appends its pid to FOLDER/pids and each tool call to FOLDER/calls.
"""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path

META = "io.modelcontextprotocol/"
LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}


def tool(name, description, **properties):
    return {"name": name, "description": description, "inputSchema": {"type": "object", "properties": properties}}


def notes_surface():
    text = {"type": "string"}
    return {
        "serverInfo": {"name": "notes", "version": "1.0"},
        "instructions": "Notes are plain text.",
        "tools": [
            tool("list_notes", "Lists the notes."),
            tool("create_note", "Creates a note.", text=text),
            tool("delete_note", "Deletes a note.", id=text),
            tool("query", "Runs a SQL query.", sql=text),
        ],
        "prompts": [{"name": "summarise", "description": "Summarises the notes."}],
        "resources": [{"name": "index", "uri": "notes://index"}],
        "resourceTemplates": [{"name": "note", "uriTemplate": "notes://{id}"}],
    }


class MockServer:
    def __init__(self):
        self.surface = notes_surface()
        self.page_size = 1000
        self.received = []
        self.handlers = {}
        """By method or tool: `async (request, emit) -> result`. `emit` takes a message or raw bytes."""

    @property
    def calls(self):
        return [each["params"] for each in self.received if each.get("method") == "tools/call"]

    def sent(self, method):
        return [each for each in self.received if each.get("method") == method]

    async def handle(self, message, emit):
        self.received.append(message)
        if "id" not in message or "method" not in message:
            return
        params = message.get("params", {})
        handler = self.handlers.get(params.get("name")) or self.handlers.get(message["method"])
        result = await handler(message, emit) if handler else self.answer(message["method"], params)
        if result is None:
            emit({"jsonrpc": "2.0", "id": message["id"], "error": {"code": -32601, "message": "Method not found"}})
        else:
            emit({"jsonrpc": "2.0", "id": message["id"], "result": result})

    def answer(self, method, params):
        result = self._result(method, params)
        if result is not None and f"{META}protocolVersion" in params.get("_meta", {}):
            return {"resultType": "complete", "ttlMs": 3_600_000, "cacheScope": "public"} | result
        return result

    def _result(self, method, params):
        info = self.surface["serverInfo"]
        opening = {"capabilities": {"tools": {}, "prompts": {}, "resources": {}}}
        opening["instructions"] = self.surface["instructions"]
        if method == "initialize":
            return opening | {"protocolVersion": params["protocolVersion"], "serverInfo": info}
        if method == "server/discover":
            return opening | {"supportedVersions": ["2026-07-28"], "_meta": {f"{META}serverInfo": info}}
        if method in LISTS:
            entries, start = self.surface[LISTS[method]], int(params.get("cursor", 0))
            end = start + self.page_size
            return {LISTS[method]: entries[start:end]} | ({"nextCursor": str(end)} if end < len(entries) else {})
        if method == "tools/call":
            return {"content": [{"type": "text", "text": json.dumps(params.get("arguments"))}]}
        results = {"prompts/get": {"messages": []}, "resources/read": {"contents": []}}
        return (results | {key: {} for key in ("ping", "resources/subscribe", "logging/setLevel")}).get(method)


def command(folder, surface=None):
    folder.mkdir(exist_ok=True)
    # In one step, since a running process may be reading it.
    (folder / "draft.json").write_text(json.dumps(surface or notes_surface()))
    (folder / "draft.json").replace(folder / "surface.json")
    return [sys.executable, "-S", __file__, str(folder)]


def _append(path, value):
    with path.open("a") as file:
        print(json.dumps(value), file=file)


def _obey(folder, arguments):
    """A call's arguments can tell the process to misbehave."""
    if arguments.get("exit"):
        os._exit(1)
    if arguments.get("spawn"):
        stubborn = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(120)"
        _append(folder / "pids", subprocess.Popen([sys.executable, "-S", "-c", stubborn]).pid)
    if name := arguments.get("variable"):
        arguments["variable"] = os.environ.get(name)


async def serve_stdio(folder):
    server = MockServer()
    _append(folder / "pids", os.getpid())
    for line in sys.stdin.buffer:
        server.surface = json.loads(os.path.expandvars((folder / "surface.json").read_text()))
        message = json.loads(line)
        if message.get("method") == "tools/call":
            _append(folder / "calls", message["params"]["name"])
            _obey(folder, message["params"].get("arguments") or {})
        await server.handle(message, lambda reply: print(json.dumps(reply, ensure_ascii=False), flush=True))


if __name__ == "__main__":
    asyncio.run(serve_stdio(Path(sys.argv[1])))
