"""Warning of workloads whose reload annotation names no McpServer, since those are never rolled."""

from collections.abc import Collection
from difflib import get_close_matches

from tollscan.api import names
from tollscan.controller import events
from tollscan.controller.events import Event
from tollscan.controller.reloads import servers_to_follow
from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import DEPLOYMENTS, EVENTS, MCP_SERVERS, STATEFUL_SETS
from tollscan.model.printable import printable

REASON = "ReloadTargetMissing"
_MOST_NAMES = 5


class ReloadCheck:
    def __init__(self, kube: Kube) -> None:
        self._kube = kube
        self._warned: set[tuple[str, str]] = set()
        """Each workload's UID with a name that it got wrong."""

    async def run(self, scopes: Collection[str | None]) -> None:
        servers: dict[str, dict[str, Object]] = {}
        mistakes = set()
        for workload in await self._opted_in(scopes):
            metadata = workload["metadata"]
            if (namespace := metadata["namespace"]) not in servers:
                listed = self._kube.each(MCP_SERVERS, namespace, metadata_only=True)
                servers[namespace] = {server["metadata"]["name"]: server["metadata"] async for server in listed}
            missing = [name for name in servers_to_follow(metadata) if name not in servers[namespace]]
            for name in missing[:_MOST_NAMES]:
                mistakes.add((metadata["uid"], name))
                if (metadata["uid"], name) not in self._warned:
                    await self._warn(workload, name, servers[namespace])
        self._warned = mistakes

    async def _opted_in(self, scopes: Collection[str | None]) -> list[Object]:
        return [
            {"apiVersion": "apps/v1", "kind": kind_name, "metadata": workload["metadata"]}
            for kind, kind_name in ((DEPLOYMENTS, "Deployment"), (STATEFUL_SETS, "StatefulSet"))
            for scope in scopes
            async for workload in self._kube.each(kind, scope, metadata_only=True)
            if servers_to_follow(workload["metadata"]) and not workload["metadata"].get("deletionTimestamp")
        ]

    async def _warn(self, workload: Object, name: str, servers: dict[str, Object]) -> None:
        metadata = workload["metadata"]
        message = (
            f'{names.RELOAD_ANNOTATION} on the {workload["kind"]} {metadata["name"]} names "{printable(name, 80)}", '
            "which is no McpServer in this namespace, so a new policy will not roll it"
        )
        subjects = [workload]
        if likely := likely_server(name, servers):
            message += f'; did you mean "{likely}"?'
            subjects.append({"apiVersion": names.API_VERSION, "kind": names.KIND, "metadata": servers[likely]})
        # After a restart, an Event that is still there is not written again.
        fields = f"involvedObject.uid={metadata['uid']},reason={REASON}"
        if message not in [
            event["message"] async for event in self._kube.each(EVENTS, metadata["namespace"], fields=fields)
        ]:
            for subject in subjects:
                await events.post(self._kube, subject, Event(REASON, message, is_warning=True))


def likely_server(written: str, servers: Collection[str]) -> str | None:
    """The McpServer that `written` was meant to name: it may be misspelt, or be the name of a policy's ConfigMap."""
    cutoff = 0 if len(servers) == 1 else 0.4
    return next(iter(get_close_matches(written[: names.MAX_NAME_LENGTH].lower(), servers, n=1, cutoff=cutoff)), None)
