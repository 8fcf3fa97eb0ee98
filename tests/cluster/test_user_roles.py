"""The chart's roles for people, each on its own."""

import json
import sys
from pathlib import Path

import pytest

from tests.cluster.harness.cluster import run


@pytest.mark.parametrize("role", ["view", "edit"])
def test_each_role_is_enough_for_report_diff_and_verify(role, servers, cluster, release, tmp_path):
    namespace = servers.namespace
    selector = f"app.kubernetes.io/name=tollscan,rbac.authorization.k8s.io/aggregate-to-{role}=true"
    (cluster_role,) = cluster.list("ClusterRole", labels=selector)
    binding = [f"--clusterrole={cluster_role['metadata']['name']}", f"--serviceaccount={namespace}:default"]
    cluster.kubectl("-n", namespace, "create", "rolebinding", "user", *binding)
    config = json.loads(cluster.kubectl("config", "view", "--minify", "--flatten", "--output=json").stdout)
    config["users"][0]["user"] = {
        "token": cluster.kubectl("-n", namespace, "create", "token", "default").stdout.strip()
    }
    (tmp_path / "config").write_text(json.dumps(config))
    servers.sample().wait()

    tollscan = Path(sys.executable).with_name("tollscan")
    for command, expected in {"report": "delete_note", "diff": "No drift", "verify": "1 allowed"}.items():
        assert expected in run(tollscan, command, "sample", "-n", namespace, "--kubeconfig", tmp_path / "config").stdout

    rights = cluster.kubectl("auth", "can-i", "--list", "-n", namespace, "--kubeconfig", tmp_path / "config").stdout
    assert f"/tollscan.dev/public-keys/{release.namespace}" in rights
