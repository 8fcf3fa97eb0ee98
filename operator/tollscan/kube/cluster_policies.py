"""Read the ClusterMcpPolicies, and the labels of namespaces, by which they select."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from pydantic import ValidationError

from tollscan.api.cluster_policy import NAMESPACE_NAME_LABEL, ClusterMcpPolicy
from tollscan.api.model import explain
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.informer import Informer
from tollscan.kube.resources import CLUSTER_POLICIES, NAMESPACES, ObjectKey


class InvalidPolicyError(Exception):
    """A ClusterMcpPolicy that the API server took and this release cannot read, as after a downgrade."""


def parse_policy(item: Object) -> ClusterMcpPolicy:
    try:
        return ClusterMcpPolicy.read(item)
    except ValidationError as error:
        name = item["metadata"]["name"]
        raise InvalidPolicyError(f"the ClusterMcpPolicy {name} cannot be read: {explain(error)}") from None


async def read_policies(kube: Kube) -> list[ClusterMcpPolicy]:
    """All of them, as they are now. Without their CRD there are none."""
    try:
        return [parse_policy(item) async for item in kube.each(CLUSTER_POLICIES, None)]
    except ApiError as error:
        if error.status != 404:
            raise
        return []


async def selecting(kube: Kube, policies: list[ClusterMcpPolicy], server: Object) -> list[ClusterMcpPolicy]:
    """Those that select a McpServer. Its namespace is read only if a selector needs more than the name."""
    metadata = server["metadata"]
    labels = {NAMESPACE_NAME_LABEL: metadata["namespace"]}
    if any(policy.spec.namespace_selector.label_keys - labels.keys() for policy in policies):
        labels |= _labels_of(await kube.get(NAMESPACES, None, metadata["namespace"]))
    return [policy for policy in policies if policy.selects(labels, _labels_of(server))]


def _labels_of(item: Object | None) -> dict[str, str]:
    labels: dict[str, str] = (item["metadata"].get("labels") if item else None) or {}
    return labels


class PolicyWatch:
    """Follows the policies and the namespaces' labels. `on_change` gets the namespace concerned, or None for all."""

    def __init__(
        self, kube: Kube, on_change: Callable[[str | None], None] = lambda _: None, watch_seconds: int = 60
    ) -> None:
        self.objects: dict[str, Object] = {}
        self.policies: dict[str, ClusterMcpPolicy] = {}
        """Those of `objects` that can be read."""
        self._labels: dict[str, Mapping[str, str]] = {}
        self._on_change = on_change
        self.informers = [
            Informer(kube, CLUSTER_POLICIES, None, self._set_policy, watch_seconds=watch_seconds, may_be_absent=True),
            Informer(kube, NAMESPACES, None, self._set_namespace, watch_seconds=watch_seconds),
        ]

    def for_namespace(self, name: str) -> list[ClusterMcpPolicy]:
        labels = {NAMESPACE_NAME_LABEL: name, **self._labels.get(name, {})}
        return [policy for policy in self.policies.values() if policy.spec.namespace_selector.selects(labels)]

    def _set_policy(self, key: ObjectKey, item: Object | None) -> None:
        before = self.policies.pop(key.name, None)
        self.objects.pop(key.name, None)
        if item is not None:
            self.objects[key.name] = item
            with suppress(InvalidPolicyError):
                self.policies[key.name] = parse_policy(item)
        if before is None or before != self.policies.get(key.name):
            self._on_change(None)

    def _set_namespace(self, key: ObjectKey, item: Object | None) -> None:
        before = self._labels.pop(key.name, None)
        if item is not None:
            self._labels[key.name] = _labels_of(item)
        if before != self._labels.get(key.name) and self.policies:
            self._on_change(key.name)
