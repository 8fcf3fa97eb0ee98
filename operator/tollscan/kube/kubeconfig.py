"""Reaching a cluster as kubectl would.

The client library's own loader lets the last file choose the context, hides what an exec plugin asks of the user,
goes on anonymously when the plugin fails, and quotes credentials in its errors. So it gets one finished context.
"""

import asyncio
import base64
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import yaml
from kubernetes.aio import config
from kubernetes.aio.client.configuration import Configuration

from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
_FILE_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")


class KubeconfigError(Exception):
    """The message never quotes a credential."""


@dataclass(frozen=True)
class _Context:
    name: str
    namespace: str
    cluster: dict[str, Any]
    user: dict[str, Any]


async def connect(kubeconfig: str | None = None, context: str | None = None) -> tuple[Kube, str]:
    """A client, which the caller closes, and the default namespace. No request is sent."""
    wanted = _paths(kubeconfig)
    if found := [path for path in wanted if path.exists()]:
        chosen = _choose({path: _read(path) for path in found}, context)
        return await _client(chosen), chosen.namespace
    if kubeconfig or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
        places = ", ".join(map(str, wanted))
        raise KubeconfigError(f"there is no kubeconfig at {places}; name one with --kubeconfig or KUBECONFIG")
    return _from_service_account()


def _from_service_account() -> tuple[Kube, str]:
    try:
        namespace = _POD_NAMESPACE.read_text().strip()
        return Kube.in_cluster(), namespace
    except (ApiError, OSError):
        raise KubeconfigError("there is no kubeconfig, and this pod has no service account token") from None


def _paths(kubeconfig: str | None) -> list[Path]:
    listed = [kubeconfig] if kubeconfig else filter(None, os.environ.get("KUBECONFIG", "").split(os.pathsep))
    return [Path(path).expanduser() for path in list(listed) or ["~/.kube/config"]]


def _read(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise KubeconfigError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
        raise KubeconfigError(f"the kubeconfig {path} is not YAML{line}") from None
    if not isinstance(document, dict):
        raise KubeconfigError(f"{path} is not a kubeconfig")
    return document


def _choose(files: dict[Path, dict[str, Any]], name: str | None) -> _Context:
    name = name or next(filter(None, (file.get("current-context") for file in files.values())), None)
    if not name:
        raise KubeconfigError("the kubeconfig has no current context; name one with --context")
    context = _entry(files, "context", name)
    cluster = _entry(files, "cluster", context.get("cluster"))
    if not str(cluster.get("server")).startswith(("https://", "http://")):
        raise KubeconfigError(f"the cluster of context '{name}' has no server URL")
    user = _entry(files, "user", context["user"]) if context.get("user") else {}
    if user.get("as"):
        raise KubeconfigError(f"context '{name}' impersonates a user, which tollscan cannot do; choose another")
    return _Context(name, str(context.get("namespace") or "default"), cluster, user)


def _entry(files: dict[Path, dict[str, Any]], kind: str, name: object) -> dict[str, Any]:
    """The first file that has the name wins, and paths in the entry are relative to that file."""
    for path, file in files.items():
        entries = file.get(f"{kind}s")
        for entry in entries if isinstance(entries, list) else ():
            if isinstance(entry, dict) and entry.get("name") == name and isinstance(entry.get(kind) or {}, dict):
                body = {key: value for key, value in (entry.get(kind) or {}).items() if value not in (None, "")}
                folder = path.absolute().parent
                if isinstance(plugin := body.get("exec"), dict) and os.sep in str(plugin.get("command")):
                    body["exec"] = plugin | {"command": str(folder / str(plugin["command"]))}
                return body | {key: str(folder / str(body[key])) for key in _FILE_KEYS if key in body}
    raise KubeconfigError(f"the kubeconfig has no {kind} named '{name}'")


async def _client(context: _Context) -> Kube:
    user = dict(context.user)
    configuration = Configuration()
    # The chain and name are still verified. From 3.13, Python also demands extensions that kubectl does not.
    configuration.disable_strict_ssl_verification = True
    try:
        if plugin := user.pop("exec", None):
            user |= await _plugin_credentials(plugin, context.cluster)
        document = {
            "contexts": [{"name": "chosen", "context": {"cluster": "chosen", "user": "chosen"}}],
            "clusters": [{"name": "chosen", "cluster": context.cluster}],
            "users": [{"name": "chosen", "user": user or {"token": ""}}],
        }
        await config.load_kube_config_from_dict(document, "chosen", configuration)
        # A token file usually ends in a newline, which no header can carry.
        configuration.api_key = {key: token.strip() for key, token in configuration.api_key.items()}
        return Kube(configuration)
    except (config.ConfigException, OSError, aiohttp.ClientError) as error:
        raise KubeconfigError(f"the certificates or credentials of context '{context.name}' fail: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError):
        raise KubeconfigError(f"the cluster or user of context '{context.name}' is malformed") from None


async def _plugin_credentials(plugin: dict[str, Any], cluster: dict[str, Any]) -> dict[str, str]:
    command = plugin["command"]
    interactive = plugin.get("interactiveMode") != "Never" and sys.stdin is not None and sys.stdin.isatty()
    spec: dict[str, Any] = {"interactive": interactive}
    if plugin.get("provideClusterInfo"):
        spec["cluster"] = _cluster_info(cluster)
    request = {"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec}
    variables = {variable["name"]: variable["value"] for variable in plugin.get("env") or ()}
    try:
        process = await asyncio.create_subprocess_exec(
            command,
            *plugin.get("args") or (),
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": json.dumps(request)},
            stdin=None if interactive else asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
        )
    except OSError as error:
        hint = f". {plugin['installHint']}" if plugin.get("installHint") else ""
        raise KubeconfigError(f"cannot run the credential plugin {command}: {error.strerror}{hint}") from None
    output, _ = await process.communicate()
    if process.returncode:
        raise KubeconfigError(f"the credential plugin {command} exited with status {process.returncode}")
    try:
        return _as_user(json.loads(output)["status"])
    except (ValueError, TypeError, KeyError, AttributeError):
        raise KubeconfigError(f"the credential plugin {command} printed no token or client certificate") from None


def _cluster_info(cluster: dict[str, Any]) -> dict[str, Any]:
    info = {key: value for key, value in cluster.items() if key not in ("extensions", "certificate-authority")}
    if path := cluster.get("certificate-authority"):
        info.setdefault("certificate-authority-data", base64.b64encode(Path(path).read_bytes()).decode())
    for extension in cluster.get("extensions") or ():
        if extension["name"] == "client.authentication.k8s.io/exec":
            info["config"] = extension["extension"]
    return info


def _as_user(status: dict[str, str]) -> dict[str, str]:
    if status.get("token"):
        return {"token": status["token"]}
    parts = {"client-certificate-data": "clientCertificateData", "client-key-data": "clientKeyData"}
    return {key: base64.b64encode(status[field].encode()).decode() for key, field in parts.items()}
