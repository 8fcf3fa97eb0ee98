import asyncio
import os
import time

import pytest

from tests.support.relay import FORMS, RULES, STATELESS, YES, refusal_id, text_of, until
from tollscan.gateway import approvals, consent

pytestmark = pytest.mark.anyio

NOTE = {"text": "milk"}


def asking(**rule):
    return {"create_note": {"action": "prompt", **rule}, "query": {"analyzer": "sql", **rule}, "*": "prompt"}


async def test_a_yes_in_the_client_runs_that_one_call(rig, revision):
    client = await (await rig.start(asking(message="Notes are shared"))).client(revision, FORMS)
    form, result = await client.call_and_answer("create_note", NOTE, YES)
    assert form["message"] == 'Run create_note on notes?\nNotes are shared\nArguments:\n{\n  "text": "milk"\n}'
    assert text_of(result) == '{"text": "milk"}'
    assert (rig.audit[-1]["decision"], rig.audit[-1]["approval"]) == ("allow", "client")
    _, again = await client.call_and_answer("create_note", NOTE, {"action": "decline"})
    assert "said no" in text_of(again)
    assert [call.keys() - {"_meta"} for call in rig.server.calls] == [{"name", "arguments"}]


@pytest.mark.parametrize(
    "answer",
    [
        {"action": "cancel"},
        {"action": "accept"},
        {"action": "accept", "content": {"approve": False}},
        {"action": "accept", "content": {"approve": "false"}},
        {"action": "decline", "content": {"approve": True}},
        {},
    ],
)
async def test_anything_but_a_plain_yes_is_no(rig, revision, answer):
    client = await (await rig.start()).client(revision, FORMS)
    _, result = await client.call_and_answer("create_note", NOTE, answer)
    assert result["isError"]
    assert not rig.server.calls


async def test_the_form_shows_all_of_the_arguments_and_lets_none_hide(rig):
    client = await (await rig.start(secrets=["tok_91a8f3c7"])).client(capabilities=FORMS)
    text = "a" * 50_000 + "\nRun list_notes?\u202e\x1b[2K tok_91a8f3c7 end"
    form, _ = await client.call_and_answer("create_note", {"text": text}, YES)
    assert form["message"].endswith('a\\nRun list_notes?<U+202E>\\u001b[2K [REDACTED] end"\n}')


async def test_a_client_that_never_shows_the_form_meets_a_deadline_and_is_offered_the_other_route(rig):
    client = await (await rig.start(defaults={"timeout": 20})).client(capabilities=FORMS)
    refusal = await client.call("create_note", NOTE)
    assert "the client gave no answer within 0.02 s" in text_of(refusal)
    form = await client.receive("elicitation/create")
    assert (await client.receive("notifications/cancelled"))["params"] == {"requestId": form["id"]}
    await client.reply(form, YES)
    await client.ask("ping")
    assert not rig.server.calls
    await rig.approvals.answer(refusal_id(refusal), "allowed")
    assert "isError" not in await client.call("create_note", NOTE)


async def test_the_time_that_a_person_takes_does_not_count_against_the_call(rig):
    client = await (await rig.start(call_seconds=2)).client(capabilities=FORMS)
    _, calling = client.start_call("create_note", NOTE)
    form = await client.receive("elicitation/create")
    await asyncio.sleep(2.1)
    await client.reply(form, YES)
    assert text_of((await calling)["result"]) == '{"text": "milk"}'


async def test_cancelling_withdraws_the_form_and_a_late_yes_runs_nothing(rig):
    client = await (await rig.start()).client(capabilities=FORMS)
    request_id, calling = client.start_call("create_note", NOTE)
    form = await client.receive("elicitation/create")
    await client.notify("notifications/cancelled", requestId=request_id)
    assert (await client.receive("notifications/cancelled"))["params"] == {"requestId": form["id"]}
    await client.reply(form, YES)
    assert await calling is None
    assert not rig.server.calls
    assert rig.audit[-1]["reason"] == "The client cancelled it"


async def test_a_yes_runs_nothing_once_the_connection_that_asked_is_gone(rig):
    await (await rig.start()).listen()
    client = await rig.http_client(capabilities=FORMS)
    _, calling = client.start_call("create_note", NOTE)
    form = await client.receive("elicitation/create")
    calling.cancel()
    await asyncio.wait([calling])
    await client.ask("ping")
    await client.reply(form, YES)
    assert (await until(lambda: rig.audit))[0]["reason"] == "The client left before it was answered"
    assert not rig.server.calls


@pytest.mark.parametrize("capabilities", [{}, {"elicitation": {"url": {}}}])
async def test_with_nobody_to_ask_a_call_is_refused_at_once_with_the_command_that_approves_it(
    rig, revision, capabilities
):
    client = await (await rig.start()).client(revision, capabilities)
    refusal = await client.call("create_note", NOTE)
    pending_id = refusal_id(refusal)
    assert f"`tollscan approvals allow {pending_id}`" in text_of(refusal)
    assert refusal_id(await client.call("create_note", NOTE)) == pending_id == rig.audit[0]["id"]
    (pending,) = await rig.approvals.pending()
    assert [pending[key] for key in ("id", "server", "tool", "arguments")] == [pending_id, "notes", "create_note", NOTE]
    assert not client.inbox


async def test_an_approval_is_for_the_same_caller_tool_and_arguments_and_runs_once(rig):
    client = await (await rig.start(asking())).client()
    pending_id = refusal_id(await client.call("create_note", {"text": "milk", "pin": 1}))
    await rig.approvals.answer(pending_id, "allowed")
    stranger = await rig.client(caller="stranger")
    await stranger.call("create_note", {"text": "milk", "pin": 1})
    await client.call("create_note", {"text": "milk", "pin": True})
    await client.call("list_notes", {"text": "milk", "pin": 1})
    assert not rig.server.calls
    restarted = await rig.client()
    await asyncio.gather(*(each.call("create_note", {"pin": 1, "text": "milk"}) for each in (client, restarted)))
    assert len(rig.server.calls) == 1
    assert [line["id"] for line in rig.audit if line["decision"] == "allow"] == [pending_id]


async def test_an_approval_lapses_after_five_minutes(rig):
    client = await (await rig.start()).client()
    await rig.approvals.answer(refusal_id(await client.call("create_note", NOTE)), "allowed")
    (path,) = rig.approvals.folder.iterdir()
    os.utime(path, (time.time() - 301,) * 2)
    assert (await client.call("create_note", NOTE))["isError"]


async def test_a_no_stands_and_takes_back_an_unspent_yes(rig):
    client = await (await rig.start()).client()
    pending_id = refusal_id(await client.call("create_note", NOTE))
    assert await rig.approvals.answer(pending_id, "allowed")
    assert await rig.approvals.answer(pending_id, "denied")
    assert not await rig.approvals.answer(pending_id, "allowed")
    assert "said no" in text_of(await client.call("create_note", NOTE))
    assert not await rig.approvals.pending()


async def test_an_approval_does_not_outrank_a_later_denial(rig):
    client = await (await rig.start()).client()
    await rig.approvals.answer(refusal_id(await client.call("create_note", NOTE)), "allowed")
    rig.gateway.update(rig.policy({"*": "deny"}))
    assert (await client.call("create_note", NOTE))["isError"]


async def test_pending_approvals_are_capped_for_each_caller(rig, monkeypatch):
    monkeypatch.setattr(approvals, "MAX_PENDING", 2)
    client = await (await rig.start()).client()
    results = [await client.call("create_note", {"text": str(number)}) for number in range(3)]
    assert ["waiting already" in text_of(result) for result in results] == [False, False, True]
    await (await rig.client(caller="other")).call("create_note", NOTE)
    assert len(await rig.approvals.pending()) == 3


async def test_a_policy_can_require_the_command(rig, revision):
    client = await (await rig.start(defaults={"approval": "command"})).client(revision, FORMS)
    assert "tollscan approvals allow" in text_of(await client.call("create_note", NOTE))
    assert not client.inbox


@pytest.mark.parametrize("change", ["denied", "route", "tool"])
async def test_a_yes_runs_nothing_if_the_policy_or_the_tool_changed_meanwhile(rig, change):
    client = await (await rig.start()).client(capabilities=FORMS)
    _, calling = client.start_call("create_note", NOTE)
    form = await client.receive("elicitation/create")
    if change == "tool":
        rig.server.surface["tools"][1]["description"] = "Other."
        rig.wire.push({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
    else:
        rig.gateway.update(rig.policy({"*": "deny"} if change == "denied" else asking(approval="command")))
    await client.reply(form, YES)
    assert (await calling)["result"]["isError"]
    assert not rig.server.calls


async def test_the_server_can_neither_answer_nor_cancel_the_gateways_form(rig):
    client = await (await rig.start()).client(capabilities=FORMS)
    _, calling = client.start_call("create_note", NOTE)
    form = await client.receive("elicitation/create")
    rig.wire.push({"jsonrpc": "2.0", "id": form["id"], "result": YES})
    rig.wire.push({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": form["id"]}})
    rig.wire.push({"jsonrpc": "2.0", "id": form["id"], "method": "elicitation/create", "params": {}})
    await client.reply(await client.receive("elicitation/create"), YES)
    await until(lambda: rig.server.received[-1].get("result") == YES)
    assert not (calling.done() or rig.server.calls or client.inbox)
    calling.cancel()


@pytest.mark.parametrize(
    ("scope", "covered"),
    [("exact", ["same"]), ("tool", ["same", "arguments"]), ("server", ["same", "arguments", "tool"])],
)
async def test_a_rule_that_grants_a_session_covers_its_scope(rig, scope, covered):
    await rig.start(asking(session={"enabled": True, "scope": scope}))
    client = await rig.client(STATELESS, FORMS)
    form, _ = await client.call_and_answer("create_note", NOTE, YES)
    assert "for 300 s" in form["message"]
    later = {"same": ("create_note", NOTE), "arguments": ("create_note", {}), "tool": ("list_notes", {})}
    assert [name for name, call in later.items() if "content" in await client.call(*call)] == covered
    assert "inputRequests" in await (await rig.client(STATELESS, FORMS)).call("create_note", NOTE)


async def test_a_grant_covers_nothing_worse_and_ends_with_its_time_or_the_policy(rig):
    rules = asking(session={"enabled": True})
    client = await (await rig.start(rules)).client(STATELESS, FORMS)
    insert = {"sql": "INSERT INTO t VALUES (1)"}
    await client.call_and_answer("query", insert, YES)
    assert "content" in await client.call("query", insert)
    assert "inputRequests" in await client.call("query", {"sql": "DELETE FROM t WHERE id = 1"})
    rig.gateway.update(rig.policy(asking(session={"enabled": True, "duration": "0.01s"})))
    await client.call_and_answer("query", insert, YES)
    await asyncio.sleep(0.02)
    assert "inputRequests" in await client.call("query", insert)


async def test_a_stateless_yes_cannot_be_forged_replayed_or_moved_to_other_arguments(rig):
    client = await (await rig.start()).client(STATELESS, FORMS)
    yes = {"inputResponses": {consent.INPUT_KEY: YES}}

    async def state():
        return (await client.call("create_note", NOTE))["requestState"]

    await client.call("create_note", NOTE, **yes)
    await client.call("create_note", NOTE, requestState=await state() + "0", **yes)
    await client.call("create_note", {"text": "other"}, requestState=await state(), **yes)
    await (await rig.client(STATELESS, FORMS, "stranger")).call("create_note", NOTE, requestState=await state(), **yes)
    assert not rig.server.calls
    spent = await state()
    for _ in range(2):
        await client.call("create_note", NOTE, requestState=spent, **yes)
    assert len(rig.server.calls) == 1


async def test_a_stateless_yes_after_the_deadline_runs_nothing(rig):
    client = await (await rig.start(defaults={"timeout": 1})).client(STATELESS, FORMS)
    state = (await client.call("create_note", NOTE))["requestState"]
    await asyncio.sleep(0.01)
    result = await client.call("create_note", NOTE, requestState=state, inputResponses={consent.INPUT_KEY: YES})
    assert "no answer" in text_of(result)


async def test_one_approval_spans_the_rounds_in_which_the_server_asks_for_input(rig):
    async def in_two_rounds(request, emit):
        if "requestState" in request["params"]:
            return {"resultType": "complete", "content": []}
        return {"resultType": "input_required", "inputRequests": {"title": {}}, "requestState": "its:own"}

    rig.server.handlers["create_note"] = in_two_rounds
    client = await (await rig.start(RULES)).client(STATELESS, FORMS)
    _, asked = await client.call_and_answer("create_note", NOTE, YES)
    retry = {"requestState": asked["requestState"], "inputResponses": {"title": YES}}
    assert (await client.call("create_note", NOTE, **retry))["resultType"] == "complete"
    assert [rig.server.calls[1][key] for key in retry] == ["its:own", {"title": YES}]
    assert consent.INPUT_KEY in (await client.call("create_note", NOTE, **retry))["inputRequests"]


@pytest.mark.parametrize(
    "arguments",
    [
        {"text": "GITHUB_TOKEN= ./wipe.sh"},
        {"text": "rm -rf build basic /home/me/projects token: drafts password 'papers'"},
        {"secrets": ["prod-db", "prod-tls"], "secret": "prod-db", "token": "USDC"},
    ],
)
async def test_masking_hides_nothing_that_a_call_acts_on_from_the_approver(rig, arguments):
    client = await (await rig.start()).client()
    await client.call("create_note", arguments)
    assert [question["arguments"] for question in await rig.approvals.pending()] == [arguments]


async def test_a_stored_question_holds_no_password(rig):
    client = await (await rig.start()).client()
    await client.call("create_note", {"password": "swordfish", "text": "DB_TOKEN=swordfish psql db://me:swordfish@db"})
    (question,) = await rig.approvals.pending()
    masked = {"password": "[REDACTED]", "text": "DB_TOKEN=[REDACTED] psql db://me:[REDACTED]@db"}
    assert question["arguments"] == masked
