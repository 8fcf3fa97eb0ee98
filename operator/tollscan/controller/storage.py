"""Reading and writing a McpServer's ConfigMaps, also after someone has made them immutable."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from tollscan.api import names
from tollscan.api.spec import McpServerSpec
from tollscan.controller import events
from tollscan.controller.archive import Archive
from tollscan.controller.events import Event
from tollscan.controller.fallback import Progress
from tollscan.controller.keyring import Keyring
from tollscan.controller.observed import interpret
from tollscan.controller.ownership import Owner
from tollscan.controller.plan import Plan
from tollscan.controller.reasons import Cause
from tollscan.controller.serving.bundles import StoredBundle
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS, ObjectKey
from tollscan.policy.bundle import Bundle
from tollscan.verdict.record import unseal

_NOT_CARRIED_OVER = ("uid", "resourceVersion", "deletionTimestamp", "deletionGracePeriodSeconds", "finalizers")


class StuckConfigMapError(Exception):
    def __init__(self, metadata: Object) -> None:
        super().__init__(
            f"the ConfigMap {metadata['name']} is immutable, and the finalizer {metadata['finalizers'][0]} keeps it "
            "from being replaced; remove the finalizer"
        )


class Storage:
    """Each method notes in a `Progress` what it achieved, so that a fallback can start from there."""

    def __init__(self, kube: Kube, archive: Archive, keyring: Keyring) -> None:
        self._kube = kube
        self._archive = archive
        self._keyring = keyring

    async def observe(self, progress: Progress, translated: McpServerSpec | Cause | None) -> None:
        owner, server = progress.observed.owner, progress.observed.server
        try:
            record_map = await self._kube.get(CONFIG_MAPS, owner.namespace, names.record_name(owner.name))
            archived = await self._archive.get(owner.key)
            # In a thread, since a large report takes seconds and the Lease must be renewed meanwhile.
            trusted = self._keyring.trusted
            progress.observed = await asyncio.to_thread(interpret, server, record_map, trusted, archived, translated)
        finally:
            await self.read_policies(progress)
        progress.observed = replace(progress.observed, bundle_is_foreign=_bundle_is_foreign(progress))

    async def observe_by_record(self, key: ObjectKey) -> Progress | None:
        """Observe the McpServer as its record describes it. None if there is no record."""
        record_map = await self._kube.get(CONFIG_MAPS, key.namespace, names.record_name(key.name))
        if record_map is None:
            return None
        record, _ = await asyncio.to_thread(unseal, record_map, self._keyring.trusted, *key)
        metadata = {"namespace": key.namespace, "name": key.name, "uid": record.uid, "generation": 0}
        stand_in = {"metadata": metadata, "spec": record.spec.to_json()}
        progress = Progress(await asyncio.to_thread(interpret, stand_in, record_map, self._keyring.trusted))
        with suppress(ApiError):
            await self.read_policies(progress)
        return progress

    async def read_policies(self, progress: Progress) -> None:
        """Read all that can be read, then raise the last error. A bundle that cannot be read is written anyway."""
        owner, failure = progress.observed.owner, None
        with suppress(ApiError):
            bundle_map = await self._kube.get(CONFIG_MAPS, owner.namespace, names.bundle_name(owner.name))
            progress.bundle = await asyncio.to_thread(StoredBundle.of, bundle_map, self._keyring.trusted)
        for name in progress.observed.policy_names:
            try:
                if config_map := await self._kube.get(CONFIG_MAPS, owner.namespace, name):
                    progress.policy_maps[name] = config_map
            except ApiError as error:
                progress.unread.add(name)
                failure = error
        if failure:
            raise failure

    async def write(self, progress: Progress, wanted: Plan, now: datetime) -> None:
        for config_map in wanted.config_maps:
            name = config_map["metadata"]["name"]
            if config_map.get("immutable"):
                written = await self._recreate(config_map, progress)
            elif "resourceVersion" in config_map["metadata"]:
                written = await self._kube.replace(CONFIG_MAPS, config_map)
            else:
                written = await self._kube.create(CONFIG_MAPS, config_map)
            if name in progress.observed.policy_names:
                progress.policy_maps[name] = written
        for config_map in wanted.obsolete:
            await self._delete(config_map)
            del progress.policy_maps[config_map["metadata"]["name"]]
        progress.is_stored = True
        try:
            await self._write_bundle(progress, wanted.serving.bundle, now)
        finally:
            if wanted.archive:
                await self._archive.put(progress.observed.owner.key, wanted.archive)

    async def _write_bundle(self, progress: Progress, bundle: Bundle | None, now: datetime) -> None:
        owner, stored = progress.observed.owner, progress.bundle or StoredBundle(None)
        if bundle and not _bundle_is_foreign(progress):
            config_map = await asyncio.to_thread(stored.replacement, owner, bundle, self._keyring.signing, now)
            if config_map and progress.bundle and stored.config_map is None:
                await self._kube.create(CONFIG_MAPS, config_map)
            elif config_map:
                await self._overwrite(config_map, progress, is_unread=progress.bundle is None)
        progress.is_bundle_stored = True

    async def close(self, progress: Progress, fallback: Plan, now: datetime) -> None:
        for config_map in fallback.config_maps:
            name = config_map["metadata"]["name"]
            try:
                await self._overwrite(config_map, progress, is_unread=name in progress.unread)
            except ApiError:
                progress.unwritable.add(name)
        if not progress.is_bundle_stored:
            with suppress(ApiError):
                await self._write_bundle(progress, fallback.serving.bundle, now)

    async def _overwrite(self, config_map: Object, progress: Progress, *, is_unread: bool) -> None:
        """Write over any version, so that steady edits cannot keep a policy open."""
        if is_unread:
            await self._overwrite_if_ours(config_map, progress.observed.owner)
        elif config_map.get("immutable"):
            await self._recreate(config_map, progress)
        else:
            metadata = {key: value for key, value in config_map["metadata"].items() if key != "resourceVersion"}
            await self._kube.replace(CONFIG_MAPS, config_map | {"metadata": metadata})

    async def _overwrite_if_ours(self, config_map: Object, owner: Owner) -> None:
        """Set the data of a ConfigMap that could not be read. The API server checks that it is not someone else's."""
        owner_path = "/metadata/annotations/" + names.OWNER_ANNOTATION.replace("/", "~1")
        operations = [
            {"op": "test", "path": owner_path, "value": owner.name},
            {"op": "add", "path": "/data", "value": config_map["data"]},
        ]
        await self._kube.patch(CONFIG_MAPS, owner.namespace, config_map["metadata"]["name"], operations)

    async def _recreate(self, config_map: Object, progress: Progress) -> Object:
        """Replace an immutable ConfigMap. Otherwise anyone could freeze a loose policy in place."""
        metadata = config_map["metadata"]
        if metadata.get("finalizers") and metadata["labels"][names.ROLE_LABEL] == names.RECORD_ROLE:
            raise StuckConfigMapError(metadata)
        await self._delete(config_map)
        contents = {key: value for key, value in config_map.items() if key != "immutable"}
        fresh = {key: value for key, value in metadata.items() if key not in _NOT_CARRIED_OVER}
        created = await self._kube.create(CONFIG_MAPS, contents | {"metadata": fresh})
        message = f"the ConfigMap {metadata['name']} had been made immutable, so it was deleted and created again"
        await events.post(self._kube, progress.observed.server, Event("ConfigMapReplaced", message, is_warning=True))
        return created

    async def _delete(self, config_map: Object) -> None:
        """Delete it and remove its finalizers, since gateways would go on mounting a policy that those hold."""
        metadata = config_map["metadata"]
        namespace, name = metadata["namespace"], metadata["name"]
        await self._kube.delete(CONFIG_MAPS, namespace, name, uid=metadata["uid"])
        held = await self._kube.get(CONFIG_MAPS, namespace, name) if metadata.get("finalizers") else None
        if held and held["metadata"]["uid"] == metadata["uid"]:
            await self._kube.replace(CONFIG_MAPS, held | {"metadata": held["metadata"] | {"finalizers": []}})


def _bundle_is_foreign(progress: Progress) -> bool:
    """Whether the bundle's name is taken. The policy takes it only if no bundle was there first."""
    owner, stored = progress.observed.owner, progress.bundle or StoredBundle(None)
    is_policy = names.bundle_name(owner.name) in progress.observed.policy_names
    return stored.is_foreign(owner) or (is_policy and stored.bundle is None)
