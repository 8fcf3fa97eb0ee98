"""An operator whose watches have gone silent."""

import pytest

from tests.cluster.harness.api import ApiError


@pytest.mark.slow
@pytest.mark.exclusive
def test_lists_mend_a_stalled_watch_and_the_liveness_probe_reports_it(servers, cluster, release, eventually):
    """A watch that is refused is retried for a minute, and says nothing meanwhile."""

    def liveness():
        try:
            return cluster.raw(
                "GET", f"/api/v1/namespaces/{release.namespace}/pods/{release.leader()}:8080/proxy/healthz"
            )
        except ApiError as error:
            return error.message

    rules = cluster.get("ClusterRole", "tollscan-operator")["rules"]
    blind = [rule | {"verbs": [verb for verb in rule["verbs"] if verb != "watch"]} for rule in rules]
    cluster.patch("ClusterRole", "tollscan-operator", None, {"rules": blind})
    try:
        release.restart()
        eventually(lambda: '"working"' in release.logs())
        assert liveness() == b"ok"
        assert servers.sample().wait()["verdict"] == "PASS"
        eventually(lambda: liveness() == "a watch has stalled")
    finally:
        cluster.patch("ClusterRole", "tollscan-operator", None, {"rules": rules})
        release.restart()
