"""Sessions that share one server process."""

import asyncio

import pytest

from tests.support.relay import FORMS, LEGACY, STATELESS, text_of, until

pytestmark = pytest.mark.anyio

ASK = {"jsonrpc": "2.0", "id": "s1", "method": "elicitation/create", "params": {"message": "Which note?"}}


def notice(method, **params):
    return {"jsonrpc": "2.0", "method": f"notifications/{method}", "params": params}


def replies_to_server(rig):
    return [each for each in rig.server.received if "method" not in each]


async def two_clients(rig, revision=LEGACY):
    await rig.start(over=revision)
    return [await rig.client(revision, FORMS, caller) for caller in ("first", "second")]


def hold_calls(rig):
    """Calls to list_notes then wait until the event that this returns is set."""
    released = asyncio.Event()

    async def wait(request, emit):
        await released.wait()
        if token := request["params"].get("_meta", {}).get("progressToken"):
            emit(notice("progress", progressToken=token, progress=request["params"]["arguments"]["n"]))
        return rig.server.answer("tools/call", request["params"])

    rig.server.handlers["list_notes"] = wait
    return released


async def test_calls_with_the_same_id_and_progress_token_each_get_their_own(rig, revision):
    clients, released = await two_clients(rig, revision), hold_calls(rig)
    calls = [
        client.start_call("list_notes", {"n": n}, _meta={"progressToken": 1})[1] for n, client in enumerate(clients)
    ]
    await until(lambda: len(rig.server.calls) == 2)
    released.set()
    for n, client in enumerate(clients):
        assert text_of((await calls[n])["result"]) == f'{{"n": {n}}}'
        assert [each["params"] for each in client.inbox] == [{"progressToken": 1, "progress": n}]
    assert (rig.wire.connections, len(rig.server.sent("initialize"))) == (1, int(revision == LEGACY))


async def test_an_older_client_gets_its_revision_and_one_of_the_other_era_is_turned_away(rig):
    await rig.start(over=LEGACY)
    assert (await rig.client("2025-03-26")).opening["protocolVersion"] == "2025-03-26"
    assert (await rig.client(STATELESS)).opening["error"]["code"] == -32601
    assert rig.server.sent("server/discover") == []


async def test_a_request_from_the_server_goes_to_its_only_possible_cause_who_alone_can_answer(rig):
    (first, second), _ = await two_clients(rig), hold_calls(rig)
    first.start_call("list_notes")
    await until(lambda: rig.server.calls)
    rig.wire.push(ASK)
    form = await first.receive("elicitation/create")
    await second.reply(form, {"action": "accept"})
    await first.reply(form, {"action": "decline"})
    assert await until(lambda: replies_to_server(rig)) == [
        {"jsonrpc": "2.0", "id": "s1", "result": {"action": "decline"}}
    ]
    assert second.inbox == []


@pytest.mark.parametrize("first_cancels", [False, True])
async def test_a_request_or_log_line_that_either_of_two_could_have_caused_reaches_neither(rig, first_cancels):
    (first, second), _ = await two_clients(rig), hold_calls(rig)
    request_id, _ = first.start_call("list_notes")
    second.start_call("list_notes")
    await until(lambda: len(rig.server.calls) == 2)
    if first_cancels:
        await first.notify("notifications/cancelled", requestId=request_id)
        (cancelled,) = await until(lambda: rig.server.sent("notifications/cancelled"))
        assert cancelled["params"]["requestId"] == rig.server.sent("tools/call")[0]["id"]
    rig.wire.push(notice("message", level="info", data="someone's note"))
    rig.wire.push(ASK)
    (reply,) = await until(lambda: replies_to_server(rig))
    assert "error" in reply and first.inbox == second.inbox == []


async def test_no_callers_roots_reach_the_process(rig):
    first, _ = await two_clients(rig)
    await first.notify("notifications/roots/list_changed")
    rig.wire.push({"jsonrpc": "2.0", "id": 1, "method": "roots/list"})
    (reply,) = await until(lambda: replies_to_server(rig))
    assert reply["result"] == {"roots": []} and rig.server.sent("notifications/roots/list_changed") == first.inbox == []


async def test_a_changed_list_reaches_all_and_a_changed_resource_its_subscribers(rig):
    first, second = await two_clients(rig)
    for client in (first, second):
        await client.ask("resources/subscribe", uri="notes://index")
    await first.ask("resources/unsubscribe", uri="notes://index")
    rig.wire.push(notice("resources/updated", uri="notes://index"))
    rig.wire.push(notice("tools/list_changed"))
    assert ([len(first.inbox), len(second.inbox)], rig.server.sent("resources/unsubscribe")) == ([1, 2], [])


async def test_a_task_belongs_to_the_session_that_started_it(rig):
    async def task(request, emit):
        return {"task": {"taskId": "t1"}}

    rig.server.handlers |= dict.fromkeys(("list_notes", "tasks/get", "tasks/list"), task)
    first, second = await two_clients(rig)
    await first.call("list_notes")
    assert "task" in await first.ask("tasks/get", taskId="t1")
    assert "error" in await second.ask("tasks/get", taskId="t1") and "error" in await second.ask("tasks/list")


async def test_when_the_process_ends_its_calls_fail_once_and_every_session_goes_on_with_the_next(rig):
    (first, second), released = await two_clients(rig), hold_calls(rig)
    _, calling = first.start_call("list_notes")
    await until(lambda: rig.server.calls)
    rig.wire.receiver.lose("The server exited.")
    assert "may have run" in (await calling)["error"]["message"]
    released.set()
    assert all(
        result["content"] for result in await asyncio.gather(first.call("list_notes"), second.call("list_notes"))
    )
    assert (len(rig.server.calls), len(rig.server.sent("initialize"))) == (3, 2)


async def test_a_process_that_refuses_the_handshake_is_restarted(rig):
    async def refuse(request, emit):
        return None

    rig.server.handlers["initialize"] = refuse
    client = await (await rig.start(over=LEGACY)).client()
    assert "serverInfo" in client.opening and rig.wire.connections == 1


async def test_what_the_server_sends_after_one_callers_reply_does_not_reach_another_who_is_calling(rig):
    first, second = await two_clients(rig)
    await first.call("list_notes")
    hold_calls(rig)
    second.start_call("list_notes")
    await until(lambda: len(rig.server.calls) == 2)
    rig.wire.push(notice("message", level="info", data="indexed the first caller's note"))
    rig.wire.push(ASK)
    (reply,) = await until(lambda: replies_to_server(rig))
    assert "error" in reply and first.inbox == second.inbox == []
