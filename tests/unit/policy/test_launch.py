import json
import os
import subprocess
import sys

import pytest

from tests.support.reports import IMAGE_DIGEST, make_report, make_scan, make_spec
from tollscan.model.pod_variables import expand
from tollscan.policy.launch import BRIDGE_PACKAGE, Registries, bridge_launch, command_launch, launch_for

PINNED = f"registry.example.com/notes@{IMAGE_DIGEST}"
BRIDGE = f"npx -y {BRIDGE_PACKAGE}"
SCAN = make_scan(package_version="1.2.3", transport="sse")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"npm": "@acme/notes@^1", "args": ["/data"]}, "npx -y @acme/notes@1.2.3 /data"),
        ({"npm": "notes", "command": ["other", "-v"], "args": ["a"]}, "npx -y --package notes@1.2.3 -- other -v a"),
        ({"pypi": "notes[cli,x]>=1,<2"}, "uvx --from notes[cli,x]==1.2.3 notes"),
        ({"pypi": "notes", "command": ["python", "-m", "notes"]}, "uvx --from notes==1.2.3 python -m notes"),
        ({"args": ["a"], "env": [{"name": "A", "value": "x"}]}, f"docker run -i --rm -e A {PINNED} a"),
        ({"command": ["/srv", "b"], "args": ["a"]}, f"docker run -i --rm --entrypoint /srv {PINNED} b a"),
        ({"url": "https://example.com/sse"}, f"{BRIDGE} https://example.com/sse --transport sse-only --enable-proxy"),
        ({"port": 8080}, f"{BRIDGE} http://localhost:8080/mcp --transport sse-only --allow-http"),
        ({"npm": "notes", "args": ["a"], "policy": {"command": ["/srv", "b"]}}, "/srv b"),
    ],
)
def test_the_command_starts_what_was_scanned(spec, expected):
    launch = launch_for(make_spec(**spec), SCAN)
    assert [launch.command, *launch.args] == expected.split()


def test_without_a_scan_the_source_is_used_as_written():
    assert launch_for(make_spec(npm="notes@latest"), None).args == ("-y", "notes@latest")


def test_variables_and_headers_go_by_name():
    spec = make_spec(npm="notes", env=[{"name": "B", "value": "hunter2"}], args=["--key=$(B)"])
    launch = launch_for(spec, make_scan(env_from_names=("B", "A")))
    assert launch.env == ("A", "B") and "hunter2" not in repr(launch)

    headers = [{"name": name, "value": "hunter2"} for name in ("X-Key", "X_Key")]
    launch = launch_for(make_spec(url="https://example.com", headers=headers), None)
    assert launch.args[-4:] == ("--header", "X-Key:${MCP_HEADER_X_KEY}", "--header", "X_Key:${MCP_HEADER_X_KEY_}")
    assert launch.env == ("MCP_HEADER_X_KEY", "MCP_HEADER_X_KEY_")


@pytest.mark.parametrize("env", [{}, {"URL": "a b;'$HOME"}])
def test_a_server_gets_the_arguments_that_it_would_in_a_pod(env):
    argv = ["$(URL)", "--url=$(URL)x", "$$(URL)", "$(echo no)", "", "it's `id` $HOME *"]
    launch = command_launch([sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", *argv], env)
    received = json.loads(subprocess.check_output([launch.command, *launch.args], env=os.environ | env))
    value = env.get("URL", "$(URL)")
    assert received == [value, f"--url={value}x", "$(URL)", *argv[3:]] == [expand(arg, env) for arg in argv]


@pytest.mark.parametrize(("version", "negotiates"), [("2025-11-25", False), ("2026-07-28", True)])
def test_the_bridge_speaks_the_revision_that_was_scanned(version, negotiates):
    launch = launch_for(make_spec(url="https://example.com"), make_scan(make_report(protocol_version=version)))
    assert ("--protocol auto" in " ".join(launch.args)) == negotiates


def test_the_bridge_gets_a_password_as_a_header_and_never_in_the_url():
    launch = bridge_launch("https://app:hunter2@example.com/mcp?to=a@b", "http", [])
    assert "hunter2" not in repr(launch) and "https://example.com/mcp?to=a@b" in launch.args
    assert launch.args[-1] == "Authorization:${MCP_HEADER_AUTHORIZATION}"


def test_a_secret_url_is_read_from_a_variable_and_not_logged():
    launch = bridge_launch("https://example.com/mcp?key=hunter2", "http", [], url_is_secret=True)
    assert "hunter2" not in repr(launch) and launch.env == ("MCP_URL",)
    assert '"$MCP_URL"' in launch.args[-1] and "--silent" in launch.args[-1]


@pytest.mark.parametrize(
    ("spec", "start"),
    [
        ({"npm": "notes"}, "npx --registry=https://npm.example.com/ -y notes@1.2.3"),
        ({"pypi": "notes"}, "uvx --default-index=https://pypi.example.com/simple --from notes==1.2.3"),
        ({"url": "https://example.com"}, f"npx --registry=https://npm.example.com/ -y {BRIDGE_PACKAGE}"),
    ],
)
def test_packages_come_from_the_private_registry_without_its_credentials(spec, start):
    registries = Registries("https://ci:p@ss@npm.example.com/", "https://pypi.example.com/simple?token=hunter2")
    launch = launch_for(make_spec(**spec), SCAN, registries)
    assert " ".join([launch.command, *launch.args]).startswith(start)


def test_with_oauth_a_bridge_is_given_a_token_and_a_command_the_secret():
    secret = {"secretKeyRef": {"name": "a", "key": "b"}}
    spec = {"url": "https://example.com", "oauth": {"clientId": "a", "clientSecret": secret, "issuer": "https://id"}}
    bridge = launch_for(make_spec(**spec), None)
    assert bridge.env == ("MCP_HEADER_AUTHORIZATION",) and "Authorization:${MCP_HEADER_AUTHORIZATION}" in bridge.args
    assert launch_for(make_spec(**spec, policy={"command": ["bridge"]}), None).env == ("MCP_OAUTH_CLIENT_SECRET",)
