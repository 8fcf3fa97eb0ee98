"""One pass over one McpServer: observe, plan, apply. It never asks why it was called."""

import asyncio
import logging
from datetime import datetime

from tollscan.analysis.ruleset import corpus_digest
from tollscan.api import names
from tollscan.api.status import McpServerStatus
from tollscan.api.times import utc_now
from tollscan.controller import events, gateways, metrics
from tollscan.controller.conditions import conditions_when_refused
from tollscan.controller.config import OperatorConfig
from tollscan.controller.keyring import Keyring
from tollscan.controller.observed import Observed, interpret
from tollscan.controller.ownership import Key, Owner
from tollscan.controller.plan import Context, Plan, plan
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.scheduler import Scheduler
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
            self._scheduler.settle(key, outcome)
            self._scheduler.want(key, None)
            metrics.FLEET.forget(key)
            return None
        record_map = await self._kube.get(CONFIG_MAPS, key.namespace, names.record_name(key.name))
        # In threads, since a large report takes seconds and the Lease must be renewed meanwhile.
        observed = await asyncio.to_thread(interpret, server, record_map, self._keyring.trusted)
        found = {name: await self._kube.get(CONFIG_MAPS, key.namespace, name) for name in observed.policy_names}
        policy_maps = {name: config_map for name, config_map in found.items() if config_map}
        obstacle = self._scheduler.obstacle(key)
        context = Context(self._config, self._keyring.signing, self._ruleset, utc_now(), outcome, obstacle)
        wanted = await asyncio.to_thread(plan, observed, policy_maps, context)

        await self._write_config_maps(observed, wanted)
        server = await self._write_status(server, wanted.status)
        self._scheduler.settle(key, outcome)
        self._scheduler.want(key, wanted.scan)
        if wanted.status.attestation and wanted.status.attestation != observed.status.attestation:
            audit.info(
                "signed a verdict", extra={"mcpserver": str(key), "envelope": wanted.status.attestation.to_json()}
            )
        for event in wanted.events:
            await events.post(self._kube, server, event)
        await self._roll_gateways(server, wanted.status)
        return wanted.wake_at

    async def _write_config_maps(self, observed: Observed, wanted: Plan) -> None:
        try:
            for config_map in wanted.config_maps:
                await self._write_config_map(config_map)
            for config_map in wanted.obsolete:
                await self._delete_config_map(config_map)
        except ApiError as error:
            if error.is_refusal and error.status != 404:
                await self._report_refusal(observed, error)
            raise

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

    async def _report_refusal(self, observed: Observed, error: ApiError) -> None:
        previous, generation = observed.status, observed.server["metadata"]["generation"]
        cause = Cause(Reason.WRITE_REFUSED, error.message)
        conditions = conditions_when_refused(cause, previous.conditions, generation, utc_now())
        status = previous.model_copy(
            update={"observed_generation": generation, "conditions": conditions, "verdict": None}
        )
        await self._write_status(observed.server, status)
        for event in events.transitions(previous, status, same_image=False):
            await events.post(self._kube, observed.server, event)

    async def _write_status(self, server: Object, status: McpServerStatus) -> Object:
        """The only writer of statuses. It skips equal ones, and fails if the resource changed since it was read."""
        written = status.to_json()
        if written != server.get("status"):
            server = await self._kube.replace(MCP_SERVERS, server | {"status": written}, "status")
        metrics.FLEET.note(Owner.of(server).key, status)
        return server

    async def _roll_gateways(self, server: Object, status: McpServerStatus) -> None:
        """After the status, because admission checks a new gateway pod against it."""
        if status.policy is None or not status.policy.rollout_pending:
            return
        if self._config.roll_gateways:
            async for event in gateways.roll(self._kube, Owner.of(server), status.policy.digest):
                await events.post(self._kube, server, event)
        done = status.policy.model_copy(update={"rollout_pending": False})
        await self._write_status(server, status.model_copy(update={"policy": done}))
