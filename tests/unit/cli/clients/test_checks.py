import shlex

import pytest

from tests.support.client_configs import TOKEN
from tollscan.cli.clients.checks import entry_findings
from tollscan.cli.clients.config import Settings
from tollscan.cli.clients.consent import launch_line

URL = "http://127.0.0.1/mcp"


def run(line, **env):
    command, *args = shlex.split(line)
    return {"command": command, "args": args, "env": env}


def found(entry):
    return [f"{each.check_id} {each.place}" for each in entry_findings(Settings.read(entry))]


@pytest.mark.parametrize(
    ("entry", "place"),
    [
        (run("notes", API_KEY=TOKEN), "env/API_KEY"),
        (run("notes", API_KEY=f"${{KEY:-{TOKEN}}}"), "env/API_KEY"),
        (run(f"notes --api-key {TOKEN}"), "args/1"),
        (run(f"notes postgresql://app:{TOKEN}@db/app"), "args/0"),
        (run(f"docker run -e GITHUB_TOKEN={TOKEN} notes:1.2"), "args/2"),
        ({"url": f"{URL}?team=blue&api_key={TOKEN}"}, "url"),
        ({"url": URL, "headers": {"Authorization": f"Bearer {TOKEN}"}}, "headers/Authorization"),
    ],
)
def test_a_literal_token_is_found_and_never_shown(shell, entry, place):
    assert found(entry) == [f"literal-token config/{place}"]
    assert TOKEN not in launch_line(Settings.read(entry))


@pytest.mark.parametrize(
    "line",
    [
        "npx -y @acme/notes",
        "/usr/local/bin/npx notes@latest",
        "cmd /c npx -y notes@^1.2.3",
        "'npx -y notes'",
        "uvx --with lib==1.0 notes",
        "pnpm dlx notes",
        "docker run -i --rm -e KEY localhost:5000/notes",
        "podman run notes:latest",
    ],
)
def test_an_unpinned_package_is_found(shell, line):
    assert found(run(line)) == ["unpinned-package config/args"]


@pytest.mark.parametrize(
    "words",
    [
        "~",
        "${userHome}/",
        "/",
        "/Users/ada",
        r"'C:\Users\ada'",
        "--root=$HOME",
        "~/code/..",
        "-v /home/ada:/data",
        "--mount type=bind,src=/home/ada,dst=/data",
    ],
)
def test_a_home_folder_as_a_root_is_found(shell, words):
    assert [each.split()[0] for each in found(run(f"files {words}"))] == ["home-folder-root"]


@pytest.mark.parametrize(
    "entry",
    [
        run("npx -y @acme/notes@1.2.3 ~/code /Users/ada/notes --base-path /", HOME="/home/ada"),
        run("uvx --from notes==1.2 notes", API_KEY="${env:API_KEY}", TOKEN="<your token>", MAX_TOKENS="100000"),
        run("uvx notes@1.2 postgresql://app@db/app", APPLICATION_CREDENTIALS="/etc/notes/key.json"),
        run("npx tsx src/server.ts"),
        run("docker run -e LOG_LEVEL=debug -v data:/home/node notes@sha256:abc"),
        {"url": f"{URL}?team=blue", "headers": {"Authorization": "Bearer ${input:token}", "X-Region": "eu-west-1"}},
    ],
)
def test_a_careful_entry_has_no_finding(shell, entry):
    assert found(entry) == []


def test_the_question_shows_what_decides_the_code_and_no_control_character():
    entry = run("node 'a\x1b[2K.js'", NODE_OPTIONS="--require ./hook.js", REGION="west", KEY="${env:CLOUD_KEY}")
    expected = "NODE_OPTIONS=--require ./hook.js REGION=... KEY=${env:CLOUD_KEY} node 'a<U+001B>[2K.js'"
    assert launch_line(Settings.read(entry)) == expected
