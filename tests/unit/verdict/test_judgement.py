from datetime import UTC, datetime, timedelta

import pytest

from tests.support.reports import NOW, make_finding, make_report, make_spec, make_tool
from tollscan.verdict.judgement import judge

FAILING = make_report(findings=[make_finding("hidden-text:1")])
BLIND = {"patterns": "the list was cut off"}


def judged(report, now=NOW, **spec):
    return judge(report, make_spec(**spec), now)


def waiver(id="hidden-text:1", **fields):
    return {"id": id, "reason": "reviewed"} | fields


@pytest.mark.parametrize(
    ("severity", "not_runnable", "verdict"),
    [
        ("info", {}, "PASS"),
        ("medium", {}, "PASS"),
        ("medium", BLIND, "DEGRADED"),
        ("high", {}, "FAIL"),
        ("critical", BLIND, "FAIL"),
    ],
)
def test_the_verdict(severity, not_runnable, verdict):
    report = make_report(findings=[make_finding(severity=severity)], not_runnable=not_runnable)
    assert judged(report).verdict == verdict
    assert judged(report).accepted is (verdict == "PASS")
    assert judged(report, allowDegraded=True).accepted is (verdict != "FAIL")


def test_a_waiver_covers_one_finding_which_stays_listed():
    report = make_report(findings=[make_finding("a:1", "critical"), make_finding("a:2"), make_finding("a:3", "low")])
    one = judged(report, waivers=[waiver("a:1")])
    assert one.verdict == "FAIL"
    assert [entry.finding.id for entry in one.findings] == ["a:2", "a:1", "a:3"]
    assert judged(report, waivers=[waiver("a:1"), waiver("a:2")]).verdict == "PASS"


def test_no_waiver_makes_a_degraded_scan_pass():
    assert judged(FAILING.model_copy(update={"not_runnable": BLIND}), waivers=[waiver()]).verdict == "DEGRADED"


@pytest.mark.parametrize("expires", ["2026-03-05", "2026-03-05T00:00:00Z", "2026-03-05T02:00:00+02:00"])
def test_a_waiver_lapses_at_its_instant(expires):
    end = datetime(2026, 3, 5, tzinfo=UTC)
    before, after = (judged(FAILING, now, waivers=[waiver(expires=expires)]) for now in (end - timedelta(0, 1), end))
    assert (before.verdict, before.first_waiver_expiry, before.unused_waivers) == ("PASS", end, [])
    assert (after.verdict, after.first_waiver_expiry, len(after.unused_waivers)) == ("FAIL", None, 1)


def test_a_waiver_for_no_finding_is_unused_and_shortens_nothing():
    judgement = judged(FAILING, waivers=[waiver("hidden-text:2", expires="2026-03-02")])
    assert (judgement.verdict, judgement.first_waiver_expiry) == ("FAIL", None)
    assert [unused.id for unused in judgement.unused_waivers] == ["hidden-text:2"]


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_waivers_for_one_finding_the_longer_counts(step):
    judgement = judged(FAILING, waivers=[waiver(expires="2027-01-01"), waiver(expires="2026-03-02")][::step])
    assert judgement.first_waiver_expiry == datetime(2027, 1, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    ("max_risk", "policy", "verdict"),
    [
        ("destructive", {}, "PASS"),
        ("write", {}, "FAIL"),
        ("write", {"actions": {"destructive": "deny"}}, "PASS"),
        ("write", {"actions": {"destructive": "prompt", "unknown": "deny"}}, "FAIL"),
        ("write", {"tools": {"delete_note": {"action": "deny"}}}, "PASS"),
        ("write", {"actions": {"destructive": "deny"}, "tools": {"delete_note": {"action": "allow"}}}, "FAIL"),
        ("read", {"actions": {"destructive": "deny"}}, "FAIL"),
    ],
)
def test_a_tool_above_max_risk_fails_unless_denied_in_writing(max_risk, policy, verdict):
    assert judged(make_report(), maxRisk=max_risk, policy=policy).verdict == verdict


def test_dangerous_tools_do_not_fail_by_default():
    assert judged(make_report([make_tool("run", "dangerous")])).verdict == "PASS"


def test_a_max_risk_waiver_lapses_when_the_tool_changes():
    before, after = (make_report([make_tool("run", "dangerous", text)]) for text in ("Runs tests.", "Runs anything."))
    (above,) = judged(before, maxRisk="read").findings
    assert judged(before, maxRisk="read", waivers=[waiver(above.finding.id)]).verdict == "PASS"
    assert judged(after, maxRisk="read", waivers=[waiver(above.finding.id)]).verdict == "FAIL"
