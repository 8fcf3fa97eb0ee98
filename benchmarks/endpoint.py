"""An endpoint that the operator runs: its latency, how soon a verdict bites, and load while its parts are killed."""

import argparse
import statistics
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from http.client import HTTPException
from itertools import pairwise

from benchmarks.fleet import installed_release
from tests.cluster.harness.cluster import Cluster
from tests.cluster.harness.gateway_client import GatewayClient, HttpRefusal
from tests.cluster.harness.release import Release
from tests.cluster.harness.surface_server import SurfaceServer, serving_surfaces
from tests.cluster.harness.waiting import eventually
from tests.cluster.mcpservers import GENTLE, Server, Servers, condition
from tests.support.surfaces import surface, tool

CLIENTS = 50
TARGET_VERDICT_SECONDS = 5

_AGENT = {"callers": [{"serviceAccount": "agent"}]}
_NETWORK = {"network": "Open"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=300, help="of load")
    seconds = parser.parse_args().seconds
    with installed_release() as (cluster, release, images), serving_surfaces() as surfaces:
        servers = Servers(cluster, images, cluster.create_namespace())
        try:
            token = cluster.token("agent", servers.namespace)
            latency(servers, token)
            bites = verdict_times(servers, surfaces, token)
            server = servers.sample("load", env=surfaces.env("load", GENTLE), scan=_NETWORK, gateway=_AGENT)
            survives = under_kills(server, cluster, release, surfaces, token, seconds)
        finally:
            cluster.delete("Namespace", servers.namespace)
    return 0 if bites and survives else 1


def _percentiles(seconds: list[float]) -> str:
    centiles = statistics.quantiles(seconds, n=100)
    return f"median {1000 * centiles[49]:.1f} ms, p99 {1000 * centiles[98]:.1f} ms"


def _timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def latency(servers: Servers, token: str) -> None:
    print("One call at a time, 2,000 times")
    for name, spec in {"stdio": {}, "port": {"port": 9000, "args": ["--http", "9000"]}}.items():
        server = servers.sample(name, gateway=_AGENT, **spec)
        server.wait()
        client = server.connect(token)
        print(f"  {name}: {_percentiles([_timed(lambda: client.call('get_note')) for _ in range(2_000)])}")  # noqa: B023
        server.delete()


def verdict_times(servers: Servers, surfaces: SurfaceServer, token: str) -> bool:
    env = surfaces.env("live", GENTLE)
    server = servers.sample("live", env=env, args=["--follow-surface"], scan=_NETWORK, gateway=_AGENT)
    server.wait()
    client = server.connect(token)
    # A rescan follows a report no sooner than this after the last scan.
    time.sleep(10)

    def until(what: str, holds: Callable[[], object]) -> float:
        taken = _timed(lambda: eventually(holds, interval=0.02))
        print(f"  {what}: {taken:.2f} s")
        return taken

    print("A description changes while the server runs. Each time is from the step before")
    surfaces.surfaces["live"] = surface(tool("get_note", "Get a note and its history."), *GENTLE["tools"][1:])
    until("the tool is gone from an open session", lambda: "get_note" not in client.tools())
    until("the status is Drifted", lambda: condition(server.status, "Drifted")["status"] == "True")
    until("a rescan gives the fingerprint", lambda: condition(server.status, "Drifted")["reason"] == "SurfaceChanged")
    server.edit(approvedFingerprint=server.status["fingerprint"])
    approval = until("approving it brings the tool back", lambda: "get_note" in client.tools())
    server.edit(maxRisk="read")
    failure = until("an edit that fails the verdict closes the session's tools", lambda: not client.tools())
    server.delete()
    return max(approval, failure) <= TARGET_VERDICT_SECONDS


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    answered_at: list[float] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def _call_until(stop: threading.Event, client: GatewayClient, name: str) -> Tally:
    """Make calls with texts that no other has. Every tenth must be refused. A call that fails is not repeated."""
    tally, number, is_open = Tally(), 0, True
    while not stop.is_set():
        number += 1
        tool_name, text = "get_note" if number % 10 else "delete_note", f"{name}-{number}"
        try:
            if not is_open:
                is_open = bool(client.open())
            started = time.perf_counter()
            result = client.call(tool_name, text=text)
        except (OSError, HTTPException, HttpRefusal, ValueError):
            result, is_open = {"error": "no answer"}, False
        if "error" in result:
            tally.counts["failed"] += 1
            time.sleep(0.2)
        elif result.get("isError"):
            tally.counts["refused"] += 1
        else:
            tally.counts["ran" if result["content"][0]["text"] == text else "got another's reply"] += 1
            tally.seconds.append(time.perf_counter() - started)
            tally.answered_at.append(time.monotonic())
    return tally


def under_kills(
    server: Server, cluster: Cluster, release: Release, surfaces: SurfaceServer, token: str, seconds: int
) -> bool:
    server.wait()
    kills: dict[str, Callable[[], bool]] = {
        "gateway": lambda: cluster.kill(server.pods("gateway")[0]["metadata"]["name"], server.namespace),
        "server": lambda: cluster.kill(server.pods("server")[0]["metadata"]["name"], server.namespace),
        "operator": lambda: release.kill(release.leader()),
    }
    stop, killed_at = threading.Event(), {}
    with ThreadPoolExecutor(CLIENTS) as pool:
        running = [pool.submit(_call_until, stop, server.connect(token), f"c{number}") for number in range(CLIENTS)]
        try:
            for part, kill in kills.items():
                time.sleep(seconds / 4)
                killed_at[part] = time.monotonic()
                if not kill():
                    raise RuntimeError(f"the {part} was not running")
            time.sleep(seconds / 4)
        finally:
            stop.set()
    tallies, ended = [each.result() for each in running], time.monotonic()
    counts = sum((each.counts for each in tallies), Counter())
    received = Counter(line for line in surfaces.requests["load"] if line.startswith("tools/call"))
    faults = {
        "refused calls that ran": sum("delete_note" in line for line in received),
        "calls that ran twice": sum(times > 1 for times in received.values()),
        "replies to another": counts["got another's reply"],
        "clients not served at the end": sum(max(each.answered_at) < ended - 5 for each in tallies),
    }
    print(f"{CLIENTS} clients for {seconds} s, to a server that reports each call before it answers")
    taken = [one for each in tallies for one in each.seconds]
    print(
        f"  {(counts['ran'] + counts['refused']) / seconds:.0f} calls a second; {_percentiles(taken)}; {dict(counts)}"
    )
    answers = sorted(moment for each in tallies for moment in each.answered_at)
    for part, moment in killed_at.items():
        window = [moment, *(each for each in answers if moment < each < moment + seconds / 4)]
        pause = max(later - earlier for earlier, later in pairwise(window))
        print(f"  after SIGKILL of the {part}, the longest time without an answer: {pause:.1f} s")
    print(f"  {faults}")
    return len(received) >= counts["ran"] and not any(faults.values())


if __name__ == "__main__":
    sys.exit(main())
