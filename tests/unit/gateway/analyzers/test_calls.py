import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.analyzers import assess

TEXT = {"type": "string"}
DROP = "DROP TABLE t"


def test_the_scan_says_which_declared_arguments_are_read():
    tool = {"recorded": ("text",), "schema": {"text": TEXT, "query": TEXT}}
    assert assess("sql", {"text": "SELECT 1", "query": "a title"}, **tool).risk == "read"
    assert assess("sql", {"text": DROP}, **tool).risk == "dangerous"


@pytest.mark.parametrize("other", ["TEXT", "sql"])
def test_an_undeclared_argument_that_the_server_may_prefer_is_read_too(other):
    tool = {"recorded": ("text",), "schema": {"text": TEXT}}
    assert assess("sql", {"text": "SELECT 1", other: DROP}, **tool).risk == "dangerous"


@pytest.mark.parametrize(
    "arguments",
    [
        {"query": "SELECT 1", "setup_sql": DROP},
        {"statements": ["SELECT 1", DROP]},
        {"steps": [{"sql": "SELECT 1"}, {"sql": DROP}]},
    ],
)
def test_without_a_scan_every_fitting_argument_is_read_and_the_worst_counts(arguments):
    assert assess("sql", arguments, risk=None).reason == "runs 'DROP TABLE t'"


def test_a_tools_only_text_argument_is_read_whatever_its_name():
    assert assess("sql", {"q": "SELECT 1"}, risk=None, schema={"q": TEXT, "n": {"type": "integer"}}).risk == "read"


def test_auto_gives_each_argument_to_its_own_analyzer():
    arguments = {"url": "https://example.com", "path": "a.txt"}
    assert assess(None, arguments, risk=None, name="get_page").risk == "read"
    assert assess(None, arguments | {"path": ".env"}, risk=None, name="get_page").risk == "dangerous"


@pytest.mark.parametrize(
    ("name", "level"),
    [("readFile", "read"), ("write_file", "write"), ("find_and_replace", "write"), ("delete_file", "destructive")],
)
def test_without_a_scan_the_name_says_what_happens_to_a_path(name, level):
    assert assess("filesystem", {"path": "a.txt"}, risk=None, name=name).risk == level


def test_an_argument_that_is_left_out_has_its_default():
    for arguments in ({}, {"path": None}):
        assert assess("filesystem", arguments, schema={"path": {"default": "~/.ssh"}}).risk == "dangerous"


def test_a_call_with_nothing_to_read_is_safe_only_if_the_recorded_arguments_are_optional():
    assert assess("filesystem", {}, recorded=("path",)).risk == "safe"
    assert assess("filesystem", {}, recorded=("path",), required=["path"]).risk == "dangerous"
    assert assess("filesystem", {}).risk == "dangerous"


@pytest.mark.parametrize("value", [1, {"text": DROP}, [[DROP]], "SELECT '" + "a" * 40_000 + "'", ["SELECT 1"] * 10_001])
def test_what_is_not_text_or_is_too_large_is_dangerous(value):
    assert assess("sql", {"sql": "SELECT 1", "query": value}).risk == "dangerous"


NAMES = st.sampled_from(["query", "command", "args", "cwd", "path", "url", "method", "headers"])
TEXTS = st.tuples(st.sampled_from(["", "SELECT ", "cat ", "http://", "/"]), st.text(st.characters(), max_size=8))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | TEXTS.map("".join),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=4,
)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_arguments_get_one_short_printable_reason(arguments):
    reason = assess(None, arguments, risk=None, shares_filesystem=True).reason
    assert reason.isprintable()
    assert 0 < len(reason) < 300
