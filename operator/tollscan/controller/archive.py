"""Copies of the baselines, kept in the operator's namespace so that they outlive a McpServer and its namespace.

Without them, deleting and re-creating a McpServer would release every held tool. They are not signed: whoever can
write ConfigMaps in that namespace can already replace the trusted keys.
"""

import base64
import lzma
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from tollscan.api import names
from tollscan.api.digests import digest_bytes
from tollscan.api.times import format_time, parse_time
from tollscan.controller.ownership import Owner, child_labels
from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import CONFIG_MAPS, ObjectKey
from tollscan.verdict.drift import Baseline
from tollscan.verdict.record import compress

RETENTION = timedelta(days=30)

_DATA_KEY = "baseline.json.xz"
_NAMESPACE_LABEL = f"{names.GROUP}/namespace"
_UID_ANNOTATION = f"{names.GROUP}/uid"
_DIGEST_ANNOTATION = f"{names.GROUP}/digest"
_DELETED_AT_ANNOTATION = f"{names.GROUP}/deleted-at"


@dataclass(frozen=True)
class ArchivedBaseline:
    config_map: Object

    @property
    def _annotations(self) -> dict[str, str]:
        annotations: dict[str, str] = self.config_map["metadata"].get("annotations", {})
        return annotations

    def is_from(self, owner: Owner) -> bool:
        """Whether this very object wrote it, and not an earlier one of its name."""
        return self._annotations.get(_UID_ANNOTATION) == owner.uid

    def read(self, source: str) -> Baseline:
        """The baseline. A damaged copy gives one for `source` that matches nothing, so that every tool is held."""
        try:
            compressed = base64.b64decode(self.config_map["binaryData"][_DATA_KEY])
            return Baseline.model_validate_json(lzma.decompress(compressed))
        except (KeyError, ValueError, lzma.LZMAError):
            return Baseline(source=source, fingerprint=None, entries=None)


def archive_update(
    archived: ArchivedBaseline | None, owner: Owner, baseline: Baseline | None, namespace: str
) -> Object | None:
    """The ConfigMap to write in `namespace` so that it holds `baseline` and is not counting down. None if it does."""
    existing: Object = archived.config_map if archived else {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {}}
    before = existing["metadata"].get("annotations", {})
    annotations = {key: value for key, value in before.items() if key != _DELETED_AT_ANNOTATION}
    if baseline is None:
        return None if annotations == before else _annotated(existing, annotations)
    text = baseline.model_dump_json(exclude_defaults=True).encode()
    annotations |= {
        names.OWNER_ANNOTATION: owner.name,
        _UID_ANNOTATION: owner.uid,
        _DIGEST_ANNOTATION: digest_bytes(text),
    }
    if annotations == before:
        return None
    compressed = compress(text) or lzma.compress(
        baseline.model_copy(update={"entries": None}).model_dump_json().encode()
    )
    metadata = existing["metadata"] | {
        "namespace": namespace,
        "name": names.baseline_name(owner.namespace, owner.name),
        "labels": child_labels(names.BASELINE_ROLE) | {_NAMESPACE_LABEL: owner.namespace},
        "annotations": annotations,
    }
    return existing | {"metadata": metadata, "binaryData": {_DATA_KEY: base64.b64encode(compressed).decode()}}


def _annotated(config_map: Object, annotations: dict[str, str]) -> Object:
    return config_map | {"metadata": config_map["metadata"] | {"annotations": annotations}}


class Archive:
    """Reads, writes and expires the copies."""

    def __init__(self, kube: Kube, namespace: str) -> None:
        self._kube = kube
        self._namespace = namespace
        self._versions: dict[ObjectKey, str] = {}
        """The resourceVersion that a reconcile last saw."""

    async def get(self, key: ObjectKey) -> ArchivedBaseline | None:
        config_map = await self._kube.get(CONFIG_MAPS, self._namespace, names.baseline_name(*key))
        self._note(key, config_map)
        return ArchivedBaseline(config_map) if config_map else None

    async def put(self, key: ObjectKey, config_map: Object) -> None:
        write = self._kube.replace if "resourceVersion" in config_map["metadata"] else self._kube.create
        self._note(key, await write(CONFIG_MAPS, config_map))

    async def expire(self, key: ObjectKey, now: datetime) -> datetime | None:
        """Count down for a McpServer that is gone, then delete its copy. Returns when to call again."""
        archived = await self.get(key)
        if archived is None:
            return None
        metadata = archived.config_map["metadata"]
        annotations = metadata.get("annotations", {})
        try:
            ends = parse_time(annotations[_DELETED_AT_ANNOTATION]) + RETENTION
        except (KeyError, ValueError, OverflowError):
            stamp = {_DELETED_AT_ANNOTATION: format_time(now)}
            await self.put(key, _annotated(archived.config_map, annotations | stamp))
            return now + RETENTION
        if now < ends:
            return ends
        await self._kube.delete(CONFIG_MAPS, self._namespace, metadata["name"], uid=metadata["uid"])
        self._note(key, None)
        return None

    async def find_changes(self, enqueue: Callable[[ObjectKey], None]) -> None:
        """Enqueue each McpServer whose copy was restored, edited or deleted since its last reconcile."""
        listed = {}
        selector = f"{names.ROLE_LABEL}={names.BASELINE_ROLE},{_NAMESPACE_LABEL}"
        async for item in self._kube.each(CONFIG_MAPS, self._namespace, labels=selector, metadata_only=True):
            metadata = item["metadata"]
            if name := metadata.get("annotations", {}).get(names.OWNER_ANNOTATION):
                listed[ObjectKey(metadata["labels"][_NAMESPACE_LABEL], name)] = metadata["resourceVersion"]
        for key in {key for key, _ in listed.items() ^ self._versions.items()}:
            enqueue(key)

    def _note(self, key: ObjectKey, config_map: Object | None) -> None:
        if config_map:
            self._versions[key] = config_map["metadata"]["resourceVersion"]
        else:
            self._versions.pop(key, None)
