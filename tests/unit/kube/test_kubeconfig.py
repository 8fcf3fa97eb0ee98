import asyncio
import json
import os
import sys

import pytest
import yaml

from tollscan.kube.kubeconfig import KubeconfigError, connect

TOKEN = "not-a-real-token"


@pytest.fixture(autouse=True)
def _no_other_kubeconfig(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)


def write(path, name="main", user=None, cluster=None, **context):
    document = {
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": name, "user": name} | context}],
        "clusters": [{"name": name, "cluster": {"server": f"https://127.0.0.1:1/{name}"} | (cluster or {})}],
        "users": [{"name": name, "user": {"token": TOKEN} if user is None else user}],
    }
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(yaml.safe_dump(document))
    return str(path)


def resolved(*arguments):
    async def resolve():
        kube, namespace = await connect(*arguments)
        await kube.close()
        header = (await kube.configuration.auth_settings()).get("BearerToken", {}).get("value")
        return kube.configuration.host.rpartition("/")[2], namespace, header

    return asyncio.run(resolve())


def plugin(script, **more):
    version = "client.authentication.k8s.io/v1"
    return {"exec": {"apiVersion": version, "command": sys.executable, "args": ["-Sc", script]} | more}


def test_the_default_file_and_namespace(tmp_path):
    write(tmp_path / ".kube/config")
    assert resolved() == ("main", "default", f"Bearer {TOKEN}")


def test_the_first_file_chooses_the_context_as_with_kubectl(tmp_path, monkeypatch):
    (tmp_path / "empty").touch()
    files = [
        tmp_path / "absent",
        tmp_path / "empty",
        write(tmp_path / "a", "a", namespace="x"),
        write(tmp_path / "b", "b"),
    ]
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, files)))
    assert resolved()[:2] == ("a", "x")
    assert resolved(None, "b")[:2] == ("b", "default")
    assert resolved(write(tmp_path / "c", "c"))[0] == "c"


def test_a_token_file_is_relative_to_its_kubeconfig(tmp_path):
    path = write(tmp_path / "folder/config", user={"tokenFile": "token"})
    (tmp_path / "folder/token").write_text(f"{TOKEN}\n")
    assert resolved(path)[2] == f"Bearer {TOKEN}"


def test_a_user_may_have_no_credentials(tmp_path):
    assert resolved(write(tmp_path / "config", user={}))[2] is None


def test_a_plugin_gets_its_request_and_can_speak_to_the_user(tmp_path, capfd):
    script = (
        "import json, os, sys; print(os.environ['KUBERNETES_EXEC_INFO'], file=sys.stderr);"
        "print(json.dumps({'status': {'token': os.environ['WORD']}}))"
    )
    user = plugin(script, env=[{"name": "WORD", "value": TOKEN}], provideClusterInfo=True, interactiveMode="Never")
    assert resolved(write(tmp_path / "config", user=user))[2] == f"Bearer {TOKEN}"
    request = json.loads(capfd.readouterr().err)
    assert request["spec"] == {"interactive": False, "cluster": {"server": "https://127.0.0.1:1/main"}}


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"user": plugin("raise SystemExit(4)")}, "exited with status 4"),
        ({"user": plugin(f"print('{TOKEN}')")}, "printed no token"),
        ({"user": plugin("", command="./absent", installHint="Install it.")}, "No such file.*Install it"),
        ({"user": {"exec": {"args": [TOKEN]}}}, "malformed"),
        ({"user": {"token": TOKEN, "as": "someone"}}, "impersonates"),
        ({"user": {"tokenFile": "absent"}}, "absent"),
        ({"cluster": {"server": None}}, "no server URL"),
        ({"cluster": {"certificate-authority": "absent.crt"}}, "absent.crt"),
        ({"cluster": {"certificate-authority-data": "aGk="}}, "certificates"),
    ],
)
def test_a_context_that_cannot_work_says_why(tmp_path, fields, cause):
    with pytest.raises(KubeconfigError, match=cause) as caught:
        resolved(write(tmp_path / "config", **fields))
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no kubeconfig at"),
        ("", "no current context"),
        ("- a", "not a kubeconfig"),
        (f"token: {TOKEN}: [", r"not YAML \(line 1\)"),
        ("current-context: a\ncontexts: [1]", "no context named 'a'"),
    ],
)
def test_a_file_that_cannot_work_says_why(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(KubeconfigError, match=cause) as caught:
        resolved(str(tmp_path / "config"))
    assert TOKEN not in str(caught.value)
