from tollscan.controller.resync import Resync
from tollscan.controller.watches import WatchEvent
from tollscan.kube.resources import MCP_SERVERS


def event(version, name="notes"):
    return WatchEvent(MCP_SERVERS, "team", name, version, name, is_urgent=True)


def missed(resync, *listed, meanwhile=()):
    before = resync.snapshot()
    for event in meanwhile:
        resync.note(event)
    return [found.name for found in resync.compare(before, list(listed))]


def test_a_watch_that_keeps_up_has_missed_nothing():
    resync = Resync()
    resync.note(event("1"))
    assert missed(resync, event("1"), meanwhile=[event("2"), event("3", "newer")]) == []
    assert missed(resync, event("2"), event("3", "newer")) == []


def test_a_missed_deletion_is_reported_once():
    resync = Resync()
    resync.note(event("1"))
    assert [missed(resync), missed(resync), resync.is_stalled] == [["notes"], [], False]


def test_a_watch_is_stalled_when_it_stays_silent_from_one_list_to_the_next():
    resync = Resync()
    resync.note(event("1"))
    assert (missed(resync, event("2")), resync.is_stalled) == (["notes"], False)
    resync.note(event("2"))
    assert (missed(resync, event("3")), resync.is_stalled) == (["notes"], False)
    assert (missed(resync, event("3")), resync.is_stalled) == (["notes"], True)
