"""Create a scan Job, scan in it, and delete it whatever happened."""

import asyncio
import logging
import time
from collections.abc import Callable

from tollscan.api import names
from tollscan.api.times import parse_duration, utc_now
from tollscan.controller.config import JobConfig
from tollscan.controller.ownership import controller_of, owner_name
from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans import pod_state
from tollscan.controller.scans.isolation import is_cut_off, isolate
from tollscan.controller.scans.job import GRACE_SECONDS, build_job, new_job_name
from tollscan.controller.scans.pod_watch import PodWatch
from tollscan.controller.scans.request import ScanRequest
from tollscan.controller.scans.scanner_inputs import instructions_for
from tollscan.controller.scans.session import ScanSession
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import JOBS, NAMESPACES
from tollscan.verdict.scan import ENGINE, Scan

logger = logging.getLogger(__name__)

SCAN_SELECTOR = f"{names.ROLE_LABEL}={names.SCAN_ROLE}"


class JobRunner:
    def __init__(self, kube: Kube, config: JobConfig) -> None:
        self._kube = kube
        self._config = config
        self._pod_changed: dict[str, asyncio.Event] = {}
        """By Job name, from before the Job is created until it is gone."""

    def notice_pod(self, job_name: str) -> None:
        if changed := self._pod_changed.get(job_name):
            changed.set()

    async def sweep(self, scope: str | None) -> None:
        """Delete the scan Jobs that this process is not running. Their results would not be believed."""
        async for job in self._kube.each(JOBS, scope, labels=SCAN_SELECTOR, metadata_only=True):
            metadata = job["metadata"]
            if controller_of(metadata) and owner_name(metadata) and metadata["name"] not in self._pod_changed:
                await self._kube.delete(JOBS, metadata["namespace"], metadata["name"], uid=metadata["uid"])

    async def run(self, request: ScanRequest, on_wait: Callable[[Cause | None], None]) -> Scan:
        """Scan, and return or raise only once the Job is gone, so that the caller's count of Jobs is never too low."""
        try:
            return await self._run_job(request, on_wait)
        except ScanError:
            if await self._is_terminating(request.owner.namespace):
                raise ScanError(Reason.DELETING, "the namespace is being deleted") from None
            raise

    async def _is_terminating(self, name: str) -> bool:
        try:
            namespace = await self._kube.get(NAMESPACES, None, name)
        except ApiError:
            return False
        return namespace is None or "deletionTimestamp" in namespace["metadata"]

    async def _run_job(self, request: ScanRequest, on_wait: Callable[[Cause | None], None]) -> Scan:
        name = new_job_name(request.owner)
        self._pod_changed[name] = asyncio.Event()
        creating = asyncio.create_task(self._create(name, request))
        try:
            # Shielded, because a create that is abandoned halfway may land after the delete.
            return await self._scan(await asyncio.shield(creating), request, on_wait)
        except ApiError as error:
            raise ScanError(Reason.INTERRUPTED, f"the scan was cut off: {error.message}") from None
        finally:
            removing = asyncio.create_task(self._remove(request.owner.namespace, name, creating))
            try:
                await asyncio.shield(removing)
            finally:
                await removing

    async def _create(self, name: str, request: ScanRequest) -> Object:
        try:
            if request.spec.isolated:
                await isolate(self._kube, request.owner)
            return await self._kube.create(JOBS, build_job(name, request.owner, request.spec, self._config))
        except ApiError as error:
            if error.is_refusal:
                raise ScanError(Reason.JOB_REFUSED, error.message) from None
            raise

    async def _remove(self, namespace: str, name: str, creating: asyncio.Task[Object]) -> None:
        await asyncio.gather(creating, return_exceptions=True)
        while True:
            try:
                await self._kube.delete(JOBS, namespace, name)
                break
            except ApiError as error:
                logger.warning("could not delete a scan Job", extra={"job": name, "error": error.message})
                if error.is_refusal:
                    break
                await asyncio.sleep(1)
        del self._pod_changed[name]

    async def _scan(self, job: Object, request: ScanRequest, on_wait: Callable[[Cause | None], None]) -> Scan:
        spec, namespace = request.spec, request.owner.namespace
        deadline = time.monotonic() + parse_duration(spec.scan.timeout).total_seconds()
        claims_isolation = spec.isolated and self._config.network_policy_enforced
        labels = job["spec"]["template"]["metadata"]["labels"]
        cut_off = claims_isolation and await is_cut_off(self._kube, namespace, labels)

        watch = PodWatch(self._kube, job, self._pod_changed[job["metadata"]["name"]])
        pod = await watch.started(deadline, on_wait)
        remaining = max(1.0, deadline - time.monotonic())
        instructions = instructions_for(spec, self._config.ca_bundle, remaining)
        # It ends before the Job's own deadline, which would take the pod away with no cause given.
        scanned = await ScanSession(self._kube, watch, pod, instructions, on_wait).run(remaining + GRACE_SECONDS - 5)

        cut_off = cut_off and await is_cut_off(self._kube, namespace, pod["metadata"]["labels"])
        return Scan(
            report=scanned.report,
            scanned_at=utc_now().replace(microsecond=0),
            engine=ENGINE,
            started_process=spec.url is None,
            transport=scanned.transport,
            image=spec.image,
            image_digest=pod_state.image_digest(pod, spec.image) if spec.image else None,
            package_version=pod_state.package_version(pod),
            env_from_names=scanned.env_from_names,
            egress_posture="no_network" if cut_off else None,
            pins=scanned.pins,
        )
