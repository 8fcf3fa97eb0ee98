"""Read the resource that a McpServer's `sourceRef` names, and tell when it changes."""

import asyncio
from collections.abc import Callable
from functools import partial

from tollscan.api.source_ref import SourceRef
from tollscan.api.spec import McpServerSpec
from tollscan.controller.config import OperatorConfig
from tollscan.controller.reasons import Cause, Reason
from tollscan.kube.client import Kube, Object
from tollscan.kube.informer import Informer
from tollscan.kube.resources import ObjectKey, Resource
from tollscan.translators.common import TranslationError
from tollscan.translators.kinds import KINDS, translate

_DISABLED = Cause(Reason.INVALID_SOURCE, "spec.sourceRef needs the chart's value sourceRefs, which is off")


def _resources(reference: SourceRef) -> list[Resource]:
    kind = KINDS[reference.api_group, reference.kind]
    return [Resource(f"{reference.api_group}/{version}", kind.plural) for version in kind.versions]


class SourceRefs:
    """A kind is watched only once a McpServer follows it, so a cluster without those CRDs is never asked for them."""

    def __init__(self, kube: Kube, config: OperatorConfig) -> None:
        self._kube = kube
        self._config = config
        self._references: dict[ObjectKey, SourceRef] = {}
        self._watched: set[tuple[Resource, str | None]] = set()
        self._to_watch: asyncio.Queue[tuple[Resource, str | None]] = asyncio.Queue()

    async def resolve(self, key: ObjectKey, written: McpServerSpec | None) -> McpServerSpec | Cause | None:
        """The spec that the followed resource makes of a McpServer's, or why there is none. None if it follows none."""
        self.forget(key)
        if written is None or (reference := written.source_ref) is None:
            return None
        if not self._config.source_refs:
            return _DISABLED
        self._references[key] = reference
        for resource in _resources(reference):
            self._watch(resource, key.namespace if self._config.watch_namespaces else None)
            if found := await self._kube.get(resource, key.namespace, reference.name):
                try:
                    return translate(KINDS[reference.api_group, reference.kind].description, found.get("spec"), written)
                except TranslationError as error:
                    return Cause(Reason.INVALID_SOURCE, f"{reference} cannot be scanned: {error}")
        return Cause(Reason.SOURCE_NOT_FOUND, f"waiting for {reference}, or for its CRD")

    def forget(self, key: ObjectKey) -> None:
        self._references.pop(key, None)

    def _watch(self, resource: Resource, scope: str | None) -> None:
        if (resource, scope) not in self._watched:
            self._watched.add((resource, scope))
            self._to_watch.put_nowait((resource, scope))

    async def run(self, enqueue: Callable[[ObjectKey], None]) -> None:
        def on_change(resource: Resource, changed: ObjectKey, _: Object | None) -> None:
            for key, reference in self._references.items():
                if (key.namespace, reference.name) == changed and resource in _resources(reference):
                    enqueue(key)

        async with asyncio.TaskGroup() as tasks:
            while True:
                resource, scope = await self._to_watch.get()
                informer = Informer(self._kube, resource, scope, partial(on_change, resource), may_be_absent=True)
                tasks.create_task(informer.run())
