"""The API resources that tollscan uses, their paths, and the key of one object."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote

from tollscan.api import names


class ObjectKey(NamedTuple):
    namespace: str
    name: str

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> "ObjectKey":
        return cls(item["metadata"].get("namespace", ""), item["metadata"]["name"])

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"


@dataclass(frozen=True)
class Resource:
    api_version: str
    plural: str

    def path(self, namespace: str | None, name: str = "", subresource: str = "") -> str:
        """Return the API path. Without a namespace, it is that of a cluster-wide object, or of all namespaces."""
        root = "/api/v1" if self.api_version == "v1" else f"/apis/{self.api_version}"
        parts = (*(("namespaces", namespace) if namespace else ()), self.plural, name, subresource)
        return "/".join((root, *(quote(part, safe="") for part in parts if part)))


MCP_SERVERS = Resource(names.API_VERSION, names.PLURAL)
CLUSTER_POLICIES = Resource(names.API_VERSION, names.POLICY_PLURAL)
CONFIG_MAPS = Resource("v1", "configmaps")
SECRETS = Resource("v1", "secrets")
PODS = Resource("v1", "pods")
EVENTS = Resource("v1", "events")
NAMESPACES = Resource("v1", "namespaces")
SERVICES = Resource("v1", "services")
SERVICE_ACCOUNTS = Resource("v1", "serviceaccounts")
ROLES = Resource("rbac.authorization.k8s.io/v1", "roles")
ROLE_BINDINGS = Resource("rbac.authorization.k8s.io/v1", "rolebindings")
JOBS = Resource("batch/v1", "jobs")
DEPLOYMENTS = Resource("apps/v1", "deployments")
STATEFUL_SETS = Resource("apps/v1", "statefulsets")
NETWORK_POLICIES = Resource("networking.k8s.io/v1", "networkpolicies")
RULES_REVIEWS = Resource("authorization.k8s.io/v1", "selfsubjectrulesreviews")
LEASES = Resource("coordination.k8s.io/v1", "leases")
