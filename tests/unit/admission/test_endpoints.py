import asyncio
import ssl
from contextlib import asynccontextmanager

import aiohttp
import pytest
from aiohttp.test_utils import TestServer

from tests.unit.admission.world import pod, request
from tollscan.admission.certificates import ServingContext, TlsCredentials
from tollscan.admission.endpoints import review_app
from tollscan.admission.health import WebhookHealth
from tollscan.api.times import utc_now
from tollscan.cli import webhook

HOST = "webhook.system.svc"
FIRST, SECOND = TlsCredentials.issue(HOST, utc_now()), TlsCredentials.issue(HOST, utc_now())
REVIEW = {"request": request(pod())}


def trusting(credentials):
    context = ssl.create_default_context(cadata=credentials.authority.decode())
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


@asynccontextmanager
async def serving(world):
    context = ServingContext()
    context.serve(FIRST)
    health = WebhookHealth(context, 90, [])
    server = TestServer(review_app(world.reviewer, health))
    await server.start_server(ssl=context.listener)
    async with aiohttp.ClientSession() as session:

        async def post(trust, **body):
            async with session.post(server.make_url("/enforce"), ssl=trust, server_hostname=HOST, **body) as response:
                await response.read()
                return response

        yield post, context, health
    await server.close()


def test_a_new_certificate_serves_new_connections_and_open_ones_go_on(world):
    async def scenario():
        async with serving(world) as (post, context, _):
            kept = trusting(FIRST)
            answer = await (await post(kept, json=REVIEW)).json()
            assert answer["response"] == {"uid": "review-1", "allowed": True, "warnings": []}
            context.serve(SECOND)
            assert (await post(kept, json=REVIEW)).ok
            assert (await post(trusting(SECOND), json=REVIEW)).ok
            with pytest.raises(aiohttp.ClientConnectorCertificateError):
                await post(trusting(FIRST), json=REVIEW)

    asyncio.run(scenario())


def test_a_stopping_replica_answers_and_sends_its_clients_away(world):
    async def scenario():
        async with serving(world) as (post, _, health):
            health.draining = True
            response = await post(trusting(FIRST), json=REVIEW)
            assert response.ok and response.headers["Connection"] == "close"
            assert health.why_not_ready() == "shutting down"

    asyncio.run(scenario())


@pytest.mark.parametrize(
    "body", [b"", b"\xff", b"[]", b"[" * 5000, b'{"request": {"uid": "1", "namespace": "a", "object": 3}}'], ids=len
)
def test_what_is_not_a_review_gets_400(world, body):
    async def scenario():
        async with serving(world) as (post, *_):
            response = await post(trusting(FIRST), data=body)
            assert response.status == 400 and "not an AdmissionReview" in await response.text()

    asyncio.run(scenario())


def test_outside_a_pod_the_command_says_so(monkeypatch, caplog):
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setattr("tollscan.cli.webhook.log_as_json", lambda _: None)
    monkeypatch.setattr("tollscan.admission.service.allow_deep_objects", lambda: None)
    assert webhook.run(["--namespace=system", "--external-certificate"]) == 2
    assert "runs in a pod" in caplog.text
