"""Count the McpServers of each ClusterMcpPolicy, and keep its status."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import ValidationError

from tollscan.api.cluster_policy import ClusterMcpPolicy, ClusterMcpPolicyStatus
from tollscan.api.status import AppliedPolicy
from tollscan.api.times import utc_now
from tollscan.controller.conditions import Readiness, readiness_facts, stamped
from tollscan.controller.reasons import Cause, Reason
from tollscan.kube.client import Kube, Object
from tollscan.kube.cluster_policies import InvalidPolicyError, parse_policy
from tollscan.kube.resources import CLUSTER_POLICIES, MCP_SERVERS, ObjectKey


class _Standing(NamedTuple):
    """How one McpServer was last reconciled."""

    revisions: frozenset[str]
    """Of all the policies there were, also those that did not select it."""
    selected_by: frozenset[str]
    overridden_by: frozenset[str]


class PolicyTally:
    def __init__(self) -> None:
        self._standings: dict[ObjectKey, _Standing] = {}

    def note(self, key: ObjectKey, policies: Iterable[ClusterMcpPolicy], applied: Sequence[AppliedPolicy]) -> None:
        self._standings[key] = _Standing(
            frozenset(policy.revision for policy in policies),
            frozenset(policy.name for policy in applied),
            frozenset(policy.name for policy in applied if policy.overrides),
        )

    def forget(self, key: ObjectKey) -> None:
        self._standings.pop(key, None)

    async def write_statuses(self, kube: Kube, policies: Iterable[Object], scopes: Collection[str | None]) -> None:
        """Write each status that has changed. Only then are the McpServers listed, to find any not yet tallied."""
        if not (outdated := [item for item in policies if self.new_status(item, self._standings, utc_now())]):
            return
        servers = [
            ObjectKey.of(server)
            for scope in scopes
            async for server in kube.each(MCP_SERVERS, scope, metadata_only=True)
            if "deletionTimestamp" not in server["metadata"]
        ]
        for item in outdated:
            if status := self.new_status(item, servers, utc_now()):
                await kube.replace(CLUSTER_POLICIES, item | {"status": status}, "status")

    def new_status(self, item: Object, servers: Collection[ObjectKey], now: datetime) -> Object | None:
        """The status that a ClusterMcpPolicy should have, unless it has it."""
        generation = item["metadata"]["generation"]
        try:
            previous = ClusterMcpPolicyStatus.model_validate(item.get("status"))
        except ValidationError:
            previous = ClusterMcpPolicyStatus(observed_generation=-1)
        readiness, cause, fields = self._progress(item, servers)
        # After a restart every server is pending, though nothing has changed.
        if readiness is Readiness.RECONCILING and previous.observed_generation == generation:
            return None
        conditions = stamped(readiness_facts(readiness, cause), previous.conditions, generation, now)
        status = ClusterMcpPolicyStatus(observed_generation=generation, conditions=conditions, **fields)
        return status.to_json() if status != previous else None

    def _progress(self, item: Object, servers: Collection[ObjectKey]) -> tuple[Readiness, Cause, dict[str, Any]]:
        try:
            policy = parse_policy(item)
        except InvalidPolicyError as error:
            return Readiness.STALLED, Cause(Reason.INVALID_CLUSTER_POLICY, str(error)), {}
        standings = [self._standings[key] for key in servers if key in self._standings]
        if sum(policy.revision in each.revisions for each in standings) < len(servers):
            message = "it is being applied; if that lasts, look for a McpServer that the operator fails to reconcile"
            return Readiness.RECONCILING, Cause(Reason.APPLYING, message), {}
        counts = {
            "selected": sum(policy.name in each.selected_by for each in standings),
            "overridden": sum(policy.name in each.overridden_by for each in standings),
        }
        verb = "overrides" if policy.spec.mode == "Enforce" else "would override"
        message = f"it {verb} {counts['overridden']} of the {counts['selected']} McpServers that it selects"
        return Readiness.READY, Cause(Reason.APPLIED, message), {"mode": policy.spec.mode, **counts}
