"""Honest HTTP servers that are busy, or that lose a session."""

import email.utils
import itertools
import time

import pytest

from tests.support.discovery import NOTES, refusal, scan_channel, scan_url, serving
from tests.support.scripted_http import EVENTS, JSON, legacy_sse, serve, streamable
from tollscan.discovery.deadline import Deadline


@pytest.fixture
def pauses(monkeypatch):
    """The waits that the scan asks for, which take no time."""
    asked, pause = [], Deadline.pause

    async def record(deadline, seconds):
        asked.append(seconds)
        return await pause(deadline, 0 if seconds < deadline.remaining else seconds)

    monkeypatch.setattr(Deadline, "pause", record)
    return asked


def failing(method, answers, usual):
    """A route that gives these answers to `method`, and the usual one in place of None and afterwards."""
    answers = iter(answers)

    def route(request):
        answer = next(answers, None) if request.message.get("method") == method else None
        return answer or usual(request)

    return route


@pytest.mark.parametrize("method", ["initialize", "notifications/initialized", "tools/list"])
@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_given_the_time_that_it_asks_for(pauses, status, method):
    answers = [(status, {"Retry-After": "7"}, b""), (status, {}, b"")]
    with serve({"POST /": failing(method, answers, streamable(NOTES))}) as site:
        assert scan_url(site.url) == scan_channel(serving(NOTES))
    assert pauses == [7, 0.5]


def test_retry_after_may_be_a_date_and_applies_to_sse(pauses):
    routes = legacy_sse(NOTES)
    busy = (429, {"Retry-After": email.utils.formatdate(time.time() + 100, usegmt=True)}, b"")
    routes["POST /messages"] = failing("tools/list", [busy], routes["POST /messages"])
    with serve(routes) as site:
        assert scan_url(f"{site.url}/sse", timeout=200).tools == NOTES["tools"]
    assert 50 < pauses[0] <= 100


def test_a_wait_past_the_time_limit_is_a_gap_that_names_the_status():
    with serve({"POST /": failing("prompts/list", [(429, {"Retry-After": "3600"}, b"")], streamable(NOTES))}) as site:
        surface = scan_url(site.url)
    assert (surface.tools, "HTTP 429" in surface.gaps[0].cause) == (NOTES["tools"], True)


@pytest.mark.parametrize(
    "lost",
    [
        (404, {}, b""),
        (400, JSON, {"jsonrpc": "2.0", "id": None, "error": {"code": -32000, "message": "No valid session ID"}}),
        (200, EVENTS, b": bye\n\n"),
    ],
)
def test_a_session_that_is_lost_between_pages_is_opened_again(lost):
    with serve({"POST /": failing("tools/list", [None, lost], streamable(NOTES, "--page-size", "2"))}) as site:
        assert scan_url(site.url) == scan_channel(serving(NOTES))
    assert [(request.message or {}).get("method") for request in site.requests].count("initialize") == 2


def test_a_session_that_is_always_lost_is_named():
    with serve({"POST /": failing("tools/list", itertools.repeat((404, {}, b"")), streamable(NOTES))}) as site:
        assert "no longer knows the session" in refusal(scan_url, site.url).message


def test_instructions_of_a_lost_session_are_kept():
    first = streamable(NOTES | {"instructions": "Earlier."})
    later = failing("tools/list", [(404, {}, b"")], streamable(NOTES))
    with serve({"POST /": lambda request: (first if len(site.requests) == 1 else later)(request)}) as site:
        assert scan_url(site.url).document["instructions (withdrawn)"] == "Earlier."
