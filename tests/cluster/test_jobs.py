"""What goes wrong with scan Jobs in the field."""

import json

import pytest

from tests.cluster.harness.history import most_at_once, watching
from tests.cluster.harness.values import HARDENED
from tests.cluster.mcpservers import GENTLE, POISON, condition
from tests.support.surfaces import surface, tool


def test_a_private_server_image_needs_its_pull_secret(servers, images):
    image = images.private_sample(GENTLE)
    server = servers.apply("private", image=image)
    failure = server.failure()
    assert failure["reason"] == "ImagePullFailed" and f"server container ({image})" in failure["message"]

    server.edit(imagePullSecrets=[{"name": images.create_pull_secret(servers.namespace)}])
    assert server.wait()["verdict"] == "PASS"


def test_thousands_of_tools_with_findings_fit_and_say_what_was_left_out(servers):
    server = servers.sample(env=[], args=["--tools", "3000", "--description", POISON, "--page-size", "500"])
    status = server.wait("Stalled")

    predicate = server.statement()["predicate"]
    listed = sum(len(layer["findings"]) for layer in predicate["layers"])
    assert status["toolCount"] == 3000 and status["findingsTotal"] >= 3000 > len(status["findings"])
    assert predicate["findings_omitted"] == status["findingsTotal"] - listed > 0
    assert server.denies_everything()


def test_a_refused_pod_or_a_missing_secret_gives_the_reason(servers, cluster, new_namespace, eventually):
    full = new_namespace()
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    cluster.create(quota, full)
    eventually(lambda: cluster.get("ResourceQuota", "none", full)["status"]["used"])
    unconfined = {"annotations": {"container.apparmor.security.beta.kubernetes.io/server": "unconfined"}}
    volume = {"volumes": [{"name": "key", "secret": {"secretName": "absent"}}]}
    expected = {
        servers.sample("quota", namespace=full): ("PodRefused", "quota"),
        servers.sample("security", scan={"pod": unconfined}): ("PodRefused", "violates PodSecurity"),
        servers.sample("env", envFrom=[{"secretRef": {"name": "absent"}}]): (
            "ContainerConfigError",
            '"absent" not found',
        ),
        servers.sample("volume", scan={"pod": volume}): ("ContainerConfigError", '"absent" not found'),
    }
    for server, (reason, words) in expected.items():
        message = condition(server.wait("Ready", "False", reason=reason), "Ready")["message"]
        assert words in message and "next try at" in message and "scanner container" not in message


def test_a_wrong_port_is_named_long_before_the_timeout(servers, images, eventually):
    server = servers.apply(
        "port", image=images.everything, args=["streamableHttp"], transport="http", port=8080, scan={"timeout": "10m"}
    )
    expected = "nothing listens on port 8080, but the server listens on 3001; correct spec.port"
    eventually(lambda: condition(server.status, "Ready")["message"] == expected, 120)


def test_deleting_a_namespace_during_a_scan_logs_no_warning(servers, cluster, release, eventually):
    servers.sample(args=["--hang"])
    eventually(lambda: cluster.list("Pod", servers.namespace, fields="status.phase=Running"), 90)
    cluster.delete("Namespace", servers.namespace)
    eventually(lambda: cluster.find("Namespace", servers.namespace) is None, 120)
    entries = [json.loads(line) for line in release.logs().splitlines() if servers.namespace in line]
    assert [entry for entry in entries if entry["level"] != "INFO"] == []


def test_how_the_server_died_outlives_the_job(servers, cluster, eventually):
    cluster.create_secret("db", servers.namespace, {"PASSWORD": "hunter2-hunter2"})
    args = ["--expand", "PASSWORD", "--delay", "2", "--crash", "cannot sign in with $PASSWORD \x1b[2J"]
    crashed = servers.sample("crashed", args=args, envFrom=[{"secretRef": {"name": "db"}}])
    killed = servers.sample("killed", args=["--exhaust-memory"], resources={"limits": {"memory": "64Mi"}})
    unstartable = servers.sample("unstartable", command=["no-such-program"])

    assert crashed.failure()["message"].endswith("Its last output: cannot sign in with [REDACTED] <U+001B>[2J")
    assert killed.failure()["reason"] == "OutOfMemory"
    assert "no-such-program" in unstartable.failure()["message"]
    for server in (crashed, killed, unstartable):
        server.edit(suspend=True)
    eventually(lambda: not servers.jobs())


def test_a_long_name_and_a_namesake_made_during_a_scan(servers, cluster, eventually):
    name = ".".join(["a" * 29, *["b" * 55] * 4])
    assert len(name) == 253
    first = servers.sample(name, args=["--delay", "3"])
    eventually(lambda: cluster.list("Pod", servers.namespace, fields="status.phase=Running") or first.status["verdict"])
    first.delete()
    second = servers.sample(name, surface(tool("get_page", "Get a page.")))

    assert second.wait()["toolCount"] == 1 and second.actions() == {"get_page": "allow", "*": "prompt"}
    assert second.statement()["predicate"]["mcpserver"]["uid"] == second.read()["metadata"]["uid"]
    assert eventually(lambda: second.events("Passed"))


def test_home_and_tmp_are_writable_and_the_timeout_is_per_resource(servers):
    patient = servers.sample("patient", args=["--write-files", "--delay", "15"])
    hasty = servers.sample("hasty", args=["--hang"], scan={"timeout": "15s"})

    # On a busy node the first try can run out of time before its pod starts, which has another reason.
    assert "raise spec.scan.timeout" in condition(hasty.wait("Ready", "False", reason="Timeout"), "Ready")["message"]
    hasty.delete()
    assert patient.wait()["verdict"] == "PASS"


@pytest.mark.exclusive("hardened")
def test_scans_that_never_start_leave_a_slot_for_another_namespace(servers, new_namespace, eventually):
    slots = HARDENED["scan.maxConcurrent"]
    stuck = [servers.sample(f"stuck-{n}", scan={"pod": {"nodeSelector": {"gpu": "none"}}}) for n in range(slots)]
    eventually(lambda: sum(condition(one.status, "Ready")["reason"] == "Unschedulable" for one in stuck) == slots - 1)

    assert servers.sample(namespace=new_namespace()).wait()["verdict"] == "PASS"
    assert len(servers.jobs()) == slots - 1
    assert not any("lastFailure" in server.status for server in stuck), "a node may yet come"


@pytest.mark.slow
@pytest.mark.reconfigures
def test_the_limit_holds_for_fifty_at_once_and_another_namespace_gets_its_turn(
    servers, cluster, release, new_namespace
):
    release.configure({"scan.maxConcurrent": 4})
    other = new_namespace()
    with watching(cluster, "/apis/batch/v1/jobs") as history:
        crowd = [servers.sample(f"crowd-{number}") for number in range(50)]
        servers.sample(namespace=other).wait()
        assert sum("verdict" in server.status for server in crowd) < 20
        crowd[11].wait()
    assert most_at_once(history, {servers.namespace, other}) == 4
