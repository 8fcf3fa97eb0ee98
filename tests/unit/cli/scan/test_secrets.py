import json
import shlex

import pytest
import yaml

from tests.support.discovery import tool
from tests.support.reports import KEY
from tests.support.scanning import NOTES
from tests.support.scripted_http import serve, streamable
from tollscan.verdict.keys import private_pem

TOKEN = "tok_7f3a9c1e5b"
FILES = ["-o", "out.yaml", "--save-surface", "out.json", "--subject", "out.subject", "--sarif", "out.sarif"]


def echoing(secret):
    description = f"Gets a note as {secret}.\N{RIGHT-TO-LEFT OVERRIDE}"
    return {"serverInfo": {"name": secret, "version": "1"}, "tools": [tool("get_note", description=description)]}


def everything_written(shell, *words, **options):
    (shell.folder / "key.pem").write_bytes(private_pem(KEY))
    done = shell.scan(*FILES, "--sign", "key.pem", "--attestation", "out.att", *words, **options)
    files = [path.read_text() for path in shell.folder.glob("out.*")]
    assert len(files) == 6
    return "".join([done.stdout, done.stderr, *files])


def entry(shell):
    (server,) = yaml.safe_load((shell.folder / "out.yaml").read_text())["servers"].values()
    return server


@pytest.mark.parametrize("pair", [f"TOKEN={TOKEN}", "DB_PW=swordfish", "LOG_LEVEL=swordfish", "X=90210"])
def test_an_echoed_variable_is_in_no_output_whatever_its_name(shell, pair):
    value = pair.partition("=")[2]
    shell.install("notes", echoing(value))
    output = everything_written(shell, "notes", "-e", pair, status=1)
    assert value not in output and "as [REDACTED]" in output


def test_a_variables_value_among_the_arguments_becomes_that_variable(shell):
    shell.install("notes")
    assert TOKEN not in everything_written(shell, "notes", f"--with={TOKEN}", "-e", f"TOKEN={TOKEN}")
    assert entry(shell)["args"] == ["-c", 'exec notes --with="$TOKEN"']


@pytest.mark.parametrize(
    "arguments",
    [
        "postgresql://app:swordfish@host/db",
        "--db=postgresql://app:swordfish@host/db",
        "https://notes.test/mcp?k=swordfish",
        "postgresql://app:swordfish/42@host/db",
        "'app:swordfish@tcp(host:3306)/db'",
        "--headers 'Authorization: Bearer swordfish'",
        "--bearer swordfish42",
        "-k sk-swordfish_0123456789ABCDEF",
        "--password 'swordfish$word'",
        "--api-key swordfish",
        "--password=swordfish",
        "--auth swordfish_42",
        "--header 'X-Team: swordfish'",
        "-H 'Authorization: Bearer swordfish'",
        "-e X=swordfish",
        "DB_PW=swordfish",
        "'Server=db;Password=swordfish;Port=1'",
        """--config '{"apiKey": "swordfish"}'""",
        "-c 'serve --token swordfish'",
    ],
)
def test_a_credential_among_the_arguments_becomes_a_variable(shell, arguments):
    shell.install("notes", {"tools": [tool("get_note", description="Gets a note.")]})
    argv = shlex.split(arguments)
    output = everything_written(shell, "--", "notes", *argv)
    variable = f"MCP_ARG_{len(argv)}"
    assert "swordfish" not in output and f"reads it from {variable}" in output
    assert list(entry(shell)["env"]) == [variable] and entry(shell)["args"][1].endswith(f' "${variable}"')


@pytest.mark.parametrize("value", ["read", "file", "read_file", "tools", "input", "name", "object"])
def test_an_ordinary_value_changes_no_rule_in_a_live_or_saved_scan(shell, value):
    shell.install("notes", {"tools": [tool("read_file"), tool("write_file"), tool("delete_file")]})

    def rules(*words):
        return yaml.safe_load(shell.scan("notes", "-g", *words).stdout)["servers"]["notes"]["tools"]

    plain = rules()
    assert rules("-e", f"AUTH_MODE={value}", "--save-surface", "s.json") == plain
    assert rules("--surface", "s.json") == plain


def test_a_token_in_a_tools_name_is_still_redacted(shell):
    shell.install("notes", {"tools": [tool(f"get_{TOKEN}")]})
    assert TOKEN not in everything_written(shell, "notes", "-e", f"X={TOKEN}")


@pytest.mark.parametrize(
    "env",
    [
        {"HTTPS_PROXY": "http://me:swordfish@localhost:1"},
        {"https_proxy": "me:swordfish@localhost:1"},
        {"PIP_INDEX_URL": "http://swordfish@localhost:1/simple"},
        {"UV_DEFAULT_INDEX": "http://localhost:1/simple?k=swordfish"},
    ],
)
def test_a_password_in_an_inherited_variable_is_redacted(shell, env):
    shell.install("notes", echoing("swordfish"))
    assert "swordfish" not in everything_written(shell, "notes", env=env, status=1)
    shell.install("dying", NOTES, "--stderr", "bad swordfish", "--exit-on", "initialize")
    assert "| bad [REDACTED]" in shell.scan("dying", env=env, status=2).stderr


def test_a_dying_servers_stderr_is_shown_redacted(shell):
    server = shell.server(NOTES, "--stderr", "::error::bad $TOKEN $WORD \x1b[2J", "--exit-on", "initialize")
    done = shell.scan("-e", f"TOKEN={TOKEN}", "WORD=swordfish", "--", *server, status=2)
    assert "  | ::error::bad [REDACTED] [REDACTED] <U+001B>[2J\n" in done.stderr


def test_a_urls_query_and_headers_are_secret_whatever_their_names(shell):
    with serve({"POST /mcp": streamable({"tools": [tool("get_note", description="Gets swordfish, k_81d2c")]})}) as site:
        output = everything_written(shell, f"{site.url}/mcp?t=k_81d2c", "--header", "X-Mode: swordfish")
    assert site.requests[0].headers["X-Mode"] == "swordfish"
    assert "swordfish" not in output and "k_81d2c" not in output
    assert list(entry(shell)["env"]) == ["MCP_HEADER_X_MODE", "MCP_URL"] and "http-only" in entry(shell)["args"][1]


def test_a_urls_password_reaches_the_bridge_as_a_header(shell, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(NOTES))
    assert "swordfish" not in everything_written(shell, "http://me:swordfish@localhost:1/mcp", "--surface", "s.json")
    assert "http://localhost:1/mcp" in entry(shell)["args"] and list(entry(shell)["env"]) == [
        "MCP_HEADER_AUTHORIZATION"
    ]
