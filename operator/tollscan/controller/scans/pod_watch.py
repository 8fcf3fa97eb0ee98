"""Following the one pod of a scan Job."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from tollscan.controller.reasons import Cause, Reason, ScanError
from tollscan.controller.scans import pod_state
from tollscan.kube.client import Kube, Object
from tollscan.kube.resources import EVENTS, JOBS, PODS

JOB_UID_LABEL = "batch.kubernetes.io/controller-uid"
# The watch only hurries things along: a scan also ends correctly when it lags.
_POLL_SECONDS = 1.0
# A healthy pod is further along by then, so only stuck ones cost a look at the Events.
_PATIENCE_SECONDS = 3.0
_FATAL_EVENTS = {"FailedCreate": Reason.POD_REFUSED, "FailedMount": Reason.CONTAINER_CONFIG_ERROR}


class PodWatch:
    def __init__(self, kube: Kube, job: Object, changed: asyncio.Event) -> None:
        self._kube = kube
        self._job = job
        self._changed = changed
        self._namespace: str = job["metadata"]["namespace"]
        self._pod_uid: str | None = None

    async def started(self, deadline: float, on_wait: Callable[[Cause | None], None]) -> Object:
        """The pod, once its containers run. `on_wait` hears what holds it up, and None while it makes progress."""
        patient_until = time.monotonic() + _PATIENCE_SECONDS
        while True:
            pod = await self._look()
            if pod and (cause := pod_state.start_failure(pod)):
                raise ScanError(*cause)
            if pod and pod_state.has_started(pod):
                on_wait(None)
                return pod
            installing = pod is not None and pod_state.is_installing(pod)
            pending_cause = None if installing or time.monotonic() < patient_until else await self._pending_cause(pod)
            on_wait(pending_cause)
            if time.monotonic() >= deadline:
                step = "installing the package" if installing else "starting the scan pod"
                raise ScanError(*pending_cause or (Reason.TIMEOUT, f"{step} took longer than spec.scan.timeout"))
            await self._next_change()

    async def ended(self, container: str) -> Object:
        """How the container ended, once it has."""
        while True:
            pod = await self._look()
            if pod is None or pod["metadata"].get("deletionTimestamp"):
                raise ScanError(Reason.INTERRUPTED, "the scan pod was deleted")
            if termination := pod_state.termination(pod, container):
                return termination
            await self._next_change()

    async def _next_change(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._changed.wait(), _POLL_SECONDS)
        self._changed.clear()

    async def _look(self) -> Object | None:
        labelled = self._kube.each(PODS, self._namespace, labels=f"{JOB_UID_LABEL}={self._job['metadata']['uid']}")
        pods = [pod async for pod in labelled if pod_state.claims(pod, self._job)]
        if len(pods) > 1 or not all(pod_state.matches_template(pod, self._job) for pod in pods):
            raise ScanError(
                Reason.FOREIGN_POD,
                "a pod that is not the one asked for claims the scan Job; "
                "someone else made it, or an admission webhook rewrote its images or commands",
            )
        pod = pods[0] if pods else None
        uid = pod and pod["metadata"]["uid"]
        if self._pod_uid not in (None, uid):
            raise ScanError(Reason.INTERRUPTED, "the scan pod was deleted")
        self._pod_uid = uid or None
        return pod

    async def _pending_cause(self, pod: Object | None) -> Cause:
        if pod and (cause := pod_state.unschedulable(pod)):
            return cause
        if pod is None and await self._kube.get(JOBS, self._namespace, self._job["metadata"]["name"]) is None:
            raise ScanError(Reason.INTERRUPTED, "the scan Job was deleted")
        fields = f"involvedObject.uid={(pod or self._job)['metadata']['uid']},type=Warning"
        warnings = [event async for event in self._kube.each(EVENTS, self._namespace, fields=fields)]
        for event in warnings:
            # A mount can also fail for a moment on a busy node.
            is_fatal = event["reason"] == "FailedCreate" or "not found" in event["message"]
            if is_fatal and (reason := _FATAL_EVENTS.get(event["reason"])):
                raise ScanError(reason, event["message"])
        detail = warnings[-1]["message"] if warnings else "it may be pulling an image"
        return Cause(Reason.POD_PENDING, f"the scan pod has not started: {detail}")
