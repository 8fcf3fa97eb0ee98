"""Serves a surface file as an MCP server on stdio, misbehaving on request. It needs only the standard library.

    python scripted_server.py SURFACE.json [options]

The file has `tools`, `prompts`, `resources` and `resourceTemplates`; its other keys make up the opening reply.
In a test, `command(tmp_path, surface, *options)` writes the file and gives the argv.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
import time
from pathlib import Path

LISTS = {
    "tools/list": "tools",
    "prompts/list": "prompts",
    "resources/list": "resources",
    "resources/templates/list": "resourceTemplates",
}
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"


def command(folder, surface, *options):
    with tempfile.NamedTemporaryFile("w", dir=folder, suffix=".json", delete=False) as file:
        json.dump(surface, file)
    return [sys.executable, "-S", __file__, file.name, *map(str, options)]


def parse_options(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("surface", type=Path)
    add("--page-size", type=int, default=10**9)
    add("--loop-cursor", action="store_true", help="answer every tools/list with the first page and one cursor")
    add("--stateless", action="store_true", help="speak only revision 2026-07-28")
    add("--only-revision", help="refuse initialize for any other revision")
    add("--exit-on-unknown", action="store_true", help="exit on a method outside the advertised capabilities")
    add("--exit-on", action="append", default=[], metavar="METHOD")
    add("--ignore", action="append", default=[], metavar="METHOD", help="never answer it")
    add("--fail", action="append", default=[], metavar="METHOD=CODE")
    add("--banner", default="", help="a line on stdout before the first reply")
    add("--prefix", default="", help="text before each reply, on its line")
    add("--stderr", default="", help="a line on stderr at the start; $NAME is expanded")
    add("--expand", action="store_true", help="expand $NAME in the surface, as a server that echoes its token")
    add("--batch", action="store_true", help="wrap each reply in an array")
    add("--ask-first", action="store_true", help="send requests, and await their answers, before tools/list's reply")
    add("--delay", type=float, default=0, help="seconds before starting")
    add("--linger", action="store_true", help="ignore SIGTERM and the end of stdin")
    add("--pid-file", type=Path)
    add("--log", type=Path, help="append each method that is received")
    return parser.parse_args(arguments)


class Script:
    """What to answer, whatever the transport."""

    def __init__(self, surface, options):
        self.surface = {
            "protocolVersion": "2025-11-25",
            "serverInfo": {"name": "scripted", "version": "1.0.0"},
            "capabilities": {"tools": {}} | {key: {} for key in ("prompts", "resources") if surface.get(key)},
        } | surface
        self.options = options
        self.failures = dict(failure.split("=") for failure in options.fail)

    def knows(self, method):
        if method in LISTS:
            return method.partition("/")[0] in self.surface["capabilities"]
        return method == ("server/discover" if self.options.stateless else "initialize")

    def reply(self, request):
        return {"jsonrpc": "2.0", "id": request["id"]} | self._outcome(request["method"], request.get("params", {}))

    def line(self, request):
        reply = self.reply(request)
        return self.options.prefix + json.dumps([reply] if self.options.batch else reply)

    def exits_on(self, method):
        return method in self.options.exit_on or (self.options.exit_on_unknown and not self.knows(method))

    def _outcome(self, method, params):
        if method in self.failures:
            return _error(int(self.failures[method]), "Scripted failure")
        if method not in LISTS and not self.knows(method):
            return _error(-32601, "Method not found")
        if self.options.stateless and params.get("_meta", {}).get(VERSION_KEY) != "2026-07-28":
            return _error(-32602, "No protocol version in _meta")
        if method == "initialize" and self.options.only_revision not in (None, params["protocolVersion"]):
            return _error(-32602, "Unsupported protocol version")
        result = self._page(LISTS[method], params.get("cursor")) if method in LISTS else self._opening()
        if self.options.stateless:
            result |= {"resultType": "complete", "ttlMs": time.monotonic_ns() % 10**6, "cacheScope": "private"}
        return {"result": result}

    def _opening(self):
        opening = {key: value for key, value in self.surface.items() if key not in (*LISTS.values(), "source")}
        if self.options.stateless:
            del opening["protocolVersion"]
            opening["supportedVersions"] = ["2026-07-28"]
            opening["_meta"] = {"io.modelcontextprotocol/serverInfo": opening.pop("serverInfo")}
        return opening

    def _page(self, part, cursor):
        entries, size = self.surface.get(part, []), self.options.page_size
        if self.options.loop_cursor and part == "tools":
            return {part: entries[:size], "nextCursor": "again"}
        start = int(cursor or 0)
        more = {"nextCursor": str(start + size)} if start + size < len(entries) else {}
        return {part: entries[start : start + size]} | more


def _error(code, message):
    return {"error": {"code": code, "message": message}}


def _ask_the_client():
    print(json.dumps({"jsonrpc": "2.0", "method": "notifications/message", "params": {"data": "hello"}}))
    for number, method in enumerate(("ping", "roots/list", "sampling/createMessage"), 1):
        print(json.dumps({"jsonrpc": "2.0", "id": number, "method": method}), flush=True)
        answer = json.loads(sys.stdin.readline())
        assert answer["id"] == number and ("error" in answer) == (method == "sampling/createMessage")


def _serve(script, options):
    for line in sys.stdin:
        request = json.loads(line)
        method = request.get("method")
        if options.log:
            with options.log.open("a") as log:
                print(method, file=log)
        if "id" not in request or method in options.ignore:
            continue
        if script.exits_on(method):
            sys.exit(f"cannot handle {method}")
        if options.ask_first and method == "tools/list":
            _ask_the_client()
        print(script.line(request), flush=True)


def main():
    options = parse_options(sys.argv[1:])
    if options.linger:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if options.pid_file:
        options.pid_file.write_text(f"{os.getpid()}\n")
    if options.stderr:
        print(os.path.expandvars(options.stderr), file=sys.stderr, flush=True)
    time.sleep(options.delay)
    if options.banner:
        print(options.banner, flush=True)
    text = options.surface.read_text(encoding="utf-8")
    _serve(Script(json.loads(os.path.expandvars(text) if options.expand else text), options), options)
    if options.linger:
        time.sleep(120)


if __name__ == "__main__":
    main()
