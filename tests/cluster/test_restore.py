"""Restoring or re-creating a McpServer releases no held tool."""

import json

import pytest

from hack.devcluster import chart
from tests.cluster.mcpservers import GENTLE, condition
from tests.support.surfaces import surface, tool


@pytest.fixture
def server(servers, surface_server):
    """A server whose tool get_tags is held."""
    server = servers.sample("notes", env=surface_server.env("notes", GENTLE), scan={"network": "Open"})
    server.wait()
    surface_server.surfaces["notes"] = surface(*GENTLE["tools"], tool("get_tags", "Get tags."))
    server.rescan()
    assert server.actions()["get_tags"] == "deny"
    return server


def delete(server, eventually):
    server.delete()
    eventually(lambda: server.config_map() is None and server.config_map("scan") is None)


def test_a_restore_with_owner_references_into_a_new_namespace_keeps_the_hold(server, cluster, eventually):
    namespace, held = server.namespace, server.actions()
    saved = json.loads(cluster.kubectl("get", "cm,mcpscan", "-n", namespace, "-o", "json").stdout)
    saved["items"] = [item for item in saved["items"] if item["metadata"]["name"].startswith("notes")]
    for item in saved["items"]:
        del item["metadata"]["uid"], item["metadata"]["resourceVersion"]
        item.pop("status", None)
    labels = cluster.get("Namespace", namespace)["metadata"]["labels"]

    cluster.delete("Namespace", namespace)
    eventually(lambda: cluster.find("Namespace", namespace) is None, 120)
    cluster.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace, "labels": labels}})
    eventually(lambda: cluster.get("ServiceAccount", "default", namespace))
    cluster.kubectl("create", "-f", "-", stdin=json.dumps(saved))

    assert condition(server.wait(), "Drifted")["reason"] == "SurfaceChanged"
    assert eventually(server.actions) == held


def test_a_replaced_server_keeps_its_hold_until_its_baseline_is_deleted_and_gets_it_back_from_a_backup(
    server, servers, cluster, eventually
):
    spec, held = server.read()["spec"], server.actions()
    baseline = ("configmap", f"baseline.{server.namespace}.notes", "-n", chart.NAMESPACE)
    backup = cluster.kubectl("get", *baseline, "-o", "yaml").stdout

    delete(server, eventually)
    servers.apply("notes", **spec).wait("Drifted", reason="SurfaceChanged")
    assert server.actions() == held

    delete(server, eventually)
    cluster.kubectl("delete", *baseline)
    servers.apply("notes", **spec).wait("Drifted", "False", reason="SurfaceUnchanged")
    assert server.actions()["get_tags"] == "allow"

    cluster.kubectl("replace", "--force", "-f", "-", stdin=backup)
    server.wait("Drifted", reason="SurfaceChanged")
    assert server.actions() == held
