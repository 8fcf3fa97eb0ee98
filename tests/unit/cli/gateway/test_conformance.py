"""The official conformance suite, against the Python SDK's test server: directly, and through the gateway."""

import os
import re
import socket
import subprocess
import sys
import tarfile
from importlib.metadata import version

import pytest

from tests.support.environments import built_once, node_program
from tests.support.gateway_process import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.slow


def sdk_source():
    """The server is in the SDK's source archive, and not in its wheel."""
    release = version("mcp")

    def build(folder):
        download = ["pip", "download", "--quiet", "--no-deps", "--no-binary=mcp", f"--dest={folder}"]
        subprocess.run([sys.executable, "-m", *download, f"mcp=={release}"], check=True)
        with tarfile.open(folder / f"mcp-{release}.tar.gz") as archive:
            archive.extractall(folder, filter="data")

    return built_once(("mcp source", release), build) / f"mcp-{release}"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def server_url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    env = os.environ | {"PYTHONPATH": str(sdk_source() / "examples/servers/everything-server")}
    with subprocess.Popen([sys.executable, "-m", "mcp_everything_server", "--port", str(port)], env=env) as server:
        try:
            eventually(lambda: is_listening(port))
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            server.kill()


def required_scenarios(url, revision, folder):
    """Whether each passed. The suite lists the others a second time, indented, as not scored."""
    command = [*node_program("conformance"), "server", "--url", url, "--requirements", revision]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS)
    summary = done.stdout.partition("=== SUMMARY ===")[2]
    unscored = re.findall(r"^  . (\S+) \(", summary, re.MULTILINE)
    results = re.findall(r"^. (\S+): \d+ passed, (\d+) failed", summary, re.MULTILINE)
    return {name: failed == "0" for name, failed in results if name not in unscored}


@pytest.mark.parametrize(("revision", "count"), [("2025-11-25", 30), ("2026-07-28", 37)])
def test_an_allow_all_gateway_passes_every_required_scenario(user, server_url, revision, count):
    (user.home / "p.yaml").write_text(f"servers: {{everything: {{url: '{server_url}', tools: {{'*': allow}}}}}}")
    results = required_scenarios(user.listen("-c", "p.yaml"), revision, user.home)
    assert results == required_scenarios(server_url, revision, user.home)
    assert list(results.values()) == [True] * count
