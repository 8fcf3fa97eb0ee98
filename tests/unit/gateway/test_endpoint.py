import asyncio
from dataclasses import replace

import aiohttp
import pytest

from tests.support.relay import LEGACY, RULES, STATELESS, until
from tollscan.gateway import session
from tollscan.gateway.policy import Policy
from tollscan.gateway.serve import streams
from tollscan.gateway.serve.access import Access, admit_anyone, admit_tokens
from tollscan.gateway.upstream.stand_in import StandIn

pytestmark = pytest.mark.anyio

TOKENS = Access(admit_tokens({"token-of-ann": "ann", "token-of-bob": "bob"}))
ANN, BOB = ({"Authorization": f"Bearer token-of-{name}"} for name in ("ann", "bob"))


async def forever(request, emit):
    await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example:80"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://rebound.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "Gateway.Example:8080", "Origin": "app://editor"}, 200),
    ],
)
async def test_host_origin_and_content_type_keep_web_pages_out(rig, headers, status):
    await rig.start()
    await rig.listen(Access(admit_anyone, frozenset({"gateway.example"}), frozenset({"app://editor"})))
    client = await rig.http_client()
    async with client.post(client.message("ping"), **headers) as response:
        assert response.status == status


@pytest.mark.parametrize("authorization", ["", "Bearer", "Bearer token-of-an", "Basic token-of-ann"])
async def test_an_unknown_caller_gets_401_and_starts_no_server(rig, authorization):
    await (await rig.start()).listen(TOKENS)
    for method, path in (("POST", "mcp"), ("GET", "metrics")):
        async with rig.http.request(method, rig.url[:-3] + path, headers={"Authorization": authorization}) as response:
            assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert rig.wire.connections == 0


async def test_a_session_belongs_to_its_caller_who_is_named_in_the_audit_log(rig):
    await (await rig.start()).listen(TOKENS)
    client = await rig.http_client(headers=ANN)
    await client.call("list_notes")
    client.headers |= BOB
    assert await client.call("list_notes") == {"status": 404}
    assert [line["caller"] for line in rig.audit] == ["ann"]


async def test_stateless_requests_share_one_connection_for_each_caller(rig):
    await (await rig.start()).listen(TOKENS)
    for headers in (ANN, ANN, BOB):
        await rig.http_client(STATELESS, headers=headers)
    assert rig.wire.connections == 2


async def test_a_stateless_client_cannot_cancel_anothers_request_by_its_id(rig):
    rig.server.handlers["list_notes"] = forever
    await (await rig.start()).listen()
    client = await rig.http_client(STATELESS)
    request_id, calling = client.start_call("list_notes")
    await until(lambda: rig.server.calls)
    await client.notify("notifications/cancelled", requestId=request_id)
    await client.tools()
    assert not (calling.done() or rig.server.sent("notifications/cancelled"))
    calling.cancel()


async def test_delete_ends_the_session_and_the_servers(rig):
    await (await rig.start(over="http")).listen()
    client = await rig.http_client()
    async with rig.http.delete(rig.url, headers=client.headers) as response:
        assert response.status == 200
    assert await client.ask("ping") == {"status": 404}
    await until(lambda: not rig.wire.sessions)


async def test_an_abandoned_session_expires_and_one_that_listens_does_not(rig):
    await (await rig.start()).listen(idle_seconds=1.5)
    listener = await rig.http_client()
    listening = asyncio.create_task(listener.listen())
    abandoned = await rig.http_client()
    await until(lambda: rig.wire.connections == 1)
    assert (await abandoned.ask("ping"), await listener.ask("ping")) == ({"status": 404}, {})
    listening.cancel()
    await until(lambda: rig.wire.connections == 0)
    assert not rig.gateway.on_policy_change


async def test_at_the_cap_the_greediest_callers_stalest_idle_session_makes_room(rig):
    await (await rig.start()).listen(TOKENS, most=3)
    clients = [await rig.http_client(headers=headers) for headers in (ANN, BOB, BOB, BOB)]
    assert [await client.ask("ping") for client in clients] == [{}, {"status": 404}, {}, {}]
    assert rig.wire.connections == 3


async def test_with_every_session_busy_a_new_one_is_refused(rig):
    rig.server.handlers["list_notes"] = forever
    await (await rig.start()).listen(most=1)
    _, calling = (await rig.http_client()).start_call("list_notes")
    await until(lambda: rig.server.calls)
    assert (await rig.http_client()).opening == {"status": 503}
    calling.cancel()


async def test_a_failed_initialize_leaves_no_session(rig):
    async def refuse(request, emit):
        return None

    rig.server.handlers["initialize"] = refuse
    await (await rig.start()).listen()
    assert "Mcp-Session-Id" not in (await rig.http_client()).headers
    await until(lambda: rig.wire.connections == 0)


async def test_open_requests_are_capped(rig, monkeypatch):
    monkeypatch.setattr(session, "MAX_RUNNING_REQUESTS", 1)
    rig.server.handlers["list_notes"] = forever
    client = await (await rig.start()).client()
    _, calling = client.start_call("list_notes")
    await until(lambda: rig.server.calls)
    assert "open requests" in (await client.ask("ping"))["error"]["message"]
    calling.cancel()


async def test_a_changed_policy_reaches_a_client_without_a_stream_in_its_next_response(rig):
    await (await rig.start()).listen()
    client = await rig.http_client()
    for rules in ({}, RULES):
        rig.gateway.update(rig.policy(rules))
    await client.ask("ping")
    assert [each["method"].split("/")[1] for each in client.inbox] == ["tools", "prompts", "resources"]


async def test_a_slow_call_keeps_its_connection_alive(rig, monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE_SECONDS", 0.01)
    await (await rig.start()).listen()
    rig.server.handlers["list_notes"] = forever
    client = await rig.http_client()
    async with client.post(client.message("tools/call", name="list_notes")) as response:
        assert await response.content.readline() == b": keep-alive\n"


def test_a_stream_that_nobody_reads_is_closed_before_it_fills_memory(monkeypatch):
    monkeypatch.setattr(streams, "MAX_UNSENT_BYTES", 100)
    stream = streams.Stream()
    for _ in range(2):
        stream.send({"method": "x" * 100})
    assert not stream.is_open


async def test_metrics_count_decisions_without_a_label_that_a_client_chose(rig):
    await (await rig.start()).listen()
    client = await rig.http_client()
    for name in ("list_notes", "made-up"):
        await client.call(name)
    async with rig.http.get(rig.url.replace("/mcp", "/metrics")) as response:
        text = await response.text()
    assert 'decisions_total{decision="allow",method="tools/call",server="notes",tool="list_notes"}' in text
    assert 'tollscan_gateway_call_seconds_count{server="notes"}' in text
    assert "made-up" not in text


@pytest.mark.parametrize("body", [b"", b"{", b"7", b"[" * 100_000, b'{"id": 1}'])
async def test_a_body_that_is_no_message_gets_400(rig, body):
    await (await rig.start()).listen()
    async with rig.http.post(rig.url, data=aiohttp.BytesPayload(body, content_type="application/json")) as response:
        assert (response.status, (await response.json())["error"]["code"]) in ((400, -32700), (400, -32600))


@pytest.mark.parametrize(("revision", "status"), [(LEGACY, None), (STATELESS, 404)])
async def test_a_session_opened_during_a_refusal_recovers_or_is_told_to_start_anew(rig, revision, status):
    gateway = (await (await rig.start(over=revision)).listen()).gateway
    policy, server = gateway.policy, gateway.server
    gateway.update(Policy("notes", refusal="FAIL"), replace(server, launch=StandIn("notes")))
    client = await rig.http_client()
    assert client.opening["capabilities"].keys() == {"tools", "prompts", "resources"}
    gateway.update(policy, server)
    assert ("tools" in await client.ask("tools/list")) == (status is None)
    assert (await client.ask("tools/list")).get("status") == status
