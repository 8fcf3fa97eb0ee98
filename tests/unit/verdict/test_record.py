import base64
import json
import lzma
import random
from datetime import timedelta

import pytest

from tests.support.reports import (
    KEY,
    NOW,
    PUBLIC_KEYS,
    make_entry,
    make_finding,
    make_key,
    make_record,
    make_record_config_map,
    make_report,
    make_scan,
    make_spec,
    make_statement,
    make_tool,
)
from tollscan.verdict import dsse
from tollscan.verdict.errors import VerificationError
from tollscan.verdict.record import RECORD_KEY, SIGNATURE_KEY, RecordTooLargeError, seal, unseal
from tollscan.verdict.verify import verify_verdict

CONFIG_MAP = make_record_config_map()
SIGNATURE = json.loads(CONFIG_MAP["data"][SIGNATURE_KEY])


def noise(seed, length):
    """Text that does not compress."""
    return base64.urlsafe_b64encode(random.Random(str(seed)).randbytes(length)).decode()[:length]


def stored(record):
    """The record as it fits, having checked all that must survive."""
    fitted, content = seal(record, KEY)
    assert len(base64.b64decode(content["binaryData"][RECORD_KEY])) + len(content["data"][SIGNATURE_KEY]) < 2**20
    reopened, _ = unseal(content, PUBLIC_KEYS, record.namespace, record.name)
    assert reopened == fitted
    assert seal(reopened, KEY) == (fitted, content)
    assert make_statement(reopened) == make_statement(fitted)
    assert essence(reopened) == essence(record)
    return reopened


def essence(record):
    report, judgement = record.scan.report, record.judge(NOW)
    hashes = {entry.name: entry.hash for entry in report.entries if entry.kind == "tool"}
    tools = [(tool.name, tool.risk, tool.malformed, hashes[tool.name]) for tool in report.tools]
    return tools, report.fingerprint, judgement.verdict, judgement.held_tools, judgement.findings_total


def reason_for(config_map, namespace="team", name="notes"):
    with pytest.raises(VerificationError) as caught:
        unseal(config_map, PUBLIC_KEYS, namespace, name)
    return caught.value.reason


def signed_as_record(content):
    envelope = dsse.sign(SIGNATURE["payloadType"], content, KEY)
    return {"binaryData": {RECORD_KEY: envelope.pop("payload")}, "data": {SIGNATURE_KEY: json.dumps(envelope)}}


def test_a_small_record_is_kept_whole():
    spec = make_spec(
        env=[{"name": "A", "value": ""}],
        scan={"validFor": "48h", "pod": {"volumes": [{"name": "a", "emptyDir": {}}]}},
        waivers=[{"id": "hidden-text:1", "reason": "é", "expires": "2027-01-01"}],
    )
    report = make_report(findings=[make_finding()], not_runnable={"patterns": "b", "conformance": "a"})
    record = make_record(spec=spec, scan=make_scan(report, scanned_at=NOW + timedelta(microseconds=999)))
    assert stored(record) == record
    assert record.valid_until == NOW + timedelta(hours=48)


@pytest.mark.parametrize(
    ("config_map", "reason"),
    [
        ({}, "MalformedEnvelope"),
        (CONFIG_MAP | {"binaryData": None}, "MalformedEnvelope"),
        (CONFIG_MAP | {"data": {SIGNATURE_KEY: "[]"}}, "MalformedEnvelope"),
        (CONFIG_MAP | {"data": {SIGNATURE_KEY: "[" * 100_000}}, "MalformedEnvelope"),
        (CONFIG_MAP | {"binaryData": {RECORD_KEY: "aGk="}}, "BadSignature"),
        (make_record_config_map(key=make_key("other")), "UnknownKey"),
        (signed_as_record(lzma.compress(b'{"format": 2}')), "UnknownFormat"),
        (signed_as_record(b"some other compression"), "UnknownFormat"),
        (make_record_config_map(make_record(name="other")), "WrongObject"),
        (make_record_config_map(make_record(namespace="other")), "WrongObject"),
    ],
)
def test_a_record_that_does_not_verify(config_map, reason):
    assert reason_for(config_map) == reason


def test_a_records_signature_is_no_verdict():
    with pytest.raises(VerificationError, match="payloadType"):
        verify_verdict(SIGNATURE | {"payload": CONFIG_MAP["binaryData"][RECORD_KEY]}, PUBLIC_KEYS)


@pytest.mark.parametrize(
    ("name_length", "renamed"), [(128, False), (128, True), (180, False)], ids=["changed", "replaced", "longer"]
)
def test_5000_drifted_tools_with_long_names_fit(name_length, renamed):
    def report(version):
        names = (noise((n, renamed and version), name_length) for n in range(5000))
        return make_report([make_tool(name, "write", f"Version {version}.") for name in names])

    record = stored(make_record(report(2), after=make_record(report(1))))
    assert len(record.judge(NOW).held_tools) == 5000
    assert record.scan.report.omitted


def test_the_text_of_what_drifted_goes_last():
    tools = [make_tool(f"tool_{n}", description=noise(n, 3000)) for n in range(500)]
    before = make_record(make_report([*tools, make_tool("edited"), make_tool("gone")]))
    record = stored(make_record(make_report([*tools, make_tool("edited", description="New.")]), after=before))
    assert [entry.name for entry in record.scan.report.entries if entry.text] == ["edited"]
    assert [entry.name for entry in record.baseline.entries if entry.text] == ["edited", "gone"]
    assert record.scan.report.omitted == ("the text of the surface",)


def test_a_huge_resource_list_is_folded_and_not_mistaken_for_drift():
    resources = [make_entry("resource", noise(n, 200), n) for n in range(6000)]
    first = stored(make_record(make_report([make_tool("a")], entries=resources)))
    assert "the names of prompts and resources" in first.scan.report.omitted

    grown = make_record(make_report([make_tool("a"), make_tool("b")], entries=resources), after=first)
    assert grown.judge(NOW).drift.describe() == stored(grown).judge(NOW).drift.describe() == "added tool/b"
    shrunk = make_record(make_report([make_tool("a")], entries=resources[:3]), after=first)
    assert stored(shrunk).judge(NOW).drift.describe() == "changed resource/(all)"


def test_cut_findings_never_make_the_verdict_or_a_layer_pass():
    findings = [make_finding(f"a:{n}", "critical", message=noise(n, 300)) for n in range(5000)]
    spec = make_spec(waivers=[{"id": finding.id, "reason": "reviewed"} for finding in findings[:256]])
    record = stored(make_record(make_report(findings=[*findings, make_finding("b:1", layer="patterns")]), spec))
    statuses = {layer["id"]: layer["status"] for layer in make_statement(record)["predicate"]["layers"]}
    assert (record.scan.report.omitted_findings, record.judge(NOW).verdict) == (4481, "FAIL")
    assert (statuses["descriptions"], statuses["patterns"]) == ("FAIL", "NOT_RUNNABLE")


def test_messages_are_cut_before_a_record_is_refused():
    findings = [make_finding(f"a:{n}", message=noise(n, 4000)) for n in range(400)]
    report = stored(make_record(make_report(findings=findings))).scan.report
    assert [finding.id for finding in report.findings] == [finding.id for finding in findings]
    assert "the messages of findings" in report.omitted


def test_what_cannot_fit_is_refused():
    with pytest.raises(RecordTooLargeError, match="do not fit"):
        seal(make_record(spec=make_spec(args=[noise(1, 1_400_000)])), KEY)
