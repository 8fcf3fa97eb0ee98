import json
import re
from dataclasses import replace

import pytest

from tests.support.analysis import checks, report, tool, with_argument
from tollscan.analysis.analyse import analyse
from tollscan.discovery.saved import dump_surface, load_surface
from tollscan.model.surface import Deviation, Surface


def test_a_correct_server_has_no_findings():
    assert checks(tool(), resources=[{"name": "a", "uri": "x:1"}, {"name": "a", "uri": "x:2"}]) == set()


@pytest.mark.parametrize(
    "entry", [None, 3, "text", [], {}, {"name": 5}, tool(""), {"name": "x"}, tool("x", inputSchema={"type": "array"})]
)
def test_a_malformed_entry_is_reported_and_the_rest_is_scanned(entry):
    found = report(entry, tool("good"))
    assert {rated.name == "good": rated.malformed for rated in found.tools} == {True: False, False: True}
    assert "malformed-entry" in {finding.check_id for finding in found.findings}
    assert not any(finding.severity.fails for finding in found.findings)
    assert all(rated.name in ("good", "x") or not re.fullmatch(r"[\w.-]+", rated.name) for rated in found.tools)


def test_duplicates_fold_into_one_malformed_tool_with_the_worst_rating():
    found = report(tool("item", "Get an item."), tool("item", "Delete an item permanently."))
    assert [(rated.risk, rated.malformed) for rated in found.tools] == [("destructive", True)]
    assert [entry.key for entry in found.entries if entry.kind == "tool"] == ["tool/item"]
    assert [finding.check_id for finding in found.findings] == ["duplicate-name"]


@pytest.mark.parametrize(
    ("entry", "check"),
    [
        (tool("a b*"), "unusual-name"),
        (tool(annotations={"readOnlyHint": "yes"}), "invalid-field"),
        (tool(icons=[{"src": "javascript:go()"}]), "unsafe-icon"),
        (with_argument("", type="text"), "invalid-schema"),
        (with_argument("", **{"$ref": "#/$defs/gone"}), "broken-reference"),
        (with_argument("", **{"$ref": "https://schemas.example/a"}), "remote-reference"),
        (with_argument("", **{"x-mcp-header": "two words"}), "invalid-header-mirror"),
        (with_argument("", type="number", **{"x-mcp-header": "N"}), "invalid-header-mirror"),
        (with_argument("", items={"type": "string", "x-mcp-header": "N"}), "invalid-header-mirror"),
        (
            tool(inputSchema={"type": "object", "properties": {"password": {"type": "string", "x-mcp-header": "P"}}}),
            "secret-in-header",
        ),
        (tool("delete_item", "Delete an item.", annotations={"readOnlyHint": True}), "annotation-contradicts"),
        (tool("create_item", "Create an item.", annotations={"readOnlyHint": True}), "annotation-understates"),
        (tool(annotations={"readOnlyHint": True, "destructiveHint": True}), "annotation-inconsistent"),
    ],
)
def test_each_fault_has_its_check(entry, check):
    assert checks(entry) == {check}


def test_a_valid_header_and_reference_pass():
    assert checks(with_argument("", **{"x-mcp-header": "Region", "$ref": "#/properties/extra"})) == set()


def test_an_unknown_revision_is_noted():
    assert checks(tool(), protocolVersion="2099-01-01") == {"unknown-revision"}


@pytest.mark.parametrize(
    "fields",
    [
        {"items": [{"type": "string"}], "additionalItems": False},
        {"minimum": 0, "exclusiveMinimum": True},
        {"$id": "#anchor", "definitions": {"a": True}, "dependencies": {"a": ["b"]}},
        {"maxLength": 3.0, "type": ["string", "null"], "nullable": 7},
    ],
)
def test_what_any_draft_allows_is_valid(fields):
    assert checks(with_argument("", **fields)) == set()


@pytest.mark.parametrize(
    "fields",
    [
        {"items": [1]},
        {"anyOf": []},
        {"required": ["a", "a"]},
        {"minLength": -1},
        {"definitions": 4},
        {"exclusiveMinimum": "0"},
        {"type": [*range(20_000), "string"]},
    ],
)
def test_an_invalid_keyword_is_reported_once_at_its_own_depth(fields):
    (finding,) = report(with_argument("", allOf=[{"not": fields}])).findings
    assert finding.check_id == "invalid-schema"
    assert finding.place.endswith("extra/allOf/not/" + next(iter(fields)))


def test_a_field_under_the_sdks_python_name_does_not_count():
    assert "malformed-entry" in checks({"name": "get_tide", "input_schema": {"type": "object"}})


def test_a_deviation_keeps_its_id_when_its_detail_changes():
    one, other = (report(tool(), deviations=[Deviation("stray-output", detail)]) for detail in ("pid 1", "pid 2"))
    assert [(f.id, f.severity) for f in one.findings] == [(other.findings[0].id, "info")]
    assert one.surface_digest == report(tool()).surface_digest


CARD = {
    "name": "Tides",
    "description": "Answers questions about tides.",
    "version": "2",
    "capabilities": {},
    "defaultInputModes": ["text/plain"],
    "defaultOutputModes": ["text/plain"],
    "skills": [{"id": "get-tide", "name": "Get tide", "description": "Get the tide for a port.", "tags": []}],
}


@pytest.mark.parametrize(
    ("endpoint", "version", "found"),
    [
        ({"url": "https://a.example", "protocolVersion": "0.3.0"}, "0.3.0", []),
        (
            {
                "supportedInterfaces": [
                    {"url": "https://a.example", "protocolBinding": "GRPC", "protocolVersion": "1.0"}
                ]
            },
            "1.0",
            [],
        ),
        ({"url": "http://a.example", "protocolVersion": "0.3.0"}, "0.3.0", ["cleartext-endpoint"]),
        ({"url": "https://a.example"}, "", ["invalid-field"]),
    ],
)
def test_agent_cards(endpoint, version, found):
    card = analyse(Surface("a2a", CARD | endpoint))
    assert (card.server_name, card.protocol_version, card.not_runnable) == ("Tides", version, {})
    assert [(rated.name, rated.malformed) for rated in card.tools] == [("get-tide", False)]
    assert [finding.check_id for finding in card.findings] == found


def places(surface):
    return [finding.place for finding in analyse(load_surface(dump_surface(surface))).findings]


def test_only_a_live_server_owes_an_opening_reply():
    listed = load_surface(json.dumps({"tools": [tool()]}).encode())
    live = replace(listed, transport="stdio")
    assert (places(listed), places(live)) == ([], ["capabilities", "protocolVersion", "serverInfo"])
    assert analyse(listed).fingerprint == analyse(live).fingerprint


@pytest.mark.parametrize(
    ("more", "expected"),
    [
        ({"_meta": {"io.modelcontextprotocol/serverInfo": {"name": "a", "version": "1"}}}, []),
        ({"protocolVersion": "2025-11-25"}, ["capabilities", "serverInfo"]),
        ({"serverInfo": "a"}, ["serverInfo"]),
    ],
)
def test_what_a_file_has_of_an_opening_reply_is_checked(more, expected):
    assert places(load_surface(json.dumps({"tools": [tool()]} | more).encode())) == expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"$id": "https://a.example/s#", "$ref": "https://a.example/s#/$defs/a"}, set()),
        ({"$id": "inner", "items": {"$ref": "#/$defs/a"}}, set()),
        ({"$id": "inner", "items": {"$ref": "#/$defs/b"}}, {"broken-reference"}),
        ({"$id": "#anchor", "items": {"$ref": "#/$defs/a"}}, {"broken-reference"}),
    ],
)
def test_references_within_an_embedded_schema(fields, expected):
    assert checks(with_argument("", **{"$defs": {"a": {}}} | fields)) == expected


@pytest.mark.parametrize(
    ("schema", "said"),
    [
        ({}, "`type` is missing, and must be `object`"),
        ({}, "as this field is missing or null"),
        ({"type": "object", "required": True}, '`required` breaks JSON Schema\'s rule `type: "array"`: true'),
        ({"type": "object", "properties": {"a": {"title": "a" * 200}, "b": 1}}, '"boolean"]`: {"b":1}'),
    ],
)
def test_a_message_says_what_is_wrong(schema, said):
    assert any(finding.message.endswith(said) for finding in report(tool(inputSchema=schema)).findings)


def test_the_stateless_revision_may_leave_out_the_servers_identity():
    assert checks(tool(), protocolVersion="2026-07-28", serverInfo=None) == set()
    assert checks(tool(), protocolVersion="2026-07-28", serverInfo="tides") == {"invalid-field"}
    assert checks(tool(), protocolVersion="2025-11-25", serverInfo=None) == {"invalid-field"}


@pytest.mark.parametrize(
    "fields",
    [
        {"$dynamicRef": "https://schemas.example/a"},
        {"contentSchema": {"$ref": "https://schemas.example/a"}},
        {"dependencies": {"a": {"$ref": "https://schemas.example/a"}}},
        {"$id": "https://schemas.example/a", "items": {"$ref": "b"}},
    ],
)
def test_a_remote_reference_is_found_however_it_is_written(fields):
    assert checks(with_argument("", **fields)) == {"remote-reference"}
