"""The few things that admission needs to know about a pod or a pod template."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from tollscan.api.names import SERVER_LABEL

_CONTAINER_LISTS = ("initContainers", "containers", "ephemeralContainers")
# Kubernetes and OpenShift mount these in every pod. The chart's matchConditions leave out the same names.
AMBIENT_CONFIG_MAPS = frozenset({"kube-root-ca.crt", "openshift-service-ca.crt"})


@dataclass(frozen=True)
class Container:
    name: str
    image: str
    command_line: str
    path: str
    """The JSON pointer of its image."""


@dataclass(frozen=True)
class Pod:
    namespace: str
    server_label: str | None
    config_maps: frozenset[str]
    containers: tuple[Container, ...]

    @classmethod
    def read(cls, namespace: str, pod: Mapping[str, Any]) -> Self:
        """Read a pod. Mutating hooks run before validation, so required fields may be missing."""
        spec = pod.get("spec") or {}
        containers = tuple(
            Container(
                name=container.get("name", ""),
                image=container.get("image", ""),
                command_line=" ".join([*(container.get("command") or ()), *(container.get("args") or ())]),
                path=f"/spec/{kind}/{index}/image",
            )
            for kind in _CONTAINER_LISTS
            for index, container in enumerate(spec.get(kind) or ())
        )
        config_maps = {reference.get("name") for reference in _config_map_references(spec) if reference}
        label = ((pod.get("metadata") or {}).get("labels") or {}).get(SERVER_LABEL)
        return cls(namespace, label, frozenset(filter(None, config_maps)) - AMBIENT_CONFIG_MAPS, containers)

    @classmethod
    def of_workload(cls, namespace: str, workload: Mapping[str, Any]) -> Self:
        spec = workload["spec"]
        if "jobTemplate" in spec:
            spec = spec["jobTemplate"]["spec"]
        return cls.read(namespace, spec["template"])

    def changes_since(self, old: "Pod") -> Self:
        """Return the pod with only the containers that are new or have another image."""
        running = {(container.name, container.image) for container in old.containers}
        return replace(self, containers=tuple(new for new in self.containers if (new.name, new.image) not in running))


def _config_map_references(spec: Mapping[str, Any]) -> Iterator[Mapping[str, Any] | None]:
    for volume in spec.get("volumes") or ():
        yield volume.get("configMap")
        for source in (volume.get("projected") or {}).get("sources") or ():
            yield source.get("configMap")
    for kind in _CONTAINER_LISTS:
        for container in spec.get(kind) or ():
            for source in container.get("envFrom") or ():
                yield source.get("configMapRef")
            for variable in container.get("env") or ():
                yield (variable.get("valueFrom") or {}).get("configMapKeyRef")
