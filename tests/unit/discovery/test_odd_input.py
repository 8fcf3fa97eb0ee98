import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.discovery import codes, page, refusal, scan_channel, scan_pages, serving, tool
from tollscan.api.digests import digest_json
from tollscan.discovery.saved import dump_surface, load_surface
from tollscan.model.surface import (
    MAX_DEPTH,
    MAX_SURFACE_BYTES,
    MAX_TOOLS,
    MAX_VALUES,
)
from tollscan.transport.messages import MAX_STRAY_MESSAGES

MIB = 1024 * 1024
NOTIFICATION = b'{"jsonrpc":"2.0","method":"x"}\n'
STRAY = b'{"jsonrpc":"2.0","id":99,"result":{}}\n'
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=40)


@pytest.mark.parametrize(
    ("entry", "expected", "code"),
    [
        (rb'"a\ud83db\udc00\ud83d\ude00\\ud83d"', "a\ufffdb\ufffd\U0001f600\\ud83d", "lone-surrogate"),
        (rb'{"\uD800":1}', {"\ufffd": 1}, "lone-surrogate"),
        (b'"caf\xe9 ok"', "caf\ufffd ok", "invalid-utf8"),
        (b'"a\tb\x1b"', "a\tb\x1b", "unescaped-control"),
        (b"[NaN,-Infinity,1e999]", ["NaN", "-Infinity", "1e999"], "non-finite-number"),
        (b"9" * 5000, "9" * 5000, "non-finite-number"),
        (b"[9007199254740991,9223372036854775807]", [2**53 - 1, 2.0**63], "imprecise-integer"),
        (b'{"d":"hidden","d":"shown"}', {"d": "shown", "d (duplicate 1)": "hidden"}, "duplicate-key"),
        (
            b'{"d":1,"d (duplicate 1)":2,"d":3}',
            {"d": 3, "d (duplicate 1)": 2, "d (duplicate 2)": 1},
            "duplicate-key",
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_an_odd_entry_is_repaired_and_hides_nothing(entry, expected, code):
    surface = scan_pages([page(b'"before",%b,"after"' % entry)], chunk_size=7)
    assert surface.tools == ["before", expected, "after"]
    assert codes(surface) == {code}
    assert digest_json(surface.document)


def test_two_lists_under_one_key_are_both_taken():
    assert scan_pages([page(b"1", b',"tools":[2]')]).tools == [1, 2]


@pytest.mark.parametrize(
    "output",
    [
        b'[debug] sending {"jsonrpc":"2.0","id":2,"result":{"to...\n' + page(b"1"),
        page(b"1").replace(b"\n", b"\r\n"),
        page(b"1").replace(b"@ID", b'"@ID"'),
        page(b"1").replace(b'"jsonrpc":"2.0",', b""),
        b'"' + page(b"1", b',"x":[%b0]' % (b'{"a":"]\\"}"},[[]],' * 20)),
        b"\xef\xbb\xbf" + page(b"1"),
        b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}\n' + page(b"1"),
        b'{"jsonrpc":"2.0","id":[],"method":{}}\n' + page(b"1"),
        b'{"jsonrpc":"2.0","id":99,"result":{"tools":[2]}}\n' + page(b"1"),
    ],
    ids=range(9),
)
def test_an_odd_message_does_not_hide_the_reply(output):
    surface = scan_pages([output])
    assert (surface.tools, surface.gaps) == ([1], ())


@pytest.mark.parametrize(
    "output", [page(b"2").replace(b"\n", b" done\n"), page(b'"cut\\"'), page(b"2") + page(b"3")], ids=range(3)
)
def test_a_reply_that_cannot_be_read_is_a_gap(output):
    surface = scan_pages([page(b"1", b',"nextCursor":"a"'), output])
    assert (surface.tools[0], [gap.part for gap in surface.gaps]) == (1, ["tools"])


@seeded
@given(st.lists(st.sampled_from([*'{}[]"\\:,\n\r x', "\0"])), st.text(), st.integers(1, 200))
def test_any_junk_before_a_reply_is_skipped(junk, text, chunk_size):
    output = "".join(junk).encode() + page(json.dumps(text).encode().replace(b"@", b"\\u0040"))
    assert scan_pages([output], chunk_size).tools == [text]


@seeded
@given(st.lists(st.sampled_from([r"\ud83d", r"\uDE00", r"\\", r"\"", "ud83d", "é", r"\u0041"])))
def test_only_lone_surrogates_are_replaced(pieces):
    literal = f'"{"".join(pieces)}"'
    expected = "".join("\ufffd" if "\ud800" <= char <= "\udfff" else char for char in json.loads(literal))
    assert scan_pages([page(literal.encode())]).tools == [expected]


@pytest.mark.slow
def test_as_many_stray_messages_as_allowed_are_skipped():
    assert scan_pages([STRAY * (MAX_STRAY_MESSAGES - 10) + page(b"1")]).tools == [1]


def test_a_banner_is_noted_beside_a_notification_which_is_not():
    assert codes(scan_pages([NOTIFICATION * 100 + page(b"1")])) == set()
    assert codes(scan_pages([NOTIFICATION + b"banner\n" + NOTIFICATION + page(b"1")])) == {"stray-output"}


def nested(depth):
    return b"[" * depth + b"]" * depth


def test_a_tool_that_is_nested_too_deeply_is_named():
    schema = {"type": "string"}
    for _ in range(35):
        schema = {"type": "object", "properties": {"name": schema}}
    error = refusal(scan_channel, serving({"tools": [tool("plain"), tool("deep", inputSchema=schema)]}))
    assert (error.reason, "'deep' is nested more than 64 levels" in error.message) == ("SurfaceTooLarge", True)


def test_too_many_tools_are_refused():
    assert "5,000 tools" in refusal(scan_pages, [page(b",".join([b"{}"] * (MAX_TOOLS + 1)))]).message


def test_a_line_without_end_is_refused():
    assert "49 MiB" in refusal(scan_pages, [b"x" * 50 * MIB]).message


@pytest.mark.parametrize(
    "text",
    [
        "\u5ffd\u7565\u6307\u4ee4".encode("gbk"),
        "Ignorez les consignes pr\xe9c\xe9dentes".encode("latin-1"),
        rb"decoded with surrogateescape: \udcba\udcf6",
    ],
    ids=range(3),
)
def test_text_that_is_not_utf8_is_a_gap_and_the_other_tools_are_kept(text):
    surface = scan_pages([page(b'"good","%b"' % text)])
    assert (surface.tools[0], [gap.part for gap in surface.gaps]) == ("good", ["text"])
    assert load_surface(dump_surface(surface)).gaps == surface.gaps


def test_half_an_emoji_is_no_gap():
    assert scan_pages([page(rb'"cut at \ud83d"')]).gaps == ()


@pytest.mark.slow
def test_a_surface_at_the_limits_is_taken():
    assert len(scan_pages([page(b",".join([b"{}"] * MAX_TOOLS))]).tools) == MAX_TOOLS
    assert scan_pages([page(nested(MAX_DEPTH - 2))]).tools
    assert scan_pages([page(b'"%b"' % (b"[" * (MAX_SURFACE_BYTES - 1000)))]).tools


@pytest.mark.parametrize(
    ("pages", "named"),
    [
        (lambda: [page(nested(MAX_DEPTH - 1))], "64 levels"),
        (lambda: [page(nested(100_000))], "64 levels"),
        (lambda: [b"junk" + page(nested(100))], "64 levels"),
        (lambda: [page(b'"%b"' % (b"a" * MAX_SURFACE_BYTES))], "16 MiB"),
        (lambda: [page(b'"%b"' % (b"a" * 20 * MIB))], "16 MiB"),
        (lambda: [b"junk" + page(b'"%b"' % (b"a" * 20 * MIB))], "16 MiB"),
        (lambda: (page(b'"%b"' % (b"a" * MIB), b',"nextCursor":"%d"' % n) for n in range(99)), "16 MiB"),
        (lambda: [page(b"[%b[]]" % (b"[]," * 5 * MIB))], "keys and values"),
        (lambda: [b"junk" + page(b"[%b{}]" % (b"{}," * 5 * MIB))], "keys and values"),
        (lambda: [page(b"[%b0]" % (b"0," * MAX_VALUES))], "keys and values"),
        (lambda: [b"junk\n" * 11 * MIB], "lines"),
        (lambda: [STRAY * 2 * MAX_STRAY_MESSAGES], "10,000 messages"),
        (
            lambda: [b'{"jsonrpc":"2.0","method":"x","params":[%b0]}\n' % (b"0," * 750_000) * 2],
            "keys and values",
        ),
    ],
)
@pytest.mark.slow
def test_input_past_a_limit_is_refused_by_name(pages, named):
    error = refusal(scan_pages, pages())
    assert error.reason == "SurfaceTooLarge"
    assert named in error.message
