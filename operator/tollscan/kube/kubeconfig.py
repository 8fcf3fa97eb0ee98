"""Connect to the cluster that kubectl would, with the Kubernetes client's kubeconfig loader."""

import os
from pathlib import Path
from typing import Any

import yaml
from kubernetes.aio.client.configuration import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.kube_config import ConfigNode, KubeConfigLoader

from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError

_POD_NAMESPACE = Path("/var/run/secrets/kubernetes.io/serviceaccount/namespace")


class KubeconfigError(Exception):
    """The kubeconfig cannot be used. The message never quotes a credential."""


def connect(kubeconfig: str | None = None, context: str | None = None) -> tuple[Kube, str]:
    """Return a client, which the caller closes, and the default namespace. No request is sent."""
    listed = [kubeconfig] if kubeconfig else os.environ.get("KUBECONFIG", "").split(os.pathsep)
    paths = [Path(path).expanduser() for path in listed if path] or [Path.home() / ".kube/config"]
    if found := [path for path in paths if path.exists()]:
        try:
            return _load(_merge(found), context)
        except (ConfigException, OSError) as error:
            raise KubeconfigError(f"the kubeconfig cannot be used: {error}") from None
        except (ValueError, TypeError, LookupError, AttributeError):
            raise KubeconfigError(f"the kubeconfig {', '.join(map(str, found))} is malformed") from None
    if kubeconfig or context or "KUBERNETES_SERVICE_HOST" not in os.environ:
        places = ", ".join(map(str, paths))
        raise KubeconfigError(f"there is no kubeconfig at {places}; name one with --kubeconfig or KUBECONFIG")
    try:
        namespace = _POD_NAMESPACE.read_text().strip()
        return Kube.in_cluster(), namespace
    except (ApiError, OSError):
        raise KubeconfigError("there is no kubeconfig, and this pod has no service account token") from None


def _merge(paths: list[Path]) -> dict[str, Any]:
    """Merge the files as kubectl does: the first to set something wins.

    The library's own merger lets the last file choose the context, and quotes credentials in its errors.
    """
    current = None
    named: dict[str, dict[str, ConfigNode]] = {"contexts": {}, "clusters": {}, "users": {}}
    for path in paths:
        try:
            document = yaml.safe_load(path.read_bytes()) or {}
        except (yaml.YAMLError, RecursionError) as error:
            line = f" (line {mark.line + 1})" if (mark := getattr(error, "problem_mark", None)) else ""
            raise KubeconfigError(f"the kubeconfig {path} is not YAML{line}") from None
        current = current or document.get("current-context")
        for section, entries in named.items():
            for entry in document.get(section) or ():
                entries.setdefault(entry["name"], ConfigNode(f"{section}/{entry['name']}", entry, str(path)))
    return {"current-context": current} | {section: list(entries.values()) for section, entries in named.items()}


def _load(merged: dict[str, Any], name: str | None) -> tuple[Kube, str]:
    name = name or merged["current-context"]
    if not name:
        raise KubeconfigError("the kubeconfig has no current context; name one with --context")
    # Without a base path, each relative path starts from the file that names it.
    loader = KubeConfigLoader(merged, name, config_base_path=None)
    context = loader.current_context["context"]
    user = next((entry.value.get("user") for entry in merged["users"] if entry["name"] == context.get("user")), None)
    if user and user.get("as"):
        raise KubeconfigError(f"context '{name}' impersonates a user, which tollscan cannot do; choose another")
    configuration = Configuration(host="")
    loader.load_and_set(configuration)
    if not configuration.host.startswith(("https://", "http://")):
        raise KubeconfigError(f"the cluster of context '{name}' has no server URL")
    # The loader logs a plugin's failure, and would go on anonymously.
    if user and "exec" in user and not (configuration.api_key or configuration.cert_file):
        hint = user["exec"].get("installHint", "")
        raise KubeconfigError(f"the credential plugin of context '{name}' gave no credentials. {hint}".strip())
    # A token file usually ends in a newline, which no header can carry. No command runs long enough to refresh it.
    configuration.api_key = {key: token.strip() for key, token in configuration.api_key.items()}
    configuration.refresh_api_key_hook = None
    return Kube(configuration), context.get("namespace") or "default"
