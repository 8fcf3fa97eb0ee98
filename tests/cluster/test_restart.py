"""A restarted operator goes on from what is stored."""

from datetime import datetime

import pytest

from tests.cluster.mcpservers import GENTLE, POISON
from tests.support.surfaces import surface, tool


def seconds_until_retry(status):
    failed, retry = (datetime.fromisoformat(time) for time in (status["lastFailure"]["time"], status["nextScanTime"]))
    return (retry - failed).total_seconds()


@pytest.mark.exclusive
def test_a_restart_writes_nothing_and_keeps_a_hold_and_a_back_off(
    servers, cluster, images, release, surface_server, eventually
):
    passed = servers.sample("passed", waivers=[{"id": "gone", "reason": "Unused", "expires": "2999-01-01"}])
    failed = servers.sample("failed", surface(tool("get_weather", POISON)))
    held = servers.sample("held", env=surface_server.env("held", GENTLE), scan={"network": "Open"})
    missing = servers.apply("missing", image=images.sample.rpartition(":")[0] + ":no-such-tag")

    def has_a_long_back_off():
        """Raise the stored count, in place of waiting for that many failures."""
        status = missing.status
        if status["lastFailure"]["count"] < 5:
            count = {"status": {"lastFailure": {"count": 5}}}
            cluster.patch("McpServer", "missing", servers.namespace, count, subresource="status")
        return seconds_until_retry(status) > 600 and not servers.jobs()

    passed.wait()
    failed.wait("Stalled")
    held.wait()
    surface_server.surfaces["held"] = surface(*GENTLE["tools"], tool("get_tags", "Get tags."))
    held.rescan()
    assert missing.failure()["reason"] == "ImagePullFailed"
    eventually(has_a_long_back_off)
    eventually(lambda: passed.events("UnusedSettings") and failed.events("VerdictFailed") and held.events("Drifted"))
    eventually(lambda: "tollscan_queue_depth 0.0" in release.metrics())

    writes = cluster.record_writes()
    release.restart()
    eventually(lambda: all(f'name="{server.name}"' in release.metrics() for server in (passed, failed, held, missing)))
    eventually(lambda: "tollscan_queue_depth 0.0" in release.metrics())
    assert {write.resource for write in writes(user=release.user)} == {"leases"}

    held.rescan()
    assert held.actions()["get_tags"] == "deny"
