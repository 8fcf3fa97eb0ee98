from tests.support.reports import NOW
from tollscan.api.status import Condition, McpServerStatus, Summary
from tollscan.controller.metrics import Fleet
from tollscan.kube.resources import ObjectKey


def series(fleet):
    samples = (sample for family in fleet.collect() for sample in family.samples)
    return {
        (sample.name.removeprefix("tollscan_mcpserver_"), *sample.labels.values()): sample.value for sample in samples
    }


def test_a_servers_series_follow_its_status_and_go_with_it():
    drifted = Condition(
        type="Drifted", status="True", reason="A", message="a", observed_generation=1, last_transition_time=NOW
    )
    summary = Summary(safe=0, read=3, write=2, destructive=1, dangerous=0)
    status = McpServerStatus(
        observed_generation=1, verdict="FAIL", conditions=[drifted], summary=summary, expires_at=NOW
    )
    fleet, key = Fleet(), ObjectKey("team", "notes")

    fleet.note(key, status)
    assert series(fleet) == {
        ("verdict", *key, "FAIL"): 1,
        ("ready", *key): 0,
        ("drifted", *key): 1,
        ("expiring", *key): 0,
        ("expiry_timestamp_seconds", *key): NOW.timestamp(),
        **{("tools", *key, risk): count for risk, count in summary.to_json().items()},
    }
    fleet.forget(key)
    assert series(fleet) == {}
