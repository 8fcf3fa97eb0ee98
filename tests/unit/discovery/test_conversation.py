import itertools

import pytest
from mcp_types import version as revisions

from tests.support.discovery import NOTES, codes, page, refusal, scan_channel, scan_command, scan_pages, serving, tool
from tests.support.scripted_server import command
from tollscan.api.digests import digest_json
from tollscan.discovery import listing, opening
from tollscan.model.surface import LIST_METHODS, MCP_LISTS


def scan(*options, surface=NOTES, timeout=30):
    return scan_channel(serving(surface, *map(str, options)), timeout=timeout)


def test_everything_is_listed_with_unknown_fields_and_nothing_is_called(tmp_path):
    surface = scan_command(command(tmp_path, NOTES, "--log", tmp_path / "log", "--ask-first"))
    assert surface.document.items() >= NOTES.items()
    assert (surface.gaps, surface.deviations, surface.transport) == ((), (), "stdio")
    sent = (tmp_path / "log").read_text().split()
    assert sent == ["initialize", "notifications/initialized", *LIST_METHODS.values(), *["server/discover"] * 2]


@pytest.mark.parametrize("revision", revisions.HANDSHAKE_PROTOCOL_VERSIONS)
def test_a_server_that_insists_on_one_revision(revision):
    surface = scan("--only-revision", revision, surface=NOTES | {"protocolVersion": revision})
    assert (surface.document["protocolVersion"], surface.tools) == (revision, NOTES["tools"])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--banner", "notes v1.2 {ready}"], {"stray-output"}),
        (["--banner", '{"level":"error","id":1,"error":"no cache"}'], {"stray-output"}),
        (["--prefix", 'loading "{[ 50%\r'], {"stray-output"}),
        (["--batch"], {"batch-reply"}),
        (["--page-size", "1"], set()),
    ],
)
def test_the_manner_of_a_conversation_does_not_change_the_digest(options, expected):
    surface = scan(*options)
    assert digest_json(surface.document) == digest_json(scan().document)
    assert (codes(surface), surface.gaps) == (expected, ())


def test_a_tool_on_page_three_is_found():
    assert scan("--page-size", 1).tools[2]["name"] == "wipe_notes"


def test_a_repeated_cursor_is_a_gap_and_the_other_lists_are_taken():
    surface = scan("--loop-cursor", "--page-size", 2)
    assert surface.tools == NOTES["tools"][:2]
    assert [gap.part for gap in surface.gaps] == ["tools"]
    assert surface.document["prompts"] == NOTES["prompts"]


def test_the_empty_string_is_a_cursor():
    surface = scan_pages([page(b"1", b',"nextCursor":""'), page(b"2", b',"nextCursor":null')])
    assert (surface.tools, surface.gaps) == ([1, 2], ())


def test_endless_new_cursors_are_a_gap(monkeypatch):
    monkeypatch.setattr(listing, "MAX_PAGES", 20)
    surface = scan_pages(page(b"", b',"nextCursor":"%d"' % number) for number in itertools.count())
    assert "had not ended after 20 pages" in surface.gaps[0].cause


def test_malformed_entries_are_kept_among_the_good():
    tools = [tool("first"), None, "text", {"name": 7}, tool("first"), tool("last")]
    assert scan(surface={"tools": tools}).tools == tools


def test_a_line_of_a_megabyte():
    tools = [tool("long", description="word " * 250_000)]
    assert scan(surface={"tools": tools}).tools == tools


def test_a_stateless_server_gives_a_document_without_bookkeeping():
    changed = {"protocolVersion": "2026-07-28", "supportedVersions": ["2026-07-28"]}
    assert scan("--stateless", "--page-size", 1).document == scan().document | changed


def test_a_stateless_server_that_ignores_initialize(monkeypatch):
    monkeypatch.setattr(opening, "_SHARE_OF_TIME_FOR_INITIALIZE", 0.001)
    assert scan("--stateless", "--ignore", "initialize").tools == NOTES["tools"]


def test_a_late_answer_to_initialize_still_counts(monkeypatch, tmp_path):
    monkeypatch.setattr(opening, "_SHARE_OF_TIME_FOR_INITIALIZE", 0.001)
    assert scan_command(command(tmp_path, NOTES, "--delay", 0.2)).document["protocolVersion"] == "2025-11-25"


def test_an_old_server_that_exits_on_unknown_methods():
    surface = scan("--exit-on-unknown", surface={"tools": NOTES["tools"]})
    assert (surface.tools, surface.gaps) == (NOTES["tools"], ())


def test_such_a_server_without_tools_gives_its_prompts():
    surface = scan("--exit-on-unknown", surface={"capabilities": {"prompts": {}}, "prompts": NOTES["prompts"]})
    assert (surface.document["prompts"], surface.gaps) == (NOTES["prompts"], ())


def test_unadvertised_lists_are_found():
    surface = scan(surface=NOTES | {"capabilities": {}})
    assert all(surface.document[part] == NOTES[part] for part in MCP_LISTS)
    assert codes(surface) == {"unadvertised-list"}


@pytest.mark.parametrize(
    ("options", "gaps"),
    [
        (["--fail", "tools/list=-32601"], []),
        (["--fail", "tools/list=-32603"], ["tools"]),
        (["--ignore", "tools/list"], ["tools"]),
    ],
)
def test_unadvertised_tools_are_a_gap_unless_the_server_denies_having_any(monkeypatch, options, gaps):
    if "--ignore" in options:
        monkeypatch.setattr(listing, "UNINVITED_WAIT_SECONDS", 0.05)
    surface = scan(*options, surface={"capabilities": {"prompts": {}}})
    assert [gap.part for gap in surface.gaps] == gaps


def test_silence_on_another_unadvertised_list_is_no_gap(monkeypatch):
    monkeypatch.setattr(listing, "UNINVITED_WAIT_SECONDS", 0.05)
    surface = scan("--ignore", "prompts/list", surface={"tools": NOTES["tools"]})
    assert (codes(surface), surface.gaps) == ({"unanswered-request"}, ())


@pytest.mark.parametrize(
    ("options", "gaps", "deviations"),
    [
        (["--fail", "resources/list=-32601"], [], {"advertised-list-missing"}),
        (["--fail", "resources/list=-32603"], ["resources"], set()),
        (["--fail", "tools/list=-32601"], ["tools"], set()),
        (["--exit-on", "resources/list"], ["resources", "resourceTemplates"], set()),
    ],
)
def test_a_list_that_fails(options, gaps, deviations):
    surface = scan(*options)
    assert ([gap.part for gap in surface.gaps], codes(surface)) == (gaps, deviations)
    assert surface.document["prompts"] == NOTES["prompts"]


@pytest.mark.parametrize(
    "second",
    [
        None,
        page(b"2")[:-9] + b"\n",
        b'{"jsonrpc":"2.0","id":@ID,"error":{"code":-32601,"message":"gone"}}\n',
        b'{"jsonrpc":"2.0","id":@ID,"result":null}\n',
        b'{"jsonrpc":"2.0","id":@ID,"result":{}}\n',
        b'{"jsonrpc":"2.0","id":@ID,"result":{"tools":[2]},"result":{"tools":[]}}\n',
        page(b"", b',"nextCursor":"b","nextCursor":null'),
    ],
)
def test_a_list_that_breaks_off_keeps_its_first_page_and_is_a_gap(second):
    surface = scan_pages([page(b"1", b',"nextCursor":"a"'), second])
    assert (surface.tools, [gap.part for gap in surface.gaps]) == ([1], ["tools"])


@pytest.mark.parametrize(
    ("options", "timeout", "reason"),
    [
        (["--exit-on", "initialize"], 30, "ServerExited"),
        (["--exit-on", "tools/list"], 30, "ServerExited"),
        (["--ignore", "tools/list"], 1, "Timeout"),
        (["--ignore", "initialize"], 0.2, "Timeout"),
        (["--fail", "initialize=-32000"], 30, "HandshakeRefused"),
    ],
)
def test_a_server_that_lists_nothing_is_an_error(options, timeout, reason):
    assert refusal(scan, *options, timeout=timeout).reason == reason
