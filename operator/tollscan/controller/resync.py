"""Compare what the watches reported with fresh lists, to mend missed events and detect a stalled watch."""

from collections.abc import Collection, Iterator, Mapping

from tollscan.controller.watches import SELECTORS, WatchEvent
from tollscan.kube.client import Kube
from tollscan.kube.resources import CONFIG_MAPS, MCP_SERVERS, ObjectKey, Resource

_ObjectId = tuple[Resource, str, str]


def _id_of(event: WatchEvent) -> _ObjectId:
    return event.resource, event.namespace, event.name


class Resync:
    def __init__(self) -> None:
        self._seen: dict[_ObjectId, WatchEvent] = {}
        self._behind: set[_ObjectId] = set()
        """Objects that were newer in the last list than in the watches, and have had no watch event since."""
        self.is_stalled = False

    def note(self, event: WatchEvent) -> None:
        object_id = _id_of(event)
        self._behind.discard(object_id)
        if event.version is None:
            self._seen.pop(object_id, None)
        else:
            self._seen[object_id] = event

    @property
    def servers(self) -> list[ObjectKey]:
        return [ObjectKey(namespace, name) for resource, namespace, name in self._seen if resource == MCP_SERVERS]

    def snapshot(self) -> dict[_ObjectId, WatchEvent]:
        return dict(self._seen)

    async def missed(self, kube: Kube, scopes: Collection[str | None]) -> set[ObjectKey]:
        before = self.snapshot()
        listed = [
            WatchEvent.of(resource, item, None)
            for resource in (MCP_SERVERS, CONFIG_MAPS)
            for scope in scopes
            async for item in kube.each(resource, scope, labels=SELECTORS[resource], metadata_only=True)
        ]
        return {event.key for event in self.compare(before, listed) if event.key}

    def compare(self, before: Mapping[_ObjectId, WatchEvent], listed: list[WatchEvent]) -> Iterator[WatchEvent]:
        """Yield what the watches missed. `before` is what they had reported when the listing began."""
        present = {_id_of(event): event for event in listed}
        for object_id in before.keys() - present.keys():
            if self._seen.get(object_id) is before[object_id]:
                yield self._seen.pop(object_id)
        behind = set()
        for object_id, event in present.items():
            seen = self._seen.get(object_id)
            if seen is before.get(object_id) and (seen is None or seen.version != event.version):
                behind.add(object_id)
                yield event
        # A watch may lag one list. If it misses the same object in two lists in a row, it has stalled.
        self.is_stalled = bool(behind & self._behind)
        self._behind = behind
