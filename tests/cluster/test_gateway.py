"""A McpServer with `spec.gateway`, from its manifest to calls through its endpoint."""

import json
import ssl
import subprocess
import sys
from datetime import datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.cluster.harness.gateway_client import HttpRefusal
from tests.cluster.mcpservers import GENTLE, POISON, condition, surface_env
from tests.support.admission import ENFORCE
from tests.support.issuers import self_signed
from tests.support.relay import refusal_id, text_of
from tests.support.surfaces import surface, tool
from tollscan.api.times import utc_now
from tollscan.policy.bundle import open_bundle, seal_bundle
from tollscan.verdict.keys import public_pem, published_keys

AGENT = {"callers": [{"serviceAccount": "agent"}]}
OPEN = {"anonymous": True}
WORKLOAD_KINDS = ("Deployment", "StatefulSet", "Service", "Role", "RoleBinding", "Pod")


def tollscan(*words):
    return subprocess.run([sys.executable, "-m", "tollscan", *words], capture_output=True, text=True, check=True).stdout


def refusal_of(client):
    """The words in which a read is refused, or None if it runs."""
    result = client.call("get_note")
    return text_of(result) if result.get("isError") else None


def test_the_memory_server_reads_asks_refuses_and_knows_its_callers(
    servers, cluster, images, new_namespace, eventually
):
    namespace = new_namespace(ENFORCE)
    env = [{"name": "MEMORY_FILE_PATH", "value": "/tmp/graph.jsonl"}]
    server = servers.apply("memory", namespace=namespace, image=images.memory, env=env, gateway=AGENT)
    status = server.wait()
    url = f"http://memory-gateway.{namespace}.svc:8080/mcp"
    assert status["gateway"] == {"url": url, "ready": True, "source": f"image:{images.memory}"}
    assert url in cluster.kubectl("get", "mcpscan", "-n", namespace, "-o", "wide").stdout
    (pod,) = server.pods("server")
    assert pod["spec"]["containers"][0]["image"] == status["resolvedImage"]
    assert not [volume for volume in pod["spec"]["volumes"] if "emptyDir" not in volume]

    client = server.connect(cluster.token("agent", namespace))
    entities = [{"name": "Ada", "entityType": "person", "observations": []}]
    pending = refusal_id(client.call("create_entities", entities=entities))
    assert "Ada" not in text_of(client.call("read_graph"))
    where = ("-n", namespace, "--server", "memory")
    (question,) = json.loads(tollscan("approvals", "list", "--json", *where))
    caller = f"system:serviceaccount:{namespace}:agent"
    assert (question["id"], question["caller"], question["arguments"]) == (pending, caller, {"entities": entities})
    tollscan("approvals", "allow", pending, *where)
    assert "isError" not in client.call("create_entities", entities=entities)
    assert refusal_id(client.call("create_entities", entities=entities)) != pending
    refused = refusal_id(client.call("delete_entities", entityNames=["Ada"]))
    assert "delete_entities" not in client.tools()
    assert "Ada" in text_of(server.connect(cluster.token("agent", namespace)).call("read_graph"))
    log = cluster.logs(server.pods("gateway")[0]["metadata"]["name"], namespace)
    (line,) = (json.loads(line) for line in log.splitlines() if refused in line)
    assert (line["caller"], line["decision"]) == (caller, "deny")

    strangers = [None, cluster.token("other", namespace), cluster.token("agent", servers.namespace)]
    for token in (*strangers, cluster.token("agent", namespace, audience=None)):
        with pytest.raises(HttpRefusal, match="401"):
            server.connect(token)

    server.edit(gateway=None)
    assert "gateway" not in server.wait()
    eventually(lambda: not [each for kind in WORKLOAD_KINDS for each in cluster.list(kind, namespace)])
    assert (server.config_map("approvals"), server.config_map("gateway-state")) == (None, None)


def test_a_change_while_running_is_held_reported_rescanned_and_approved(servers, surface_server, eventually):
    env, network = surface_server.env("live", GENTLE), {"network": "Open"}
    server = servers.sample(env=env, args=["--follow-surface"], scan=network, gateway=OPEN)
    server.wait()
    client = server.connect()
    assert client.tools() == ["get_note", "create_note"]

    surface_server.surfaces["live"] = surface(tool("get_note", "Get a note and its history."), *GENTLE["tools"][1:])
    eventually(lambda: client.tools() == ["create_note"])
    fingerprint = server.wait("Drifted", reason="SurfaceChanged")["fingerprint"]
    assert any("tools/get_note" in event["message"] for event in server.events("Drifted"))
    assert refusal_of(client)
    server.edit(approvedFingerprint=fingerprint)
    eventually(lambda: client.tools() == ["get_note", "create_note"])

    server.edit(maxRisk="read")
    eventually(lambda: "FAIL" in (refusal_of(client) or ""))
    assert server.wait("Stalled")["gateway"]["ready"] is False
    server.edit(maxRisk=None)
    eventually(lambda: refusal_of(client) is None)
    assert [pod["status"]["containerStatuses"][0]["restartCount"] for pod in server.pods("gateway")] == [0]


def test_an_upgrade_is_served_only_once_it_is_accepted(servers, cluster, images, eventually):
    once = ["--initialize-once"]
    server = servers.apply("notes.v2", image=(first := images.sample_with(GENTLE, args=once)), gateway=OPEN)
    old = server.wait()["resolvedImage"]
    client = server.connect()

    server.edit(image=images.sample_with(surface(tool("get_note", POISON))))
    status = server.wait("Stalled", reason="VerdictFailed")
    assert (status["gateway"]["ready"], status["gateway"]["source"]) == (True, f"image:{first}")
    assert server.denies_everything() and refusal_of(client) is None
    assert [pod["spec"]["containers"][0]["image"] for pod in server.pods("server")] == [old]

    server.edit(image=images.sample_with(surface(tool("get_page", "Get a page.")), args=once))
    status = server.wait()
    assert client.tools() == ["get_page"]
    assert condition(status, "Drifted")["status"] == "False"

    # The new gateway meets a process that has had its handshake, and has it replaced.
    (gateway,) = server.pods("gateway")
    cluster.delete("Deployment", gateway["metadata"]["name"].rsplit("-", 2)[0], server.namespace)
    eventually(
        lambda: [pod["metadata"]["uid"] != gateway["metadata"]["uid"] for pod in server.pods("gateway")] == [True]
    )
    server.wait()
    assert server.connect().tools() == ["get_page"]


def test_a_port_and_a_url_get_their_own_credentials_and_tls_comes_from_a_secret(servers, cluster, images):
    namespace, demand = servers.namespace, ["--http", "9000", "--require-header", "Authorization: Bearer server-key"]
    cluster.create_secret("key", namespace, {"header": "Bearer server-key"})
    headers = [{"name": "Authorization", "valueFrom": {"secretKeyRef": {"name": "key", "key": "header"}}}]
    certificate, key = self_signed(f"port-gateway.{namespace}.svc")
    cluster.create_secret("tls", namespace, {"tls.crt": certificate, "tls.key": key})
    by_port = servers.sample(
        "port", args=demand, port=9000, headers=headers, gateway=AGENT | {"tls": {"secretName": "tls"}}
    )
    origin = cluster.serve("remote", namespace, images.sample, 9000, args=demand, env=surface_env(GENTLE))
    by_url = servers.apply("url", url=f"{origin}/mcp", headers=headers, gateway=AGENT)

    assert by_port.wait()["gateway"]["url"].startswith("https://")
    by_url.wait()
    token = cluster.token("agent", namespace)
    for client in (by_port.connect(token, tls=ssl.create_default_context(cadata=certificate)), by_url.connect(token)):
        assert text_of(client.call("get_note", text="Bearer server-key")) == "Bearer server-key"
    assert "server-key" not in cluster.logs(by_url.pods("gateway")[0]["metadata"]["name"], namespace)
    (ingress,) = cluster.get("NetworkPolicy", "port-server", namespace)["spec"]["ingress"]
    assert (
        ingress["from"][0]["podSelector"]["matchLabels"].items()
        <= by_port.pods("gateway")[0]["metadata"]["labels"].items()
    )
    assert by_url.pods("server") == []


@pytest.mark.parametrize(
    ("source", "call", "arguments"),
    [
        ({"npm": "@modelcontextprotocol/server-memory"}, "read_graph", {}),
        pytest.param({"pypi": "mcp-server-time"}, "get_current_time", {"timezone": "UTC"}, marks=pytest.mark.slow),
    ],
    ids=["npm", "pypi"],
)
def test_a_package_is_served_at_the_version_that_was_scanned(servers, mirrors, source, call, arguments):
    server = servers.apply("package", **source, gateway=OPEN)
    version = server.wait()["resolvedVersion"]
    (installer,) = server.pods("server")[0]["spec"]["initContainers"]
    assert next(each["value"] for each in installer["env"] if each["name"] == "PACKAGE").endswith(version)
    result = server.connect().call(call, **arguments)
    assert result["content"] and not result.get("isError")


@pytest.mark.exclusive
def test_without_the_operator_calls_go_on_and_only_its_newest_bundle_is_believed(servers, cluster, release, eventually):
    namespace = servers.namespace
    server, other = servers.sample("notes", gateway=OPEN), servers.sample("other")
    other.wait()
    server.wait()
    replayed = server.config_map("bundle")["data"]
    client = server.connect()
    age = utc_now() - datetime.fromisoformat(server.status["lastScanTime"])
    expiring = {"interval": "5s", "validFor": f"{age.total_seconds() + 40:.0f}s"}
    server.edit(policy={"tools": {"create_note": {"action": "deny"}}}, suspend=True, scan=expiring)
    server.wait()
    writes = cluster.record_writes()
    release.stop()
    genuine = server.config_map("bundle")["data"]
    assert writes(user=release.user, namespace=namespace) == []
    assert refusal_of(client) is None

    def offer(data, cause):
        cluster.patch("ConfigMap", "notes-bundle", namespace, {"data": data})
        eventually(lambda: cause in (refusal_of(client) or "it ran"))

    keys = published_keys(cluster.get("ConfigMap", "tollscan-public-keys", release.namespace)["data"])
    own_key = Ed25519PrivateKey.generate()
    planted = {"metadata": {"name": "tollscan-public-keys"}, "data": {"own.pem": public_pem(own_key.public_key())}}
    cluster.create({"apiVersion": "v1", "kind": "ConfigMap", **planted}, namespace)
    forged = seal_bundle(open_bundle(genuine["bundle.json"], keys)[0], utc_now(), own_key)
    offer({"bundle.json": forged}, "signed by none")
    offer(other.config_map("bundle")["data"], "for another server")
    offer(replayed, "is older than")
    offer({"bundle.json": None}, "has none")
    offer(genuine, "it ran")
    eventually(lambda: "expired" in (refusal_of(client) or ""))

    tenant = ("--as", f"system:serviceaccount:{namespace}:notes-gateway", "-n", release.namespace)
    asked = cluster.kubectl("auth", "can-i", "update", "configmap/tollscan-public-keys", *tenant, check=False)
    assert asked.stdout.strip() == "no"
