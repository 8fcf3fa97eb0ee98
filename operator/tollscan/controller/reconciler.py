"""One pass over one McpServer: observe, plan, apply. It never asks why it was called."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime

from tollscan.analysis.ruleset import corpus_digest
from tollscan.api import names
from tollscan.api.digests import digest_json
from tollscan.api.status import McpServerStatus
from tollscan.api.times import utc_now
from tollscan.controller import events, gateways, metrics
from tollscan.controller.config import OperatorConfig
from tollscan.controller.keyring import Keyring
from tollscan.controller.observed import Observed, interpret
from tollscan.controller.ownership import Key, Owner
from tollscan.controller.plan import Context, Plan, plan, plan_after_refusal
from tollscan.controller.scans.scheduler import Scheduler
from tollscan.controller.status import with_rollout_pending
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import CONFIG_MAPS, MCP_SERVERS

audit = logging.getLogger("tollscan.audit")


class Reconciler:
    def __init__(self, kube: Kube, config: OperatorConfig, keyring: Keyring, scheduler: Scheduler) -> None:
        self._kube = kube
        self._config = config
        self._keyring = keyring
        self._scheduler = scheduler
        self._ruleset = corpus_digest()

    async def reconcile(self, key: Key) -> datetime | None:
        """Returns when to come back, if time alone will change something."""
        outcome = self._scheduler.outcome(key)
        # Nothing is cached: every read is of the present, and memory does not grow with the reports.
        server = await self._kube.get(MCP_SERVERS, *key)
        if server is None or server["metadata"].get("deletionTimestamp"):
            self.forget(key)
            return None
        record_map = await self._kube.get(CONFIG_MAPS, key.namespace, names.record_name(key.name))
        # In threads, since a large report takes seconds and the Lease must be renewed meanwhile.
        observed = await asyncio.to_thread(interpret, server, record_map, self._keyring.trusted)
        found = {name: await self._kube.get(CONFIG_MAPS, key.namespace, name) for name in observed.policy_names}
        policy_maps = {name: config_map for name, config_map in found.items() if config_map}
        obstacle = self._scheduler.obstacle(key)
        context = Context(self._config, self._keyring.signing, self._ruleset, utc_now(), outcome, obstacle)
        wanted = await asyncio.to_thread(plan, observed, policy_maps, context)

        if await self._replaces_an_unrecorded_policy(observed, policy_maps, wanted):
            wanted = replace(wanted, status=with_rollout_pending(wanted.status, True))

        try:
            await self._write_config_maps(wanted)
        except ApiError as error:
            if error.is_refusal and error.status != 404:
                await self._fall_back(
                    observed, plan_after_refusal(observed, policy_maps, wanted, error.message, context.now)
                )
            raise
        server = await self._write_status(server, wanted.status)
        self._scheduler.settle(key, outcome)
        self._scheduler.want(key, wanted.scan)
        await self._announce(observed, server, wanted)
        return wanted.wake_at

    def forget(self, key: Key) -> None:
        self._scheduler.settle(key, self._scheduler.outcome(key))
        self._scheduler.want(key, None)
        metrics.FLEET.forget(key)

    async def _replaces_an_unrecorded_policy(
        self, observed: Observed, policy_maps: dict[str, Object], wanted: Plan
    ) -> bool:
        """A re-created or restored McpServer has no policy in its status, yet a gateway may be running on one."""
        policy = wanted.status.policy
        if observed.status.policy or policy is None or not self._config.roll_gateways:
            return False
        is_unchanged = digest_json(policy_maps.get(policy.config_map_name, {}).get("data")) == policy.digest
        return not is_unchanged and await gateways.any_is_running(self._kube, observed.owner)

    async def _fall_back(self, observed: Observed, fallback: Plan) -> None:
        try:
            await self._write_config_maps(fallback)
        except ApiError:
            # The published policy could not be closed either, so the status goes on naming it.
            fallback = replace(fallback, status=fallback.status.model_copy(update={"policy": observed.status.policy}))
        await self._announce(observed, await self._write_status(observed.server, fallback.status), fallback)

    async def _write_config_maps(self, wanted: Plan) -> None:
        for config_map in wanted.config_maps:
            await self._write_config_map(config_map)
        for config_map in wanted.obsolete:
            await self._delete_config_map(config_map)

    async def _write_config_map(self, config_map: Object) -> None:
        metadata = config_map["metadata"]
        if config_map.pop("immutable", False):
            # Otherwise anyone could freeze a loose policy in place.
            await self._delete_config_map(config_map)
            del metadata["uid"], metadata["resourceVersion"]
        await (self._kube.replace if "resourceVersion" in metadata else self._kube.create)(CONFIG_MAPS, config_map)

    async def _delete_config_map(self, config_map: Object) -> None:
        metadata = config_map["metadata"]
        await self._kube.delete(CONFIG_MAPS, metadata["namespace"], metadata["name"], uid=metadata["uid"])

    async def _write_status(self, server: Object, status: McpServerStatus) -> Object:
        """The only writer of statuses. It skips equal ones, and fails if the resource changed since it was read."""
        written = status.to_json()
        if written != server.get("status"):
            server = await self._kube.replace(MCP_SERVERS, server | {"status": written}, "status")
        metrics.FLEET.note(Owner.of(server).key, status)
        return server

    async def _announce(self, observed: Observed, server: Object, done: Plan) -> None:
        attestation = done.status.attestation
        if attestation and attestation != observed.status.attestation:
            audit.info(
                "signed a verdict", extra={"mcpserver": str(observed.owner.key), "envelope": attestation.to_json()}
            )
        for event in done.events:
            await events.post(self._kube, server, event)
        await self._roll_gateways(server, done.status)

    async def _roll_gateways(self, server: Object, status: McpServerStatus) -> None:
        """After the status, because admission checks a new gateway pod against it."""
        if status.policy is None or not status.policy.rollout_pending:
            return
        if self._config.roll_gateways:
            async for event in gateways.roll(self._kube, Owner.of(server), status.policy.digest):
                await events.post(self._kube, server, event)
        await self._write_status(server, with_rollout_pending(status, False))
