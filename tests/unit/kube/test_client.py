import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from kubernetes.aio.client.configuration import Configuration

from tollscan.kube import client
from tollscan.kube.client import Kube
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import CONFIG_MAPS

SMALL = {"metadata": {"namespace": "team", "name": "small"}}
# As the API server writes 1 MiB of `<`.
LARGE = b'{"metadata": {}, "data": {"a": "' + rb"\u003c" * 2**20 + b'"}}'


def against(handler, call):
    async def run():
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", handler)
        async with TestServer(app) as server:
            kube = Kube(Configuration(host=str(server.make_url("")).rstrip("/")))
            try:
                return await call(kube)
            finally:
                await kube.close()

    return asyncio.run(run())


async def watch(kube):
    return [event async for event in kube.watch(CONFIG_MAPS, None, "1", seconds=30)]


async def list_all(kube):
    return [item async for item in kube.each(CONFIG_MAPS, None)]


async def attach(kube):
    async with kube.socket("/attach", {}) as socket:
        return await socket.receive_str()


def test_a_watch_reads_the_largest_object():
    async def handler(_):
        return web.Response(body=b'{"type": "ADDED", "object": %b}\n' % LARGE * 2)

    assert [event["object"]["data"]["a"] for event in against(handler, watch)] == ["<" * 2**20] * 2


def test_a_list_of_large_objects_is_read_whole_in_smaller_pages(monkeypatch):
    monkeypatch.setattr(client, "_MAX_PAGE_BYTES", 1000)
    items = [{"number": number, "text": "x" * (2000 if number in (3, 4, 50) else 1)} for number in range(100)]

    async def handler(request):
        start = int(request.query.get("continue", 0))
        end = start + int(request.query["limit"])
        return web.json_response({"metadata": {"continue": str(end) if end < 100 else ""}, "items": items[start:end]})

    async def pages(kube):
        return [page["items"] async for page in kube.pages(CONFIG_MAPS, None)]

    read = against(handler, pages)
    assert [item for page in read for item in page] == items
    assert all(len(page) == 1 or len(json.dumps(page)) < 1000 for page in read)


@pytest.mark.parametrize("call", [watch, list_all])
def test_an_answer_that_is_not_json_is_an_api_error(call):
    async def handler(_):
        return web.Response(text="<html>\n")

    with pytest.raises(ApiError, match="cannot be read"):
        against(handler, call)


@pytest.fixture
def waits(monkeypatch):
    """The client's pauses, which take no time."""
    asked, sleep = [], asyncio.sleep

    async def record(seconds):
        asked.extend([seconds] if seconds else [])
        await sleep(0)

    monkeypatch.setattr(asyncio, "sleep", record)
    return asked


@pytest.mark.parametrize("call", [watch, list_all, attach, lambda kube: kube.create(CONFIG_MAPS, SMALL)])
def test_every_call_waits_as_asked_and_is_sent_again(call, waits):
    refusals = [(429, {"Retry-After": "7"}), (429, {}), (503, {"Retry-After": "9999"})]

    async def handler(request):
        if refusals:
            status, headers = refusals.pop(0)
            return web.json_response({"message": "too many requests"}, status=status, headers=headers)
        if request.path != "/attach":
            return web.json_response({"type": "ADDED", "metadata": {}, "items": [SMALL]})
        socket = web.WebSocketResponse(protocols=["v4.channel.k8s.io"])
        await socket.prepare(request)
        await socket.send_str("hello")
        return socket

    assert against(handler, call)
    assert waits == [7, 1, 60]


@pytest.mark.parametrize(("status", "retries"), [(429, 10), (503, 0), (500, 0), (409, 0)])
def test_retries_end_and_other_errors_get_none(status, retries, waits):
    async def handler(_):
        return web.json_response({"message": "no"}, status=status)

    with pytest.raises(ApiError) as caught:
        against(handler, list_all)
    assert (caught.value.status, len(waits)) == (status, retries)
