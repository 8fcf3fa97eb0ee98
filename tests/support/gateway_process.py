"""`tollscan gateway` as a user runs it: a process of its own, with a state folder of its own."""

import io
import itertools
import json
import os
import queue
import re
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from tollscan.cli.main import main

GATEWAY = [sys.executable, "-m", "tollscan", "gateway"]
PATIENCE_SECONDS = 60


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


class User(ExitStack):
    """One person's machine. Leaving the block ends the gateways that they started."""

    def __init__(self, home):
        super().__init__()
        self.home = home
        self.state = home / ".local/state/tollscan"
        self.env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}
        self.gateways = []
        self._log = home / "stderr.log"

    def run(self, *words, status=0, stdin=""):
        """Run a command that ends by itself in this process, which saves importing the package again."""
        with (
            chdir(self.home),
            patch.dict(os.environ, self.env, clear=True),
            patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            actual = main([str(word) for word in words])
        assert actual == status, stdout.getvalue() + stderr.getvalue()
        return stdout.getvalue() + stderr.getvalue()

    def start(self, *words):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self.enter_context(self._log.open("a"))}
        process = self.enter_context(subprocess.Popen([*GATEWAY, *words], cwd=self.home, env=self.env, **pipes))
        self.callback(process.terminate)
        self.gateways.append(process)
        return process

    def connect(self, *words):
        return StdioClient(self.start(*words))

    def listen(self, *words):
        """Start a gateway on a free port, and return its URL."""
        process = self.start("--listen", "127.0.0.1:0", *words)
        serving = eventually(lambda: re.search(r"Serving (\S+)\n", self.log) or process.poll() is not None)
        assert process.poll() is None, self.log
        return serving[1]

    @property
    def log(self):
        return self._log.read_text()

    @property
    def audit(self):
        return [json.loads(line) for line in (self.state / "audit.jsonl").read_text().splitlines()]


class StdioClient:
    """A client without elicitation, as most are."""

    def __init__(self, process):
        self.process = process
        self._ids = itertools.count(1)
        self._replies, self._notices = queue.Queue(), queue.Queue()
        threading.Thread(target=self._read, daemon=True).start()
        about = {"name": "test", "version": "1"}
        self.opening = self.ask("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=about)
        self._send({"method": "notifications/initialized"})

    def _read(self):
        for message in map(json.loads, self.process.stdout):
            (self._notices if "method" in message else self._replies).put(message)
        self._replies.put({"error": "the gateway closed its stdout"})

    def _send(self, message):
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.process.stdin.flush()

    def ask(self, method, **params):
        """The result, or the whole reply if it is an error."""
        self._send({"id": next(self._ids), "method": method, "params": params})
        reply = self._replies.get(timeout=PATIENCE_SECONDS)
        return reply.get("result", reply)

    def call(self, name, /, **arguments):
        return self.ask("tools/call", name=name, arguments=arguments)

    def tools(self):
        return [each["name"] for each in self.ask("tools/list")["tools"]]

    def await_changed_tools(self):
        while self._notices.get(timeout=PATIENCE_SECONDS)["method"] != "notifications/tools/list_changed":
            pass
