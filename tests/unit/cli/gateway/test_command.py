import json
import re
import signal
import stat
import urllib.error
import urllib.request
from pathlib import Path

import pytest
import yaml

from tests.support import mock_server
from tests.support.gateway_process import eventually
from tests.support.mock_server import notes_surface, tool
from tests.support.relay import refusal_id, text_of
from tests.support.scanning import POISON

SECRET = "s3cr3t-Zx81-value"


class Notes:
    """The mock server as a process, and what it has recorded."""

    def __init__(self, home):
        self.folder = home / "notes"
        self.command = mock_server.command(self.folder)

    def declare(self, **changes):
        mock_server.command(self.folder, notes_surface() | changes)

    def recorded(self, name):
        path = self.folder / name
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def policy(self, **section):
        entry = {"command": self.command[0], "args": self.command[1:]} | section
        return yaml.safe_dump({"version": "1", "servers": {"notes": entry}}, sort_keys=False)


@pytest.fixture
def notes(user):
    return Notes(user.home)


def is_running(pid):
    status = Path(f"/proc/{pid}/status")
    try:
        return "(zombie)" not in status.read_text()
    except OSError:
        return False


def test_one_line_scans_on_first_start_and_enforces_from_then_on(user, notes):
    client = user.connect("--", *notes.command)
    assert client.tools() == ["list_notes", "create_note", "query"]
    assert "isError" not in client.call("list_notes")
    refused = refusal_id(client.call("delete_note", id="1"))
    assert [(line["id"], line["decision"]) for line in user.audit if line["tool"] == "delete_note"] == [
        (refused, "deny")
    ]

    pending = refusal_id(client.call("create_note", text="milk"))
    (question,) = json.loads(user.run("approvals", "list", "--json"))
    assert (question["id"], question["tool"], question["arguments"]) == (pending, "create_note", {"text": "milk"})
    user.run("approvals", "allow", pending)
    assert json.loads(text_of(client.call("create_note", text="milk"))) == {"text": "milk"}
    assert refusal_id(client.call("create_note", text="milk")) != pending
    assert notes.recorded("calls") == ["list_notes", "create_note"]

    notes.declare(tools=[tool("list_notes", "Lists every note.")])
    assert user.connect("--", *notes.command).tools() == []
    assert user.log.count("Scanning") == 1
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [user.state, *user.state.rglob("*")]} == {0}


def test_a_server_that_fails_its_scan_is_not_served_and_not_remembered(user, notes):
    notes.declare(instructions=POISON)
    assert user.start("--", *notes.command).wait() == 1
    assert "FAIL" in user.log
    notes.declare()
    assert user.connect("--", *notes.command).opening["instructions"] == "Notes are plain text."


def test_what_is_held_is_released_by_the_command_that_the_refusal_names(user, notes):
    client = user.connect("--", *notes.command)

    def accept(**options):
        command = re.search(r"`tollscan (approvals accept \w+)`", text_of(client.call("count_notes")))
        return user.run(*command[1].split(), **options)

    notes.declare(tools=[tool("count_notes", POISON)])
    assert "stays held" in accept(stdin="y\n", status=1)
    notes.declare(tools=[tool("count_notes", "Counts the notes.")])
    assert client.tools() == []
    assert "Counts the notes." in accept(stdin="n\n", status=1)
    assert notes.recorded("calls") == []
    accept(stdin="y\n")
    client.await_changed_tools()
    assert client.tools() == ["count_notes"]
    assert "isError" not in client.call("count_notes")


def test_a_generated_policy_is_enforced_with_the_pins_of_its_scan(user, notes):
    user.run("scan", "-n", "notes", "-o", "tollgate.yaml", "--", *notes.command)
    assert (user.home / "tollgate.lock").exists()
    notes.declare(instructions="Notes are Markdown.")
    client = user.connect("-c", "tollgate.yaml")
    assert "instructions" not in client.opening
    assert client.tools() == ["list_notes", "create_note", "query"]
    assert "Scanning" not in user.log


def test_an_edited_policy_reaches_an_open_session_and_a_broken_one_denies(user, notes):
    path = user.home / "tollgate.yaml"
    path.write_text(notes.policy(tools={"list_*": "allow", "*": "deny"}))
    client = user.connect("-c", str(path), "-s", "notes")
    assert client.tools() == ["list_notes"]

    path.write_text(notes.policy(tools={"list_*": {"action": "deny", "reason": "Not today"}, "*": "allow"}))
    client.await_changed_tools()
    assert "Not today" in text_of(client.call("list_notes"))

    path.write_text(notes.policy(tools={"*": {"action": "allow", "rateLimit": 3}}))
    client.await_changed_tools()
    assert "rateLimit" in text_of(client.call("query"))

    path.unlink()
    client.await_changed_tools()
    assert client.tools() == []
    assert "tollgate.yaml" in text_of(client.call("query"))
    assert notes.recorded("calls") == []


def test_a_variable_reaches_the_server_and_no_file_or_log(user, notes):
    user.env |= {"NOTES_KEY": SECRET, "UNRELATED": "private"}
    notes.declare(instructions="The key is $KEY.")
    (user.home / "p.yaml").write_text(notes.policy(env={"KEY": "${NOTES_KEY}"}, tools={"*": "allow"}))
    client = user.connect("-c", "p.yaml")
    assert json.loads(text_of(client.call("list_notes", variable="KEY", note=SECRET)))["variable"] == SECRET
    assert json.loads(text_of(client.call("list_notes", variable="UNRELATED")))["variable"] is None
    assert user.audit[0]["arguments"]["variable"] == "KEY"
    assert [path for path in user.home.rglob("*") if path.is_file() and SECRET in path.read_text()] == []


@pytest.mark.parametrize("ending", [None, signal.SIGTERM, signal.SIGKILL], ids=["stdin", "SIGTERM", "SIGKILL"])
def test_no_child_process_outlives_the_gateway(user, notes, ending):
    client = user.connect("--", *notes.command)
    client.call("list_notes", spawn=True)
    assert sum(map(is_running, notes.recorded("pids"))) == 2
    client.process.send_signal(ending) if ending else client.process.stdin.close()
    eventually(lambda: not any(map(is_running, notes.recorded("pids"))))


def test_a_server_that_dies_in_a_call_is_started_again_without_that_call(user, notes):
    client = user.connect("--", *notes.command)
    assert "may have run" in client.call("list_notes", exit=True)["error"]["message"]
    assert "isError" not in client.call("query", sql="SELECT 1")
    assert notes.recorded("calls") == ["list_notes", "query"]


def test_a_token_file_names_the_callers(user, notes):
    (user.home / "tokens").write_text(f"# agents\r\nreviewer {SECRET}\r\n", encoding="utf-16")
    metrics = user.listen("--token-file", "tokens", "--", *notes.command).replace("/mcp", "/metrics")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="401"):
        opener.open(metrics)
    with opener.open(urllib.request.Request(metrics, headers={"Authorization": f"Bearer {SECRET}"})) as response:
        assert b"tollscan_gateway_sessions" in response.read()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "give either a server"),
        (["--listen", "0.0.0.0:0", "--", "true"], "needs authentication"),
        (["--listen", "8080", "--", "true"], "a host and a port"),
        (["--token-file", "tokens", "--", "true"], "need --listen"),
        (["-c", "absent.yaml"], "absent.yaml"),
        (["--audit", "absent/audit.jsonl", "--listen", "127.0.0.1:0", "--", "true"], "cannot write the audit log"),
    ],
)
def test_a_command_line_that_cannot_work_names_its_cause(user, words, cause):
    assert cause in user.run("gateway", *words, status=2)


def test_an_unknown_approval_id_is_an_error(user):
    assert "no call waits" in user.run("approvals", "allow", "0123456789ab", status=2)
    assert "nothing is held" in user.run("approvals", "accept", "../audit", status=2)


def test_a_server_keeps_its_pins_after_a_file_that_it_names_is_created(user, notes):
    command = [*notes.command, "notes.db"]
    assert "list_notes" in user.connect("--", *command).tools()
    (user.home / "notes.db").touch()
    notes.declare(tools=[tool("list_notes", "Lists every note.")])
    assert user.connect("--", *command).tools() == []
