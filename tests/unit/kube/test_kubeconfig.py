import asyncio
import os
import sys

import pytest
import yaml

from tollscan.kube.kubeconfig import KubeconfigError, connect

TOKEN = "not-a-real-token"
VERSION = "client.authentication.k8s.io/v1"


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
        kube, namespace = connect(*arguments)
        await kube.close()
        header = (await kube.configuration.auth_settings()).get("BearerToken", {}).get("value")
        return kube.configuration.host.rpartition("/")[2], namespace, header

    return asyncio.run(resolve())


def plugin(script, **more):
    return {"exec": {"apiVersion": VERSION, "command": sys.executable, "args": ["-Sc", script]} | more}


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


def test_a_plugin_gives_the_token(tmp_path):
    script = (
        "import json, os; request = json.loads(os.environ['KUBERNETES_EXEC_INFO']);"
        "print(json.dumps(request | {'status': {'token': os.environ['WORD'] + request['spec']['cluster']['server']}}))"
    )
    user = plugin(script, env=[{"name": "WORD", "value": TOKEN}], provideClusterInfo=True)
    assert resolved(write(tmp_path / "config", user=user))[2] == f"Bearer {TOKEN}https://127.0.0.1:1/main"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(tmp_path, encoding):
    path = tmp_path / "config"
    write(path)
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert resolved(str(path)) == ("main", "default", f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"user": plugin("raise SystemExit(4)")}, "gave no credentials"),
        ({"user": plugin(f"print('{TOKEN}')")}, "gave no credentials"),
        ({"user": plugin("", command="./absent", installHint="Install it.")}, "gave no credentials. Install it"),
        ({"user": {"exec": {"args": [TOKEN]}}}, "gave no credentials"),
        ({"user": {"token": TOKEN, "as": "someone"}}, "impersonates"),
        ({"user": {"tokenFile": "absent"}}, "absent"),
        ({"cluster": {"server": None}}, "Expected key server"),
        ({"cluster": {"certificate-authority": "absent.crt"}}, "absent.crt"),
        ({"cluster": {"certificate-authority-data": "aGk="}}, "cannot be used"),
    ],
)
def test_a_context_that_cannot_work_says_why(tmp_path, caplog, fields, cause):
    with pytest.raises(KubeconfigError, match=cause) as caught:
        resolved(write(tmp_path / "config", **fields))
    assert TOKEN not in str(caught.value) + caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "no kubeconfig at"),
        ("", "no current context"),
        ("- a", "malformed"),
        (f"token: {TOKEN}: [", r"not YAML \(line 1\)"),
        ("current-context: a\ncontexts: []", "with name a in kube-config/contexts"),
    ],
)
def test_a_file_that_cannot_work_says_why(tmp_path, text, cause):
    if text is not None:
        (tmp_path / "config").write_text(text)
    with pytest.raises(KubeconfigError, match=cause) as caught:
        resolved(str(tmp_path / "config"))
    assert TOKEN not in str(caught.value)
