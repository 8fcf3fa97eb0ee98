"""The official SDKs' clients, through the gateway under its generated policy, to the reference servers."""

import asyncio
import json
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import pytest
from mcp import Client, StdioServerParameters
from mcp_types import ElicitResult

from tests import support
from tests.support.environments import SQLITE_SERVER, node_program, node_project, python_with
from tests.support.gateway_process import GATEWAY, PATIENCE_SECONDS

YES, NO = True, False


class Outcome(NamedTuple):
    form: str | None
    is_error: bool
    text: str

    @property
    def summary(self):
        is_refused = self.is_error and "The gateway's policy refused" in self.text
        ending = "refused" if is_refused else "failed" if self.is_error else "ran"
        return f"asked, {ending}" if self.form else ending


def python_client(server, calls):
    async def run():
        outcomes, asking = [], {}

        async def answer(context, params):
            asking["form"] = params.message
            if asking["approve"]:
                return ElicitResult(action="accept", content={"approve": True})
            return ElicitResult(action="decline")

        target = server if isinstance(server, str) else StdioServerParameters(**server)
        async with asyncio.timeout(PATIENCE_SECONDS), Client(target, elicitation_callback=answer) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            for name, arguments, approve in calls:
                asking.update(form=None, approve=approve)
                result = await client.call_tool(name, arguments)
                outcomes.append((asking["form"], result.is_error, result.content[0].text))
        return tools, outcomes

    return asyncio.run(run())


def typescript_client(server, calls):
    project, script = node_project(), Path(next(iter(support.__path__))) / "sdk_client.cjs"
    command = [project / "bin" / "node", script, json.dumps({"server": server, "calls": calls})]
    env = {"NODE_PATH": str(project / "node_modules")}
    return json.loads(subprocess.check_output(command, env=env, timeout=PATIENCE_SECONDS))


@pytest.fixture(
    params=[
        pytest.param((python_client, "stdio"), id="python-stdio"),
        pytest.param((typescript_client, "http"), id="typescript-http"),
        pytest.param((python_client, "http"), id="python-http", marks=pytest.mark.slow),
        pytest.param((typescript_client, "stdio"), id="typescript-stdio", marks=pytest.mark.slow),
    ]
)
def through_gateway(request, user):
    """Takes a server's command and calls as (tool, arguments, answer). Returns the listed tools and the outcomes."""
    client, transport = request.param

    def run(command, *calls):
        words = ["--", *map(str, command)]
        started = {"command": GATEWAY[0], "args": [*GATEWAY[1:], *words], "env": user.env, "cwd": str(user.home)}
        tools, outcomes = client(user.listen(*words) if transport == "http" else started, calls)
        return tools, [Outcome(*each) for each in outcomes]

    return run


def entities(name):
    return {"entities": [{"name": name, "entityType": "person", "observations": []}]}


def test_the_memory_server_reads_writes_only_on_yes_and_never_deletes(user, through_gateway):
    graph = user.home / "graph.jsonl"
    graph.write_text(json.dumps({"type": "entity"} | entities("kept")["entities"][0]))
    user.env["MEMORY_FILE_PATH"] = str(graph)
    tools, outcomes = through_gateway(
        node_program("mcp-server-memory"),
        ("read_graph", {}, NO),
        ("create_entities", entities("declined"), NO),
        ("create_entities", entities("approved"), YES),
        ("delete_entities", {"entityNames": ["kept"]}, YES),
    )
    assert [each.summary for each in outcomes] == ["ran", "asked, refused", "asked, ran", "refused"]
    assert "kept" in outcomes[0].text
    assert "create_entities" in outcomes[2].form and "approved" in outcomes[2].form
    assert "create_entities" in tools and "delete_entities" not in tools
    assert [json.loads(line)["name"] for line in graph.read_text().splitlines()] == ["kept", "approved"]


def test_the_filesystem_server_reads_writes_only_on_yes_and_gives_up_no_credentials(user, through_gateway):
    (root := user.home / "project").mkdir()
    (root / "notes.txt").write_text("milk")
    (root / ".env").write_text("KEY=hunter2")
    _, outcomes = through_gateway(
        [*node_program("mcp-server-filesystem"), root],
        ("read_text_file", {"path": str(root / "notes.txt")}, NO),
        ("write_file", {"path": str(root / "declined.txt"), "content": "x"}, NO),
        ("write_file", {"path": str(root / "approved.txt"), "content": "x"}, YES),
        ("read_text_file", {"path": str(root / ".env")}, YES),
        ("write_file", {"path": str(root / ".env"), "content": ""}, YES),
    )
    assert [each.summary for each in outcomes] == ["ran", "asked, refused", "asked, ran", "refused", "refused"]
    assert outcomes[0].text == "milk"
    files = {path.name: path.read_text() for path in root.iterdir()}
    assert files == {"notes.txt": "milk", ".env": "KEY=hunter2", "approved.txt": "x"}


def test_the_sqlite_server_selects_inserts_only_on_yes_and_never_drops(user, through_gateway):
    path = user.home / "shop.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE items (name); INSERT INTO items VALUES ('kept');")
    _, outcomes = through_gateway(
        [Path(python_with(SQLITE_SERVER)).with_name("mcp-server-sqlite"), "--db-path", path],
        ("read_query", {"query": "SELECT name FROM items"}, NO),
        ("write_query", {"query": "INSERT INTO items VALUES ('declined')"}, NO),
        ("write_query", {"query": "INSERT INTO items VALUES ('approved')"}, YES),
        ("write_query", {"query": "DELETE FROM items"}, YES),
        ("write_query", {"query": "DROP TABLE items"}, YES),
    )
    assert [each.summary for each in outcomes] == ["ran", "asked, refused", "asked, ran", "refused", "refused"]
    assert "kept" in outcomes[0].text
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("SELECT name FROM items").fetchall() == [("kept",), ("approved",)]
