"""The gateway with pins and the audit log on: the time that it adds, how soon an edit bites, and its memory."""

import http.client
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.gateway_process import StdioClient, User

CALLS = 100_000
SESSIONS = 1_000
TARGET_EDIT_SECONDS = 2
TARGET_GROWTH_MIB = 5

_ECHO = [sys.executable, "-S", str(Path(__file__).with_name("echo_server.py"))]


class HttpClient:
    def __init__(self, url: str) -> None:
        self._http = http.client.HTTPConnection(urlsplit(url).netloc)
        self._headers = {"Content-Type": "application/json"}
        self._ask("initialize", protocolVersion="2025-11-25", capabilities={})

    def _ask(self, method: str, **params: object) -> dict:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        self._http.request("POST", "/mcp", body, self._headers)
        response = self._http.getresponse()
        self._headers.setdefault("Mcp-Session-Id", response.headers["Mcp-Session-Id"])
        return json.load(response)["result"]

    def call(self, name: str, **arguments: str) -> dict:
        return self._ask("tools/call", name=name, arguments=arguments)

    def leave(self) -> None:
        """Hang up without ending the session, as most clients do."""
        self._http.close()


def main() -> int:
    with tempfile.TemporaryDirectory() as home, User(Path(home)) as user:
        _write_policy(user, "allow")
        added_time(user)
        return 0 if all([edit_time(user), memory(user)]) else 1


def _write_policy(user: User, action: str) -> None:
    server = {"command": _ECHO[0], "args": _ECHO[1:], "tools": {"echo": action}}
    (user.home / "p.yaml").write_text(json.dumps({"servers": {"echo": server}}))


def _milliseconds(client: StdioClient | HttpClient, calls: int) -> list[float]:
    taken = []
    for number in range(calls):
        started = time.perf_counter()
        text = client.call("echo", text=f"{number:64}")["content"][0]["text"]
        taken.append(1000 * (time.perf_counter() - started))
        if int(text) != number:
            raise RuntimeError(f"call {number} got another's reply")
    return taken


def added_time(user: User) -> None:
    print("One call at a time, 5,000 times")
    with subprocess.Popen(_ECHO, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        for name, client in (("directly", StdioClient(server)), ("through the gateway", user.connect("-c", "p.yaml"))):
            percentiles = statistics.quantiles(_milliseconds(client, 5_000), n=100)
            print(f"  stdio, {name}: median {percentiles[49]:.2f} ms, p99 {percentiles[98]:.2f} ms")
        server.terminate()


def edit_time(user: User) -> bool:
    client, taken = user.connect("-c", "p.yaml"), []
    for action in ("deny", "allow") * 5:
        started = time.perf_counter()
        _write_policy(user, action)
        while client.call("echo", text="").get("isError", False) != (action == "deny"):
            time.sleep(0.005)
        taken.append(time.perf_counter() - started)
    print(f"The slowest of 10 edits applied after {max(taken):.2f} s, of at most {TARGET_EDIT_SECONDS}")
    return max(taken) <= TARGET_EDIT_SECONDS


def memory(user: User) -> bool:
    url, pid = user.listen("-c", "p.yaml"), user.gateways[-1].pid
    client, after_calls, after_sessions = HttpClient(url), [], []
    for _ in range(10):
        _milliseconds(client, CALLS // 10)
        after_calls.append(_resident_mib(pid))
    for _ in range(10):
        for _ in range(SESSIONS // 10):
            client = HttpClient(url)
            _milliseconds(client, 1)
            client.leave()
        after_sessions.append(_resident_mib(pid))
    print(f"Resident MiB after each tenth, which may grow by {TARGET_GROWTH_MIB}")
    print(f"  {CALLS:,} calls over HTTP:", *(f"{mib:.1f}" for mib in after_calls))
    print(f"  {SESSIONS:,} abandoned sessions:", *(f"{mib:.1f}" for mib in after_sessions))
    return all(max(sizes) - sizes[0] <= TARGET_GROWTH_MIB for sizes in (after_calls, after_sessions))


def _resident_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().partition("VmRSS:")[2].split()[0]) / 1024


if __name__ == "__main__":
    sys.exit(main())
