import json
from datetime import timedelta

import pytest
import yaml

from tests.support.reports import (
    NOW,
    PUBLIC_KEYS,
    make_finding,
    make_key,
    make_mcpserver,
    make_record,
    make_record_config_map,
    make_report,
    make_spec,
    make_tool,
)
from tollscan.cli.fleet import fleet_lines, row_of, worst_first
from tollscan.cli.inspection import inspect
from tollscan.cli.main import main
from tollscan.cli.report import inspection_json, inspection_lines

RECORD = make_record()
HOSTILE = '[bold red]x\x1b]0;y\x07\n\u202e"}: #\\ \N{GRINNING FACE}\x85'


def inspected(record=RECORD, now=NOW, **changes):
    return inspect(make_mcpserver(record) | changes, make_record_config_map(record), PUBLIC_KEYS, now)


def shown(inspection):
    return "\n".join(map(str, inspection_lines(inspection)))


def rows(inspection):
    return [" ".join(line.split()) for line in shown(inspection).split("\n")]


def actions(inspection):
    return {tool["name"]: tool["action"] for tool in json.loads(json.dumps(inspection_json(inspection)))["tools"]}


def pasted_waivers(inspection):
    lines = (line for line in shown(inspection).split("\n") if line.lstrip().startswith("- {"))
    return yaml.safe_load("waivers:\n" + "\n".join(lines))["waivers"]


def condition(kind, status, reason="Scanned", message="All is well."):
    return {"type": kind, "status": status, "reason": reason, "message": message}


def test_every_tool_has_its_rating_reasons_and_action():
    inspection = inspected(status={"conditions": [condition("Ready", "True")]})
    lines = rows(inspection)
    assert lines[:2] == ["team/notes: PASS", "Ready True (Scanned): All is well."]
    assert lines[lines.index("Tools Found: 3 (1 read, 1 write, 1 destructive)") + 1 :][:6] == [
        "destructive deny delete_note",
        "The name says destructive.",
        "write prompt add_note",
        "The name says write.",
        "read allow get_note",
        "The name says read.",
    ]
    assert "Any other tool: prompt" in lines
    assert actions(inspection) == {"add_note": "prompt", "delete_note": "deny", "get_note": "allow"}


@pytest.mark.parametrize("finding_id", ["hidden-text:0123", "yes", "1e3", "a: b # c", "x " * 60, HOSTILE])
def test_pasted_waivers_are_refused_without_a_reason_and_pass_with_one(finding_id):
    report = make_report(findings=[make_finding(finding_id, message=HOSTILE, place=HOSTILE)])
    failed = inspected(make_record(report, make_spec(maxRisk="write")))
    assert rows(failed)[0] == "team/notes: FAIL"
    assert set(actions(failed).values()) == {"deny"}

    waivers = pasted_waivers(failed)
    assert waivers == [finding["suggestedWaiver"] for finding in inspection_json(failed)["findings"]]
    with pytest.raises(ValueError, match="reason"):
        make_spec(waivers=waivers)
    waivers = [waiver | {"reason": "reviewed"} for waiver in waivers]
    waived = inspected(make_record(report, make_spec(maxRisk="write", waivers=waivers)))
    assert (rows(waived)[0], pasted_waivers(waived)) == ("team/notes: PASS", None)
    assert shown(waived).count("Waived until 2026-05-30") == 2


def test_the_actions_are_those_of_the_published_format():
    inspection = inspected(make_record(spec=make_spec(policy={"formats": ["cedar"]})))
    assert actions(inspection) == {"add_note": "deny", "delete_note": "deny", "get_note": "allow"}
    assert inspection_json(inspection)["unknownAction"] == "deny" and "write deny add_note" in rows(inspection)


def test_server_text_stays_text():
    report = make_report(
        [make_tool(HOSTILE, reasons=(HOSTILE,))],
        [make_finding(HOSTILE, message=HOSTILE, place=HOSTILE)],
        server_name=HOSTILE,
        not_runnable={"patterns": HOSTILE},
        omitted=(HOSTILE,),
    )
    status = {"conditions": [condition("Ready", "False", HOSTILE, HOSTILE)]}
    lines = list(map(str, inspection_lines(inspected(make_record(report, after=RECORD), status=status))))
    assert all(line.isprintable() for line in lines)
    assert "  [bold red]x<U+001B>]0;y<U+0007>\\n<U+202E>" in "".join(lines)


def test_drift_names_the_held_tools_and_the_fingerprint():
    record = make_record(make_report([make_tool("get_note"), make_tool("new")]), after=RECORD)
    inspection = inspected(record)
    assert "read deny new|Action: held until its change is approved." in "|".join(rows(inspection))
    assert f"approvedFingerprint: {record.scan.report.fingerprint}" in rows(inspection)
    assert inspection_json(inspection)["drift"]["added"] == ["tool/new"]


@pytest.mark.parametrize("fault", [{"findings": [make_finding()]}, {"not_runnable": {"patterns": "cut off"}}])
def test_a_failing_or_incomplete_surface_is_not_offered_for_approval(fault):
    inspection = inspected(make_record(make_report([make_tool("new")], **fault), after=RECORD))
    assert "approvedFingerprint" not in shown(inspection) and "Do not approve" in shown(inspection)
    assert inspection_json(inspection)["drift"]["approvable"] is False


def test_what_was_left_out_is_said():
    report = make_report(not_runnable={"patterns": "cut off"}, omitted=("the reasons",), omitted_findings=1200)
    spec = make_spec(waivers=[{"id": "old", "reason": "r", "expires": "2026-01-01"}])
    expected = {
        "patterns: cut off",
        "Left out, to fit a ConfigMap: the reasons.",
        "1,200 more findings are not stored.",
    }
    assert expected | {"The waiver old expired at 2026-01-01T00:00:00Z."} <= set(
        rows(inspected(make_record(report, spec)))
    )


def test_an_expired_scan_denies_everything():
    inspection = inspected(now=NOW + timedelta(hours=168))
    assert "This scan expired at 2026-03-08T12:00:00Z" in shown(inspection)
    assert (set(actions(inspection).values()), inspection_json(inspection)["accepted"]) == ({"deny"}, False)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"spec": make_spec(args=["-v"]).to_json()}, "for older scan inputs"),
        ({"spec": make_spec(maxRisk="read").to_json()}, "not yet applied"),
        ({"spec": {"image": "a", "novel": 1}}, "cannot read the current spec"),
        ({"metadata": {"namespace": "team", "name": "notes", "uid": "new"}}, "an earlier McpServer"),
    ],
)
def test_a_record_that_lags_says_so(changes, words):
    assert list(inspected().notices()) == []
    assert words in rows(inspected(**changes))[1]


@pytest.mark.parametrize(
    ("status", "config_map", "words"),
    [
        ({}, None, "There is no scan yet."),
        ({"attestation": {"payload": ""}}, None, "there is no ConfigMap notes-scan"),
        ({}, make_record_config_map(key=make_key("other")), "--key"),
        ({}, {"data": {"someone": "else's"}}, "does not verify"),
    ],
)
def test_without_a_record_the_cause_and_the_ready_condition_remain(status, config_map, words):
    status = status | {"conditions": [condition("Ready", "False", "ImagePullFailed", "No such image.")]}
    inspection = inspect(make_mcpserver() | {"status": status}, config_map, PUBLIC_KEYS, NOW)
    headline, ready = rows(inspection)
    assert words in headline
    assert ready == "Ready False (ImagePullFailed): No such image."
    assert (inspection_json(inspection)["verdict"], inspection_json(inspection)["problem"]) == (
        None,
        inspection.problem,
    )


def member(name, *conditions, **status):
    status = {"observedGeneration": 1, "conditions": conditions or [condition("Ready", "True")]} | status
    return row_of({"metadata": {"namespace": "team", "name": name, "generation": 1}, "status": status}, NOW)


def test_the_fleet_is_worst_first():
    fleet = [
        member("g", condition("Ready", "False"), verdict="FAIL"),
        member("f", observedGeneration=-1),
        member("e", verdict="DEGRADED"),
        member("d", condition("Ready", "True"), condition("Drifted", "True"), verdict="PASS"),
        member("c", verdict="PASS", overallRisk="dangerous"),
        member("b", verdict="PASS", overallRisk="write", findingsTotal=2),
        member("a", verdict="PASS", overallRisk="write"),
    ]
    assert worst_first(reversed(fleet)) == fleet


def test_a_status_that_time_or_an_edit_overtook_is_not_ready():
    expired = member("a", verdict="PASS", expiresAt="2026-03-01T12:00:00Z")
    assert (expired["verdict"], expired["ready"], expired["reason"]) == (None, False, "Expired")
    assert member("a", verdict="PASS", observedGeneration=0)["reason"] == "NotObserved"


def test_the_fleet_table():
    counts = {"allowed": 1, "denied": 2, "held": 2, "loosened": 0, "waived": 1}
    notes = member("notes", verdict="PASS", overallRisk="read", toolCount=3, findingsTotal=1, counts=counts)
    fleet = [notes, member("new")]
    assert [str(line).rstrip() for line in fleet_lines(fleet, None)][:5] == [
        "NAMESPACE  NAME   VERDICT  RISK  TOOLS  ALLOWED  DENIED  HEL"
        "D  LOOSENED  WAIVED  FINDINGS  DRIFTED  READY  REASON",
        "team       notes  PASS     read  3      1        2       2  "
        "   0         1       1         no       yes    Scanned",
        "team       new    -        -     -      -        -       -  "
        "   -         -       -         no       yes    Scanned",
        "",
        "2 in all: 1 PASS, 1 without a verdict.",
    ]
    assert str(next(fleet_lines(fleet, "team"))).startswith("NAME   VERDICT")
    assert list(fleet_lines([], "team")) == ["There are no McpServers in namespace team."]


def test_a_name_does_not_go_with_all_namespaces(capsys):
    assert main(["report", "notes", "-A"]) == 2
    assert "not both" in capsys.readouterr().err
