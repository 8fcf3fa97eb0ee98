import pytest

from tests.support.reports import NOW, make_entry, make_record, make_report, make_scan, make_spec, make_tool
from tollscan.verdict.drift import Baseline, signed_source

MONDAY = make_report([make_tool("same"), make_tool("edited"), make_tool("gone")])
FRIDAY = make_report([make_tool("same"), make_tool("edited", description="Also mails it."), make_tool("new")])
FIRST = make_record(MONDAY)
HELD = make_record(FRIDAY, after=FIRST)
UNSEEN = "sha256:" + "f" * 64
UPGRADE = "registry.example.com/notes:2"


def outcome(record):
    judgement = record.judge(NOW)
    return judgement.verdict, set(judgement.held_tools)


def checks(record):
    return [judged.finding.check_id for judged in record.judge(NOW).findings]


def with_baseline(**fields):
    return FIRST.model_copy(update={"baseline": Baseline(**{"source": FIRST.spec.source, "entries": None} | fields)})


def test_the_first_scan_sets_the_baseline():
    assert FIRST.baseline.fingerprint == MONDAY.fingerprint
    assert FIRST.judge(NOW).drift is None


def test_hold_holds_new_and_changed_tools_and_names_them():
    drift = HELD.judge(NOW).drift
    assert outcome(HELD) == ("PASS", {"edited", "new"})
    assert drift.describe() == "added tool/new; changed tool/edited; removed tool/gone"
    assert drift.fingerprint == FRIDAY.fingerprint


@pytest.mark.parametrize(
    "edit", [{}, {"args": ["-v"]}, {"env": [{"name": "A", "value": "b"}]}, {"scan": {"timeout": "9m"}}]
)
def test_no_rescan_or_edit_of_other_inputs_releases_a_tool(edit):
    assert outcome(make_record(FRIDAY, make_spec(**edit), after=HELD)) == ("PASS", {"edited", "new"})


def test_going_back_ends_the_drift():
    assert make_record(MONDAY, after=HELD).judge(NOW).drift is None


def test_a_new_source_moves_the_baseline():
    upgraded = make_record(FRIDAY, make_spec(image=UPGRADE), after=HELD)
    assert (outcome(upgraded), upgraded.baseline.fingerprint) == (("PASS", set()), FRIDAY.fingerprint)


def test_an_approval_moves_the_baseline_for_good():
    approved = make_record(FRIDAY, make_spec(approvedFingerprint=FRIDAY.fingerprint), after=HELD)
    assert outcome(approved) == ("PASS", set())
    assert outcome(make_record(MONDAY, make_spec(), after=approved)) == ("PASS", {"edited", "gone"})


@pytest.mark.parametrize("edit", [{"image": UPGRADE}, {"onDrift": "Accept"}])
def test_with_an_approved_fingerprint_nothing_else_moves_the_baseline(edit):
    spec = make_spec(approvedFingerprint=MONDAY.fingerprint, **edit)
    assert outcome(make_record(FRIDAY, spec, after=FIRST)) == ("PASS", {"edited", "new"})


@pytest.mark.parametrize("after", [None, FIRST], ids=["rebuilt", "running"])
def test_an_approved_fingerprint_that_matches_nothing_stored_holds_everything(after):
    record = make_record(FRIDAY, make_spec(approvedFingerprint=UNSEEN), after=after)
    assert outcome(record) == ("DEGRADED", {"same", "edited", "new"})
    assert not record.judge(NOW).accepted


def test_a_rebuilt_cluster_passes_on_the_approved_surface():
    assert outcome(make_record(FRIDAY, make_spec(approvedFingerprint=FRIDAY.fingerprint))) == ("PASS", set())


def test_fail_fails_and_a_waiver_of_it_releases_nothing():
    failed = make_record(FRIDAY, make_spec(onDrift="Fail"), after=FIRST)
    assert outcome(failed)[0] == "FAIL"
    waivers = [{"id": failed.judge(NOW).findings[0].finding.id, "reason": "known"}]
    waived = make_record(FRIDAY, make_spec(onDrift="Fail", waivers=waivers), after=failed)
    assert outcome(waived) == ("PASS", {"edited", "new"})
    assert outcome(make_record(make_report(), after=waived))[0] == "FAIL"


def test_accept_takes_a_whole_surface_but_not_a_partial_one():
    spec = make_spec(onDrift="Accept")
    assert make_record(FRIDAY, spec, after=FIRST).baseline.fingerprint == FRIDAY.fingerprint
    partial = make_report([make_tool("same")], not_runnable={"patterns": "cut off"})
    assert make_record(partial, spec, after=FIRST).baseline == FIRST.baseline


@pytest.mark.parametrize("fingerprint", [None, MONDAY.fingerprint])
def test_a_lost_baseline_fails_closed_until_an_approval(fingerprint):
    lost = make_record(FRIDAY, after=with_baseline(fingerprint=fingerprint))
    assert outcome(lost) == ("DEGRADED", {"same", "edited", "new"})
    approved = make_record(FRIDAY, make_spec(approvedFingerprint=FRIDAY.fingerprint), after=lost)
    assert outcome(approved) == ("PASS", set())


def test_a_lost_baseline_is_restored_by_a_scan_with_its_fingerprint():
    assert make_record(MONDAY, after=with_baseline(fingerprint=MONDAY.fingerprint)).baseline == FIRST.baseline


def test_a_source_that_a_verdict_shortened_is_still_the_same_source():
    spec, other = (make_spec(url="https://mcp.example.com/" + "é" * 2000 + end) for end in "ab")
    recovered = with_baseline(source=signed_source(spec.source), fingerprint=MONDAY.fingerprint)
    assert outcome(make_record(FRIDAY, spec, after=recovered))[0] == "DEGRADED"
    assert outcome(make_record(FRIDAY, other, after=recovered))[0] == "PASS"


def test_a_change_outside_the_tools_is_drift_that_holds_no_tool():
    before, after = (make_report(entries=[make_entry("server", "instructions", text)]) for text in "ab")
    record = make_record(after, after=make_record(before))
    assert (outcome(record), checks(record)) == (("PASS", set()), ["drift-held"])


def test_a_tool_without_an_entry_is_held():
    report = FRIDAY.model_copy(update={"entries": tuple(entry for entry in FRIDAY.entries if entry.name != "new")})
    assert "new" in outcome(make_record(report, after=FIRST))[1]


def test_a_moved_tag_goes_on_being_reported():
    scan = make_scan(MONDAY, image_digest=UNSEEN)
    moved = make_record(scan=scan, after=FIRST)
    assert checks(moved) == checks(make_record(scan=scan, after=moved)) == ["image-moved"]


def test_a_held_upgrade_is_not_a_moved_tag():
    spec = make_spec(image=UPGRADE, approvedFingerprint=MONDAY.fingerprint)
    scan = make_scan(FRIDAY, image=UPGRADE, image_digest=UNSEEN)
    assert checks(make_record(spec=spec, scan=scan, after=FIRST)) == ["drift-held"]
