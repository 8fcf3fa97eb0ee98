import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.discovery import codes, page, refusal, scan_pages
from tollscan.api.digests import digest_json
from tollscan.discovery import document, ijson
from tollscan.discovery.events import EventParser
from tollscan.discovery.inbox import Inbox
from tollscan.model.surface import (
    MAX_DEPTH,
    MAX_JUNK_BYTES,
    MAX_STRAY_MESSAGES,
    MAX_SURFACE_BYTES,
    MAX_TOOLS,
    MAX_VALUES,
    Surface,
)

MIB = 1024 * 1024
NOTIFICATION = b'{"jsonrpc":"2.0","method":"x"}\n'
STRAY = b'{"jsonrpc":"2.0","id":99,"result":{}}\n'
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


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
        page(b"1").rstrip(),
        page(b"1").replace(b"\n", b"\r\n"),
        page(b"1").replace(b"\n", b" done\n"),
        page(b"1").replace(b"@ID", b'"@ID"'),
        page(b"1").replace(b'"jsonrpc":"2.0",', b""),
        page(b"1").rstrip() + b'{"jsonrpc":"2.0","method":"note"}\n',
        page(b"1").replace(b"\n", b" [done]\n"),
        b'"' + page(b"1", b',"x":[%b0]' % (b'{"a":"]\\"}"},[[]],' * 20_000)),
        b"\xef\xbb\xbf" + page(b"1"),
        b'{"jsonrpc":"2.0","id":null,"error":{"code":-32600}}\n' + page(b"1"),
        b'{"jsonrpc":"2.0","id":[],"method":{}}\n' + page(b"1"),
        b'{"jsonrpc":"2.0","id":99,"result":{"tools":[2]}}\n' + page(b"1"),
        b'{"jsonrpc":"2.0","id":9,"method":"x","params":%b}\n' % (b"[" * 5000 + b"]" * 5000) + page(b"1"),
        b'{"a":' * 5000 + page(b"1"),
    ],
    ids=range(14),
)
def test_an_odd_message_does_not_hide_the_reply(output):
    surface = scan_pages([output])
    assert (surface.tools, surface.gaps) == ([1], ())


@seeded
@given(st.lists(st.sampled_from([*'{}[]"\\:,\n\r x', '"id":', '"result":', "\0"])), st.text(), st.integers(1, 200))
def test_any_junk_before_a_reply_is_skipped(junk, text, chunk_size):
    output = "".join(junk).encode() + page(json.dumps(text).encode().replace(b"@", b"\\u0040"))
    assert scan_pages([output], chunk_size).tools == [text]


@seeded
@given(st.lists(st.sampled_from([r"\ud83d", r"\uDE00", r"\\", r"\"", "ud83d", "é", r"\u0041"])))
def test_only_lone_surrogates_are_replaced(pieces):
    literal = f'"{"".join(pieces)}"'
    expected = "".join("\ufffd" if "\ud800" <= char <= "\udfff" else char for char in json.loads(literal))
    assert ijson.parse(literal.encode()).value == expected


def parsed(text):
    try:
        return json.loads(text(), strict=False)
    except ValueError:
        return None


@seeded
@given(st.lists(st.sampled_from([*'\\"\n\0\x7f\x80\xe9n\N{MEMO}', r"\\", r"\"", r"\u0000", "u007f", '",\n"'])))
def test_escaping_a_large_text_changes_neither_its_value_nor_its_validity(pieces):
    text = f'["{"".join(pieces)}"]'
    with patch.object(ijson, "_BLOCK_BYTES", 3):
        assert parsed(lambda: ijson.ascii_text(text.encode())) == parsed(lambda: text)


@seeded
@given(
    st.recursive(
        st.none() | st.integers() | st.floats(0, 1) | st.text() | st.just('"\N{MEMO}' * 3000),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    )
)
def test_a_surface_is_weighed_exactly_as_its_compact_json(value):
    surface = Surface("a2a", {"x": value})
    compact = ijson.encode(surface.document)
    exact = {"MAX_SURFACE_BYTES": len(compact), "MAX_VALUES": ijson.measure(compact, MAX_VALUES, MAX_DEPTH)}
    for limit, figure in exact.items():
        with patch.object(document, limit, figure):
            assert document.within_limits(surface) is surface
        with patch.object(document, limit, figure - 1):
            assert refusal(document.within_limits, surface).reason == "SurfaceTooLarge"


def test_as_many_stray_messages_as_allowed_are_skipped():
    assert scan_pages([STRAY * MAX_STRAY_MESSAGES + page(b"1")]).tools == [1]


def test_a_banner_is_noted_beside_a_notification_which_is_not():
    assert codes(scan_pages([NOTIFICATION * 100 + page(b"1")])) == set()
    assert codes(scan_pages([NOTIFICATION + b"banner\n" + NOTIFICATION + page(b"1")])) == {"stray-output"}


@pytest.mark.parametrize("unit", [b"x", b"\n", b"{", b'{"level":"info"}\n', b'{"id":1,"error":"x"}\n', NOTIFICATION])
def test_a_reply_after_the_most_junk_allowed_is_read(unit):
    assert scan_pages([unit * (MAX_JUNK_BYTES // len(unit)) + page(b"1")]).tools == [1]


def nested(depth):
    return b"[" * depth + b"]" * depth


def test_a_surface_at_the_limits_is_taken():
    assert len(scan_pages([page(b",".join([b"{}"] * MAX_TOOLS))]).tools) == MAX_TOOLS
    assert scan_pages([page(nested(MAX_DEPTH - 2))]).tools
    assert scan_pages([page(b'"%b"' % (b"[" * (MAX_SURFACE_BYTES - 1000)))]).tools


@pytest.mark.parametrize(
    ("pages", "named"),
    [
        (lambda: [page(b",".join([b"{}"] * (MAX_TOOLS + 1)))], "5,000 tools"),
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
        (lambda: [b"junk\n" * 11 * MIB], "32 MiB"),
        (lambda: [STRAY * 2 * MAX_STRAY_MESSAGES], "10,000 messages"),
        (lambda: [b'"id"\n"result":\n' * MIB], "10,000 messages"),
        (lambda: [b'{"jsonrpc":"2.0","id":1,"method":"x","params":[%b0]}\n' % (b"0," * 150_000) * 2], "200,000 JSON"),
    ],
)
def test_input_past_a_limit_is_refused_by_name(pages, named):
    error = refusal(scan_pages, pages())
    assert error.reason == "SurfaceTooLarge"
    assert named in error.message


@pytest.mark.parametrize("newline", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 5, 1000])
def test_events_are_the_same_however_the_stream_is_cut(newline, size):
    stream = b": hi\n\n\nevent: endpoint\ndata: /m\n\nid: 7\ndata:a\n: x\ndata: \xff\n\ndata:\n\ndata: end"
    stream = stream.replace(b"\n", newline)
    parser = EventParser(Inbox().spend)
    chunks = [stream[start : start + size] for start in range(0, len(stream), size)]
    events = [event for chunk in [*chunks, b""] for event in parser.feed(chunk)]
    assert events == [(b"endpoint", b"/m\n"), (b"message", b"a\n\xff\n"), (b"message", b"end\n")]
    assert parser.last_id == b"7"


def test_data_lines_lose_only_their_own_prefix():
    stream = b"data:  a\ndata:data: b\ndata: data:\ndata:\ndata:  c\n\n"
    assert list(EventParser(Inbox().spend).feed(stream)) == [(b"message", b" a\ndata: b\ndata:\n\n c\n")]


def test_a_flood_of_events_is_refused():
    parser = EventParser(Inbox().spend)
    assert "10,000 messages" in refusal(list, parser.feed(b"data:\n\n" * MIB)).message
