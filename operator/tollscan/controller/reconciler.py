"""One pass over one McpServer: observe, plan, apply. It never asks why it was called."""

import asyncio
import logging
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from tollscan.analysis.ruleset import RULESET_DIGEST
from tollscan.api.digests import digest_json
from tollscan.api.spec import McpServerSpec
from tollscan.api.status import McpServerStatus
from tollscan.api.times import utc_now
from tollscan.controller import events, metrics, reloads
from tollscan.controller.archive import Archive
from tollscan.controller.config import OperatorConfig
from tollscan.controller.fallback import Progress, plan_fallback
from tollscan.controller.keyring import Keyring
from tollscan.controller.observed import Observed, interpret
from tollscan.controller.ownership import Owner
from tollscan.controller.plan import Context, Plan, plan
from tollscan.controller.policy_reports import write_report
from tollscan.controller.policy_status import PolicyTally
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.reload_check import ReloadCheck
from tollscan.controller.scans.queue import ScanQueue
from tollscan.controller.scans.request import Outcome
from tollscan.controller.serving.store import read_workload, write_workload
from tollscan.controller.source_refs import SourceRefs
from tollscan.controller.status import with_rollout_pending
from tollscan.controller.storage import Storage, StuckConfigMapError
from tollscan.kube.client import Kube, Object
from tollscan.kube.cluster_policies import InvalidPolicyError, read_policies, selecting
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import MCP_SERVERS, NAMESPACES, ObjectKey
from tollscan.verdict.errors import VerificationError

logger = logging.getLogger(__name__)
audit = logging.getLogger("tollscan.audit")

_MISSING_CRD_RECHECK = timedelta(minutes=5)
_DELETING = Cause(Reason.DELETING, "the McpServer is being deleted, and a finalizer holds it")


class _NamespaceIsTerminatingError(Exception):
    pass


class Reconciler:
    def __init__(
        self,
        kube: Kube,
        config: OperatorConfig,
        keyring: Keyring,
        scans: ScanQueue,
        clock: Callable[[], datetime] = utc_now,
    ) -> None:
        self._kube = kube
        self._config = config
        self._keyring = keyring
        self._scans = scans
        self._clock = clock
        self._ruleset = RULESET_DIGEST
        self._archive = Archive(kube, config.namespace)
        self._storage = Storage(kube, self._archive, keyring)
        self._reload_check = ReloadCheck(kube)
        self.policy_tally = PolicyTally()
        self.source_refs = SourceRefs(kube, config)

    async def reconcile(self, key: ObjectKey) -> datetime | None:
        """Bring one McpServer in line. Returns when to come back, if time alone will change something."""
        outcome = self._scans.outcome(key)
        try:
            # Nothing is cached: every read is of the present, and memory does not grow with the reports.
            server = await self._kube.get(MCP_SERVERS, *key)
        except ApiError:
            with suppress(ApiError, VerificationError):
                await self._close_by_record(key, outcome)
            raise
        if server is None:
            self.forget(key)
            return await self._archive.expire(key, self._clock())
        try:
            if server["metadata"].get("deletionTimestamp"):
                self.forget(key)
                await self._close(server)
                return None
            return await self._converge(server, outcome)
        except _NamespaceIsTerminatingError:
            self.forget(key)
            return None

    def forget(self, key: ObjectKey) -> None:
        self._scans.settle(key, self._scans.outcome(key))
        self._scans.want(key, None)
        metrics.FLEET.forget(key)
        self.policy_tally.forget(key)
        self.source_refs.forget(key)

    async def patrol(self, scopes: Collection[str | None], enqueue: Callable[[ObjectKey], None]) -> None:
        """Look at what no watch reports: the archived baselines, and the workloads that ask to be rolled."""
        await self._archive.find_changes(enqueue)
        if self._config.roll_gateways:
            await self._reload_check.run(scopes)

    async def _converge(self, server: Object, outcome: Outcome | None) -> datetime | None:
        """Store the record and the policy, then the status. Whatever goes wrong, the way out is through here."""
        progress, error = await self._try_to_store(server, outcome)
        if error:
            # Most errors pass at once, and closing a policy for one would restart its gateways twice.
            progress, error = await self._try_to_store(server, outcome)
        wanted = progress.wanted
        done = await self._fall_back(progress, _cause_of(error), outcome) if error else wanted
        assert done, "a reconcile without an error has a plan"
        is_recorded = False
        try:
            server = await self._write_status(server, done.status)
            is_recorded = error is None
        finally:
            if wanted:
                self._schedule(progress.observed.owner.key, wanted, outcome, is_recorded=is_recorded)
        if wanted and progress.is_stored and progress.is_bundle_stored:
            key = progress.observed.owner.key
            self.policy_tally.note(key, progress.cluster_policies, wanted.status.cluster_policies)
        await self._announce(progress.observed, server, done)
        if error:
            with suppress(ApiError):
                await self._report(progress.observed, done)
            raise error
        return await self._report(progress.observed, done)

    async def _report(self, observed: Observed, done: Plan) -> datetime | None:
        """Write the policy report, last, since its failure must close nothing. Returns when to come back."""
        reports = self._config.policy_reports
        judgement = done.publication.judgement if done.publication and done.status.verdict else None
        if not reports.enabled or await write_report(self._kube, reports.api, observed.owner, done.status, judgement):
            return done.wake_at
        retry_at = self._clock() + _MISSING_CRD_RECHECK
        return min(done.wake_at or retry_at, retry_at)

    async def _try_to_store(self, server: Object, outcome: Outcome | None) -> tuple[Progress, Exception | None]:
        progress = Progress(interpret(server, None, self._keyring.trusted))
        try:
            try:
                await self._storage.observe(progress, await self._translated(progress.observed))
            finally:
                await self._read_cluster_policies(progress)
            observed = progress.observed = await self._with_workload(progress.observed)
            context = self._context(observed, outcome)
            wanted = await asyncio.to_thread(plan, observed, progress.policy_maps, context)
            if wanted.config_maps or wanted.scan or wanted.events or wanted.serving.workload.wanted:
                await self._check_namespace(observed.owner.namespace)
            progress.wanted = await self._with_first_rollout(progress, wanted)
            await self._storage.write(progress, wanted, context.now)
            await write_workload(self._kube, observed.owner, wanted.serving.workload, observed.workload)
        except _NamespaceIsTerminatingError:
            raise
        except Exception as error:
            if isinstance(error, ApiError) and events.is_about_a_deleted_namespace(error):
                raise _NamespaceIsTerminatingError from None
            return progress, error
        return progress, None

    async def _translated(self, observed: Observed) -> McpServerSpec | Cause | None:
        """A followed resource that cannot be read stops scans, but no stricter setting or expiry."""
        try:
            return await self.source_refs.resolve(observed.owner.key, observed.written_spec)
        except ApiError as error:
            return Cause(Reason.SOURCE_NOT_FOUND, f"the resource in spec.sourceRef cannot be read: {error.message}")
        except Exception as error:
            logger.exception("could not translate a resource", extra={"mcpserver": str(observed.owner.key)})
            return _cause_of(error)

    async def _read_cluster_policies(self, progress: Progress) -> None:
        progress.cluster_policies = await read_policies(self._kube) if self._config.cluster_policies else []
        chosen = await selecting(self._kube, progress.cluster_policies, progress.observed.server)
        progress.observed = replace(progress.observed, cluster_policies=chosen)

    async def _with_workload(self, observed: Observed) -> Observed:
        if not self._config.manage_gateways:
            return observed
        is_wanted = bool(observed.spec and observed.spec.gateway)
        return replace(observed, workload=await read_workload(self._kube, observed.owner, is_wanted=is_wanted))

    def _context(self, observed: Observed, outcome: Outcome | None) -> Context:
        scan_delay = self._scans.pending_cause(observed.owner.key)
        return Context(self._config, self._keyring.signing, self._ruleset, self._clock(), outcome, scan_delay)

    async def _check_namespace(self, name: str) -> None:
        """Stop before re-creating what the deletion of a namespace has just removed."""
        with suppress(ApiError):
            namespace = await self._kube.get(NAMESPACES, None, name)
            if namespace is None or namespace["metadata"].get("deletionTimestamp"):
                raise _NamespaceIsTerminatingError

    async def _with_first_rollout(self, progress: Progress, wanted: Plan) -> Plan:
        """A re-created or restored McpServer has no policy in its status, yet a gateway may be running on one."""
        policy = wanted.status.policy
        if progress.observed.status.policy or policy is None or not self._config.roll_gateways:
            return wanted
        if digest_json(progress.policy_maps.get(policy.config_map_name, {}).get("data")) == policy.digest:
            return wanted
        with suppress(ApiError):
            if not await reloads.any_is_running(self._kube, progress.observed.owner):
                return wanted
        return replace(wanted, status=with_rollout_pending(wanted.status, True))

    async def _fall_back(self, progress: Progress, cause: Cause, outcome: Outcome | None) -> Plan:
        """Close each policy that is not known to be right. Returns the status that says so."""
        context = self._context(progress.observed, outcome)
        fallback = await asyncio.to_thread(plan_fallback, progress, cause, context)
        await self._storage.close(progress, fallback, context.now)
        return await asyncio.to_thread(plan_fallback, progress, cause, context) if progress.unwritable else fallback

    async def _close(self, server: Object) -> None:
        """Deny everything for a McpServer that is being deleted, since a finalizer can hold it past any expiry."""
        await self._check_namespace(server["metadata"]["namespace"])
        progress = Progress(interpret(server, None, self._keyring.trusted))
        with suppress(ApiError):
            await self._storage.read_policies(progress)
        fallback = await self._fall_back(progress, _DELETING, None)
        try:
            await self._announce(progress.observed, await self._write_status(server, fallback.status), fallback)
        except ApiError as error:
            if error.status != 404:
                raise

    async def _close_by_record(self, key: ObjectKey, outcome: Outcome | None) -> None:
        """While the McpServer cannot be read, close a policy that its record no longer supports."""
        progress = await self._storage.observe_by_record(key)
        if progress is None:
            return
        if outcome is None or isinstance(outcome.result, Cause):
            context = self._context(progress.observed, None)
            progress.wanted = await asyncio.to_thread(plan, progress.observed, progress.policy_maps, context)
        await self._fall_back(progress, Cause(Reason.API_ERROR, "the McpServer cannot be read"), None)

    def _schedule(self, key: ObjectKey, wanted: Plan, outcome: Outcome | None, *, is_recorded: bool) -> None:
        """Keep an outcome that could not be recorded for the next pass, but let it hold up no later scan."""
        if is_recorded or wanted.scan:
            self._scans.settle(key, outcome)
        self._scans.want(key, wanted.scan)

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
        """Roll them after the status is written, because admission checks a new gateway pod against it."""
        if status.policy is None or not status.policy.rollout_pending:
            return
        if self._config.roll_gateways:
            async for event in reloads.roll(self._kube, Owner.of(server), status.policy.digest):
                await events.post(self._kube, server, event)
        await self._write_status(server, with_rollout_pending(status, False))


def _cause_of(error: Exception) -> Cause:
    if isinstance(error, StuckConfigMapError):
        return Cause(Reason.CONFIG_MAP_STUCK, str(error))
    if isinstance(error, InvalidPolicyError):
        return Cause(Reason.INVALID_CLUSTER_POLICY, str(error))
    if isinstance(error, ApiError):
        return Cause(Reason.WRITE_REFUSED if error.is_refusal else Reason.API_ERROR, error.message)
    return Cause(Reason.INTERNAL_ERROR, f"the operator failed with {type(error).__name__}, which is a bug; see its log")
