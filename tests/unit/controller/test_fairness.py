from dataclasses import replace

from tests.support.reports import make_spec
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Cause, Reason
from tollscan.controller.scans.fairness import QueuedScan, next_to_start, over_its_share, stuck
from tollscan.controller.scans.request import ScanRequest


def scan(path, since=0, routine=False, pending_cause=None):
    request = ScanRequest(Owner(*path.split("/"), path), "attempt", make_spec(), routine)
    return QueuedScan(request, since, pending_cause and Cause(pending_cause, "why"))


def test_an_edit_goes_before_older_rescans():
    edit = scan("a/edit", since=99)
    assert next_to_start([scan("a/old", routine=True), scan("b/old", routine=True), edit], [], {}, 100) is edit


def test_namespaces_take_turns():
    crowd, other = [scan(f"a/{n}") for n in range(5)], scan("b/late", since=9)
    assert next_to_start([*crowd, other], [scan("a/running")], {}, 10) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0}, 10) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0, "b": 6.0}, 10) is crowd[0]


def test_a_stream_of_edits_in_one_namespace_does_not_starve_anothers_rescans():
    edit, rescan, running = scan("a/edit"), scan("b/rescan", routine=True), [scan("a/running")]
    assert next_to_start([edit, rescan], running, {}, 5) is edit
    assert next_to_start([edit, rescan], running, {}, 20) is rescan


def test_a_pod_that_may_be_pulling_gets_longer_than_one_that_no_node_takes():
    pulling, homeless = scan("a/1", pending_cause=Reason.POD_PENDING), scan("a/2", pending_cause=Reason.UNSCHEDULABLE)
    running, fresh = [scan("a/0"), pulling, homeless], scan("b/1")
    assert [stuck([fresh], running, now) for now in (10, 20, 70)] == [None, homeless, pulling]


def test_patience_counts_from_the_pending_cause_and_not_from_a_long_install():
    installed = replace(scan("a/1", pending_cause=Reason.POD_PENDING), pending_since=75)
    assert stuck([scan("b/1")], [installed], 76) is None


def test_stuck_scans_do_not_take_slots_from_each_other_for_ever():
    yielded = replace(scan("a/1"), was_preempted=True)
    assert stuck([yielded], [scan("a/2", pending_cause=Reason.UNSCHEDULABLE)], 100) is None


def test_slow_scans_of_one_namespace_yield_one_slot_to_another():
    hogs, starving = [scan("a/1"), scan("a/2", since=1)], [scan("b/1", since=2)]
    assert over_its_share(starving, hogs, 10) is None
    assert over_its_share(starving, hogs, 20) is hogs[1]
    assert over_its_share([scan("a/3")], hogs, 20) is None
    assert over_its_share(starving, hogs[:1], 20) is None
