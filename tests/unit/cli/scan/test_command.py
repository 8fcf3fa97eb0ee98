import hashlib
import json
import os
import pty
import re
import signal
import subprocess
import time
from contextlib import suppress

import pytest
import yaml

from tests.support.discovery import tool
from tests.support.gateways import tollgate_rule, toolhive
from tests.support.reports import KEY, PUBLIC_KEYS
from tests.support.scanning import NOTES, POISONED, SCAN
from tollscan.cli.main import main
from tollscan.verdict.keys import private_pem, public_pem
from tollscan.verdict.verify import verify_verdict

CARD = {"name": "Notes", "description": "Notes.", "protocolVersion": "0.3.0", "skills": [{"id": "get_note"}]}


def test_json_of_a_package(shell):
    shell.install("npx")
    result = shell.json("@acme/server-notes", "/data", "--read-only")
    # It is started once for each protocol era.
    assert shell.calls("npx") == ["-y @acme/server-notes /data --read-only"] * 2
    assert result["summary"] == {"safe": 0, "read": 1, "write": 1, "destructive": 1, "dangerous": 0}
    assert (result["verdict"], result["overallRisk"]) == ("PASS", "destructive")
    assert all(re.fullmatch("sha256:[0-9a-f]{64}", result[key]) for key in ("surfaceDigest", "fingerprint"))
    assert [(each["name"], each["risk"], each["action"], bool(each["reasons"])) for each in result["tools"]] == [
        ("add_note", "write", "prompt", True),
        ("delete_note", "destructive", "deny", True),
        ("get_note", "read", "allow", True),
    ]


def test_a_pipe_gets_plain_text(shell):
    done = shell.scan(*shell.server())
    assert re.search(r"destructive +deny +delete_note", done.stdout)
    assert done.stdout.endswith("Overall Risk: DESTRUCTIVE\nVerdict: PASS\n")
    assert "\x1b" not in done.stdout and done.stderr == ""


@pytest.mark.parametrize(("env", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_and_progress_but_no_servers_escapes(shell, env, coloured):
    ours, theirs = pty.openpty()
    server = shell.server({"tools": [tool("[bold]a[/x]\x1b[2J:smile:")]})
    env = shell.env | {"TERM": "xterm"} | env
    output = b""
    with subprocess.Popen([*SCAN, *server], stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    assert b"Scanning" in output and b"[bold]a[/x]<U+001B>[2J:smile:" in output and b"\x1b[2J" not in output
    assert bool(re.search(rb"\x1b\[(1;)?3[0-7]m", output)) == coloured


def test_a_failed_server_exits_1_and_is_denied(shell):
    result = shell.json("-g", *shell.server(POISONED), status=1)
    assert result["findings"][0].keys() >= {"id", "check_id", "severity", "message"}
    assert {each["action"] for each in result["tools"]} == {tollgate_rule(result["config"], "x")["action"]} == {"deny"}


def test_an_incomplete_scan_exits_3(shell):
    server = shell.server(NOTES, "--loop-cursor")
    assert "Not checked in full" in shell.scan(*server, status=3).stdout
    policy = shell.scan(*server, "-g", "--allow-degraded", status=3).stdout
    assert [tollgate_rule(policy, name)["action"] for name in ("get_note", "other")] == ["allow", "deny"]


def test_max_risk(shell):
    result = shell.json("--max-risk", "write", *shell.server(), status=1)
    assert (result["findings"][0]["check_id"], result["findings"][0]["place"]) == (
        "above-max-risk",
        "tools/delete_note",
    )


def test_the_timeout_is_in_milliseconds(shell):
    done = shell.scan("--json", "-t", "300", *shell.server(NOTES, "--delay", 60), status=2)
    assert "timed out after 0.3 s" in done.stderr and done.stdout == ""


def test_generated_policy_is_alone_on_stdout_and_names_variables(shell):
    shell.install("npx")
    done = shell.scan("@acme/server-notes", "-g", "-e", "DATABASE_URL=postgresql://localhost/mydb", "LOG_LEVEL=info")
    server = yaml.safe_load(done.stdout)["servers"]["notes"]
    assert (server["command"], server["args"]) == ("npx", ["-y", "@acme/server-notes@1.2.3"])
    assert server["env"] == {"DATABASE_URL": "${DATABASE_URL}", "LOG_LEVEL": "${LOG_LEVEL}"}
    assert "Verdict: PASS" in done.stderr


def test_another_gateways_format(shell):
    allows = toolhive(shell.scan("-g", "--format", "cedar", *shell.server()).stdout)
    assert allows("get_note") and not allows("add_note")


def test_odd_and_repeated_names_cannot_widen_the_policy(shell):
    reads = {"description": "Gets a note.", "annotations": {"readOnlyHint": True}}
    tools = [tool(name, **reads) for name in ("*", "yes", "a: b", "${HOME}", "twice", "twice")]
    policy = shell.scan("-g", *shell.server({"tools": tools})).stdout
    (server,) = yaml.safe_load(policy)["servers"].values()
    assert list(server["tools"]) == ["twice", "yes", "*"]
    assert [tollgate_rule(policy, name)["action"] for name in ("twice", "yes")] == ["deny", "allow"]
    assert server["tools"]["*"]["action"] != "allow"


def test_a_saved_surface_gives_the_same_result(shell):
    live = shell.json("--save-surface", "s.json", *shell.server(NOTES, "--loop-cursor"), status=3)
    assert shell.json("--surface", "s.json", status=3) == live | {"target": "s.json"}


def test_a_signed_verdict_verifies_and_names_its_subject(shell, tmp_path):
    (tmp_path / "key.pem").write_bytes(private_pem(KEY))
    result = shell.json("--sign", "key.pem", "--attestation", "a.json", "--subject", "s.json", *shell.server())
    envelope = json.loads((tmp_path / "a.json").read_text())
    verified = verify_verdict(envelope, PUBLIC_KEYS)
    digest = hashlib.sha256((tmp_path / "s.json").read_bytes()).hexdigest()
    assert verified.accepted and envelope == result["attestation"]
    assert verified.statement.subject[0].digest == {"sha256": digest} and result["surfaceDigest"] == f"sha256:{digest}"
    assert "process was started to list" in verified.predicate.coverage_qualifier


def test_a_scan_loads_no_cluster_library(shell):
    program = "import sys, tollscan.cli.main as m; assert m.main() == 0; print(*sys.modules, file=sys.stderr)"
    done = subprocess.run([SCAN[0], "-c", program, "scan", "--json", *shell.server()], capture_output=True, check=True)
    loaded = set(done.stderr.decode().split())
    assert "pydantic" in loaded and not loaded & {"kopf", "kubernetes"}


def test_a_closed_pipe_ends_quietly(shell):
    with subprocess.Popen([*SCAN, *shell.server()], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_scan_ends_quietly_with_its_server(shell, tmp_path, number):
    pid_file = tmp_path / "pid"
    server = shell.server(NOTES, "--delay", 60, "--linger", "--pid-file", pid_file)
    # A test runner in the background ignores SIGINT, and its children would too.
    options = {"stderr": subprocess.PIPE, "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*SCAN, *server], **options) as process:
        while process.poll() is None and not (pid_file.exists() and pid_file.read_text()):
            time.sleep(0.02)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid_file.read_text()), 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_waiting_for_a_surface_can_be_interrupted(tmp_path, number):
    os.mkfifo(pipe := tmp_path / "pipe")
    options = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    # Opening the pipe waits until the scan has opened it too.
    with subprocess.Popen([*SCAN, "--surface", pipe], **options) as process, pipe.open("wb", buffering=0) as writer:
        # More than a pipe holds, so the scan is reading by the time that this returns.
        writer.write(b" " * 2**20)
        for _ in range(100):
            process.send_signal(number)
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.3)
        assert process.poll() in (130, -number)


@pytest.mark.parametrize("closed", ["<&-", ">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_leaves_the_verdict(shell, closed):
    command = ["/bin/sh", "-c", f'exec "$@" {closed}', "sh", *SCAN, *shell.server(POISONED)]
    done = subprocess.run(command, capture_output=True, text=True, env=shell.env)
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("name", ["agentgateway", "cedar"])
def test_the_report_shows_the_actions_of_the_chosen_format(shell, name):
    result = shell.json("--format", name, *shell.server())
    assert {each["name"]: each["action"] for each in result["tools"]}["add_note"] == "deny"
    assert result["unknownTools"] == {"action": "deny"}
    assert "deny:   2 tool(s)" in shell.scan("--format", name, *shell.server()).stdout


def test_a_format_that_enforces_nothing_on_an_agent_is_refused(shell, tmp_path):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    words = ["http://127.0.0.1:1", "--surface", "card.json", "--format", "agentgateway", "-o", "p.yaml"]
    assert "A2A" in shell.scan(*words, status=2).stderr
    assert not (tmp_path / "p.yaml").exists()


@pytest.mark.parametrize(
    ("line", "pinned"),
    [
        ("@acme/notes /data", "-y @acme/notes@1.2.3 /data"),
        ("npm:notes", "-y notes@1.2.3"),
        ("notes@latest", "-y notes@1.2.3"),
        ("notes@^1.0.0", "-y notes@1.2.3"),
        ("notes@4.5.6", "-y notes@4.5.6"),
        ("npx --yes notes", "--yes notes@1.2.3"),
        ("npx -y --package notes notes", "-y --package notes@1.2.3 notes"),
        ("pypi:notes[all]>=1", "--from notes[all]==1.2.3 notes"),
        ("notes==4.5", "--from notes==4.5 notes"),
        ("uvx notes -v", "notes@1.2.3 -v"),
    ],
)
def test_the_policy_runs_the_version_that_was_scanned(shell, line, pinned):
    shell.install("npx")
    shell.install("uvx")
    policy = shell.scan("-g", *line.split()).stdout
    assert yaml.safe_load(policy)["servers"]["notes"]["args"] == pinned.split()


def test_a_saved_surface_does_not_tell_the_version(shell, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(NOTES))
    assert "Name a version" in shell.scan("npm:notes", "--surface", "s.json", "-g").stderr
    assert "Name a version" not in shell.scan("notes@1.0.0", "--surface", "s.json", "-g").stderr


def test_the_policy_keeps_a_private_registry_but_not_its_password(shell):
    shell.install("npx")
    policy = shell.scan("-g", "npm:notes", env={"NPM_CONFIG_REGISTRY": "http://ci:sesame@localhost:1/"}).stdout
    assert yaml.safe_load(policy)["servers"]["notes"]["args"] == ["--registry=http://localhost:1/", "-y", "notes@1.2.3"]


@pytest.mark.parametrize("line", ["cmd /c npx -y notes", "npx.cmd -y notes", "wsl node", "mcp-server-git", "pyhton"])
def test_a_missing_program_is_not_fetched_from_npm(shell, line):
    shell.install("npx")
    assert "was not found" in shell.scan("--", *line.split(), status=2).stderr
    assert shell.calls("npx") == []


@pytest.mark.parametrize(
    "complaint",
    [
        "docker: Cannot connect to the Docker daemon at unix:///run/docker.sock. Is the docker daemon running?",
        "failed to connect to the docker API at unix:///run/docker.sock",
        "Cannot connect to Podman. Please verify your connection",
    ],
)
def test_a_stopped_container_engine_is_named(shell, complaint):
    shell.install("docker", before=f"echo '{complaint}' >&2; exit 125")
    message = shell.scan("--", "docker", "run", "-i", "notes", status=2).stderr
    assert "container engine cannot be reached" in message and "credentials" not in message


def test_a_sigstore_bundle_holds_the_signed_verdict(shell, tmp_path):
    (tmp_path / "key.pem").write_bytes(private_pem(KEY))
    shell.scan("--sign", "key.pem", "--sigstore-bundle", "b.json", *shell.server())
    bundle = json.loads((tmp_path / "b.json").read_text())
    assert bundle["mediaType"] == "application/vnd.dev.sigstore.bundle.v0.3+json"
    assert [list(each) for each in bundle["dsseEnvelope"]["signatures"]] == [["sig"]]
    (tmp_path / "public.pem").write_text(public_pem(KEY.public_key()))
    assert main(["verify", str(tmp_path / "b.json"), "--key", str(tmp_path / "public.pem")]) == 0


def test_a_policy_for_an_agent_says_that_its_command_cannot_work(shell, tmp_path):
    (tmp_path / "card.json").write_text(json.dumps(CARD))
    assert "cannot reach an A2A agent" in shell.scan("http://127.0.0.1:1", "--surface", "card.json", "-g").stderr
