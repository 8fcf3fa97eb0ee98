import asyncio

import pytest

from tollscan.admission.certificates import ServingContext
from tollscan.admission.endpoints import DEAD_SECONDS, STALE_SECONDS, Health
from tollscan.admission.feed import Feed
from tollscan.kube.errors import ApiError
from tollscan.kube.kinds import CONFIG_MAPS


def item(name, version="1"):
    return {"metadata": {"namespace": "team", "name": name, "resourceVersion": version}}


class Script:
    """Plays the API server for one feed."""

    def __init__(self, *names):
        self.names, self.lists, self.watched_from, self.seen, self.now = names, 0, [], {}, 0
        self.feed = Feed(self, CONFIG_MAPS, None, self.seen.__setitem__, clock=lambda: self.now)

    async def pages(self, *_, **__):
        self.lists += 1
        for name in self.names:
            yield {"metadata": {"resourceVersion": f"list-{self.lists}"}, "items": [item(name)]}

    async def watch(self, _kind, _namespace, version, **_):
        self.watched_from.append(version)
        for event in self.events:
            if isinstance(event, Exception):
                raise event
            yield event

    def follow(self, *events):
        self.events = events
        asyncio.run(self.feed.follow())
        return sorted(name for (_, name), found in self.seen.items() if found)


def test_a_watch_resumes_where_the_last_one_ended():
    script = Script("a", "b")
    bookmark = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "9"}}}
    changes = {"type": "ADDED", "object": item("c")}, {"type": "DELETED", "object": item("a")}
    assert script.follow(*changes, bookmark) == ["b", "c"]
    with pytest.raises(ApiError):
        script.follow(ApiError(0, "connection lost"))
    script.follow()
    assert (script.lists, script.watched_from) == (1, ["list-1", "9", "9"])


def test_what_vanished_during_a_gap_is_forgotten():
    script = Script("a", "b")
    script.follow(ApiError(410, "too old"))
    script.names = ["b"]
    assert script.follow() == ["b"]


def test_health_follows_the_last_contact():
    script, context = Script("a"), ServingContext()
    health = Health([script.feed], context)
    assert health.why_not_ready() == "no certificate yet"
    context.identity = "any"
    assert health.why_not_ready() == "the cache is not current"
    script.follow()
    assert health.why_not_ready() is None
    script.now = 20
    with pytest.raises(ApiError):
        script.follow(ApiError(0, "no answer"))
    script.now = STALE_SECONDS
    assert not health.cache_is_current() and health.why_not_ready() and not health.why_not_alive()
    script.now = DEAD_SECONDS + 1
    assert health.why_not_alive()
    script.follow()
    assert health.why_not_ready() is health.why_not_alive() is None


def test_after_an_outage_the_cache_is_current_before_any_watch_ends():
    script = Script("a")
    script.follow()
    script.now = STALE_SECONDS
    with pytest.raises(ApiError):
        script.follow(ApiError(0, "cut off before its end"))
    assert script.feed.silence == 0
