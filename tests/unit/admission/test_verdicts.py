from datetime import timedelta

import pytest

from tests.support.reports import KEY, make_key, make_report
from tests.unit.admission.world import FAILING, GATEWAY, STARTED, World, edited, pod, policy, server
from tollscan.admission import facts, reviews
from tollscan.api.cluster_policy import ClusterMcpPolicy
from tollscan.model.report import Layer

DEGRADED = make_report(not_runnable={Layer.CONFORMANCE: "the list was cut short"})
DENY_ALL = {"tollgate.yaml": "deny: all\n"}
REFERENCE = {"name": "notes-tollgate"}


def using(kind, **fields):
    return pod(label=None, **{kind: [{"name": "other", "image": GATEWAY, **fields}]})


WAYS_TO_USE = {
    "label": pod(),
    "volume": pod(label=None, mounts=["notes-tollgate"]),
    "projected": pod(label=None, volumes=[{"projected": {"sources": [{"secret": {}}, {"configMap": REFERENCE}]}}]),
    "envFrom": using("initContainers", envFrom=[{"configMapRef": REFERENCE}]),
    "env": using("ephemeralContainers", env=[{"name": "A"}, {"valueFrom": {"configMapKeyRef": REFERENCE}}]),
}


@pytest.mark.parametrize("way", WAYS_TO_USE)
def test_each_way_of_using_a_server_is_checked(world, way):
    assert world.refusal(WAYS_TO_USE[way]) is None
    assert world.kube.reads == []
    world.set_server(server(report=FAILING))
    assert world.refusal(WAYS_TO_USE[way]) == "NotAccepted"


def test_other_config_maps_are_not_its_business(world):
    world.set_server(server(report=FAILING))
    assert world.refusal(pod(label=None, mounts=["settings", "kube-root-ca.crt"])) is None
    assert world.kube.reads == []


@pytest.mark.parametrize(
    ("mcpserver", "reason"),
    [
        (server(report=DEGRADED), "NotAccepted"),
        (server(report=DEGRADED, allowDegraded=True), None),
        (edited(server(report=DEGRADED), allowDegraded=True), "SettingsChanged"),
        (edited(server(), maxRisk="read"), "SettingsChanged"),
        (server() | {"status": {"verdict": "PASS"}}, "NoVerdict"),
        (server() | {"status": server(report=FAILING)["status"] | {"verdict": "PASS"}}, "NotAccepted"),
        (server() | {"status": server("other")["status"]}, "WrongObject"),
        (server() | {"status": {"attestation": {"payload": "?"}}}, "MalformedEnvelope"),
        (server(key=make_key("stranger")), "UnknownKey"),
    ],
)
def test_only_the_signature_is_believed(world, mcpserver, reason):
    world.set_server(mcpserver)
    assert world.refusal(pod()) == reason


def test_a_verdict_expires_with_no_event(world, monkeypatch):
    expiry = STARTED + timedelta(hours=167)
    monkeypatch.setattr(reviews, "utc_now", lambda: expiry - timedelta(seconds=1))
    assert world.refusal(pod()) is None
    monkeypatch.setattr(reviews, "utc_now", lambda: expiry)
    assert world.refusal(pod()) == "Expired"


def test_a_server_in_another_namespace_does_not_count(world):
    assert world.refusal(pod(), namespace="elsewhere") == "NoSuchServer"


@pytest.mark.parametrize("label", ["", "..", "a/b", "x" * 5000, "two\nlines"])
def test_a_label_that_is_no_name_is_refused_and_never_becomes_a_path(world, label):
    message = world.review("enforce", pod(label=label))["status"]["message"]
    assert message.startswith("NoSuchServer") and message.isprintable() and len(message) <= 800
    assert label not in world.kube.reads


def test_every_server_that_a_pod_uses_must_pass(world):
    world.set_server(server("files", report=FAILING))
    response = world.review("enforce", pod(mounts=["files-tollgate"]))
    assert response["status"]["message"].startswith("NotAccepted: McpServer files has the signed verdict FAIL")


@pytest.mark.parametrize("subject", [pod(), pod(label=None, mounts=["notes-tollgate"])], ids=["label", "mount"])
@pytest.mark.parametrize(
    ("config_map", "reason"),
    [
        (policy(data=DENY_ALL), "PolicyMismatch"),
        (policy(data=None), "PolicyMismatch"),
        (policy(binaryData={"more.yaml": "YQ=="}), "PolicyMismatch"),
        (policy(data=DENY_ALL, labelled=False), "PolicyMismatch"),
        (policy(labelled=False), None),
    ],
)
def test_the_policy_must_be_the_signed_one(world, subject, config_map, reason):
    world.set_policy(config_map)
    assert world.refusal(subject) == reason


def test_a_missing_policy(world):
    world.delete_policy()
    assert world.refusal(pod()) == "PolicyMissing"


def test_a_policy_that_outlives_its_server(world):
    world.delete_server()
    assert world.refusal(pod(label=None, mounts=["notes-tollgate"])) == "OrphanedPolicy"


def test_a_policy_is_named_by_the_verdict_or_by_the_spec(world):
    world.set_server(edited(server(), args=["--new"], policy={"configMapName": "renamed"}))
    assert world.refusal(pod(label=None, mounts=["notes-tollgate"])) is None
    assert world.refusal(pod(label=None, mounts=["renamed"])) == "PolicyNotSigned"


def test_edited_scan_inputs_keep_the_old_verdict_with_a_warning(world):
    world.set_server(edited(server(), args=["--new"]))
    response = world.review("enforce", pod())
    assert response["allowed"] and "previous verdict" in response["warnings"][0]


def test_an_older_pass_cannot_be_replayed_even_with_its_policy(world):
    world.set_server(server(report=FAILING, age=timedelta(0)))
    world.set_server(server() | {"status": {}})
    world.set_server(server())
    assert world.refusal(pod()) == "Superseded"


def test_a_replica_that_never_saw_the_fail_still_sees_its_policy(world):
    world.set_policy(policy(data=DENY_ALL))
    assert world.refusal(pod()) == "PolicyMismatch"


def test_a_new_object_of_the_same_name_starts_afresh(world):
    future = server(age=timedelta(hours=-1))
    world.set_server(future)
    world.set_server(future | {"metadata": future["metadata"] | {"uid": "another"}})
    assert world.refusal(pod()) == "WrongObject"
    world.set_server(server())
    assert world.refusal(pod()) is None


def test_withdrawing_a_key_voids_its_verdicts_and_their_dates(world):
    stolen = make_key("stolen")
    world.trust(KEY, stolen)
    world.set_server(server(key=stolen, age=timedelta(days=-999)))
    world.trust(KEY)
    assert world.refusal(pod()) == "UnknownKey"
    world.set_server(server())
    assert world.refusal(pod()) is None


def test_a_verdict_that_arrives_before_its_key_needs_no_live_read_afterwards(world):
    new = make_key("new")
    world.set_server(server(key=new))
    world.trust(KEY, new)
    assert world.refusal(pod()) is None
    assert world.kube.reads == []


def test_verification_happens_once_for_each_change(world, monkeypatch):
    calls, verify = [], facts.verify_verdict
    monkeypatch.setattr(facts, "verify_verdict", lambda *args, **options: calls.append(1) or verify(*args, **options))
    changed = server(age=timedelta(0))
    world.set_server(changed)
    world.set_server(changed | {"status": changed["status"] | {"conditions": [{"type": "Ready"}]}})
    assert [world.refusal(pod()) for _ in range(3)] == [None] * 3
    assert len(calls) == 1


def test_a_cache_that_is_not_current_fails_closed(world):
    world.is_current = False
    assert world.refusal(pod()) == "CacheNotCurrent"
    assert world.refusal(pod(label=None, mounts=["settings"])) == "CacheNotCurrent"
    assert world.refusal(pod(label=None, mounts=["kube-root-ca.crt"])) is None


def test_it_acts_only_in_watched_namespaces():
    world = World(namespaces=["team"])
    assert world.refusal(pod(label="absent"), namespace="elsewhere") is None
    assert world.refusal(pod(label="absent")) == "NoSuchServer"


@pytest.mark.parametrize(
    ("hook", "subject"),
    [
        ("warn", pod()),
        ("workload", {"spec": {"template": pod()}}),
        ("workload", {"spec": {"jobTemplate": {"spec": {"template": pod()}}}}),
    ],
)
def test_warnings_never_block(world, hook, subject):
    assert world.review(hook, subject) == {"allowed": True, "warnings": []}
    world.set_server(server(report=FAILING))
    response = world.review(hook, subject)
    assert response["allowed"] and "kubectl -n team describe mcpscan notes" in response["warnings"][0]


@pytest.mark.parametrize(
    ("spec", "refusal"),
    [({}, "RulesChanged"), ({"mode": "Audit"}, None), ({"serverSelector": {"matchLabels": {"a": "b"}}}, None)],
)
def test_a_verdict_must_be_signed_under_the_rules_that_are_enforced_on_its_server(world, spec, refusal):
    world.cluster_policies.append(ClusterMcpPolicy.read({"metadata": {"name": "floor"}, "spec": spec}))
    assert world.refusal(pod()) == refusal
