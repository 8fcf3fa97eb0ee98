import asyncio
import json
from dataclasses import replace

import pytest
from aiohttp import web

from tests.support.mock_server import META, tool
from tests.support.relay import FORMS, LEGACY, STATELESS, text_of, until
from tollscan.gateway import framing
from tollscan.gateway.serve import http
from tollscan.gateway.upstream import origin
from tollscan.gateway.upstream.http import Endpoint

pytestmark = pytest.mark.anyio


def progress(request, number):
    token = request["params"]["_meta"]["progressToken"]
    return {
        "jsonrpc": "2.0",
        "method": "notifications/progress",
        "params": {"progressToken": token, "progress": number},
    }


async def forever(request, emit):
    await asyncio.Event().wait()


@pytest.mark.parametrize("revision", ["2024-11-05", "2025-03-26", "2025-06-18", LEGACY, STATELESS])
async def test_every_revision_is_served_to_every_kind_of_server(rig, over, revision):
    await (await rig.start(over=over)).listen()
    client = await rig.http_client(revision)
    assert text_of(await client.call("list_notes", {"a": 1})) == '{"a": 1}'
    assert client.opening.get("protocolVersion", STATELESS) == revision


async def test_two_concurrent_calls_with_one_id_and_one_progress_token_each_get_their_own(rig, over, revision):
    both_arrived = asyncio.Barrier(2)

    async def echo(request, emit):
        await both_arrived.wait()
        emit(progress(request, request["params"]["arguments"]["n"]))
        return {"n": request["params"]["arguments"]["n"]}

    rig.server.handlers["list_notes"] = echo
    await (await rig.start(over=over)).listen()
    first, second = await rig.http_client(revision), await rig.http_client(revision)
    second.headers = first.headers

    async def call(client, n):
        message = client.message("tools/call", name="list_notes", arguments={"n": n}, _meta={"progressToken": 7})
        return await client.exchange(message | {"id": 1}), [each["params"] for each in client.inbox]

    for n, (reply, notices) in enumerate(await asyncio.gather(call(first, 0), call(second, 1))):
        assert (reply["id"], reply["result"], notices) == (1, {"n": n}, [{"progressToken": 7, "progress": n}])


async def test_fields_that_the_gateway_does_not_know_pass_at_every_level(rig, over):
    values = {"big": 2**70, "text": "\ud83d 漢 \u2028", "none": None}

    async def invent(request, emit):
        emit({"jsonrpc": "2.0", "method": "x/notice", "params": values, "x": 1})
        emit({"jsonrpc": "2.0", "id": request["id"], "error": {"code": 7, "message": "m", "x": values}, "x": 2})

    async def structured(request, emit):
        return {"content": [{"type": "x", "x": 3}], "structuredContent": values, "x": 4}

    rig.server.surface["tools"][0] |= {"outputSchema": {"type": "object"}, "x": values}
    rig.server.handlers |= {"x/method": invent, "list_notes": structured}
    await (await rig.start(over=over)).listen()
    client = await rig.http_client()
    assert (await client.ask("tools/list"))["tools"][0] == rig.server.surface["tools"][0]
    request = client.message("tools/call", name="list_notes", arguments=values, x=5, _meta={"x": 6}) | {"x": 7}
    assert (await client.exchange(request))["result"] == await structured(None, None)
    assert rig.server.received[-1] | {"id": request["id"]} == request
    assert (await client.ask("x/method")) | {"id": 0} == {
        "jsonrpc": "2.0",
        "id": 0,
        "error": {"code": 7, "message": "m", "x": values},
        "x": 2,
    }
    assert client.inbox == [{"jsonrpc": "2.0", "method": "x/notice", "params": values, "x": 1}]


async def test_cursors_pass_both_ways_also_when_filtering_empties_a_page(rig, revision):
    rig.server.page_size = 1
    client = await (await rig.start()).client(revision)
    pages = [await client.ask("tools/list")]
    while "nextCursor" in pages[-1]:
        pages.append(await client.ask("tools/list", cursor=pages[-1]["nextCursor"]))
    assert [[each["name"] for each in page["tools"]] for page in pages] == [
        ["list_notes"],
        ["create_note"],
        [],
        ["query"],
    ]
    assert "isError" not in await client.call("query", {"sql": "SELECT 1"})


async def test_routing_headers_are_derived_from_the_body_that_is_sent(rig):
    rig.server.surface["tools"] = [tool("list_é", "Lists.", region={"type": "string", "x-mcp-header": "Region"})]
    client = await (await rig.start(over="http")).client(STATELESS)
    await client.call("list_é", {"region": "eu"})
    await client.ask("tasks/get", taskId="t1")
    names = ("MCP-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Param-Region")
    assert [[request.headers.get(name) for name in names] for request in rig.wire.requests] == [
        [STATELESS, "server/discover", None, None],
        [STATELESS, "tools/list", None, None],
        [STATELESS, "tools/call", "=?base64?bGlzdF/DqQ==?=", "eu"],
        [STATELESS, "tasks/get", "t1", None],
    ]


async def test_headers_that_contradict_the_body_are_refused_and_only_unknown_params_are_passed_on(rig):
    rig.server.surface["tools"] = [tool("list_notes", "Lists.", region={"type": "string", "x-mcp-header": "Region"})]
    await (await rig.start(over="http")).listen()
    client = await rig.http_client(STATELESS, headers={"Authorization": "Bearer mine", "Mcp-Param-Region": "eu"})
    call = client.message("tools/call", name="list_notes", arguments={"region": "eu"})
    for wrong in ({"Mcp-Name": "other"}, {"Mcp-Method": "tools/list"}, {"Mcp-Param-Region": "us"}):
        async with client.post(call, **wrong) as response:
            assert (response.status, (await response.json())["error"]["code"]) == (400, -32020)
    assert not rig.server.calls
    async with client.post(call, **{"Mcp-Param-Other": "1"}):
        sent = rig.wire.requests[-1].headers
    assert (sent["Mcp-Param-Other"], sent["X-Key"], sent.get("Authorization")) == ("1", "k", None)


async def test_large_messages_in_any_script_pass_whole(rig, over):
    await (await rig.start(over=over)).listen()
    arguments = {"text": "漢字" * 200_000}
    assert json.loads(text_of(await (await rig.http_client()).call("list_notes", arguments))) == arguments


async def test_a_message_past_the_limit_gets_an_error_that_names_it_and_the_session_goes_on(rig, monkeypatch):
    async def huge(request, emit):
        return {"text": "x" * 20_000}

    for module in (framing, http, origin):
        monkeypatch.setattr(module, "MAX_MESSAGE_BYTES", 10_000)
    rig.server.handlers["resources/read"] = huge
    await (await rig.start(over="http")).listen()
    client = await rig.http_client()
    assert "limit of 32 MiB" in (await client.call("list_notes", {"text": "x" * 20_000}))["error"]["message"]
    assert "limit of 32 MiB" in (await client.ask("resources/read", uri="notes://index"))["error"]["message"]
    assert "isError" not in await client.call("list_notes")


@pytest.mark.parametrize("method", ["elicitation/create", "sampling/createMessage", "roots/list"])
async def test_a_request_from_the_server_goes_to_the_caller_that_caused_it(rig, over, method):
    async def ask_back(request, emit):
        emit({"jsonrpc": "2.0", "id": "s1", "method": method, "params": {"x": 1}})
        return (await until(lambda: [each for each in rig.server.received if each.get("id") == "s1"]))[0]["result"]

    rig.server.handlers["list_notes"] = ask_back
    await (await rig.start(over=over)).listen()
    bystander = await rig.http_client(capabilities=FORMS)
    client = await rig.http_client(capabilities={"sampling": {"x": 1}})
    assert rig.server.sent("initialize")[1]["params"]["capabilities"] == {"sampling": {"x": 1}}
    _, calling = client.start_call("list_notes")
    request = await client.receive(method)
    await bystander.reply(request, {"from": "bystander"})
    await client.reply(request, {"from": "client"})
    assert (request["params"], (await calling)["result"]) == ({"x": 1}, {"from": "client"})
    await bystander.ask("ping")
    assert not bystander.inbox


async def test_a_request_that_the_server_sends_before_any_stream_is_open_waits_for_one(rig):
    await (await rig.start()).listen()
    client = await rig.http_client()
    rig.wire.push({"jsonrpc": "2.0", "id": 0, "method": "roots/list"})
    await asyncio.sleep(0)
    listening = asyncio.create_task(client.listen())
    await client.reply(await client.receive("roots/list"), {"roots": []})
    await until(lambda: rig.server.received[-1] == {"jsonrpc": "2.0", "id": 0, "result": {"roots": []}})
    listening.cancel()


async def test_the_clients_roots_bound_what_the_filesystem_analyzer_calls_a_read(rig):
    rig.server.surface["tools"] = [tool("read_file", "Reads a file.", path={"type": "string"})]
    client = await (await rig.start({"*": {"analyzer": "filesystem"}})).client()
    rig.wire.push({"jsonrpc": "2.0", "id": 0, "method": "roots/list"})
    await client.reply(await client.receive("roots/list"), {"roots": [{"uri": "file:///srv/my%20notes"}]})
    await until(lambda: "result" in rig.server.received[-1])
    for path in ("/srv/my notes/a.txt", "/srv/other/a.txt"):
        await client.call("read_file", {"path": path})
    assert [call["arguments"]["path"] for call in rig.server.calls] == ["/srv/my notes/a.txt"]


async def test_a_cancellation_reaches_the_server_under_the_id_that_it_knows(rig, over):
    rig.server.handlers["list_notes"] = forever
    client = await (await rig.start(over=over)).client()
    request_id, calling = client.start_call("list_notes")
    (call,) = await until(lambda: rig.server.sent("tools/call"))
    await client.notify("notifications/cancelled", requestId=request_id, reason="bored")
    (cancellation,) = await until(lambda: rig.server.sent("notifications/cancelled"))
    assert cancellation["params"] == {"requestId": call["id"], "reason": "bored"}
    assert await calling is None


async def test_leaving_cancels_a_call_only_in_the_stateless_revision(rig, revision):
    rig.server.handlers["list_notes"] = forever
    await (await rig.start()).listen()
    client = await rig.http_client(revision)
    _, calling = client.start_call("list_notes")
    await until(lambda: rig.server.calls)
    calling.cancel()
    await asyncio.wait([calling])
    for _ in range(3):
        await client.ask("tools/list")
    assert len(rig.server.sent("notifications/cancelled")) == (revision == STATELESS)


async def test_progress_of_a_task_goes_on_after_its_request_is_answered(rig):
    client = await (await rig.start()).client()
    await client.call("list_notes", task={}, _meta={"progressToken": "mine"})
    rig.wire.push(progress(rig.server.received[-1], 1))
    assert client.inbox[0]["params"] == {"progressToken": "mine", "progress": 1}


async def test_a_subscription_is_tagged_with_the_clients_id(rig, over):
    async def listen(request, emit):
        tag = {"_meta": {f"{META}subscriptionId": request["id"]}}
        emit({"jsonrpc": "2.0", "method": "notifications/subscriptions/acknowledged", "params": tag})
        emit({"jsonrpc": "2.0", "method": "notifications/resources/updated", "params": tag})
        return tag

    rig.server.handlers["subscriptions/listen"] = listen
    client = await (await rig.start(over=over)).client(STATELESS)
    reply = await client.exchange(client.message("subscriptions/listen", notifications={}) | {"id": "mine"})
    tagged = [reply["result"], *(each["params"] for each in client.inbox)]
    assert [each["_meta"][f"{META}subscriptionId"] for each in tagged] == ["mine"] * 3


async def test_a_stream_that_ends_early_is_resumed_and_its_list_is_still_filtered(rig):
    asked = []

    async def intercept(request, message):
        if message and message.get("method") == "tools/list":
            asked.append(message)
            return web.Response(body=b"id: e1\rretry: 1\rdata:\r\r", content_type="text/event-stream")
        if request.headers.get("Last-Event-ID") == "e1":
            reply = {"jsonrpc": "2.0", "id": asked[0]["id"], "result": rig.server.answer("tools/list", {})}
            return web.Response(text=f"data: {json.dumps(reply)}", content_type="text/event-stream")
        return None

    client = await (await rig.start(over="http")).client()
    rig.wire.intercept = intercept
    assert (await client.tools(), len(asked)) == (["list_notes", "create_note", "query"], 1)


async def test_a_redirect_is_followed_only_within_the_servers_origin(rig):
    async def intercept(request, message):
        return web.Response(status=307, headers={"Location": location}) if request.path == "/mcp" else None

    await rig.start(over="http")
    rig.wire.intercept, location = intercept, "/mcp/"
    assert "capabilities" in (await rig.client()).opening
    location = rig.wire.url.replace("127.0.0.1", "localhost") + "/other"
    assert "another origin" in (await rig.client(STATELESS)).opening["error"]["message"]
    assert "/other" not in [request.path for request in rig.wire.requests]


async def test_a_call_ends_at_the_one_deadline_which_is_named_and_is_cancelled_at_the_server(rig, over):
    rig.server.handlers["list_notes"] = forever
    client = await (await rig.start(over=over, call_seconds=1.5)).client()
    assert "within 1.5 s, the gateway's --call-timeout" in (await client.call("list_notes"))["error"]["message"]
    await until(lambda: rig.server.sent("notifications/cancelled"))
    assert len(rig.server.calls) == 1


async def test_a_lost_session_is_initialized_again_with_its_subscriptions_and_its_pins_checked(rig):
    client = await (await rig.start({"*": "allow"}, over="http")).client(capabilities=FORMS)
    await client.ask("resources/subscribe", uri="notes://index")
    await client.call("list_notes")
    rig.wire.sessions.clear()
    rig.server.received.clear()
    assert "isError" not in await client.call("list_notes")
    assert [each["method"] for each in rig.server.received] == [
        "initialize",
        "notifications/initialized",
        "resources/subscribe",
        "tools/list",
        "tools/call",
    ]
    assert rig.server.received[0]["params"]["capabilities"] == FORMS
    rig.wire.sessions.clear()
    rig.server.surface["tools"][0]["description"] = "Other."
    assert (await client.call("list_notes"))["isError"]


@pytest.mark.parametrize("failure", ["disconnect", "502", "empty stream", "error about a session"])
async def test_a_call_that_may_have_run_is_never_sent_again(rig, failure):
    calls = []

    async def intercept(request, message):
        if not message or message.get("method") != "tools/call":
            return None
        calls.append(message)
        if failure == "disconnect":
            request.transport.abort()
        if failure == "error about a session":
            error = {"code": -32602, "message": "No such session"}
            return web.json_response({"jsonrpc": "2.0", "id": message["id"], "error": error}, status=400)
        return web.Response(status=502 if failure == "502" else 200, content_type="text/event-stream")

    client = await (await rig.start(over="http")).client()
    rig.wire.intercept = intercept
    assert "may have run" in (await client.call("list_notes"))["error"]["message"]
    assert len(calls) == 1
    rig.wire.intercept = None
    assert "content" in await client.call("list_notes")


async def test_a_redirect_to_the_host_that_the_server_was_told_stays_with_the_server(rig):
    async def add_a_slash(request, message):
        if request.path == "/mcp":
            return web.Response(status=307, headers={"Location": f"http://{request.host}/mcp/"})
        return None

    gateway = (await rig.start(over="http")).gateway
    rig.wire.intercept = add_a_slash
    launch = Endpoint(f"{rig.wire.url}/mcp", "http", {"Host": "localhost:1"})
    gateway.update(gateway.policy, replace(gateway.server, launch=launch))
    assert "list_notes" in await (await rig.client()).tools()


@pytest.mark.parametrize("reply", [{"result": {}, "error": None}, {"result": None, "error": {"code": 1}}])
async def test_a_null_beside_a_replys_result_or_error_is_dropped(rig, reply):
    async def answer(request, emit):
        emit({"jsonrpc": "2.0", "id": request["id"]} | reply)
        await asyncio.Event().wait()

    client = await (await rig.start()).client()
    rig.server.handlers["notes/count"] = answer
    received = await client.exchange(client.message("notes/count"))
    assert received == {"jsonrpc": "2.0", "id": "c2"} | {key: part for key, part in reply.items() if part is not None}
