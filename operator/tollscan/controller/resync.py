"""Checking the watches against real lists. That mends missed events, and shows when a watch has stalled."""

from collections.abc import Collection, Iterator, Mapping

from tollscan.controller.ownership import Key
from tollscan.controller.watches import SELECTORS, Sighting
from tollscan.kube.client import Kube
from tollscan.kube.kinds import CONFIG_MAPS, MCP_SERVERS, Kind

Identity = tuple[Kind, str, str]


def _identity(sighting: Sighting) -> Identity:
    return sighting.kind, sighting.namespace, sighting.name


class Resync:
    def __init__(self) -> None:
        self._seen: dict[Identity, Sighting] = {}
        self._behind: set[Identity] = set()
        """Objects that the last list found further on than the watches, which have not mentioned them since."""
        self.is_stalled = False

    def note(self, sighting: Sighting) -> None:
        identity = _identity(sighting)
        self._behind.discard(identity)
        if sighting.version is None:
            self._seen.pop(identity, None)
        else:
            self._seen[identity] = sighting

    @property
    def servers(self) -> list[Key]:
        return [Key(namespace, name) for kind, namespace, name in self._seen if kind == MCP_SERVERS]

    def snapshot(self) -> dict[Identity, Sighting]:
        return dict(self._seen)

    async def missed(self, kube: Kube, scopes: Collection[str | None]) -> set[Key]:
        before = self.snapshot()
        listed = [
            Sighting.of(kind, item, None)
            for kind in (MCP_SERVERS, CONFIG_MAPS)
            for scope in scopes
            async for item in kube.each(kind, scope, labels=SELECTORS[kind], metadata_only=True)
        ]
        return {sighting.key for sighting in self.compare(before, listed) if sighting.key}

    def compare(self, before: Mapping[Identity, Sighting], listed: list[Sighting]) -> Iterator[Sighting]:
        """What the watches missed. `before` is what they had reported when the listing began."""
        present = {_identity(sighting): sighting for sighting in listed}
        for identity in before.keys() - present.keys():
            if self._seen.get(identity) is before[identity]:
                yield self._seen.pop(identity)
        behind = set()
        for identity, sighting in present.items():
            seen = self._seen.get(identity)
            if seen is before.get(identity) and (seen is None or seen.version != sighting.version):
                behind.add(identity)
                yield sighting
        # An event can be on its way during one listing, but not from one until the next.
        self.is_stalled = bool(behind & self._behind)
        self._behind = behind
