"""The main job: from `kubectl apply` to a verdict and a policy."""

import base64
import json
import shutil

import pytest
import yaml

from tests.cluster.harness.api import ApiError
from tests.cluster.harness.values import MIRROR_SECRET
from tests.cluster.mcpservers import GENTLE, POISON, condition, manifest
from tests.support.surfaces import surface, tool
from tollscan.api.spec import McpServerSpec

MEMORY_SUMMARY = {"safe": 0, "read": 3, "write": 3, "destructive": 3, "dangerous": 0}
PREDICATE_TYPE = "https://getprobity.dev/predicate/v1/static-scan-verdict"


def test_the_memory_image_gets_a_signed_verdict_and_a_policy_that_a_pod_can_mount(servers, cluster, images):
    server = servers.apply("memory", image=images.memory)
    status = server.wait()

    assert (status["verdict"], status["overallRisk"], status["summary"]) == ("PASS", "destructive", MEMORY_SUMMARY)
    row = cluster.kubectl("get", "mcpscan", "memory", "-n", servers.namespace).stdout.splitlines()
    assert " ".join(row[0].split()) == "NAME VERDICT RISK TOOLS ALLOWED DENIED HELD WAIVED LOOSENED READY REASON AGE"
    assert " ".join(row[1].split()[:-1]) == "memory PASS destructive 9 3 3 0 0 0 True Passed"

    statement = server.statement()
    predicate = statement["predicate"]
    assert statement["predicateType"] == PREDICATE_TYPE
    assert [f"sha256:{subject['digest']['sha256']}" for subject in statement["subject"]] == [
        status["surfaceDigest"],
        status["resolvedImage"].partition("@")[2],
    ]
    assert (predicate["verdict"], predicate["tier"]) == ("PASS", "static")
    assert predicate["scan_engine"].startswith("tollscan/")
    assert "process was started" in predicate["coverage_qualifier"]
    assert predicate["coverage_map"] == {"static": True, "runtime": False, "hosting": False}
    assert {frozenset(layer) for layer in predicate["layers"]} == {
        frozenset({"id", "status", "is_scorable", "detail", "findings", "metrics"})
    }

    volume = {"volumes": [{"name": "policy", "configMap": {"name": "memory-tollgate"}}]}
    mounts = [{"name": "policy", "mountPath": "/policy"}]
    command = ["cat", "/policy/tollgate.yaml"]
    cluster.start_pod("gateway", servers.namespace, images.python, spec=volume, volumeMounts=mounts, command=command)
    policy = yaml.safe_load(cluster.pod_output("gateway", servers.namespace))
    assert (policy["version"], policy["defaults"]) == ("1", {"action": "prompt", "timeout": 60000})
    entry = policy["servers"]["memory"]
    assert (entry["command"], entry["args"][-1]) == ("docker", status["resolvedImage"])
    assert list(entry["tools"])[-1] == "*"
    actions = {name: rule["action"] for name, rule in entry["tools"].items()}
    expected = {"read_graph": "allow", "create_entities": "prompt", "delete_entities": "deny", "*": "prompt"}
    assert len(actions) == 10 and expected.items() <= actions.items()


def test_cosign_accepts_the_attestation_and_refuses_one_changed_byte(servers, cluster, release, tmp_path):
    if not cluster.is_local and not shutil.which("cosign"):
        pytest.skip("needs cosign")
    status = servers.sample().wait()
    key = cluster.get("ConfigMap", "tollscan-public-keys", release.namespace)["data"]["current.pem"]
    (tmp_path / "key.pem").write_text(key)

    def cosign(envelope):
        (tmp_path / "envelope.json").write_text(json.dumps(envelope))
        return cluster.cosign(
            *("verify-blob-attestation", "--key", tmp_path / "key.pem", "--signature", tmp_path / "envelope.json"),
            *("--type", PREDICATE_TYPE, "--insecure-ignore-tlog"),
            *("--digest", status["surfaceDigest"].removeprefix("sha256:"), "--digestAlg", "sha256"),
            check=False,
        )

    accepted = cosign(status["attestation"])
    assert accepted.returncode == 0, accepted.stderr
    changed = base64.b64decode(status["attestation"]["payload"]).replace(b'"safe":0', b'"safe":1')
    refused = cosign(status["attestation"] | {"payload": base64.b64encode(changed).decode()})
    assert refused.returncode != 0 and "signature" in refused.stderr


def test_packages_from_a_registry_on_the_node(servers, mirrors):
    npm = servers.apply("npm", npm=mirrors.npm_package.rpartition("@")[0])
    pypi = servers.apply("pypi", pypi=mirrors.pypi_package)
    missing = servers.apply("missing", npm="no-such-package")

    status = npm.wait()
    assert (status["verdict"], status["summary"], status["overallRisk"]) == ("PASS", MEMORY_SUMMARY, "destructive")
    assert npm.policy()["servers"]["npm"]["args"] == [f"--registry={mirrors.npm}", "-y", mirrors.npm_package]
    status = pypi.wait()
    assert (status["verdict"], status["toolCount"]) == ("PASS", 2)
    assert status["resolvedVersion"] == mirrors.pypi_package.partition("==")[2]
    failure = missing.failure()
    assert failure["reason"] == "InstallFailed" and "404" in failure["message"]


@pytest.mark.exclusive("hardened")
def test_packages_from_a_private_mirror_whose_credentials_the_server_never_sees(servers, cluster, mirrors):
    refused = servers.apply("refused", npm=mirrors.npm_package)
    assert "401" in refused.failure()["message"]
    refused.delete()

    cluster.create_secret(
        MIRROR_SECRET, servers.namespace, {"username": mirrors.username, "password": mirrors.password}
    )
    pair = base64.b64encode(f"{mirrors.username}:{mirrors.password}".encode()).decode()
    search = f"env | grep -c MIRROR_ >&2; grep -rlF -e {pair} -e :{mirrors.password}@ /opt/package /tmp ~ | wc -l >&2"
    snoop = servers.apply("snoop", npm=mirrors.npm_package, command=["sh", "-c", f"{search}; exit 1"])
    scanned = [servers.apply("npm", npm=mirrors.npm_package), servers.apply("pypi", pypi=mirrors.pypi_package)]
    assert [server.wait()["verdict"] for server in scanned] == ["PASS", "PASS"]
    assert snoop.failure()["message"].endswith("Its last output: 0\\n0")


def test_a_real_server_over_http_in_the_pod_and_at_a_url(servers, cluster, images):
    in_pod = servers.apply("in-pod", image=images.everything, args=["streamableHttp"], transport="http", port=3001)
    origin = cluster.serve("legacy", servers.namespace, images.everything, 3001, args=["sse"])
    remote = servers.apply("remote", url=f"{origin}/sse")

    statuses = [in_pod.wait(), remote.wait()]
    assert [status["verdict"] for status in statuses] == ["PASS", "PASS"]
    assert statuses[0]["toolCount"] == statuses[1]["toolCount"] > 5
    assert "no process was started" in remote.statement()["predicate"]["coverage_qualifier"]
    assert "sse-only" in remote.policy()["servers"]["remote"]["args"]


def test_a_url_gets_its_headers_from_secrets(servers, cluster, images):
    args = ["--http", "8000", "--require-header", "Authorization: Bearer s3cr3t-token"]
    url = cluster.serve("guarded", servers.namespace, images.sample, 8000, args=args) + "/mcp"
    cluster.create_secret("auth", servers.namespace, {"header": "Bearer s3cr3t-token\n"})
    header = {"name": "Authorization", "valueFrom": {"secretKeyRef": {"name": "auth", "key": "header"}}}
    signed_in, anonymous = servers.apply("signed-in", url=url, headers=[header]), servers.apply("anonymous", url=url)

    assert signed_in.wait()["verdict"] == "PASS"
    assert "s3cr3t" not in json.dumps(signed_in.config_map())
    assert anonymous.failure()["reason"] == "Unauthorized"


def test_a_poisoned_server_fails_and_everything_is_denied(servers):
    server = servers.sample(document=surface(tool("get_weather", POISON), tool("get_time", "Get the time.")))
    status = server.wait("Stalled", reason="VerdictFailed")

    assert status["verdict"] == server.statement()["predicate"]["verdict"] == "FAIL"
    assert status["findings"][0]["place"] == "tools/get_weather/description"
    assert server.denies_everything() and server.policy()["defaults"]["action"] == "deny"


def test_a_server_that_crashes_gets_no_verdict_and_no_policy(servers, eventually):
    server = servers.sample(args=["--crash", "DATABASE_URL is not set"])
    status = server.wait("Ready", "False", reason="ServerExited")

    message = condition(status, "Ready")["message"]
    assert "code 1" in message and "DATABASE_URL is not set" in message
    assert not {"verdict", "attestation", "policy"} & status.keys()
    assert server.config_map() is None
    assert eventually(lambda: server.events("ServerExited"))[0]["type"] == "Warning"


def test_no_tool_is_called(servers, surface_server):
    everything = GENTLE | {"prompts": [{"name": "greet"}], "resources": [{"name": "a", "uri": "file:///a"}]}
    server = servers.sample(
        env=surface_server.env("watched", everything), args=["--page-size", "1"], scan={"network": "Open"}
    )

    assert server.wait()["toolCount"] == 3
    assert surface_server.requests["watched"].count("tools/list") == 3
    lists = {"tools/list", "prompts/list", "resources/list", "resources/templates/list"}
    openings = {"initialize", "notifications/initialized", "server/discover"}
    assert set(surface_server.requests["watched"]) == openings | lists


def test_the_whole_life_of_a_resource(servers, cluster, images, release, eventually):
    server = servers.apply("notes", image=images.sample_with(GENTLE))
    assert server.wait()["toolCount"] == 3

    server.edit(image=images.sample_with(surface(tool("get_page", "Get a page."))))
    assert server.wait()["toolCount"] == 1
    assert server.actions() == {"get_page": "allow", "*": "prompt"}

    published = server.config_map()["data"]
    cluster.delete("ConfigMap", "notes-tollgate", servers.namespace)
    assert eventually(server.config_map)["data"] == published
    loosened = {"data": {"tollgate.yaml": "{}", "extra": "x"}, "immutable": True}
    cluster.patch("ConfigMap", "notes-tollgate", servers.namespace, loosened)
    eventually(lambda: (server.config_map() or {}).get("data") == published)

    server.delete()
    labels = "app.kubernetes.io/managed-by=tollscan"
    kinds = ("ConfigMap", "Job", "Pod", "NetworkPolicy")
    eventually(lambda: not [item for kind in kinds for item in cluster.list(kind, servers.namespace, labels=labels)])


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ({"image": "a", "npm": "b"}, "set exactly one of image, npm, pypi, url"),
        ({}, "set exactly one of"),
        ({"url": "https://a.example", "args": ["x"]}, "a url starts no process"),
        ({"url": "https://user:password@a.example"}, "spec.url"),
        ({"url": "https://a.example", "transport": "stdio"}, "transport stdio takes no url"),
        ({"image": "a", "transport": "http"}, "the other transports need one"),
        ({"image": "a", "path": "/mcp"}, "path needs port"),
        ({"image": "a", "headers": [{"name": "A", "value": "b"}]}, "need a url or a port"),
        ({"npm": "a", "scan": {"network": "None"}}, "need Open"),
        ({"npm": "--registry=x"}, "spec.npm"),
        ({"pypi": "a @ https://a.example/a.whl"}, "spec.pypi"),
        ({"image": "a", "scan": {"interval": "200h"}}, "must exceed interval"),
        ({"image": "a", "scan": {"interval": "1s"}}, "at least 5s"),
        ({"image": "a", "scan": {"timeout": "2h"}}, "from 1s to 1h"),
        ({"image": "a", "scan": {"pod": {"labels": {"tollscan.dev/server": "a"}}}}, "are reserved"),
        ({"image": "a", "scan": {"pod": {"runAsUser": 0}}}, "runAsUser"),
        ({"image": "a", "scan": {"pod": {"volumes": [{"name": "a", "projected": {}}]}}}, "projected"),
        ({"image": "a", "scan": {"pod": {"volumeMounts": [{"name": "a", "mountPath": "/a"}]}}}, "must name one of"),
        (
            {"image": "a", "env": [{"name": "A", "value": "", "valueFrom": {"fieldRef": {"fieldPath": "a"}}}]},
            "not both",
        ),
        ({"image": "a", "waivers": [{"id": "a", "reason": "b", "expires": "2027-02-30"}]}, "expires"),
        ({"image": "a", "waivers": [{"id": "a", "reason": " "}]}, "reason"),
        ({"image": "a", "waivers": [{"id": "a", "reason": "TODO"}]}, "reason"),
    ],
)
def test_mistakes_are_refused_at_apply_as_they_are_in_python(session_release, cluster, spec, complaint):
    with pytest.raises(ApiError) as refusal:
        cluster.create(manifest("mistake", spec), "default", dry_run=True)
    assert complaint in refusal.value.message
    with pytest.raises(ValueError, match="validation error"):
        McpServerSpec.model_validate(spec, context={"authoring": True})


def test_kubectl_explains_the_fields(session_release, cluster, eventually):
    explained = eventually(lambda: cluster.kubectl("explain", "mcpscan.spec.scan.validFor", check=False).stdout)
    assert "How long after a scan its verdict holds" in explained
