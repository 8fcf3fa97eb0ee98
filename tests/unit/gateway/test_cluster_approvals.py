import time

import pytest

from tests.support.memory_api import MemoryApi
from tests.support.relay import FORMS, YES, refusal_id, text_of
from tollscan.gateway.cluster.approvals import MAX_CALLER_BYTES, ClusterApprovals
from tollscan.kube.errors import ApiError

pytestmark = pytest.mark.anyio


@pytest.fixture
async def api(rig):
    api = MemoryApi()
    api.add("configmaps", {"metadata": {"namespace": "team", "name": "notes-approvals"}, "data": {"stray": "{"}})
    rig.approvals = ClusterApprovals(api, "team", "notes")
    await rig.start()
    return api


def failing(status, verbs, times=1_000):
    failures = iter(range(times))

    def fail(verb, plural, name):
        if verb in verbs and next(failures, None) is not None:
            raise ApiError(status, "injected")

    return fail


async def test_a_yes_runs_one_call_of_that_caller_within_five_minutes(rig, api, monkeypatch):
    client, other = await rig.client(), await rig.client(caller="other")
    refusal = await client.call("create_note")
    assert f"allow {refusal_id(refusal)} -n team --server notes`" in text_of(refusal)
    api.fail = failing(409, ["replace"], times=2)
    assert await rig.approvals.answer(refusal_id(refusal), "allowed")
    results = [await each.call("create_note") for each in (other, client, client)]
    assert ["isError" in result for result in results] == [True, False, True]

    await rig.approvals.answer(refusal_id(results[2]), "allowed")
    later = time.time() + 301
    monkeypatch.setattr(time, "time", lambda: later)
    assert refusal_id(await client.call("create_note")) and len(rig.server.calls) == 1


async def test_a_yes_that_cannot_be_spent_runs_nothing(rig, api):
    client = await rig.client()
    await rig.approvals.answer(refusal_id(await client.call("create_note")), "allowed")
    api.fail = failing(500, ["replace"])
    assert refusal_id(await client.call("create_note")) and rig.server.calls == []


async def test_without_the_api_server_a_form_still_works_and_a_refusal_says_why(rig, api):
    api.fail = failing(0, ["get"])
    assert "cannot be recorded: injected" in text_of(await (await rig.client()).call("create_note"))
    _, result = await (await rig.client(capabilities=FORMS)).call_and_answer("create_note", {}, YES)
    assert "isError" not in result


async def test_one_caller_cannot_fill_the_config_map(rig, api):
    greedy, other = await rig.client(), await rig.client(caller="other")
    assert "256 KiB" in text_of(await greedy.call("create_note", {"text": "x" * MAX_CALLER_BYTES}))
    await other.call("create_note")
    assert [question["caller"] for question in await rig.approvals.pending()] == ["other"]
