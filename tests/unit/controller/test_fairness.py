from dataclasses import replace

from tests.support.reports import make_spec
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.fairness import Ticket, next_to_start, over_its_share, stuck
from tollscan.controller.scans.request import ScanRequest


def ticket(path, since=0, routine=False, obstacle=None):
    request = ScanRequest(Owner(*path.split("/"), path), "attempt", make_spec(), routine)
    return Ticket(request, since, obstacle and Cause(obstacle, "why"))


def test_an_edit_goes_before_older_rescans():
    edit = ticket("a/edit", since=99)
    assert next_to_start([ticket("a/old", routine=True), ticket("b/old", routine=True), edit], [], {}, 100) is edit


def test_namespaces_take_turns():
    crowd, other = [ticket(f"a/{n}") for n in range(5)], ticket("b/late", since=9)
    assert next_to_start([*crowd, other], [ticket("a/running")], {}, 10) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0}, 10) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0, "b": 6.0}, 10) is crowd[0]


def test_a_stream_of_edits_in_one_namespace_does_not_starve_anothers_rescans():
    edit, rescan, running = ticket("a/edit"), ticket("b/rescan", routine=True), [ticket("a/running")]
    assert next_to_start([edit, rescan], running, {}, 5) is edit
    assert next_to_start([edit, rescan], running, {}, 20) is rescan


def test_a_pod_that_may_be_pulling_gets_longer_than_one_that_no_node_takes():
    pulling, homeless = ticket("a/1", obstacle=Reason.POD_PENDING), ticket("a/2", obstacle=Reason.UNSCHEDULABLE)
    running, fresh = [ticket("a/0"), pulling, homeless], ticket("b/1")
    assert [stuck([fresh], running, now) for now in (10, 20, 70)] == [None, homeless, pulling]


def test_patience_counts_from_the_obstacle_and_not_from_a_long_install():
    installed = replace(ticket("a/1", obstacle=Reason.POD_PENDING), obstacle_since=75)
    assert stuck([ticket("b/1")], [installed], 76) is None


def test_stuck_scans_do_not_take_slots_from_each_other_for_ever():
    yielded = replace(ticket("a/1"), has_yielded=True)
    assert stuck([yielded], [ticket("a/2", obstacle=Reason.UNSCHEDULABLE)], 100) is None


def test_slow_scans_of_one_namespace_yield_one_slot_to_another():
    hogs, starving = [ticket("a/1"), ticket("a/2", since=1)], [ticket("b/1", since=2)]
    assert over_its_share(starving, hogs, 10) is None
    assert over_its_share(starving, hogs, 20) is hogs[1]
    assert over_its_share([ticket("a/3")], hogs, 20) is None
    assert over_its_share(starving, hogs[:1], 20) is None
