import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

from tests.support import mock_server
from tests.support.client_configs import CONFIGS, SAVED_AS, TOKEN, write
from tests.support.gateway_process import User
from tollscan.cli.clients.config import Settings, read_config
from tollscan.cli.clients.wrapping import is_installed
from tollscan.cli.main import main


def gateway(action, path, *options):
    return main(["gateway", action, str(path), *options])


def settings_in(path):
    return {entry.name: Settings.read(entry.written) for entry in read_config(str(path), path.read_bytes()).entries}


@pytest.mark.parametrize("saved_as", SAVED_AS)
@pytest.mark.parametrize("name", CONFIGS)
def test_install_then_uninstall_gives_back_the_same_bytes(shell, capsys, name, saved_as):
    path = write(shell.folder, name, content := SAVED_AS[saved_as](CONFIGS[name]))
    assert gateway("install", path, "--yes") == 0
    installed = path.read_bytes()
    assert [is_installed(each) and TOKEN not in str(each.args) for each in settings_in(path).values()] == [True, True]
    assert gateway("install", path, "--yes") == 0
    assert path.read_bytes() == installed
    assert gateway("uninstall", path, "--yes") == 0
    assert path.read_bytes() == content
    assert TOKEN not in capsys.readouterr().out
    assert not list(shell.folder.glob("**/installs/*/*"))


@pytest.mark.parametrize("name", CONFIGS)
def test_uninstall_keeps_what_was_edited_since_and_every_comment(shell, name):
    path = write(shell.folder, name, CONFIGS[name])
    gateway("install", path, "--yes")
    path.write_text(path.read_text().replace("1.2.3", "2.0.0"))
    assert gateway("uninstall", path, "--yes") == 0
    restored = path.read_text()
    assert settings_in(path) == settings_in(
        write(shell.folder / "other", name, CONFIGS[name].replace("1.2.3", "2.0.0"))
    )
    assert all(restored.count(words) == CONFIGS[name].count(words) for words in ("no questions", "staging", '"old"'))


def test_without_a_yes_the_change_is_only_shown(shell, capsys):
    path = write(shell.folder, ".cursor/mcp.json", CONFIGS[".cursor/mcp.json"])
    assert gateway("install", path, "--command", "tollscan") == 2
    assert "tollscan gateway --installed -n notes -- 'npx -y notes-mcp@1.2.3'" in capsys.readouterr().out
    assert path.read_text() == CONFIGS[".cursor/mcp.json"]


def test_entries_that_install_cannot_or_need_not_guard_stay(shell, capsys):
    servers = {
        "by-hand": {"command": "/opt/tollscan", "args": ["gateway", "--observe", "--", "notes"]},
        "helper": {"url": "http://127.0.0.1/mcp", "headersHelper": "./token.sh"},
        "broken": {"command": ["notes"]},
    }
    path = write(shell.folder, ".mcp.json", content := json.dumps({"mcpServers": servers}))
    assert gateway("install", path, "--yes") == gateway("uninstall", path, "--yes") == 0
    assert path.read_text() == content
    assert "helper stays without the gateway: only the client can use its headersHelper" in capsys.readouterr().out


def test_an_edit_made_while_the_question_waits_is_not_lost(shell, monkeypatch):
    path = write(shell.folder, ".cursor/mcp.json", CONFIGS[".cursor/mcp.json"])
    monkeypatch.setattr("tollscan.cli.clients.install.confirm", lambda *_: path.write_text("{}"))
    assert gateway("install", path) == 2
    assert path.read_text() == "{}"


def through(settings):
    async def run():
        env = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")} | settings.env
        server = StdioServerParameters(command=settings.command, args=settings.args, env=env)
        async with asyncio.timeout(90), Client(server) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            return tools, (await client.call_tool("list_notes", {"variable": "NOTES_TOKEN"})).content[0].text

    return asyncio.run(run())


def test_a_real_client_works_through_the_installed_line(shell):
    command, *args = mock_server.command(shell.folder / "server")
    entry = {"command": command, "args": args, "env": {"NOTES_TOKEN": TOKEN}}
    path = write(shell.folder, "claude_desktop_config.json", json.dumps({"mcpServers": {"my notes": entry}}))
    gateway("install", path, "--yes")
    tools, answer = through(settings_in(path)["my notes"])
    assert "list_notes" in tools and "delete_note" not in tools
    assert json.loads(answer)["variable"]


@pytest.mark.slow
def test_a_real_client_reaches_a_url_with_its_header_through_the_installed_line(shell):
    (shell.folder / "remote").mkdir()
    with User(shell.folder / "remote") as user:
        tokens = write(shell.folder, "tokens", TOKEN)
        url = user.listen("--token-file", str(tokens), "--", *mock_server.command(shell.folder / "server"))
        entry = {"type": "http", "url": f"{url}?team=7", "headers": {"Authorization": f"Bearer {TOKEN}"}}
        path = write(shell.folder, ".mcp.json", json.dumps({"mcpServers": {"wiki": entry}}))
        gateway("install", path, "--yes")
        assert "list_notes" in through(settings_in(path)["wiki"])[0]


def test_headers_whose_names_differ_only_in_a_sign_keep_their_own_values(shell):
    entry = {"url": "http://127.0.0.1/mcp", "headers": {"X-Team": "first", "X_Team": "second"}}
    path = write(shell.folder, ".cursor/mcp.json", json.dumps({"mcpServers": {"wiki": entry}}))
    assert gateway("install", path, "--yes") == 0
    assert sorted(settings_in(path)["wiki"].env.values()) == ["first", "second"]
    path.write_text(path.read_text() + "\n")
    assert gateway("uninstall", path, "--yes") == 0
    assert settings_in(path)["wiki"].headers == entry["headers"]
