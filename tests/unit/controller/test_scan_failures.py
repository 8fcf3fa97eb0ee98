import asyncio
import socket
from types import SimpleNamespace

import pytest
from prometheus_client import REGISTRY

from tests.support.reports import make_spec
from tollscan.controller.config import JobConfig, Runner
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import ScanError
from tollscan.controller.scans import pod_state
from tollscan.controller.scans.queue import ScanQueue
from tollscan.controller.scans.request import ScanRequest
from tollscan.controller.scans.runner import JobRunner
from tollscan.controller.scans.session import ScanSession
from tollscan.kube.errors import ApiError
from tollscan.sidecar import listeners
from tollscan.sidecar.frames import Frame, encode
from tollscan.sidecar.messages import Instructions

WRITTEN, REPORTED = "sha256:" + "1" * 64, "sha256:" + "2" * 64


def pod_with(container, **status):
    metadata, spec = {"namespace": "team", "name": "scan"}, {"containers": [{"name": container}]}
    return {"metadata": metadata, "spec": spec, "status": {"containerStatuses": [{"name": container, **status}]}}


@pytest.mark.parametrize(
    ("image", "image_id", "digest"),
    [
        ("notes:1", f"docker.io/library/notes@{REPORTED}", REPORTED),
        ("notes:1", f"docker-pullable://notes@{REPORTED}", REPORTED),
        ("notes:1", f"docker.io/library/import-2026-01-01@{REPORTED}", None),
        ("a.example/notes:1", f"b.example/notes@{REPORTED}", None),
        ("notes:1", REPORTED, None),
        (f"a.example/notes@{WRITTEN}", f"b.example/notes@{REPORTED}", WRITTEN),
    ],
)
def test_only_a_digest_of_the_images_own_repository_is_pinned(image, image_id, digest):
    assert pod_state.image_digest(pod_with("server", imageID=image_id), image) == digest


@pytest.mark.parametrize(
    "message", ['secret "db" not found', 'configmap "db" not found', "couldn't find key TOKEN in Secret team/db"]
)
def test_a_missing_reference_is_named_and_the_scanner_is_not_blamed(message):
    pod = pod_with("scanner", state={"waiting": {"reason": "CreateContainerConfigError", "message": message}})
    cause = pod_state.start_failure(pod)
    assert cause.message.startswith(f"{message}; create it") and "scanner" not in cause.message


def test_a_wrong_port_is_explained_by_the_one_that_is_open():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        port = listening.getsockname()[1]
        assert port in listeners.listening_ports()
    assert listeners.explain(8080, {3001}).endswith("port 8080, but the server listens on 3001; correct spec.port")


class SilentScanner:
    """Writes these frames, and then nothing."""

    def __init__(self, *frames):
        self.frames = frames

    async def send(self, _):
        pass

    async def output(self):
        for frame in self.frames:
            yield frame
        await asyncio.Event().wait()


@pytest.mark.parametrize(
    ("frames", "stage"), [([], "starting the scanner"), ([encode(Frame.STAGE, b"analysing")], "analysing")]
)
def test_a_timeout_names_the_stage_and_the_remedy(frames, stage, monkeypatch):
    async def attach(*_):
        return SilentScanner(*frames), None

    monkeypatch.setattr(ScanSession, "_attach", attach)
    session = ScanSession(None, None, {}, Instructions(timeout=1, server_in_pod=False), print)
    with pytest.raises(ScanError, match=f"time ran out while {stage}. .*raise spec.scan.timeout"):
        asyncio.run(session.run(0.5))


@pytest.mark.parametrize(("metadata", "failures"), [({"deletionTimestamp": "2026-01-01T00:00:00Z"}, 0), ({}, 1)])
def test_a_scan_fails_quietly_only_in_a_namespace_that_is_being_deleted(metadata, failures, caplog):
    async def create(*_):
        raise ApiError(403, "forbidden")

    async def get(*_):
        return {"metadata": metadata}

    async def delete(*_):
        pass

    def counted():
        metric = next(metric for metric in REGISTRY.collect() if metric.name == "tollscan_scan_failures")
        return sum(sample.value for sample in metric.samples if sample.name.endswith("_total"))

    async def scan():
        config, done = JobConfig(npm=Runner(image="node"), pypi=Runner(image="python")), asyncio.Event()
        runner = JobRunner(SimpleNamespace(create=create, get=get, delete=delete), config)
        queue, owner = ScanQueue(1, runner.run, lambda _: done.set()), Owner("team", "notes", "uid")
        queue.want(owner.key, ScanRequest(owner, "attempt", make_spec(), routine=False))
        running = asyncio.create_task(queue.run())
        await done.wait()
        running.cancel()

    before = counted()
    asyncio.run(scan())
    assert counted() - before == len(caplog.records) == failures
