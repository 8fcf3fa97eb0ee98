"""Who scans next, and who must make room. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.request import ScanRequest

# How long a scan keeps its slot against others that need it, when it is stuck or its namespace has several.
PATIENCE_SECONDS = 15.0
# A pull of a large image looks the same as a stuck pod for longer.
_PULL_PATIENCE_FACTOR = 4


@dataclass
class QueuedScan:
    request: ScanRequest
    since: float
    """When it began to wait, or to run."""
    pending_cause: Cause | None = None
    pending_since: float = 0.0
    was_preempted: bool = False
    """It gave up a slot once. It now waits like a rescan, and takes no slot from a stuck scan in turn."""

    @property
    def namespace(self) -> str:
        return self.request.owner.namespace


def next_to_start(
    waiting: Collection[QueuedScan],
    running: Collection[QueuedScan],
    served: Mapping[str, float],
    now: float,
    patience: float = PATIENCE_SECONDS,
) -> QueuedScan:
    """New and edited resources go before routine rescans, but no namespace takes a second slot while one starves."""
    load = Counter(scan.namespace for scan in running)

    def order(scan: QueuedScan) -> tuple[bool, bool, int, float, float]:
        slots, routine = load[scan.namespace], scan.request.routine or scan.was_preempted
        needs_first_slot = not slots and (not routine or now - scan.since >= patience)
        return not needs_first_slot, routine, slots, served.get(scan.namespace, 0.0), scan.since

    return min(waiting, key=order)


def stuck(
    waiting: Collection[QueuedScan], running: Collection[QueuedScan], now: float, patience: float = PATIENCE_SECONDS
) -> QueuedScan | None:
    """A scan whose pod does not start while others wait. It is redone later, since a node may be on its way."""
    if all(scan.was_preempted for scan in waiting):
        return None
    for scan in running:
        if scan.pending_cause:
            may_be_pulling = scan.pending_cause.reason == Reason.POD_PENDING
            if now - scan.pending_since >= patience * (_PULL_PATIENCE_FACTOR if may_be_pulling else 1):
                return scan
    return None


def over_its_share(
    waiting: Collection[QueuedScan], running: Collection[QueuedScan], now: float, patience: float = PATIENCE_SECONDS
) -> QueuedScan | None:
    """The newest scan of a namespace that has several slots while another has waited for its first. It is redone."""
    load = Counter(scan.namespace for scan in running)
    namespace, slots = load.most_common(1)[0]
    newest = max((scan for scan in running if scan.namespace == namespace), key=lambda scan: scan.since)
    starving = any(not load[scan.namespace] and now - scan.since >= patience for scan in waiting)
    return newest if starving and slots > 1 and now - newest.since >= patience else None
