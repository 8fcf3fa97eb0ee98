import copy
import json
from contextlib import suppress
from datetime import timedelta
from functools import reduce
from operator import getitem

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reports import (
    KEY,
    NOW,
    PUBLIC_KEYS,
    make_finding,
    make_key,
    make_mcpserver,
    make_record,
    make_report,
    make_spec,
    make_statement,
)
from tollscan.verdict import dsse
from tollscan.verdict.keys import key_id
from tollscan.verdict.predicate import PAYLOAD_TYPE, PREDICATE_TYPES
from tollscan.verdict.verify import VerificationError, verify_verdict

RECORD = make_record(make_report(findings=[make_finding(severity="low", layer="conformance")]))
STATEMENT = make_statement(RECORD)
SERVER = make_mcpserver(RECORD)
ENVELOPE = SERVER["status"]["attestation"]
ABSENT = object()


def edited(document, path, value=ABSENT):
    document = copy.deepcopy(document)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    parent = reduce(getitem, parents, document)
    if value is ABSENT:
        del parent[last]
    else:
        parent[last] = value
    return document


def paths(document, prefix=""):
    for key in document if isinstance(document, dict) else range(len(document)):
        yield f"{prefix}{key}"
        if isinstance(document[key], dict | list):
            yield from paths(document[key], f"{prefix}{key}.")


def signed(statement):
    return dsse.sign(PAYLOAD_TYPE, json.dumps(statement).encode(), KEY)


def verify(envelope=ENVELOPE, now=NOW, **options):
    return verify_verdict(envelope, PUBLIC_KEYS, now=now, **options)


def refusal(envelope=ENVELOPE, **options):
    with pytest.raises(VerificationError) as caught:
        verify(envelope, **options)
    return caught.value


def test_a_good_verdict():
    verified = verify(mcpserver=SERVER)
    assert (verified.accepted, verified.inputs_are_current, verified.for_current_spec) == (True, True, True)
    assert verified.key_id == key_id(KEY.public_key())
    assert json.loads(verified.payload) == STATEMENT


def test_without_a_mcpserver_nothing_is_said_of_the_spec():
    assert (verify().inputs_are_current, verify().for_current_spec) == (None, None)


@pytest.mark.parametrize(
    ("envelope", "reason"),
    [
        (None, "NoVerdict"),
        ({}, "MalformedEnvelope"),
        (ENVELOPE | {"payload": signed({})["payload"]}, "BadSignature"),
        (make_mcpserver(key=make_key("other"))["status"]["attestation"], "UnknownKey"),
        (signed(STATEMENT | {"predicateType": "https://slsa.dev/provenance/v1"}), "WrongPredicateType"),
        (signed(edited(STATEMENT, "predicateType")), "WrongPredicateType"),
        (signed([]), "WrongPredicateType"),
        (dsse.sign(PAYLOAD_TYPE, b"\xff{", KEY), "MalformedPredicate"),
        (dsse.sign(PAYLOAD_TYPE, b"[" * 100_000, KEY), "MalformedPredicate"),
    ],
)
def test_reasons(envelope, reason):
    assert refusal(envelope).reason == reason


@pytest.mark.parametrize(
    "path",
    [
        "_type",
        "subject",
        "subject.0.digest",
        "predicate",
        *(f"predicate.{key}" for key in ("verdict", "tier", "scan_engine", "coverage_qualifier", "layers")),
        *(f"predicate.coverage_map{key}" for key in ("", ".static", ".runtime", ".hosting")),
        *(f"predicate.layers.0.{key}" for key in ("id", "status", "is_scorable", "detail", "findings", "metrics")),
        *(f"predicate.layers.0.findings.0.{key}" for key in ("check_id", "severity", "message")),
    ],
)
@pytest.mark.parametrize("value", [ABSENT, None], ids=["absent", "null"])
def test_each_required_field_is_required_and_named(path, value):
    error = refusal(signed(edited(STATEMENT, path, value)))
    assert error.reason == "MalformedPredicate"
    assert f"statement.{path}:" in error.message


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("_type", "https://in-toto.io/Statement/v0.1"),
        ("subject", []),
        ("predicate.verdict", "pass"),
        ("predicate.tier", "runtime"),
        ("predicate.coverage_map.static", False),
        ("predicate.coverage_map.runtime", True),
        ("predicate.accepted", "true"),
        ("predicate.expires_at", "2030-01-01T00:00:00"),
        *(("predicate.egress_posture", value) for value in ("open", "", None, ["no_network"])),
    ],
)
def test_wrong_values(path, value):
    assert refusal(signed(edited(STATEMENT, path, value))).reason == "MalformedPredicate"


@pytest.mark.parametrize("posture", ["no_network", "allowlist", "sinkhole", "unsafe_bypass_egress"])
def test_known_postures(posture):
    assert verify(signed(edited(STATEMENT, "predicate.egress_posture", posture))).predicate.egress_posture == posture


@pytest.mark.parametrize(
    "parent", ["", "subject.0.", "predicate.", "predicate.layers.0.", "predicate.coverage_map.", "predicate.mcpserver."]
)
def test_unknown_fields_are_ignored_but_kept_in_the_payload(parent):
    verified = verify(signed(edited(STATEMENT, f"{parent}novel", {"a": [1]})) | {"novel": 1}, mcpserver=SERVER)
    assert verified.statement == verify().statement
    assert b"novel" in verified.payload


@pytest.mark.parametrize("uri", PREDICATE_TYPES)
def test_both_type_uris(uri):
    assert verify(signed(STATEMENT | {"predicateType": uri})).statement.predicate_type == uri


def test_another_producers_verdict_verifies_but_is_for_no_mcpserver():
    required = ("verdict", "tier", "scan_engine", "coverage_qualifier", "layers", "coverage_map")
    envelope = signed(STATEMENT | {"predicate": {key: STATEMENT["predicate"][key] for key in required}})
    assert verify(envelope).accepted
    assert refusal(envelope, mcpserver=SERVER).reason == "WrongObject"


FOREIGN = edited(STATEMENT, "predicate.scan_engine", "other-scanner")
ADDED_FIELDS = (
    "accepted",
    "fingerprint",
    "baseline",
    "image",
    "scanned_at",
    "expires_at",
    "mcpserver",
    "policy_summary",
)


@pytest.mark.parametrize("field", ADDED_FIELDS)
@pytest.mark.parametrize("value", [[1], 7], ids=["list", "number"])
def test_a_field_of_another_shape_is_ignored_in_another_producers_verdict_but_not_in_ours(field, value):
    verified = verify(signed(edited(FOREIGN, f"predicate.{field}", value)))
    assert verified.accepted and getattr(verified.predicate, field) is None
    assert refusal(signed(edited(STATEMENT, f"predicate.{field}", value))).reason == "MalformedPredicate"


def test_another_producers_additions_can_expire_its_verdict_but_never_accept_or_bind_it():
    degraded = signed(
        edited(edited(FOREIGN, "predicate.verdict", "DEGRADED"), "predicate.layers.0.findings.0.waived", "no")
    )
    assert not verify(degraded).accepted
    assert refusal(degraded, mcpserver=SERVER).reason == "WrongObject"
    assert refusal(degraded, now=NOW + timedelta(days=8)).reason == "Expired"
    assert refusal(signed(edited(FOREIGN, "predicate.egress_posture", "open"))).reason == "MalformedPredicate"


def test_a_bound_verdict_must_expire():
    assert refusal(signed(edited(STATEMENT, "predicate.expires_at")), mcpserver=SERVER).reason == "WrongObject"


@pytest.mark.parametrize("path", ["metadata", "metadata.namespace", "metadata.name", "metadata.uid"])
@pytest.mark.parametrize("value", [ABSENT, "other"], ids=["absent", "other"])
def test_a_verdict_cannot_be_moved(path, value):
    assert refusal(mcpserver=edited(SERVER, path, value)).reason == "WrongObject"


def test_a_verdict_expires_at_its_instant():
    end = NOW + timedelta(hours=168)
    assert verify(now=end - timedelta(seconds=1)).accepted
    error = refusal(now=end)
    assert (error.reason, error.message) == ("Expired", "the verdict expired at 2026-03-08T12:00:00Z")


def test_the_clock_is_used_by_default():
    envelope = signed(edited(STATEMENT, "predicate.expires_at", "0001-01-01T00:00:00+05:00"))
    assert refusal(envelope, now=None).reason == "Expired"


@pytest.mark.parametrize(
    ("change", "inputs", "whole"),
    [
        ({"suspend": True, "scan": {"timeout": "5m"}, "args": [], "onDrift": "Hold"}, True, True),
        ({"maxRisk": "read"}, True, False),
        ({"waivers": [{"id": "a", "reason": "b"}]}, True, False),
        ({"policy": {"actions": {"write": "deny"}}}, True, False),
        ({"image": "other:2"}, False, False),
        ({"args": ["-v"]}, False, False),
        ({"args": ["\ud800"]}, False, False),
        ({"scan": {"pod": {"volumes": [{"name": "a", "emptyDir": {"sizeLimit": 2**60}}]}}}, False, False),
        ({"npm": "two-sources"}, False, False),
    ],
)
def test_whether_it_is_for_the_current_spec(change, inputs, whole):
    verified = verify(mcpserver=SERVER | {"spec": SERVER["spec"] | change})
    assert (verified.inputs_are_current, verified.for_current_spec) == (inputs, whole)


@pytest.mark.parametrize(
    ("report", "allow_degraded", "accepted"),
    [
        (make_report(not_runnable={"patterns": "cut off"}), False, False),
        (make_report(not_runnable={"patterns": "cut off"}), True, True),
        (make_report(findings=[make_finding()]), True, False),
    ],
)
def test_acceptance_comes_from_the_signature_not_the_spec_or_status(report, allow_degraded, accepted):
    server = make_mcpserver(make_record(report, make_spec(allowDegraded=allow_degraded)))
    server["spec"]["allowDegraded"] = not allow_degraded
    server["status"]["verdict"] = "PASS"
    assert verify(server["status"]["attestation"], mcpserver=server).accepted is accepted


def test_fail_is_never_accepted():
    assert not verify(signed(edited(STATEMENT, "predicate.verdict", "FAIL"))).accepted


seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
any_text = st.text(st.characters(exclude_categories=()), max_size=8)
any_json = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | any_text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=6,
)


def damaged(document):
    return any_json | st.builds(edited, st.just(document), st.sampled_from(list(paths(document))), any_json)


@seeded
@given(damaged(ENVELOPE))
def test_any_json_as_an_envelope_is_refused_or_yields_the_signed_bytes(envelope):
    with suppress(VerificationError):
        assert json.loads(verify(envelope).payload) == STATEMENT


@seeded
@given(damaged(STATEMENT))
def test_any_signed_json_is_refused_or_is_a_static_verdict(statement):
    with suppress(VerificationError):
        assert verify(signed(statement), mcpserver=SERVER).predicate.tier == statement["predicate"]["tier"] == "static"


RICH_SPEC = SERVER["spec"] | {
    "env": [{"name": "A", "value": "b"}],
    "waivers": [{"id": "a", "reason": "b", "expires": "2027-01-01"}],
    "policy": {"tools": {"a": {"action": "deny"}}, "command": ["a"]},
    "scan": {"timeout": "1m", "pod": {"volumes": [{"name": "a", "secret": {"secretName": "a", "defaultMode": 1}}]}},
}


@seeded
@given(damaged({"metadata": SERVER["metadata"], "spec": RICH_SPEC}).filter(lambda server: server is not None))
def test_any_json_as_a_mcpserver_is_refused_or_is_the_signed_object(server):
    with suppress(VerificationError):
        assert not verify(mcpserver=server).for_current_spec
        assert server["metadata"]["uid"] == RECORD.uid
