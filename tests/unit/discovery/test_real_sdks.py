import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support import sdk_server
from tests.support.discovery import refusal, scan_command, scan_url
from tests.support.environments import A2A_SDK, MCP_1_9_0, MCP_1_9_4, python_with
from tollscan.model.surface import MCP_LISTS

SERVER = str(Path(sdk_server.__file__))


@contextmanager
def running(python, mode):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = subprocess.Popen([python, SERVER, mode, str(listener.fileno())], pass_fds=[listener.fileno()])
    try:
        yield url
    finally:
        server.kill()
        server.wait()


def scan_every_way(python, revisions):
    with running(python, "http") as url:
        surfaces = [scan_command([python, SERVER, "stdio"]), scan_url(f"{url}/mcp"), scan_url(f"{url}/sse")]
    assert [surface.transport for surface in surfaces] == ["stdio", "http", "sse"]
    assert [surface.revisions for surface in surfaces] == [revisions] * 3
    assert surfaces[0] == surfaces[1] == surfaces[2]
    assert (surfaces[0].gaps, surfaces[0].deviations) == ((), ())
    document = surfaces[0].document
    names = [entry["name"] for part in MCP_LISTS for entry in document[part]]
    assert names == ["delete_note", "summarise", "index", "note"]
    assert (document["serverInfo"]["name"], document["instructions"]) == ("notes", "Keeps notes.")
    return document


@pytest.mark.slow
@pytest.mark.skipif(sys.version_info >= (3, 14), reason="the pydantic that these SDKs need ends at Python 3.13")
@pytest.mark.parametrize("requirements", [MCP_1_9_0, MCP_1_9_4], ids=lambda requirements: requirements[0])
def test_an_old_sdk_gives_one_surface_over_each_transport(requirements):
    assert scan_every_way(python_with(requirements), ("2025-03-26",))["protocolVersion"] == "2025-03-26"


def test_the_new_sdk_gives_one_surface_over_each_transport():
    document = scan_every_way(sys.executable, ("2025-11-25", "2026-07-28"))
    assert document.keys() == {"protocolVersion", "serverInfo", "capabilities", "instructions", *MCP_LISTS}


@pytest.mark.slow
def test_cards_of_the_a2a_sdk():
    with running(python_with(A2A_SDK), "a2a") as url:
        surface = scan_url(url)
        assert surface == scan_url(f"{url}/rpc") == scan_url(f"{url}/.well-known/agent-card.json")
        assert refusal(scan_url, f"{url}/mcp").reason == "NotMcp"
        hybrid = scan_url(f"{url}/hybrid")
    assert (surface.protocol, surface.transport, surface.tools[0]["id"]) == ("a2a", "a2a", "delete_note")
    assert {"url", "supportedInterfaces"} <= hybrid.document.keys()
