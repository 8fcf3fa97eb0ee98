import asyncio

import pytest

from tollscan.admission.certificates import ServingContext
from tollscan.admission.health import WebhookHealth
from tollscan.kube.errors import ApiError
from tollscan.kube.informer import Informer
from tollscan.kube.resources import CONFIG_MAPS


def item(name, version="1"):
    return {"metadata": {"namespace": "team", "name": name, "resourceVersion": version}}


class Script:
    """Plays the API server for one informer. An event that is a number is that many seconds passing."""

    def __init__(self, *names):
        self.names, self.lists, self.watched_from, self.seen, self.now = names, 0, [], {}, 0
        self.informer = Informer(self, CONFIG_MAPS, None, self.deliver, clock=lambda: self.now)

    def deliver(self, key, found):
        if found and "unreadable" in found:
            raise ValueError
        self.seen[key] = found

    async def pages(self, *_, **__):
        self.lists += 1
        for name in self.names:
            yield {"metadata": {"resourceVersion": f"list-{self.lists}"}, "items": [item(name)]}

    async def watch(self, _resource, _namespace, version, **_):
        self.watched_from.append(version)
        for event in self.events:
            if isinstance(event, BaseException):
                raise event
            if isinstance(event, int):
                self.now += event
            else:
                yield event

    def follow(self, *events):
        self.events = events
        asyncio.run(self.informer.follow())
        return sorted(name for (_, name), found in self.seen.items() if found)


def test_a_watch_resumes_where_the_last_one_ended():
    script = Script("a", "b")
    bookmark = {"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "9"}}}
    changes = {"type": "ADDED", "object": item("c")}, {"type": "DELETED", "object": item("a")}
    assert script.follow(*changes, bookmark) == ["b", "c"]
    script.follow()
    assert (script.lists, script.watched_from) == (1, ["list-1", "9"])


def test_what_vanished_during_a_gap_is_forgotten():
    script = Script("a", "b")
    script.follow(ApiError(410, "too old"))
    script.names = ["b"]
    assert script.follow() == ["b"]


@pytest.mark.parametrize("fault", [ApiError(0, "lost"), ApiError(500, "broken"), ValueError(), {"type": "ADDED"}])
def test_any_error_is_followed_by_a_new_list(fault, monkeypatch):
    monkeypatch.setattr("random.uniform", lambda *_: 0)
    script = Script("a")
    script.events = [fault]

    async def run_until_listed_again():
        running = asyncio.create_task(script.informer.run())
        while len(script.watched_from) < 2 and not running.done():  # noqa: ASYNC110
            await asyncio.sleep(0)
        running.cancel()

    asyncio.run(run_until_listed_again())
    assert script.watched_from == ["list-1", "list-2"]


def test_an_object_that_cannot_be_read_is_forgotten_and_the_others_still_arrive():
    unreadable = {"type": "MODIFIED", "object": item("a") | {"unreadable": True}}
    assert Script("a").follow(unreadable, {"type": "ADDED", "object": item("b")}) == ["b"]


def test_answers_that_arrive_late_do_not_make_the_cache_younger():
    script = Script("a")
    script.follow(80, {"type": "ADDED", "object": item("b")}, 5)
    assert script.informer.age == 85


def test_the_webhooks_health_follows_the_caches_age():
    script, context = Script("a"), ServingContext()
    health = WebhookHealth(context, 90, [script.informer])
    assert health.why_not_ready() == "no certificate yet"
    context.credentials = "any"
    assert health.why_not_ready() == "the cache is not current"
    script.follow(15)
    with pytest.raises(ApiError):
        script.follow(74, ApiError(0, "no answer"))
    assert health.why_not_ready() is None
    script.now = 90
    assert not health.cache_is_current() and health.why_not_ready() and not health.why_not_alive()
    script.now = 301
    assert health.why_not_alive()
    with pytest.raises(ApiError):
        script.follow(ApiError(0, "cut off after the list"))
    assert health.why_not_ready() is health.why_not_alive() is None


def test_a_resource_that_may_be_absent_is_empty_without_its_crd(monkeypatch):
    async def missing(*_, **__):
        raise ApiError(404, "the server could not find the requested resource")
        yield

    monkeypatch.setattr("random.uniform", lambda *_: 0)
    script = Script("a")
    script.informer = Informer(script, CONFIG_MAPS, None, script.deliver, may_be_absent=True)
    assert script.follow(ApiError(410, "too old")) == ["a"]
    script.pages = missing
    script.informer.synced.clear()

    async def run_until_synced():
        running = asyncio.create_task(script.informer.run())
        await script.informer.synced.wait()
        running.cancel()

    asyncio.run(run_until_synced())
    assert list(script.seen.values()) == [None]
