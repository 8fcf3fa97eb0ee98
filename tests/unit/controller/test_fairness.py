from tests.support.reports import make_spec
from tollscan.controller.ownership import Owner
from tollscan.controller.scans.fairness import QueuedScan, next_to_start
from tollscan.controller.scans.request import ScanRequest


def scan(path, since=0, routine=False):
    return QueuedScan(ScanRequest(Owner(*path.split("/"), path), "attempt", make_spec(), routine), since)


def test_an_edit_goes_before_older_rescans():
    edit = scan("a/edit", since=99)
    assert next_to_start([scan("a/old", routine=True), scan("b/old", routine=True), edit], [], {}, 4) is edit


def test_namespaces_take_turns():
    crowd, other = [scan(f"a/{n}") for n in range(5)], scan("b/late", since=9)
    assert next_to_start([*crowd, other], [scan("a/running")], {}, 4) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0, "c": 6.0}, 4) is other
    assert next_to_start([*crowd, other], [], {"a": 5.0, "b": 6.0}, 4) is crowd[0]


def test_a_stream_of_edits_in_one_namespace_does_not_starve_anothers_rescans():
    rescan = scan("b/rescan", routine=True)
    assert next_to_start([scan("a/edit"), rescan], [], {"a": 5.0}, 1) is rescan


def test_the_last_slot_goes_only_to_a_namespace_that_has_none():
    running, own, other = [scan("a/1"), scan("a/2")], scan("a/3"), scan("b/1")
    assert next_to_start([own], running, {}, 4) is own
    assert next_to_start([own], running, {}, 3) is None
    assert next_to_start([own, other], running, {}, 3) is other
    assert next_to_start([own, other], running, {}, 2) is None
