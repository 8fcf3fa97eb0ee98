"""A small Kubernetes client that deals in dicts.

It talks through one `kubectl proxy`, so every kind of kubeconfig works and a request costs no process.
"""

import json
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode


class ApiError(Exception):
    def __init__(self, status, message):
        super().__init__(f"{status}: {message}")
        self.status = status
        self.message = message


class NotFound(ApiError):
    pass


@contextmanager
def kubectl_proxy():
    """Yield the path of a socket, open to this user alone, that leads to the cluster in KUBECONFIG."""
    with tempfile.TemporaryDirectory() as directory:
        path = f"{directory}/api"
        with subprocess.Popen(["kubectl", "proxy", f"--unix-socket={path}"], stdout=subprocess.PIPE) as proxy:
            try:
                if not proxy.stdout.readline():
                    raise RuntimeError("kubectl proxy did not start")
                yield path
            finally:
                proxy.terminate()


class Api:
    """A `kind` is a kind or its plural, in any case: "Pod", "pods", "McpServer"."""

    def __init__(self, socket_path):
        self._socket_path = socket_path
        self._resources = {}
        self.warnings = []

    def get(self, kind, name, namespace=None):
        return self.request("GET", self._path(kind, namespace, name))

    def find(self, kind, name, namespace=None):
        """Like get, but None if there is no such object."""
        try:
            return self.get(kind, name, namespace)
        except NotFound:
            return None

    def list(self, kind, namespace=None, *, labels="", fields=""):
        return self.request("GET", self._path(kind, namespace), labelSelector=labels, fieldSelector=fields)["items"]

    def create(self, manifest, namespace=None, *, dry_run=False):
        path = self._path(manifest["kind"], namespace or manifest["metadata"].get("namespace"))
        return self.request("POST", path, manifest, fieldValidation="Strict", dryRun="All" if dry_run else "")

    def apply(self, manifest, namespace=None):
        metadata = manifest["metadata"]
        path = self._path(manifest["kind"], namespace or metadata.get("namespace"), metadata["name"])
        return self.request("PATCH", path, manifest, "application/apply-patch+yaml", fieldManager="tests", force="true")

    def patch(self, kind, name, namespace, patch, *, subresource=None):
        """A dict is a merge patch, a list a JSON patch."""
        media_type = "application/json-patch+json" if isinstance(patch, list) else "application/merge-patch+json"
        path = self._path(kind, namespace, name, subresource)
        return self.request("PATCH", path, patch, media_type, fieldValidation="Strict")

    def delete(self, kind, name, namespace=None, *, grace=None):
        """Ask for deletion, dependents included, without waiting for it."""
        options = {"propagationPolicy": "Background", "gracePeriodSeconds": grace}
        return self.request("DELETE", self._path(kind, namespace, name), options)

    def logs(self, pod, namespace, *, container="", tail="", previous=False):
        path = self._path("pods", namespace, pod, "log")
        query = {"container": container, "tailLines": tail, "previous": "true" if previous else ""}
        return self.raw("GET", path, **query).decode(errors="replace")

    def request(self, method, path, body=None, media_type="application/json", **query):
        return json.loads(self.raw(method, path, body, media_type, **query))

    def raw(self, method, path, body=None, media_type="application/json", **query):
        """Return the response's bytes, and keep its Warning headers in `warnings`."""
        target = f"{path}?{urlencode({name: value for name, value in query.items() if value != ''})}"
        with closing(HTTPConnection("localhost")) as connection:
            connection.sock = socket.socket(socket.AF_UNIX)
            connection.sock.settimeout(60)
            connection.sock.connect(self._socket_path)
            connection.request(method, target, None if body is None else json.dumps(body), {"Content-Type": media_type})
            response = connection.getresponse()
            content = response.read()
        self.warnings = response.headers.get_all("Warning", [])
        if response.status >= 400:
            message = json.loads(content)["message"] if content.startswith(b"{") else content.decode()
            raise (NotFound if response.status == 404 else ApiError)(response.status, message)
        return content

    def _path(self, kind, namespace=None, name=None, subresource=None):
        if kind.lower() not in self._resources:
            self._discover()
        if kind.lower() not in self._resources:
            raise NotFound(404, f"the cluster serves no {kind}")
        prefix, resource = self._resources[kind.lower()]
        scope = f"namespaces/{namespace}" if namespace and resource["namespaced"] else None
        return "/".join(filter(None, [prefix, scope, resource["name"], name, subresource]))

    def _discover(self):
        groups = self.request("GET", "/apis")["groups"]
        # The first group to claim a name keeps it, and other projects also define a McpServer.
        groups.sort(key=lambda group: group["name"] != "tollscan.dev")
        for prefix in ["/api/v1", *(f"/apis/{group['preferredVersion']['groupVersion']}" for group in groups)]:
            try:
                resources = self.request("GET", prefix)["resources"]
            except ApiError:
                continue
            for resource in resources:
                if "/" not in resource["name"]:
                    for alias in (resource["name"], resource["kind"].lower()):
                        self._resources.setdefault(alias, (prefix, resource))
