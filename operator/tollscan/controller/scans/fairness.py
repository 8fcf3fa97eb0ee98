"""Choose the scan that starts next. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tollscan.controller.reasons import Cause
from tollscan.controller.scans.request import ScanRequest


@dataclass
class QueuedScan:
    request: ScanRequest
    since: float
    """When it began to wait, or to run."""
    pending_cause: Cause | None = None

    @property
    def namespace(self) -> str:
        return self.request.owner.namespace


def next_to_start(
    waiting: Collection[QueuedScan], running: Collection[QueuedScan], last_started: Mapping[str, float], limit: int
) -> QueuedScan | None:
    """Return the scan that may take a slot, if any. `last_started` has the time of each namespace's last turn.

    Namespaces take turns, and new and edited resources go before routine rescans. The last free slot goes only to a
    namespace that holds none, so that one namespace's slow scans cannot shut the others out.
    """
    slots = Counter(scan.namespace for scan in running)
    free = limit - len(running)
    eligible = [scan for scan in waiting if free > (1 if slots[scan.namespace] else 0)]
    previous = max(last_started, key=last_started.__getitem__, default=None)

    def order(scan: QueuedScan) -> tuple[int, bool, bool, float, float]:
        namespace = scan.namespace
        return slots[namespace], namespace == previous, scan.request.routine, last_started.get(namespace, 0), scan.since

    return min(eligible, key=order, default=None)
