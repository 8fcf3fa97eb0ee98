"""The webhook's latency: `python -m benchmarks.webhook`.

One replica takes the whole load, over TLS. Requests leave on a fixed schedule and are timed from when they were due,
so a stall counts against every request that it delays.
"""

import argparse
import asyncio
import base64
import json
import math
import random
import ssl
import sys
import time
from collections.abc import Sequence
from typing import Any

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.fleet import Fleet, installed_release, make_fleet
from tests.support.admission import ENFORCE, WEBHOOK, container, gateway, webhook_pods
from tollscan.api.names import default_policy_name

TARGET_P99_MS = 10
_WARM_UP_SECONDS = 2


def main(argv: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, default=1000)
    parser.add_argument("--rate", type=int, default=100, help="requests a second")
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args(argv)
    if min(options.servers, options.rate, options.seconds) < 1:
        parser.error("each option must be at least 1")

    with installed_release() as (cluster, release, images):
        namespace = cluster.create_namespace(ENFORCE)
        try:
            fleet = make_fleet(cluster, namespace, options.servers, release, images)
            try:
                latencies, memory = measure(fleet, options.rate, options.seconds)
            finally:
                fleet.remove()
        finally:
            cluster.delete("Namespace", namespace)

    p50, p99, worst = (1000 * latencies[math.ceil(share * len(latencies)) - 1] for share in (0.5, 0.99, 1))
    print(f"webhook: {len(latencies)} reviews at {options.rate} a second, {options.servers} McpServers, all admitted")
    print(f"p50 {p50:.2f} ms, p99 {p99:.2f} ms (target: under {TARGET_P99_MS}), max {worst:.2f} ms")
    print(f"resident memory {memory / 2**20:.0f} MiB")
    return 0 if p99 < TARGET_P99_MS else 1


def measure(fleet: Fleet, rate: int, seconds: int) -> tuple[list[float], float]:
    """The sorted latencies in seconds, and the replica's resident bytes."""
    cluster, namespace = fleet.cluster, fleet.release.namespace
    address = webhook_pods(cluster, namespace)[0]["status"]["podIP"]
    authority = base64.b64decode(cluster.get("Secret", "tollscan-webhook-tls", namespace)["data"]["ca.crt"])
    tls = {
        "ssl": ssl.create_default_context(cadata=authority.decode()),
        "server_hostname": f"{WEBHOOK}.{namespace}.svc",
    }
    # As the API server fills it in: with defaults, the token's volume and managed fields.
    containers = [container(), container(fleet.image, "server")]
    pod = gateway(fleet.names[0], mount=default_policy_name(fleet.names[0]), containers=containers)
    template = json.dumps(cluster.create(pod, fleet.namespace, dry_run=True))
    chooser = random.Random(0)
    count = rate * (_WARM_UP_SECONDS + seconds)
    reviews = [_review(fleet, template, chooser.choice(fleet.names), pinned=bool(n % 2)) for n in range(count)]
    latencies, memory = asyncio.run(_load(address, tls, reviews, rate))
    return sorted(latencies[rate * _WARM_UP_SECONDS :]), memory


def _review(fleet: Fleet, template: str, name: str, *, pinned: bool) -> tuple[str, bytes]:
    """Each pod goes first to the hook that pins its tag, and then to the one that decides."""
    text = template.replace(fleet.names[0], name)
    pod = json.loads(text if pinned else text.replace(fleet.resolved_image, fleet.image))
    request = {"uid": name, "operation": "CREATE", "namespace": fleet.namespace, "object": pod, "oldObject": None}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}
    return "enforce" if pinned else "pin", json.dumps(review).encode()


async def _load(
    address: str, tls: dict[str, Any], reviews: list[tuple[str, bytes]], rate: int
) -> tuple[list[float], float]:
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), raise_for_status=True) as session:

        async def send(hook: str, body: bytes, due: float) -> float:
            async with session.post(f"https://{address}:8443/{hook}", data=body, **tls) as response:
                answer = (await response.json())["response"]
            latency = time.perf_counter() - due
            if not answer["allowed"] or ("patch" in answer) != (hook == "pin"):
                raise RuntimeError(f"/{hook} gave the wrong answer: {answer}")
            return latency

        start, sent = time.perf_counter(), []
        for number, (hook, body) in enumerate(reviews):
            due = start + number / rate
            await asyncio.sleep(due - time.perf_counter())
            sent.append(asyncio.create_task(send(hook, body, due)))
        latencies = [await task for task in sent]
        async with session.get(f"http://{address}:8080/metrics") as response:
            families = {family.name: family for family in text_string_to_metric_families(await response.text())}
    return latencies, families["process_resident_memory_bytes"].samples[0].value


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
