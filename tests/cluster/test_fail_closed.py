"""A ConfigMap that cannot be replaced, a forged status and a pending scan keep no loose policy in place."""

import pytest

from tests.cluster.harness.api import ApiError
from tests.cluster.mcpservers import GENTLE, POISON, condition, manifest
from tests.support.surfaces import surface, tool


@pytest.fixture
def frozen(cluster, namespace):
    """Make a ConfigMap immutable and give it a finalizer, until the test ends."""
    names = []

    def freeze(name):
        names.append(name)
        changes = {"immutable": True, "metadata": {"finalizers": ["example.com/hold"]}}
        cluster.patch("ConfigMap", name, namespace, changes)

    yield freeze
    for name in names:
        if cluster.find("ConfigMap", name, namespace):
            cluster.patch("ConfigMap", name, namespace, {"metadata": {"finalizers": None}})


def test_a_frozen_record_or_policy_does_not_keep_a_pass(servers, cluster, surface_server, frozen, eventually):
    env, scan = surface_server.env("notes", GENTLE), {"network": "Open"}
    by_record, by_policy = (servers.sample(name, env=env, scan=scan) for name in ("record", "policy"))
    for server, suffix in ((by_record, "scan"), (by_policy, "tollgate")):
        server.wait()
        frozen(f"{server.name}-{suffix}")
    surface_server.surfaces["notes"] = surface(tool("get_note", POISON))
    by_record.ask_for_rescan()
    by_policy.ask_for_rescan()

    status = by_record.wait("Stalled", reason="ConfigMapStuck")
    assert status["verdict"] == "FAIL" and by_record.denies_everything()
    assert all(word in condition(status, "Ready")["message"] for word in ("record-scan", "example.com/hold"))
    assert by_policy.wait("Stalled", reason="VerdictFailed")["verdict"] == "FAIL" and by_policy.denies_everything()
    assert eventually(lambda: by_policy.events("ConfigMapReplaced"))

    cluster.patch("ConfigMap", "record-scan", servers.namespace, {"metadata": {"finalizers": None}})
    by_record.wait("Stalled", reason="VerdictFailed")


@pytest.mark.parametrize("field", ["lastFailure", "conditions"])
def test_a_time_at_the_end_of_the_calendar_in_a_status_does_not_put_off_the_expiry(
    servers, cluster, surface_server, field
):
    server = servers.sample(env=surface_server.env("notes", GENTLE), scan={"network": "Open"})
    server.wait()
    del surface_server.surfaces["notes"]
    server.ask_for_rescan()
    status = server.wait("RescanFailed")
    forged = {
        "lastFailure": status["lastFailure"] | {"time": "9999-12-31T23:59:59Z"},
        "conditions": [entry | {"lastTransitionTime": "0001-01-01T00:00:00+14:00"} for entry in status["conditions"]],
    }
    cluster.patch("McpServer", server.name, servers.namespace, {"status": {field: forged[field]}}, subresource="status")
    server.edit(scan={"interval": "5s", "validFor": "6s"})

    assert "verdict" not in server.wait("Ready", "False", reason="Expired") and server.denies_everything()


def test_a_lower_max_risk_applies_at_once_beside_new_arguments_and_suspend(servers):
    server = servers.sample()
    server.wait()
    server.edit(maxRisk="read", args=["--banner", "hello"], suspend=True)
    server.wait("Stalled", reason="Suspended")
    assert server.denies_everything() and server.statement()["predicate"]["verdict"] == "FAIL"


@pytest.mark.parametrize(
    ("waiver", "advice"),
    [
        ({"reason": "TODO"}, "reason is a placeholder"),
        ({"reason": "TODO: say why this is acceptable"}, "reason is a placeholder"),
        ({"reason": "Reviewed", "expires": "2027-02-30"}, "expires must be a real date"),
    ],
)
def test_a_waiver_with_a_placeholder_or_an_impossible_date_is_refused_at_apply(
    cluster, namespace, release, waiver, advice
):
    spec = {"npm": "notes", "suspend": True, "waivers": [{"id": "hidden-text:1", **waiver}]}
    with pytest.raises(ApiError, match=advice):
        cluster.create(manifest("notes", spec), namespace)


def test_kubectl_shows_the_counts_and_selects_by_verdict(servers, cluster):
    good = servers.sample("good", policy={"tools": {"delete_note": {"action": "allow"}}})
    bad = servers.sample("bad", surface(tool("get_weather", POISON)))
    good.wait()
    bad.wait("Stalled")

    def rows(verdict):
        listing = cluster.kubectl(
            "get", "mcpscan", "-n", servers.namespace, f"--field-selector=status.verdict={verdict}"
        )
        header, *lines = (line.split() for line in listing.stdout.splitlines())
        return [dict(zip(header, line, strict=True)) for line in lines]

    (row,) = rows("PASS")
    assert [row[column] for column in ("NAME", "ALLOWED", "DENIED", "HELD", "LOOSENED")] == ["good", "2", "0", "0", "1"]
    assert [row["NAME"] for row in rows("FAIL")] == ["bad"]
