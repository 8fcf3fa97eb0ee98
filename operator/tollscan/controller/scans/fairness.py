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
class Ticket:
    request: ScanRequest
    since: float
    """When it began to wait, or to run."""
    obstacle: Cause | None = None
    obstacle_since: float = 0.0
    has_yielded: bool = False
    """It gave up a slot once. It now waits like a rescan, and takes no slot from a stuck scan in turn."""

    @property
    def namespace(self) -> str:
        return self.request.owner.namespace


def next_to_start(
    waiting: Collection[Ticket],
    running: Collection[Ticket],
    served: Mapping[str, float],
    now: float,
    patience: float = PATIENCE_SECONDS,
) -> Ticket:
    """New and edited resources go before routine rescans, but no namespace takes a second slot while one starves."""
    load = Counter(ticket.namespace for ticket in running)

    def order(ticket: Ticket) -> tuple[bool, bool, int, float, float]:
        slots, routine = load[ticket.namespace], ticket.request.routine or ticket.has_yielded
        needs_first_slot = not slots and (not routine or now - ticket.since >= patience)
        return not needs_first_slot, routine, slots, served.get(ticket.namespace, 0.0), ticket.since

    return min(waiting, key=order)


def stuck(
    waiting: Collection[Ticket], running: Collection[Ticket], now: float, patience: float = PATIENCE_SECONDS
) -> Ticket | None:
    """A scan whose pod does not start while others wait. It is redone later, since a node may be on its way."""
    if all(ticket.has_yielded for ticket in waiting):
        return None
    for ticket in running:
        if ticket.obstacle:
            may_be_pulling = ticket.obstacle.reason == Reason.POD_PENDING
            if now - ticket.obstacle_since >= patience * (_PULL_PATIENCE_FACTOR if may_be_pulling else 1):
                return ticket
    return None


def over_its_share(
    waiting: Collection[Ticket], running: Collection[Ticket], now: float, patience: float = PATIENCE_SECONDS
) -> Ticket | None:
    """The newest scan of a namespace that has several slots while another has waited for its first. It is redone."""
    load = Counter(ticket.namespace for ticket in running)
    namespace, slots = load.most_common(1)[0]
    newest = max((ticket for ticket in running if ticket.namespace == namespace), key=lambda ticket: ticket.since)
    starving = any(not load[ticket.namespace] and now - ticket.since >= patience for ticket in waiting)
    return newest if starving and slots > 1 and now - newest.since >= patience else None
