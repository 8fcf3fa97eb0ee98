import pytest

from tests.support.analysis import checks, report, tool


def rejections(*tools, **fields):
    return [finding for finding in report(*tools, **fields).findings if finding.check_id == "sdk-rejects-entry"]


@pytest.mark.parametrize(
    ("fields", "place"),
    [
        ({"execution": {"taskSupport": "sometimes"}}, "execution/taskSupport"),
        ({"icons": [{"src": "data:,", "theme": "sepia"}]}, "icons/theme"),
        ({"outputSchema": {"type": "array"}}, "outputSchema/type"),
        ({"inputSchema": {"properties": {}}}, "inputSchema/type"),
        ({"inputSchema": {"type": "object", "properties": {"port": "string"}}}, "inputSchema/properties/port"),
    ],
)
def test_a_tool_that_the_sdk_refuses_is_noted_and_stays_usable(fields, place):
    [finding] = rejections(tool(**fields), tool("get_port"))
    assert (finding.place, finding.severity, finding.layer) == (f"tools/get_tide/{place}", "low", "conformance")
    assert not report(tool(**fields)).tools[0].malformed


def test_other_lists_are_checked_too():
    resource = {"name": "a", "uri": "x:1", "annotations": {"priority": 7}}
    assert checks(tool(), resources=[resource]) == {"sdk-rejects-entry"}


def test_the_sdk_decides_by_the_revision_of_the_server():
    listing = tool(outputSchema={"type": "array"})
    assert not rejections(listing, protocolVersion="2026-07-28")
    assert rejections(listing, protocolVersion="2025-06-18")
    assert rejections(listing, protocolVersion="2099-01-01")


def test_an_odd_entry_that_the_sdk_takes_is_not_noted():
    assert not rejections(tool(annotations={"readOnlyHint": "yes"}))


def test_the_id_follows_the_fault_alone():
    def id_with(support, **fields):
        return rejections(tool(execution={"taskSupport": support}, **fields))[0].id

    assert id_with("x") == id_with("x", description="Get a tide.") != id_with("y")


def test_a_secret_in_the_fault_is_redacted():
    [finding] = rejections(tool(execution={"taskSupport": "swordfish-1234"}), secrets=["swordfish-1234"])
    assert "swordfish" not in finding.message
