"""Answer AdmissionReviews. The chart sends each kind of namespace to its own hook."""

import base64
import json
import logging
from collections.abc import Callable, Collection, Sequence
from functools import partial

from prometheus_client import Counter

from tollscan.admission.decision import AdmissionDecision, decide
from tollscan.admission.pods import Pod
from tollscan.admission.recheck import Rechecker
from tollscan.admission.refusals import Refusal
from tollscan.api.names import SERVER_LABEL
from tollscan.api.times import utc_now
from tollscan.kube.client import Object
from tollscan.model.printable import printable

logger = logging.getLogger(__name__)

_REFUSALS = Counter("tollscan_admission_refusals", "Reasons given for refusing, or warning.", ["hook", "reason"])
_MAX_MESSAGES = 5
_MAX_MESSAGE_LENGTH = 800

_CACHE_NOT_CURRENT = Refusal(
    "CacheNotCurrent",
    "the tollscan webhook is out of touch with the API server, so it cannot tell which verdicts hold. "
    "Try again, and if it lasts, read the log of Deployment tollscan-webhook.",
)


class Reviewer:
    def __init__(
        self, rechecker: Rechecker, is_current: Callable[[str], bool], namespaces: Collection[str] = ()
    ) -> None:
        """With `namespaces`, everything elsewhere is admitted."""
        self._rechecker, self._is_current, self._namespaces = rechecker, is_current, namespaces

    async def pin(self, request: Object) -> Object:
        """Pin scanned tags to their digests. Only `enforce` refuses, after every mutating hook has run."""
        pod, old = _pods(request)
        pod = pod.changes_since(old) if old else pod
        if all("@" in container.image for container in pod.containers):
            return {"allowed": True}
        decision = await self._decide(pod, as_if_pinned=True)
        if not decision.pins:
            return {"allowed": True}
        patch = [{"op": "replace", "path": path, "value": image} for path, image in decision.pins.items()]
        encoded = base64.b64encode(json.dumps(patch).encode()).decode()
        return {"allowed": True, "patchType": "JSONPatch", "patch": encoded}

    async def enforce(self, request: Object) -> Object:
        decision = await self._check_pod(request, enforced=True)
        if not decision.refusals:
            return {"allowed": True, "warnings": _lines("tollscan: ", decision.notes)}
        _record("enforce", request, decision)
        message = " ".join(_lines("", decision.refusals))
        return {"allowed": False, "status": {"code": 403, "reason": "Forbidden", "message": message}}

    async def warn(self, request: Object) -> Object:
        decision = await self._check_pod(request, enforced=False)
        _record("warn", request, decision)
        return _warning("tollscan would refuse this pod: ", decision)

    async def workload(self, request: Object) -> Object:
        decision = await self._decide(Pod.of_workload(request["namespace"], request["object"]), as_if_pinned=True)
        _record("workload", request, decision)
        return _warning("tollscan does not accept its pods yet: ", decision)

    async def _check_pod(self, request: Object, *, enforced: bool) -> AdmissionDecision:
        pod, old = _pods(request)
        if old and old.server_label == pod.server_label:
            pod = pod.changes_since(old)
            if not pod.containers:
                return AdmissionDecision()
        elif old and old.server_label is not None and self._acts_in(pod.namespace):
            # Were it allowed, the next update could change the image unchecked.
            message = f"the label {SERVER_LABEL} cannot be changed or removed. Delete the pod and create another."
            return AdmissionDecision((Refusal("LabelChanged", message),))
        return await self._decide(pod, as_if_pinned=not enforced, may_wait=enforced)

    async def _decide(self, pod: Pod, *, as_if_pinned: bool, may_wait: bool = False) -> AdmissionDecision:
        if not self._acts_in(pod.namespace) or (pod.server_label is None and not pod.config_maps):
            return AdmissionDecision()
        if not self._is_current(pod.namespace):
            return AdmissionDecision((_CACHE_NOT_CURRENT,))
        judge = partial(decide, pod, as_if_pinned=as_if_pinned)
        return await self._rechecker.decide(pod, lambda facts: judge(facts, utc_now()), may_wait=may_wait)

    def _acts_in(self, namespace: str) -> bool:
        return not self._namespaces or namespace in self._namespaces


def _pods(request: Object) -> tuple[Pod, Pod | None]:
    namespace, old = request["namespace"], request.get("oldObject")
    return Pod.read(namespace, request["object"]), Pod.read(namespace, old) if old else None


def _lines(prefix: str, messages: Sequence[object]) -> list[str]:
    lines = [prefix + printable(str(message), _MAX_MESSAGE_LENGTH) for message in messages[:_MAX_MESSAGES]]
    if len(messages) > _MAX_MESSAGES:
        lines.append(f"{prefix}And {len(messages) - _MAX_MESSAGES} more.")
    return lines


def _warning(prefix: str, decision: AdmissionDecision) -> Object:
    return {"allowed": True, "warnings": _lines(prefix, decision.refusals) or _lines("tollscan: ", decision.notes)}


def _record(hook: str, request: Object, decision: AdmissionDecision) -> None:
    if not decision.refusals:
        return
    for reason in {refusal.reason for refusal in decision.refusals}:
        _REFUSALS.labels(hook, reason).inc()
    metadata = request["object"].get("metadata") or {}
    details = {
        "hook": hook,
        "namespace": request["namespace"],
        "object": metadata.get("name") or metadata.get("generateName"),
        "refusals": _lines("", decision.refusals),
    }
    logger.info("refused" if hook == "enforce" else "warned", extra=details)
