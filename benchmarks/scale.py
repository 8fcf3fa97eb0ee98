"""The operator with a fleet of scanned McpServers: `python -m benchmarks.scale`.

It is restarted over each fleet, left idle, and watched through the API server's audit log.
"""

import argparse
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.fleet import Fleet, installed_release, make_fleet
from tests.cluster.harness.cluster import Write
from tests.cluster.harness.release import Release
from tests.cluster.harness.waiting import eventually
from tests.cluster.mcpservers import Server
from tollscan.api.cluster_policy import NAMESPACE_NAME_LABEL
from tollscan.api.names import API_VERSION, POLICY_KIND

TARGET_MIB = 200
TARGET_READY_SECONDS = 15


@dataclass(frozen=True)
class Figures:
    ready_seconds: float
    """From scaling the Deployment up until its pod is Ready."""
    edit_seconds: float
    """From the same moment until an edit, made while it was down, is acted on."""
    checked_seconds: float
    """From the same moment until every record is verified and every status and policy compared."""
    rule_seconds: float
    """From a new ClusterMcpPolicy until the last policy has changed."""
    rule_jobs: int
    peak_mib: float
    idle_millicores: float
    writes: list[str]


def main(argv: Sequence[str] = ()) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--servers", type=int, nargs=2, default=[100, 1000], metavar=("SMALL", "LARGE"))
    parser.add_argument("--idle", type=int, default=300, help="seconds, for the large fleet")
    options = parser.parse_args(argv)

    results = []
    with installed_release() as (cluster, release, images):
        for count, idle in zip(options.servers, (10, options.idle), strict=True):
            namespace = cluster.create_namespace()
            try:
                fleet = make_fleet(cluster, namespace, count, release, images)
                try:
                    results.append(figures := measure(fleet, idle))
                finally:
                    fleet.remove()
            finally:
                cluster.delete("Namespace", namespace)
            print(
                f"{count} McpServers: ready in {figures.ready_seconds:.1f} s, an edit acted on in "
                f"{figures.edit_seconds:.1f} s, all checked in {figures.checked_seconds:.1f} s; peak memory "
                f"{figures.peak_mib:.0f} MiB; {idle} s idle at {figures.idle_millicores:.0f} millicores; "
                f"writes besides the Lease: {figures.writes or 'none'}; a new rule applied in "
                f"{figures.rule_seconds:.1f} s, with {figures.rule_jobs} Jobs"
            )

    (small, large), growth = results, options.servers[1] / options.servers[0]
    time_growth, memory_growth = large.checked_seconds / small.checked_seconds, large.peak_mib / small.peak_mib
    print(f"{growth:g} times the fleet costs {time_growth:.1f} times the time and {memory_growth:.2f} times the memory")
    print(f"targets: under {TARGET_MIB} MiB, ready within {TARGET_READY_SECONDS} s, no writes or Jobs, linear growth")
    within_limits = large.peak_mib < TARGET_MIB and large.ready_seconds <= TARGET_READY_SECONDS and not large.rule_jobs
    return 0 if within_limits and not large.writes + small.writes and max(time_growth, memory_growth) <= growth else 1


def measure(fleet: Fleet, idle_seconds: int) -> Figures:
    cluster, release = fleet.cluster, fleet.release
    writes = cluster.record_writes()
    started = time.perf_counter()
    release.start()
    ready = time.perf_counter() - started
    series = f'namespace="{fleet.namespace}",verdict="PASS"'
    # A scrape's cost grows with the fleet, so a large one is scraped less often.
    eventually(lambda: release.metrics().count(series) == len(fleet.names), 600, max(0.2, len(fleet.names) / 500))
    checked = time.perf_counter() - started

    cpu = _cpu_seconds(release)
    time.sleep(idle_seconds)
    millicores = 1000 * (_cpu_seconds(release) - cpu) / idle_seconds
    peak = _peak_mib(release)
    by_operator = [write for write in writes(user=release.user) if _counts(write, fleet)]

    # A second restart, because this one is meant to write.
    release.stop()
    last = Server(cluster, fleet.namespace, fleet.names[-1])
    last.edit(maxRisk="destructive")
    started = time.perf_counter()
    release.start()
    last.wait()
    edit = time.perf_counter() - started
    written = sorted({f"{write.verb} {write.resource}" for write in by_operator})
    return Figures(ready, edit, checked, *_tighten(fleet), max(peak, _peak_mib(release)), millicores, written)


def _counts(write: Write, fleet: Fleet) -> bool:
    """Not the Lease, nor the note on the baseline of a server that an earlier benchmark deleted."""
    name = write.name or ""
    is_leftover = name.startswith("baseline.") and not name.startswith(f"baseline.{fleet.namespace}.")
    return write.resource != "leases" and not is_leftover


def _tighten(fleet: Fleet) -> tuple[float, int]:
    """Deny a tool of every server. Returns the seconds that this takes, and the Jobs that it starts."""
    cluster, name = fleet.cluster, fleet.namespace
    writes = cluster.record_writes()
    spec = {"namespaceSelector": {"matchLabels": {NAMESPACE_NAME_LABEL: name}}, "denyTools": ["get_ticket"]}
    started = time.perf_counter()
    cluster.create({"apiVersion": API_VERSION, "kind": POLICY_KIND, "metadata": {"name": name}, "spec": spec})
    try:
        eventually(lambda: cluster.get(POLICY_KIND, name)["status"].get("overridden") == len(fleet.names), 900)
        seconds = time.perf_counter() - started
        assert Server(cluster, name, fleet.names[-1]).actions()["get_ticket"] == "deny"
        return seconds, sum(write.resource == "jobs" for write in writes(user=fleet.release.user))
    finally:
        cluster.delete(POLICY_KIND, name)


def _cpu_seconds(release: Release) -> float:
    families = text_string_to_metric_families(release.metrics())
    return next(family.samples[0].value for family in families if family.name == "process_cpu_seconds")


def _peak_mib(release: Release) -> float:
    """The kernel's high-water mark of the operator's resident memory, which no sampling could miss."""
    (pod,) = release.pods()
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    container = pod["status"]["containerStatuses"][0]["containerID"].partition("://")[2]
    for cgroup in Path("/proc").glob("[0-9]*/cgroup"):
        try:
            if container in cgroup.read_text():
                fields = dict(line.split(":", 1) for line in cgroup.with_name("status").read_text().splitlines())
                return int(fields["VmHWM"].split()[0]) / 1024
        except OSError:
            continue
    raise LookupError("the operator's process is not on this machine")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
