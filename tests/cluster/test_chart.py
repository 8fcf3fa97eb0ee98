"""The chart and deploy/, rendered. These need helm and kubectl, which come with the cluster, but no API server."""

import json
import os
import re
import shutil
import subprocess

import pytest
import yaml
from prometheus_client import REGISTRY

from hack.devcluster.layout import REPOSITORY
from hack.devcluster.process import search_path
from tollscan.controller import metrics
from tollscan.controller.config import OperatorConfig
from tollscan.gateway import metrics as gateway_metrics

CHART = REPOSITORY / "charts/tollscan"
DEPLOY = REPOSITORY / "deploy"
MONITORED = {
    "metrics": {
        "dashboard": {"enabled": True},
        "serviceMonitor": {"enabled": True},
        "alerts": {"enabled": True, "labels": {"team": "sre"}},
    }
}


@pytest.fixture(scope="module")
def tool(request):
    """Runs helm or kubectl. Only a missing one makes the tests wait for the local cluster, which installs both."""
    if not all(shutil.which(name, path=search_path()) for name in ("helm", "kubectl")):
        request.getfixturevalue("image_references")

    def run(*words, stdin="", status=0):
        environment = os.environ | {"PATH": search_path()}
        done = subprocess.run(words, env=environment, input=stdin, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    return run


@pytest.fixture
def render(tool):
    def render(values, status=0):
        words = ("helm", "template", "tollscan", CHART, "--namespace", "tollscan-system", "--values", "-")
        output = tool(*words, stdin=yaml.safe_dump(values), status=status)
        return output if status else objects(output)

    return render


def objects(text):
    return {(item["kind"], item["metadata"]["name"]): item for item in yaml.safe_load_all(text) if item}


def containers(rendered):
    deployments = [item for (kind, _), item in rendered.items() if kind == "Deployment"]
    return {found["name"]: found for item in deployments for found in item["spec"]["template"]["spec"]["containers"]}


def config(rendered):
    variables = {variable["name"]: variable.get("value") for variable in containers(rendered)["operator"]["env"]}
    # As the kubelet expands it.
    text = re.sub(r"\$\$|\$\(POD_ID\)", lambda found: "$" if found[0] == "$$" else "pod", variables["TOLLSCAN_CONFIG"])
    return OperatorConfig.model_validate_json(text)


def test_deploy_is_the_chart_with_default_values(tool, render):
    built = objects(tool("kubectl", "kustomize", DEPLOY))
    assert built.pop(("Namespace", "tollscan-system"))
    crds = objects("---\n".join(path.read_text() for path in CHART.glob("crds/*.yaml")))
    assert built == render({}) | crds, "run `make generate`"


def test_an_overlay_sets_every_image_with_one_entry(tool, tmp_path):
    image = {"name": "tollscan", "newName": "registry.example.com/tollscan", "newTag": "9"}
    overlay = {"resources": [os.path.relpath(DEPLOY, tmp_path)], "images": [image]}
    (tmp_path / "kustomization.yaml").write_text(yaml.safe_dump(overlay))
    built = objects(tool("kubectl", "kustomize", tmp_path))
    assert [container["image"] for container in containers(built).values()] == ["registry.example.com/tollscan:9"] * 2
    assert config(built).job.scanner_image == ""


@pytest.mark.parametrize("values", [{}, MONITORED], ids=["defaults", "monitored"])
def test_the_chart_lints(tool, values):
    assert "0 chart(s) failed" in tool("helm", "lint", "--strict", CHART, "--values", "-", stdin=yaml.safe_dump(values))


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"replicas": 2}, "replicas"),
        ({"scan": {"maxConcurent": 2}}, "maxConcurent"),
        ({"scan": {"maxConcurrent": 0}}, "maxConcurrent"),
        ({"resyncInterval": "often"}, "resyncInterval"),
        ({"image": {"pullPolicy": "Sometimes"}}, "pullPolicy"),
    ],
)
def test_the_schema_refuses_a_mistake_by_name(render, values, named):
    refusal = render(values, status=1)
    assert "schema" in refusal
    assert named in refusal


def test_the_operator_reads_the_default_settings(render):
    settings = config(render({}))
    assert (settings.namespace, settings.scopes, settings.job.run_as_user) == ("tollscan-system", [None], 65532)


@pytest.mark.parametrize("user", [None, 0])
def test_the_operator_reads_unusual_settings(render, user):
    bundle = '# Caf\xe9 "CA": $(POD_ID) $$ {{ x }} \\n\n-----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----\n'
    proxy = {"http": "http://proxy.example:3128", "https": "http://[fd00::1]:3128", "noProxy": "*.svc,10.0.0.0/8"}
    namespaces = ["team-a", "123", "no"]
    rendered = render(
        {
            "runners": {"caBundle": bundle, "proxy": proxy},
            "runAsUser": user,
            "watchNamespaces": namespaces,
            "apiCallsPerSecond": 1_000_000,
        }
    )
    settings = config(rendered)
    assert (settings.job.ca_bundle, settings.job.proxy, settings.job.run_as_user) == (bundle, proxy, None)
    assert (settings.scopes, settings.api_calls_per_second) == (namespaces, 1_000_000)
    assert not re.search("runAs(User|Group)", yaml.safe_dump(rendered))


def test_the_default_pypi_runner_is_the_variant_that_has_git():
    values = yaml.safe_load((REPOSITORY / "charts/tollscan/values.yaml").read_text())
    assert re.fullmatch(r"python:[\d.]+", values["runners"]["pypi"]["image"])


def test_the_service_monitor_finds_the_metrics_port(render):
    rendered = render(MONITORED)
    monitor, service = rendered["ServiceMonitor", "tollscan"]["spec"], rendered["Service", "tollscan"]
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert [endpoint["port"] for endpoint in monitor["endpoints"]] == [
        port["name"] for port in service["spec"]["ports"]
    ]


def test_the_alerts_and_the_dashboard_use_only_exported_metrics(render):
    rendered = render(MONITORED)
    rule = rendered["PrometheusRule", "tollscan"]
    assert rule["metadata"]["labels"]["team"] == "sre"
    assert rule["spec"] == yaml.safe_load((CHART / "files/alerts.yaml").read_text())
    dashboard = json.loads(rendered["ConfigMap", "tollscan-dashboard"]["data"]["tollscan.json"])
    queries = [alert["expr"] for group in rule["spec"]["groups"] for alert in group["rules"]]
    queries += [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    families = [*REGISTRY.collect(), *metrics.FLEET.collect(), *gateway_metrics.DECISIONS.collect()]
    suffixes = {"counter": "_total", "histogram": "_bucket"}
    exported = {family.name + suffixes.get(family.type, "") for family in families}
    for query in queries:
        # What is left without label matchers and lists, ranges, functions and operators.
        bare = re.sub(r"\{.*?\}|\[.*?\]|sum by \(.*?\)|\w+\(|\b(?:and|or|unless)\b", " ", query)
        used = set(re.findall(r"[a-z_]\w*", bare))
        assert used and used <= exported, query
