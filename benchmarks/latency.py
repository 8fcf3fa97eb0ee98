"""Apply to Ready, beside a bare Job that lists the same server's tools: `python -m benchmarks.latency`.

The bare Job has one container, with the requests piped into the server, and is timed until its log shows the tools.
The two take turns, each after a random pause, because the kubelet notices containers on a one-second beat.
The target leaves out the time that Python takes to import the MCP SDK, which alone is most of a bare Job's.
"""

import json
import random
import statistics
import subprocess
import sys
import time

from benchmarks.fleet import installed_release
from tests.cluster.harness.api import ApiError
from tests.cluster.harness.cluster import RESTRICTED, Cluster
from tests.cluster.harness.waiting import eventually
from tests.cluster.mcpservers import Server, manifest

TARGET_RATIO = 1.5
ROUNDS = 10
_POLL_SECONDS = 0.03
_HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bare", "version": "1"}}
_REQUESTS = [
    {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": _HELLO},
    {"jsonrpc": "2.0", "method": "notifications/initialized"},
    {"jsonrpc": "2.0", "id": 2, "method": "tools/list"},
]


def bare_job(cluster: Cluster, namespace: str, name: str, image: str) -> None:
    command = ["sh", "-c", 'printf "%s\\n" "$@" | mcp-server-memory', "-", *map(json.dumps, _REQUESTS)]
    container = {"name": "server", "image": image, "imagePullPolicy": "IfNotPresent", "command": command}
    pod = {"restartPolicy": "Never", "containers": [container | {"securityContext": RESTRICTED}]}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": name}, "spec": {"template": {"spec": pod}}}
    cluster.create(job, namespace)
    pods = eventually(lambda: cluster.list("Pod", namespace, labels=f"job-name={name}"), interval=_POLL_SECONDS)

    def lists_the_tools() -> bool:
        try:
            return "read_graph" in cluster.logs(pods[0]["metadata"]["name"], namespace)
        except ApiError:
            return False

    eventually(lists_the_tools, interval=_POLL_SECONDS)


def mcpserver(cluster: Cluster, namespace: str, name: str, image: str) -> None:
    cluster.create(manifest(name, {"image": image}), namespace)
    server = Server(cluster, namespace, name)
    eventually(lambda: server.status["verdict"] == "PASS", interval=_POLL_SECONDS)


def sdk_import_seconds() -> float:
    """As in the scanner, whose imports run without the garbage collector."""
    script = "import gc, time; gc.disable(); start = time.monotonic(); import mcp; print(time.monotonic() - start)"
    return statistics.median(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(ROUNDS))


def main() -> int:
    pauses = random.Random(0)
    seconds: dict[str, list[float]] = {"Job": [], "McpServer": []}
    with installed_release() as (cluster, _, images):
        namespace = cluster.create_namespace()
        try:
            for number in range(ROUNDS + 1):
                for kind, run in (("Job", bare_job), ("McpServer", mcpserver)):
                    time.sleep(0.5 + pauses.random())
                    started = time.perf_counter()
                    run(cluster, namespace, f"run-{number}", images.memory)
                    seconds[kind].append(time.perf_counter() - started)
                    cluster.delete(kind, f"run-{number}", namespace)
                    eventually(lambda: not cluster.list("Pod", namespace))
        finally:
            cluster.delete("Namespace", namespace)

    medians = {}
    for kind, (_pulls_the_image, *timed) in seconds.items():
        medians[kind] = statistics.median(timed)
        print(f"{kind}: median of {len(timed)} {medians[kind]:.2f} s, from {min(timed):.2f} to {max(timed):.2f}")
    print(f"apply to Ready takes {medians['McpServer'] / medians['Job']:.2f} times as long as the bare Job")
    importing = sdk_import_seconds()
    ratio = (medians["McpServer"] - importing) / medians["Job"]
    print(f"less the SDK's import of {importing:.2f} s, {ratio:.2f} times (target: at most {TARGET_RATIO})")
    return 0 if ratio <= TARGET_RATIO else 1


if __name__ == "__main__":
    sys.exit(main())
