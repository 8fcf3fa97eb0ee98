from hypothesis import given, settings
from hypothesis import strategies as st

from tollscan.analysis.risk.rating import rate_skill, rate_tool

KEYS = st.sampled_from(
    ["properties", "type", "enum", "const", "$ref", "anyOf", "items", "description", "action", "sql"]
)
WORDS = """get delete run and or to the a , . not check show in clean up command string #/properties/action #/anyOf/0
    \x1b[2J"""
TEXTS = st.lists(st.sampled_from(WORDS.split()), max_size=6).map(" ".join) | st.text(max_size=8)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS | TEXTS, inner, max_size=4),
    max_leaves=12,
)
FIELDS = ("name", "id", "description", "inputSchema", "annotations", "tags", "examples")


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.fixed_dictionaries({}, optional=dict.fromkeys(FIELDS, TEXTS | JSON)))
def test_any_json_is_rated_with_a_few_short_printable_reasons(entry):
    for rating in (rate_tool(entry), rate_skill(entry)):
        assert 1 <= len(rating.reasons) <= 4
        assert all(reason.isprintable() and len(reason) < 120 for reason in rating.reasons)


def test_a_hostile_argument_name_is_cut_and_spelled_out():
    name = "\x1b" + "x" * 200 + "_sql"
    (reason,) = rate_tool({"name": "query", "inputSchema": {"properties": {name: {}}}}).reasons
    assert "<U+001B>" in reason
    assert len(reason) < 80


def test_references_that_loop_and_multiply_are_followed_once():
    definitions = {
        str(level): {"properties": {side: {"$ref": f"#/$defs/{(level + 1) % 64}"} for side in "ab"}}
        for level in range(64)
    }
    definitions["63"]["properties"]["sql"] = {"type": "string"}
    assert rate_tool({"name": "query", "inputSchema": {"$ref": "#/$defs/0", "$defs": definitions}}).risk == "dangerous"


def test_many_harmless_values_do_not_hide_one_that_deletes():
    values = [f"get_{number}" for number in range(2000)] + ["delete"]
    assert rate_tool({"name": "a", "inputSchema": {"properties": {"action": {"enum": values}}}}).risk == "destructive"
