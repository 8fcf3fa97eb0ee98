import asyncio
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from tests.support.discovery import NOTES, refusal, scan_command
from tests.support.scripted_server import command
from tollscan.discovery.stdio import discover_command
from tollscan.transport.process import MAX_STDERR_BYTES

# It ignores SIGTERM and loses its parent.
DAEMON = """
import os, signal, sys, time
if os.fork() == 0:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with open(sys.argv[1], "w") as file:
        print(os.getpid(), file=file)
    time.sleep(120)
while not os.path.exists(sys.argv[1]) or not os.path.getsize(sys.argv[1]):
    time.sleep(0.01)
"""
SCANNER = """
import asyncio, signal, sys
from tollscan.discovery.stdio import discover_command
signal.signal(signal.SIGINT, signal.default_int_handler)
asyncio.run(discover_command(sys.argv[1:], {}, timeout=60))
"""


class StubbornServer:
    def __init__(self, folder, *options):
        self._files = [folder / "server.pid", folder / "daemon.pid"]
        daemon = [sys.executable, "-S", "-c", DAEMON, str(self._files[1])]
        server = command(folder, NOTES, "--linger", "--pid-file", self._files[0], *options)
        self.argv = ["sh", "-c", f"{shlex.join(daemon)}; {shlex.join(server)}; true"]

    def started(self):
        return all(file.exists() and file.read_text() for file in self._files)

    def survivors(self):
        assert self.started()
        return [file.name for file in self._files if is_running(int(file.read_text()))]


def is_running(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_nothing_outlives_a_scan(tmp_path):
    server = StubbornServer(tmp_path)
    assert scan_command(server.argv).tools == NOTES["tools"]
    wait_until(lambda: not server.survivors())


def test_nothing_outlives_a_cancelled_scan(tmp_path):
    server = StubbornServer(tmp_path, "--ignore", "initialize")

    async def cancel():
        scan = asyncio.create_task(discover_command(server.argv, {}, timeout=60))
        await asyncio.to_thread(wait_until, server.started)
        scan.cancel()
        await scan

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(cancel())
    wait_until(lambda: not server.survivors())


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_a_scanner_that_is_stopped(tmp_path, number):
    server = StubbornServer(tmp_path, "--ignore", "initialize")
    argv = [sys.executable, "-c", SCANNER, *server.argv]
    with subprocess.Popen(argv, start_new_session=True, stderr=subprocess.DEVNULL) as scanner:
        wait_until(server.started)
        os.killpg(scanner.pid, number)
    wait_until(lambda: not server.survivors())


def test_a_crash_is_noticed_although_a_grandchild_holds_stdout():
    error = refusal(scan_command, ["sh", "-c", "sleep 120 & echo no token >&2; exit 3"])
    assert (error.reason, error.stderr) == ("ServerExited", "no token\n")
    assert "status was 3" in error.message


def test_a_killed_server_names_the_signal():
    assert "signal 9" in refusal(scan_command, ["sh", "-c", "kill -9 $$"]).message


def test_only_launcher_settings_are_inherited(monkeypatch):
    monkeypatch.setenv("CLOUD_SECRET", "private")
    monkeypatch.setenv("NPM_CONFIG__AUTH", "private")
    monkeypatch.setenv("npm_config_registry", "http://127.0.0.1:1")
    seen = refusal(scan_command, ["sh", "-c", "env >&2"], {"GIVEN": "a b"}).stderr
    assert "private" not in seen
    assert {"GIVEN=a b", "npm_config_registry=http://127.0.0.1:1", f"PATH={os.environ['PATH']}"} <= set(
        seen.splitlines()
    )


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HTTPS_PROXY", "http://ci:hidden%21word@proxy.invalid:3128"),
        ("https_proxy", "ci:hidden-word@proxy.invalid:3128"),
        ("PIP_INDEX_URL", "https://hidden-token@index.invalid/simple"),
        ("UV_INDEX_URL", "https://index.invalid/simple?team=hidden-token"),
    ],
)
def test_an_inherited_credential_is_not_in_the_stderr_tail(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    seen = refusal(scan_command, ["sh", "-c", f"echo cannot reach ${name} >&2"]).stderr
    assert (".invalid" in seen, "hidden" in seen) == (True, False)


def test_stderr_keeps_its_last_whole_lines():
    code = "import sys; sys.stderr.writelines(f'line {n:07}\\n' for n in range(100_000))"
    kept = refusal(scan_command, [sys.executable, "-S", "-c", code]).stderr
    assert MAX_STDERR_BYTES - 13 < len(kept) <= MAX_STDERR_BYTES
    assert kept.startswith("line ")
    assert kept.endswith("line 0099999\n")


def test_a_command_that_cannot_start(tmp_path):
    script = tmp_path / "server"
    assert refusal(scan_command, [str(script)]).reason == "CommandNotFound"
    script.write_text("not a program")
    assert refusal(scan_command, [str(script)]).reason == "CommandNotExecutable"
    script.chmod(0o755)
    assert refusal(scan_command, ["server"], {"PATH": str(tmp_path)}).reason == "CommandNotExecutable"


@pytest.mark.parametrize(
    ("argv", "env"), [([], {}), (["sh", "a\0"], {}), (["sh"], {"A=B": "c"}), (["sh"], {"A": "\ud800"})]
)
def test_an_impossible_command(argv, env):
    assert refusal(scan_command, argv, env).reason == "InvalidCommand"
