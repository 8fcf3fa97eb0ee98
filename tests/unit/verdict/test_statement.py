import base64

import pytest

from tests.support.reports import (
    IMAGE_DIGEST,
    KEY,
    NOW,
    PUBLIC_KEYS,
    make_finding,
    make_record,
    make_report,
    make_scan,
    make_spec,
    make_statement,
    make_tool,
)
from tollscan.verdict.judgement import judge
from tollscan.verdict.statement import build_statement, sign_statement
from tollscan.verdict.verify import open_statement

LAYERS = ("conformance", "descriptions", "annotations", "patterns")
WIDE = "\N{GRINNING FACE}"


def layers_of(statement):
    return {layer["id"]: layer for layer in statement["predicate"]["layers"]}


def one_off(**fields):
    scan = make_scan(**fields)
    return build_statement(scan, judge(scan.report, make_spec(), NOW), NOW)


def test_the_subjects_are_the_surface_and_then_the_image():
    assert make_statement()["subject"] == [
        {"name": "surface.json", "digest": {"sha256": make_report().surface_digest[7:]}},
        {"name": "registry.example.com/notes", "digest": {"sha256": IMAGE_DIGEST[7:]}},
    ]


@pytest.mark.parametrize("unknown", ["image", "image_digest"])
def test_half_an_image_is_not_claimed(unknown):
    statement, _, _ = open_statement(sign_statement(one_off(**{unknown: None}), KEY), PUBLIC_KEYS)
    assert (len(statement.subject), statement.predicate.image) == (1, None)


def test_a_one_off_scan_claims_no_drift_check_binding_or_posture():
    statement = one_off()
    assert (layers_of(statement)["drift"]["status"], layers_of(statement)["drift"]["is_scorable"]) == ("SKIPPED", False)
    assert not statement["predicate"].keys() & {"mcpserver", "baseline", "egress_posture"}
    assert one_off(egress_posture="no_network")["predicate"]["egress_posture"] == "no_network"


def test_the_coverage_says_whether_a_process_was_started():
    assert "the server's process was started" in one_off()["predicate"]["coverage_qualifier"]
    assert "no process was started" in one_off(started_process=False)["predicate"]["coverage_qualifier"]


def test_each_layer_has_its_own_status():
    report = make_report(findings=[make_finding()], not_runnable={"patterns": "cut off"})
    layers = layers_of(make_statement(make_record(report)))
    assert [layers[name]["status"] for name in LAYERS] == ["PASS", "FAIL", "PASS", "NOT_RUNNABLE"]
    assert (layers["patterns"]["detail"], layers["patterns"]["is_scorable"]) == ("cut off", False)


def test_a_waived_finding_stays_visible():
    spec = make_spec(waivers=[{"id": "hidden-text:1", "reason": "Reviewed.", "expires": "2026-03-04"}])
    layer = layers_of(make_statement(make_record(make_report(findings=[make_finding()]), spec)))["descriptions"]
    (finding,) = layer["findings"]
    assert (layer["status"], layer["metrics"]) == ("PASS", {"high": 1, "findings": 1, "waived": 1})
    assert (finding["waived"], finding["waiver"]) == (True, {"reason": "Reviewed.", "expires": "2026-03-04"})


@pytest.mark.parametrize(
    "source",
    [{"image": "i" * 512}, *({"url": "http://a/" + filler * 2039} for filler in ("a", WIDE, '"', "\x01"))],
    ids=["image", "url", "wide", "quotes", "controls"],
)
@pytest.mark.parametrize(("failing", "text"), [(3000, WIDE * 300), (256, WIDE * 300), (3000, "")], ids=range(3))
def test_the_worst_statement_stays_under_14000_bytes_and_counts_what_it_leaves_out(source, failing, text):
    findings = [
        make_finding(f"check:{n:012}", "high" if n < failing else "low", LAYERS[n % 4], message=text, place=text[:200])
        for n in range(3000)
    ]
    waivers = [{"id": finding.id, "reason": WIDE * 512, "expires": "2030-01-01"} for finding in findings[:256]]
    spec = make_spec(waivers=waivers, policy={"configMapName": "c" * 253}, **source)
    tools = [make_tool(f"{n}{WIDE * 199}") for n in range(9)]
    report = make_report(tools, findings, not_runnable=dict.fromkeys(LAYERS, WIDE * 300))
    statement = make_statement(
        make_record(report, spec, after=make_record(spec=spec), namespace="n" * 63, name="n" * 253)
    )
    envelope = sign_statement(statement, KEY)

    assert len(base64.b64decode(envelope["payload"])) < 14_000
    listed = sum(len(layer.findings) for layer in open_statement(envelope, PUBLIC_KEYS)[0].predicate.layers)
    assert listed > 0
    assert listed + statement["predicate"]["findings_omitted"] == statement["predicate"]["findings_total"] == 3001


def test_the_longest_plain_url_is_signed_whole():
    spec = make_spec(url="http://a/" + "a" * 2039)
    assert make_statement(make_record(spec=spec))["predicate"]["mcpserver"]["source"] == spec.source
