import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.discovery import NOTES, codes, page, refusal, scan_command, scan_pages
from tests.support.scripted_server import command
from tollscan.api.digests import digest_json
from tollscan.cli.main import main
from tollscan.discovery.saved import dump_surface, load_surface
from tollscan.model.surface import MAX_DEPTH, MCP_LISTS
from tollscan.transport.errors import TransportError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)

keys = st.sampled_from([*MCP_LISTS, "skills", "serverInfo", "capabilities", "_meta", "nextCursor", "jsonrpc", "result"])
scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5)
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=8
)


def encode(value):
    return json.dumps(value).encode()


def test_a_dump_loads_with_its_gaps_and_deviations(tmp_path):
    surface = scan_command(command(tmp_path, NOTES, "--loop-cursor", "--banner", "hello"))
    assert surface.gaps and surface.deviations
    loaded = load_surface(dump_surface(surface))
    assert (loaded, loaded.transport) == (surface, "stdio")


@pytest.mark.slow
def test_a_deep_wide_surface_survives_a_dump():
    depth = MAX_DEPTH - 2
    surface = scan_pages([page(b"[" * depth + b"0," * 200_000 + b"0" + b"]" * depth)])
    assert load_surface(dump_surface(surface)) == surface


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_encodings(encoding):
    surface = load_surface(json.dumps(NOTES, ensure_ascii=False).encode(encoding))
    assert surface.document.items() >= NOTES.items()
    assert not surface.deviations


def test_a_lone_surrogate_in_utf16_is_repaired():
    surface = load_surface('{"tools":[{"name":"a\ud83d"}]}'.encode("utf-16", "surrogatepass"))
    assert (surface.tools, codes(surface)) == ([{"name": "a\ufffd"}], {"lone-surrogate"})


def test_tools_as_a_list_result_a_reply_or_an_array():
    result = {"tools": NOTES["tools"], "ttlMs": 5}
    surface = load_surface(encode(result))
    assert surface == load_surface(encode({"jsonrpc": "2.0", "id": 1, "result": result}))
    assert surface == load_surface(encode({"result": result})) == load_surface(encode(NOTES["tools"]))
    assert (surface.tools, surface.document["prompts"], surface.gaps) == (NOTES["tools"], [], ())
    assert "ttlMs" not in surface.document


def test_one_page_of_a_longer_list_is_a_gap():
    assert [gap.part for gap in load_surface(b'{"tools":[],"nextCursor":""}').gaps] == ["tools"]


@pytest.mark.parametrize("extra", [{}, {"tools": []}, {"resources": ["manual"]}])
def test_an_agent_card(extra):
    card = {"name": "Notes", "defaultInputModes": [], "skills": [{"id": "a"}]} | extra
    surface = load_surface(encode(card))
    assert (surface.protocol, surface.document, surface.tools) == ("a2a", card, [{"id": "a"}])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"tools: []", "not JSON"),
        (b'{"tools":[\n', "line 2"),
        (b"\xff\xfe{", "not text"),
        (b"[]", "not an object"),
        (b'{"name":"package"}', "no tools"),
        (b'{"kind":"Kustomization","resources":["a.yaml"]}', "no tools"),
        (b'{"resources":[{"type":"bucket","name":"logs"}]}', "no tools"),
        (b'{"name":"Ada","skills":["Python"]}', "no tools"),
        (b'{"name":"agent","tools":["search"]}', "no tools"),
        (b'[{"name":"Ada"}]', "array of tools"),
        (b'{"result":{"ok":true}}', "no tools"),
        (b'{"tools":{"name":"a"}}', "not a list"),
        (b'{"tollscanSurface":2}', "format"),
        (b'{"tollscanSurface":1,"protocol":"mcp","document":{},"deviations":[]}', "'gaps'"),
    ],
)
def test_other_files_are_refused_with_the_cause(content, cause):
    error = refusal(load_surface, content)
    assert error.reason == "InvalidSurface"
    assert cause in error.message


def damaged_dump(key, value):
    return encode(json.loads(dump_surface(load_surface(encode(NOTES)))) | {key: value})


dump_keys = st.sampled_from(["tollscanSurface", "protocol", "transport", "gaps", "deviations", "document"])


@seeded
@given(
    st.binary()
    | values.map(encode)
    | st.dictionaries(keys, values).map(encode)
    | st.builds(damaged_dump, dump_keys, values)
)
def test_anything_loads_as_a_hashable_surface_or_is_refused(content):
    try:
        surface = load_surface(content)
    except TransportError as error:
        assert error.reason == "InvalidSurface"
        return
    assert surface.protocol == "a2a" or all(isinstance(surface.document[part], list) for part in MCP_LISTS)
    again = load_surface(dump_surface(surface))
    assert (again, digest_json(again.document)) == (surface, digest_json(surface.document))


def test_a_scans_report_is_refused(tmp_path, capfd):
    (tmp_path / "notes.json").write_bytes(encode(NOTES))
    main(["scan", "--json", "--surface", str(tmp_path / "notes.json")])
    error = refusal(load_surface, capfd.readouterr().out.encode())
    assert error.reason == "InvalidSurface"
    assert "--json report" in error.message and "--save-surface" in error.message


def test_a_server_may_declare_the_keys_of_a_report():
    declared = NOTES | {"serverInfo": None, "summary": {}, "overallRisk": "low", "verdict": "PASS"}
    assert load_surface(encode(declared)).tools == NOTES["tools"]
