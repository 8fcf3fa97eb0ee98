import copy

import pytest

from tests.support.reports import make_spec
from tollscan.api.pod import Resources
from tollscan.controller.config import JobConfig
from tollscan.controller.ownership import Owner
from tollscan.controller.reloads import keeps_old_pods
from tollscan.controller.scans.isolation import selects
from tollscan.controller.scans.job import build_job
from tollscan.controller.scans.pod_state import matches_template, start_failure

CONFIG = JobConfig.model_validate(
    {
        "scannerImage": "tollscan:1",
        "npm": {"image": "node", "credentialsSecret": "mirror"},
        "pypi": {"image": "python"},
        "proxy": {"https": "http://proxy.example:3128", "http": ""},
    }
)


def job_for(**spec):
    return build_job("tollscan-scan-a", Owner("team", "a", "uid"), make_spec(**spec), CONFIG)


def variables(job):
    pod = job["spec"]["template"]["spec"]
    containers = [*pod.get("initContainers", ()), *pod["containers"]]
    return {container["name"]: {entry["name"] for entry in container["env"]} for container in containers}


def test_the_scanner_gets_references_only_under_its_own_names():
    secret = {"secretKeyRef": {"name": "s", "key": "k"}}
    job = job_for(env=[{"name": "PYTHONPATH", "valueFrom": secret}], envFrom=[{"secretRef": {"name": "s"}}])
    scanner = job["spec"]["template"]["spec"]["containers"][0]
    assert scanner["env"] == [{"name": "TOLLSCAN_SECRET_0", "valueFrom": secret}]
    assert scanner["envFrom"] == [{"secretRef": {"name": "s"}, "prefix": "TOLLSCAN_SECRET_FROM_0_"}]


@pytest.mark.parametrize(
    ("spec", "proxied"),
    [({"npm": "a"}, {"install", "server"}), ({"url": "https://a.example"}, {"scanner"}), ({"port": 80}, set())],
)
def test_the_proxy_goes_to_whatever_leaves_the_pod(spec, proxied):
    found = variables(job_for(**spec))
    assert {name for name in found if "HTTPS_PROXY" in found[name]} == proxied
    assert not any("HTTP_PROXY" in names for names in found.values())


def test_empty_resources_mean_the_charts():
    config = CONFIG.model_copy(update={"server_resources": Resources(limits={"memory": "1Gi"})})
    job = build_job("a", Owner("team", "a", "uid"), make_spec(resources={}), config)
    assert job["spec"]["template"]["spec"]["containers"][1]["resources"] == {"limits": {"memory": "1Gi"}}


def test_a_server_that_was_handed_a_token_is_not_scanned():
    pod = job_for()["spec"]["template"]
    pod["spec"]["volumes"].append({"name": "cloud", "projected": {"sources": [{"serviceAccountToken": {}}]}})
    assert start_failure(pod) is None
    pod["spec"]["containers"][1]["volumeMounts"].append({"name": "cloud", "mountPath": "/token"})
    assert start_failure(pod).reason == "PodRefused"


@pytest.mark.parametrize(("command", "quoted"), [("serve s3cr3t", True), ("serve $(TOKEN)", False)])
def test_a_runtimes_words_are_withheld_if_they_could_hold_an_expanded_secret(command, quoted):
    waiting = {"reason": "CreateContainerError", "message": "executable `serve s3cr3t` not found"}
    status = {"containerStatuses": [{"name": "server", "state": {"waiting": waiting}}]}
    assert (
        "s3cr3t" in start_failure(job_for(command=[command])["spec"]["template"] | {"status": status}).message
    ) is quoted


def test_only_the_installer_gets_the_mirrors_credentials():
    found = variables(job_for(npm="a"))
    assert [name for name in found if "MIRROR_PASSWORD" in found[name]] == ["install"]


@pytest.mark.parametrize(
    ("container", "change", "believed"),
    [
        (0, lambda scanner: scanner["env"].append({"name": "REGION", "value": "north"}), True),
        (0, lambda scanner: scanner.update(image="other:1"), False),
        (0, lambda scanner: scanner.update(command=["sh"]), False),
        (1, lambda server: server.update(args=["--innocent"]), False),
        (1, lambda server: server.update(env=[]), False),
        (1, lambda server: server.update(name="other"), False),
    ],
)
def test_a_pod_is_believed_only_if_it_runs_what_the_job_asked_for(container, change, believed):
    job = job_for()
    pod = copy.deepcopy(job["spec"]["template"]) | {"metadata": {"generateName": "tollscan-scan-a-"}}
    change(pod["spec"]["containers"][container])
    assert matches_template(pod, job) is believed


@pytest.mark.parametrize(
    ("operator", "key", "selected"),
    [
        ("In", "app", True),
        ("In", "tier", False),
        ("NotIn", "app", False),
        ("NotIn", "tier", True),
        ("Exists", "app", True),
        ("Exists", "tier", False),
        ("DoesNotExist", "app", False),
        ("DoesNotExist", "tier", True),
    ],
)
def test_label_selectors(operator, key, selected):
    expression = {"key": key, "operator": operator} | ({"values": ["a"]} if operator.endswith("In") else {})
    assert selects({"matchExpressions": [expression]}, {"app": "a"}) is selected
    assert not selects({"matchExpressions": [expression], "matchLabels": {"app": "b"}}, {"app": "a"})


@pytest.mark.parametrize(
    ("kind", "spec", "lags"),
    [
        ("Deployment", {"strategy": {"type": "Recreate"}}, False),
        ("Deployment", {"strategy": {"type": "Recreate"}, "paused": True}, True),
        ("Deployment", {"strategy": {"rollingUpdate": {"maxUnavailable": "25%"}}}, True),
        ("Deployment", {"strategy": {"rollingUpdate": {"maxUnavailable": "100%"}}}, False),
        ("StatefulSet", {"updateStrategy": {"type": "RollingUpdate"}}, False),
        ("StatefulSet", {"updateStrategy": {"type": "RollingUpdate"}, "replicas": 2}, True),
        ("StatefulSet", {"updateStrategy": {"type": "OnDelete"}}, True),
    ],
)
def test_which_gateways_can_keep_an_old_policy(kind, spec, lags):
    assert keeps_old_pods({"kind": kind, "spec": {"replicas": 1} | spec}) is lags
