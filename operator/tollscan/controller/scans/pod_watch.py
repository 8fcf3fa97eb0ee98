"""Follow the one pod of a scan Job."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans import pod_state
from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import EVENTS, JOBS, PODS

TIMEOUT_REMEDY = "If it is only slow, raise spec.scan.timeout; on a busy node, lower the chart's scan.maxConcurrent"
JOB_UID_LABEL = "batch.kubernetes.io/controller-uid"
# The watch only hurries things along: a scan also ends correctly when it lags.
_POLL_SECONDS = 1.0
# A healthy pod is further along by then, so only stuck ones cost a look at the Events.
_HEALTHY_START_SECONDS = 3.0


class PodWatch:
    def __init__(self, kube: Kube, job: Object, changed: asyncio.Event) -> None:
        self._kube = kube
        self._job = job
        self._changed = changed
        self._namespace: str = job["metadata"]["namespace"]
        self._pod_uid: str | None = None

    async def started(self, deadline: float, on_wait: Callable[[Cause | None], None]) -> Object:
        """Return the pod once its containers run. `on_wait` is told what delays it, or None while it progresses."""
        expected_by = time.monotonic() + _HEALTHY_START_SECONDS
        while True:
            pod = await self._read_pod()
            if pod and (cause := pod_state.start_failure(pod)):
                raise ScanError(*cause)
            if pod and pod_state.has_started(pod):
                on_wait(None)
                return pod
            installing = pod is not None and pod_state.is_installing(pod)
            pending_cause = None if installing or time.monotonic() < expected_by else await self._pending_cause(pod)
            on_wait(pending_cause)
            if time.monotonic() >= deadline:
                step = "installing the package" if installing else "starting the scan pod"
                cause = pending_cause or Cause(Reason.TIMEOUT, f"time ran out while {step}")
                raise ScanError(cause.reason, f"{cause.message.rstrip('.')}. {TIMEOUT_REMEDY}")
            await self._next_change()

    async def ended(self, container: str) -> Object:
        """Wait for the container to end, and return its termination state."""
        while True:
            pod = await self._read_pod()
            if pod is None or pod["metadata"].get("deletionTimestamp"):
                raise ScanError(Reason.INTERRUPTED, "the scan pod was deleted")
            if termination := pod_state.termination(pod, container):
                return termination
            await self._next_change()

    async def _next_change(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
        self._changed.clear()

    async def _read_pod(self) -> Object | None:
        labelled = self._kube.each(PODS, self._namespace, labels=f"{JOB_UID_LABEL}={self._job['metadata']['uid']}")
        pods = [pod async for pod in labelled if pod_state.claims(pod, self._job)]
        if len(pods) > 1 or not all(pod_state.matches_template(pod, self._job) for pod in pods):
            raise ScanError(
                Reason.FOREIGN_POD,
                "a pod that is not the one asked for claims the scan Job; "
                "someone else made it, or an admission webhook rewrote its images or commands",
            )
        pod = pods[0] if pods else None
        uid = pod["metadata"]["uid"] if pod else None
        if self._pod_uid not in (None, uid):
            raise ScanError(Reason.INTERRUPTED, "the scan pod was deleted")
        self._pod_uid = uid
        return pod

    async def _pending_cause(self, pod: Object | None) -> Cause:
        if pod and (cause := pod_state.unschedulable(pod)):
            return cause
        if pod is None and await self._kube.get(JOBS, self._namespace, self._job["metadata"]["name"]) is None:
            raise ScanError(Reason.INTERRUPTED, "the scan Job was deleted")
        fields = f"involvedObject.uid={(pod or self._job)['metadata']['uid']},type=Warning"
        warnings = [event async for event in self._kube.each(EVENTS, self._namespace, fields=fields)]
        for event in warnings:
            if event["reason"] == "FailedCreate":
                raise ScanError(Reason.POD_REFUSED, event["message"])
            # A mount can also fail for a moment on a busy node, with another message.
            if event["reason"] == "FailedMount" and (cause := pod_state.missing_reference(event["message"])):
                raise ScanError(*cause)
        detail = warnings[-1]["message"] if warnings else "it may be pulling an image"
        return Cause(Reason.POD_PENDING, f"the scan pod has not started: {detail}")
