"""Which objects are a McpServer's own, and how they are marked."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tollscan.api import names
from tollscan.kube.client import Object
from tollscan.kube.resources import ObjectKey


class Owner(NamedTuple):
    namespace: str
    name: str
    uid: str

    @classmethod
    def of(cls, server: Object) -> "Owner":
        metadata = server["metadata"]
        return cls(metadata["namespace"], metadata["name"], metadata["uid"])

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(self.namespace, self.name)

    def child_metadata(self, name: str, role: str, existing: Object | None = None) -> Object:
        """Nothing is inherited: a copied tracking label would make Argo CD prune the child."""
        metadata = existing["metadata"] if existing else {}
        others = [reference for reference in metadata.get("ownerReferences", ()) if not reference.get("controller")]
        reference = {"apiVersion": names.API_VERSION, "kind": names.KIND, "name": self.name, "uid": self.uid}
        return metadata | {
            "namespace": self.namespace,
            "name": name,
            "labels": metadata.get("labels", {}) | child_labels(role),
            "annotations": metadata.get("annotations", {}) | {names.OWNER_ANNOTATION: self.name},
            "ownerReferences": [*others, reference | {"controller": True}],
        }

    def changed_config_map(self, name: str, role: str, existing: Object | None, contents: Object) -> Object | None:
        """The ConfigMap with `contents`, in which None removes a field. None if `existing` is that already."""
        merged = (existing or {"apiVersion": "v1", "kind": "ConfigMap"}) | contents
        wanted = {key: value for key, value in merged.items() if value is not None}
        wanted["metadata"] = self.child_metadata(name, role, existing)
        return wanted if wanted != existing else None

    def may_write(self, child: Object, role: str) -> bool:
        """Ours, a namesake's that was deleted, or a restored copy that lost its owner reference."""
        metadata = child["metadata"]
        return owner_name(metadata) == self.name and metadata.get("labels", {}).get(names.ROLE_LABEL, role) == role

    def is_leftover(self, child: Object) -> bool:
        """Its owner was deleted, so the garbage collector is about to remove it."""
        controller = controller_of(child["metadata"])
        return controller is not None and controller["uid"] != self.uid


def child_labels(role: str) -> dict[str, str]:
    return {"app.kubernetes.io/managed-by": "tollscan", names.ROLE_LABEL: role}


def controller_of(metadata: Mapping[str, Any]) -> Object | None:
    return next((reference for reference in metadata.get("ownerReferences", ()) if reference.get("controller")), None)


def owner_name(metadata: Mapping[str, Any]) -> str | None:
    """The name of the McpServer that an object belongs to, if it belongs to one."""
    controller = controller_of(metadata)
    if controller is None:
        name: str | None = metadata.get("annotations", {}).get(names.OWNER_ANNOTATION)
        return name
    is_ours = controller["kind"] == names.KIND and controller["apiVersion"].startswith(f"{names.GROUP}/")
    return controller["name"] if is_ours else None
