"""Events: one for each change of status that a person would want to hear of, and none otherwise."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from tollscan.api.images import ImageReference
from tollscan.api.status import McpServerStatus
from tollscan.api.times import format_time, utc_now
from tollscan.controller.conditions import DRIFTED, EXPIRING, READY, RECONCILE_FAILED, RESCAN_FAILED, UNUSED_SETTINGS
from tollscan.controller.reasons import Reason
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import EVENTS

logger = logging.getLogger(__name__)

_WARNINGS = (DRIFTED, RESCAN_FAILED, RECONCILE_FAILED, EXPIRING, UNUSED_SETTINGS)


class Event(NamedTuple):
    reason: str
    message: str
    is_warning: bool


def transitions(before: McpServerStatus, after: McpServerStatus, same_image: bool) -> Iterator[Event]:
    """`same_image` says that both statuses are for the same image reference."""
    old = {condition.type: condition for condition in before.conditions}
    for condition in after.conditions:
        was = old.get(condition.type)
        if was and (was.status, was.reason, was.message) == (condition.status, condition.reason, condition.message):
            continue
        if condition.type == READY and not _is_progress(condition.reason, after):
            yield Event(condition.reason, condition.message, is_warning=condition.status != "True")
        elif condition.type in _WARNINGS and condition.status == "True":
            yield Event(condition.type, condition.message, is_warning=True)
    if before.baseline_fingerprint and after.baseline_fingerprint not in (None, before.baseline_fingerprint):
        yield Event("BaselineMoved", f"the baseline is now {after.baseline_fingerprint}", is_warning=False)
    if same_image and before.resolved_image and after.resolved_image not in (None, before.resolved_image):
        digest = ImageReference.parse(before.resolved_image).digest
        yield Event("ImageMoved", f"the image's tag moved from {digest} to {after.resolved_image}", is_warning=True)


def _is_progress(reason: str, status: McpServerStatus) -> bool:
    """Whether a reason only says that a scan is under way, which needs no Event."""
    return reason == Reason.SCANNING or (reason == Reason.POD_PENDING and status.last_failure is None)


async def post(kube: Kube, subject: Object, event: Event) -> None:
    """Log an Event and write it. A failure to write is only logged, since the status says the same."""
    metadata, now = subject["metadata"], format_time(utc_now())
    reference = {key: metadata.get(key) for key in ("namespace", "name", "uid")}
    details = {"object": f"{subject['kind']} {metadata['namespace']}/{metadata['name']}", "reason": event.reason}
    logger.log(logging.WARNING if event.is_warning else logging.INFO, "%s", event.message, extra=details)
    body = {
        "metadata": {"namespace": metadata["namespace"], "generateName": f"{metadata['name'][:50].rstrip('.-')}-"},
        "involvedObject": reference | {"apiVersion": subject["apiVersion"], "kind": subject["kind"]},
        "type": "Warning" if event.is_warning else "Normal",
        "reason": event.reason,
        "message": event.message,
        "source": {"component": "tollscan"},
        "firstTimestamp": now,
        "lastTimestamp": now,
        "count": 1,
    }
    try:
        await kube.create(EVENTS, body)
    except ApiError as error:
        if not is_about_a_deleted_namespace(error):
            logger.warning("could not write an Event", extra=details | {"error": error.message})


def is_about_a_deleted_namespace(error: ApiError) -> bool:
    return error.status == 403 and "because it is being terminated" in error.message
