"""A seeded run of faults. `--full-fault-run` makes it long."""

import random
import time
from contextlib import suppress
from dataclasses import dataclass

import pytest
import yaml

from tests.cluster.harness.api import NotFound
from tests.cluster.harness.history import most_at_once, watching
from tests.cluster.harness.waiting import eventually
from tests.cluster.mcpservers import GENTLE, POISON
from tests.support.surfaces import surface, tool

SEED = 20261225
LIMIT = 3
NORMAL = {"get_note": "allow", "create_note": "prompt", "delete_note": "deny", "*": "prompt"}
HELD = NORMAL | {"get_tags": "deny", "*": "deny"}
LATER = {
    "steady": GENTLE,
    "drifting": surface(*GENTLE["tools"], tool("get_tags", "Get tags.")),
    "poisoned": surface(*GENTLE["tools"], tool("get_weather", POISON)),
}


@dataclass(frozen=True)
class Length:
    resources: int
    kills: int
    outage_seconds: int


SHORT, FULL = Length(6, 2, 12), Length(30, 20, 60)


class Run:
    def __init__(self, cluster, release, servers, surface_server, count):
        self.cluster, self.release, self.namespace = cluster, release, servers.namespace
        self.surface_server = surface_server
        self.random = random.Random(SEED)
        names = [f"{[*LATER][number % 3]}-{number}" for number in range(count)]
        self.fleet = [
            servers.sample(name, env=surface_server.env(name, GENTLE), scan={"network": "Open"}) for name in names
        ]
        self.fleet[0].wait()
        self.deleted = []

    def change(self, server):
        """Only once it has a baseline to differ from."""
        if "lastScanTime" in server.status:
            self.surface_server.surfaces[server.name] = LATER[server.name.partition("-")[0]]
            server.ask_for_rescan()

    def make_trouble(self):
        for server in self.random.sample(self.fleet, 2):
            self.change(server)
        for kind in self.random.sample(["Job", "Pod", "ConfigMap"], 3):
            time.sleep(self.random.uniform(0.2, 1.2))
            found = self.cluster.list(kind, self.namespace, labels="tollscan.dev/role")
            if names := sorted(item["metadata"]["name"] for item in found):
                name = self.random.choice(names)
                with suppress(NotFound):
                    self.cluster.delete(kind, name, self.namespace)
                    self.deleted.append(kind)

    def renewed(self):
        return self.cluster.get("Lease", "tollscan", self.release.namespace)["spec"].get("renewTime")

    def await_leader(self):
        before = self.renewed()
        eventually(lambda: self.renewed() != before)

    def kill_leader(self, *, and_its_pod):
        """Returns the seconds until a leader renews again. With its pod gone, only the standby can."""
        self.await_leader()
        leader = self.release.leader()
        assert self.release.kill(leader)
        killed = time.monotonic()
        if and_its_pod:
            self.cluster.delete("Pod", leader, self.release.namespace, grace=0)
            eventually(lambda: self.release.leader() != leader)
        else:
            self.await_leader()
        return time.monotonic() - killed

    def has_right_result(self, server):
        status, kind = server.status, server.name.partition("-")[0]
        assert "lastFailure" not in status and "nextScanTime" in status, status
        if kind == "poisoned":
            return status["verdict"] == "FAIL" and server.denies_everything()
        return status["verdict"] == "PASS" and server.actions() == (HELD if kind == "drifting" else NORMAL)


def looser_than_their_verdict(server_history, policy_history):
    """Replays both histories in the order in which they were stored."""
    statuses, policies, faults = {}, {}, []
    for event in sorted(server_history + policy_history, key=lambda e: int(e["object"]["metadata"]["resourceVersion"])):
        body = event["object"]
        name = body["metadata"]["name"].removesuffix("-tollgate")
        if body["kind"] == "McpServer":
            statuses[name] = body["status"]
        else:
            rules = yaml.safe_load(body["data"]["tollgate.yaml"])["servers"][name]["tools"]
            policies[name] = (
                {} if event["type"] == "DELETED" else {tool: rule["action"] for tool, rule in rules.items()}
            )
        status = statuses.get(name, {})
        drifted = any(
            entry["type"] == "Drifted" and entry["status"] == "True" for entry in status.get("conditions", [])
        )
        loosest = {} if status.get("verdict") in ("FAIL", "DEGRADED") else HELD if drifted else NORMAL
        if any(action not in ("deny", loosest.get(tool)) for tool, action in policies.get(name, {}).items()):
            faults.append((name, status.get("verdict"), policies[name]))
    return faults


@pytest.mark.slow
@pytest.mark.reconfigures
def test_faults_leave_the_right_verdicts_and_never_a_looser_policy(
    servers, cluster, release, surface_server, pytestconfig, capsys
):
    length = FULL if pytestconfig.getoption("full_fault_run") else SHORT
    # One slot is kept for other namespaces.
    release.configure({"replicaCount": 2, "scan.maxConcurrent": LIMIT + 1})
    namespace, takeovers = f"namespaces/{servers.namespace}", []
    with (
        watching(cluster, f"/apis/batch/v1/{namespace}/jobs") as jobs,
        servers.history() as statuses,
        watching(cluster, f"/api/v1/{namespace}/configmaps", "tollscan.dev/role=policy") as policies,
    ):
        run = Run(cluster, release, servers, surface_server, length.resources)
        for number in range(length.kills):
            run.make_trouble()
            # The kubelet restarts a container at once only the first time, so every other kill takes the pod too.
            seconds = run.kill_leader(and_its_pod=number % 2 == 1)
            takeovers += [seconds] if number % 2 else []
            if number == length.kills // 2:
                run.make_trouble()
                leader = release.leader()
                with cluster.api_outage():
                    time.sleep(length.outage_seconds)
                assert "the Lease was not renewed" in cluster.logs(leader, release.namespace, previous=True)
        for server in run.fleet:
            eventually(lambda server=server: "lastScanTime" in server.status, 300)
            run.change(server)
        for server in run.fleet:
            eventually(lambda server=server: run.has_right_result(server), 300)
        eventually(lambda: not servers.jobs() and not cluster.list("Pod", servers.namespace))

    assert looser_than_their_verdict(statuses, policies) == []
    assert most_at_once(jobs, {servers.namespace}) == LIMIT
    assert all(run.has_right_result(server) for server in run.fleet)
    with capsys.disabled():
        deleted = {kind: run.deleted.count(kind) for kind in sorted(set(run.deleted))}
        print(f"\n{length}: deleted {deleted}; {len(policies)} policy changes; slowest takeover {max(takeovers):.1f} s")
