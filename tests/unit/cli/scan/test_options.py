import shlex

import pytest

from tollscan.cli.errors import CliError
from tollscan.cli.scan.options import parse
from tollscan.cli.scan.plan import make_plan


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    (tmp_path / "bin").mkdir()
    for program in ("npx", "node", "ruby", "docker", "podman", "uv"):
        (tmp_path / "bin" / program).touch(0o755)


@pytest.mark.parametrize(
    ("line", "words", "expected"),
    [
        ("pkg -g -o t.yaml --append", "pkg", {"generate_config": True, "output": "t.yaml", "append": True}),
        ("-gao t.yaml -nnotes pkg", "pkg", {"append": True, "output": "t.yaml", "server_name": "notes"}),
        ("pkg --output=t.yaml -t5000", "pkg", {"generate_config": True, "timeout_ms": 5000}),
        ("pkg -o -", "pkg", {"generate_config": True, "output": None}),
        ("-e A=1 B=x=y C= pkg -e D=-1 E=2 /data", "pkg /data", {"env": dict(A="1", B="x=y", C="", D="-1", E="2")}),  # noqa: C408
        ("pkg -host a --json", "pkg -host a", {"json": True}),
        ("pkg -h localhost --json", "pkg -h localhost", {"json": True}),
        ("java -noverify -ea -agentlib:x -h -ga -o t", "java -noverify -ea -agentlib:x -h", {"server_name": None}),
        ("pkg -transport stdio -observe -o=t", "pkg -transport stdio -observe", {"output": "t"}),
        ("-e A=1 pkg==1.0", "pkg==1.0", {"env": {"A": "1"}}),
        ("npx -y pkg --json --port 1", "npx -y pkg --port 1", {"json": True, "server_name": None}),
        ("pkg --transport stdio -f x --js", "pkg --transport stdio -f x --js", {"transport": None, "json": False}),
        ("-- docker run -e A=1 --json -- x", "docker run -e A=1 --json -- x", {"env": {}, "json": False}),
        ("pkg -g -- -t 5", "pkg -t 5", {"timeout_ms": None}),
        ("https://a.test --header 'A: b: c' --transport sse", "https://a.test", {"headers": {"A": "b: c"}}),
    ],
)
def test_options_and_the_servers_words_are_told_apart(line, words, expected):
    options = parse(shlex.split(line))
    assert options.argv == words.split()
    assert {name: getattr(options, name) for name in expected} == expected


def test_a_bare_key_passes_on_our_own_value(monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    assert parse(["-e", "TOKEN", "pkg"]).env == {"TOKEN": "hunter2"}


def test_a_second_bare_key_is_not_a_package(monkeypatch):
    monkeypatch.setenv("TOKEN", "hunter2")
    options = parse(["-e", "A=1", "TOKEN", "pkg", "-e", "B=2", "DATA"])
    assert (options.env, options.argv) == ({"A": "1", "TOKEN": "hunter2", "B": "2"}, ["pkg", "DATA"])


@pytest.mark.parametrize("line", ["-h pkg", "pkg --json --help", "pkg --help x"])
def test_help_is_still_ours(line, capsys):
    with pytest.raises(SystemExit):
        parse(line.split())
    assert capsys.readouterr().out.startswith("usage:")


@pytest.mark.parametrize("header", ["--header 'Authorization: Bearer hunter2'", "--header=X-Api-Key:hunter2"])
def test_a_header_among_the_servers_words_is_not_shown(header):
    (target,) = make_plan(parse(shlex.split(f"npx bridge {header}"))).targets
    assert "hunter2" in target.argv[-1] and target.label.endswith("[REDACTED]") and "hunter2" not in target.label


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "name a package"),
        ("--jsno=hunter2 pkg", "unknown option --jsno"),
        ("pkg -t 5s", "milliseconds"),
        ("pkg -t 0", "milliseconds"),
        ("pkg -o --json", "expected one argument"),
        ("pkg --sarif ''", "it is empty"),
        ("pkg -e hunter2", "KEY=VALUE"),
        ("pkg -g -a", "--append needs -o"),
        ("pkg -n 'a b'", "server name"),
        ("pkg --max-risk high", "invalid choice"),
        ("https://a.test --header 'Bearer hunter2'", "Name: value"),
        ("https://a.test -e A=hunter2", "starts no process"),
        ("--header 'A: hunter2' pkg", "need a URL"),
        ("-f m.yaml -- pkg", "not both"),
        ("--surface s.json -g", "needs the command"),
        ("pkg --sign k.pem", "--attestation or --json"),
        ("pkg --json --sign k.pem", "cannot read k.pem"),
        ("pkg -o missing/t.yaml", "folder does not exist"),
        ("pkg -o .", "is a folder"),
        ("pkg -o x --sarif ./x", "named twice"),
        ("--surface x --save-surface x", "named twice"),
        ("-e A=1 NOT_SET pkg", "NOT_SET was not found"),
        ("notes-mcp", "put npm: or pypi: before it"),
        ("--surface missing.json", "cannot read missing.json"),
        ("--surface .", "is a folder"),
        ("--surface - --sign - --json", "only one input"),
        ("localhost:3000/mcp", "Put http://"),
        ("127.0.0.1:3000", "Put http://"),
        ("mcp.notes.test/mcp?key=hunter2", "Put http://"),
        ("@notes", "@scope/name"),
        ("server.py", "looks like a local file"),
        ("npm:--call=x", "not an installed command"),
    ],
)
def test_bad_usage_names_its_cause(line, message):
    with pytest.raises(CliError) as raised:
        make_plan(parse(shlex.split(line.replace("pkg", "npm:notes"))))
    assert message in raised.value.message and "hunter2" not in raised.value.message


@pytest.mark.parametrize(
    ("line", "words", "name"),
    [
        ("@modelcontextprotocol/server-memory", "npx -y @modelcontextprotocol/server-memory", "memory"),
        ("@acme/mcp@1.2 /data", "npx -y @acme/mcp@1.2 /data", "acme"),
        ("npm:node", "npx -y node", "server"),
        ("pypi:mcp-server-time[x]==1.0", "uvx --from mcp-server-time[x]==1.0 mcp-server-time", "time"),
        ("notes-mcp==1.0", "uvx --from notes-mcp==1.0 notes-mcp", "notes"),
        ("node /opt/server-notes/dist/index.js", "node /opt/server-notes/dist/index.js", "notes"),
        ("'python3 src/weather.py' -v", "python3 src/weather.py -v", "weather"),
        ("ruby notes.rb", "ruby notes.rb", "notes"),
        ("npm:lodash.notes", "npx -y lodash.notes", "lodash"),
        (
            "-- docker run -it --rm -e KEY -v /a:/b acme/notes:1",
            "docker run -it --rm -e KEY -v /a:/b acme/notes:1",
            "notes",
        ),
        ("podman run --network=none -p80 notes", "podman run --network=none -p80 notes", "notes"),
        ("uv run --with httpx notes.py", "uv run --with httpx notes.py", "notes"),
        ("uv --directory /opt/notes run main.py", "uv --directory /opt/notes run main.py", "notes"),
        ("-e KEY=hunter2 npx --key hunter2 notes", "npx --key hunter2 notes", "notes"),
        ("https://me:pw@mcp.notes.test:8443/mcp", "", "notes"),
        ("http://127.0.0.1:8080", "", "server"),
    ],
)
def test_a_target_gives_its_command_and_name(line, words, name):
    (target,) = make_plan(parse(shlex.split(line))).targets
    assert (target.argv, target.server_name) == (words.split(), name)
