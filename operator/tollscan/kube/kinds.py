"""The kinds of object that tollscan touches, and their paths."""

from dataclasses import dataclass
from urllib.parse import quote

from tollscan.api import names


@dataclass(frozen=True)
class Kind:
    api_version: str
    plural: str

    def path(self, namespace: str | None, name: str = "", subresource: str = "") -> str:
        """Without a namespace: a cluster-wide object, or the objects of all namespaces."""
        root = "/api/v1" if self.api_version == "v1" else f"/apis/{self.api_version}"
        parts = (*(("namespaces", namespace) if namespace else ()), self.plural, name, subresource)
        return "/".join((root, *(quote(part, safe="") for part in parts if part)))


MCP_SERVERS = Kind(names.API_VERSION, names.PLURAL)
CONFIG_MAPS = Kind("v1", "configmaps")
SECRETS = Kind("v1", "secrets")
PODS = Kind("v1", "pods")
EVENTS = Kind("v1", "events")
NAMESPACES = Kind("v1", "namespaces")
JOBS = Kind("batch/v1", "jobs")
DEPLOYMENTS = Kind("apps/v1", "deployments")
STATEFUL_SETS = Kind("apps/v1", "statefulsets")
NETWORK_POLICIES = Kind("networking.k8s.io/v1", "networkpolicies")
RULES_REVIEWS = Kind("authorization.k8s.io/v1", "selfsubjectrulesreviews")
LEASES = Kind("coordination.k8s.io/v1", "leases")
