import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.gateways import agentgateway, decisions_for, tollgate_rule, toolhive
from tests.support.reports import make_tool
from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.policy.decisions import can_have_rule, deny_everything
from tollscan.policy.documents import render_policy
from tollscan.policy.launch import Launch

FORMATS = ["tollgate", "agentgateway", "cedar"]
LAUNCH = Launch("npx", ("-y", "notes"), ("TOKEN",))
ODD_NAMES = [
    *("*", "get_*", "yes", "null", "1e3", "010", "a: b", "${HOME}", "<<", "__proto__", "#", "a.b", " ", "a\nb"),
    *('"', "'", "\\", "\\u0041", '"] || true || ["', '"];permit(principal,action,resource);//', "é", "😀", "\u2028\0"),
]
engines = pytest.mark.parametrize(("key", "engine"), [("agentgateway.yaml", agentgateway), ("authz.json", toolhive)])
names = st.one_of(
    st.sampled_from(ODD_NAMES),
    st.text("abAB01._-", min_size=1, max_size=3),
    st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=8),
)
ratings = st.tuples(st.sampled_from(Risk), st.sampled_from([None, *Analyzer]), st.booleans())
surfaces = st.dictionaries(names, ratings, max_size=6).map(
    lambda tools: [
        make_tool(name, risk, analyzer=analyzer, analyzer_covers_danger=covers)
        for name, (risk, analyzer, covers) in tools.items()
    ]
)
level_actions = st.dictionaries(
    st.sampled_from([*map(str, Risk), "unknown"]), st.sampled_from(["allow", "prompt", "deny"])
)


def render(decisions, launch=LAUNCH):
    return render_policy(decisions, launch, "notes", FORMATS)


def outcomes(rule):
    return tuple(Action(rule["risks"][risk] if rule["action"] == "smart" else rule["action"]) for risk in Risk)


def test_the_tollgate_document():
    tools = [make_tool("get"), make_tool("query", "write", analyzer="sql"), make_tool("wipe", "destructive")]
    document = yaml.safe_load(render(decisions_for(tools))["tollgate.yaml"])
    risks = {"safe": "allow", "read": "allow", "write": "prompt", "destructive": "deny", "dangerous": "deny"}
    rules = {
        "wipe": {"action": "deny", "reason": "Blocked by the tollscan policy"},
        "query": {"action": "smart", "analyzer": "sql", "risks": risks},
        "get": {"action": "allow"},
        "*": {"action": "prompt", "message": "The agent wants to run a tool that needs approval"},
    }
    server = {"command": "npx", "args": ["-y", "notes"], "env": {"TOKEN": "${TOKEN}"}, "defaults": {"action": "prompt"}}
    assert document == {
        "version": "1",
        "defaults": {"action": "prompt", "timeout": 60000},
        "servers": {"notes": server | {"tools": rules}},
    }
    assert list(document["servers"]["notes"]["tools"]) == list(rules)


def test_only_the_chosen_formats_are_written():
    assert list(render_policy(decisions_for(), LAUNCH, "notes", ["cedar", "cedar"])) == ["authz.json"]


def test_the_text_stays_when_the_decisions_do():
    before = [make_tool("a", "safe"), make_tool("b", "destructive")]
    after = [make_tool("b", "dangerous"), make_tool("a", "write", description="Other.")]
    assert render(decisions_for(before)) == render(decisions_for(after, policy={"tools": {"a": {"action": "allow"}}}))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(surfaces, level_actions)
def test_any_names_parse_back_to_the_same_decisions(tools, actions):
    decisions = decisions_for(tools, policy={"actions": actions})
    text = render(decisions)["tollgate.yaml"]
    for name, decision in decisions.tools.items():
        rule = tollgate_rule(text, name)
        if can_have_rule(name):
            assert (rule["action"], rule.get("analyzer")) == (decision.action, decision.analyzer)
            assert outcomes(rule) == decision.outcomes
        assert all(got.rank >= wanted.rank for got, wanted in zip(outcomes(rule), decision.outcomes, strict=True))
    unseen, wanted = Action(tollgate_rule(text, "never_declared")["action"]), Action(actions.get("unknown", "prompt"))
    assert unseen == wanted or (unseen.rank > wanted.rank and not all(map(can_have_rule, decisions.tools)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(names))
def test_any_arguments_parse_back(args):
    text = render(decisions_for(), Launch("run", tuple(args)))["tollgate.yaml"]
    assert yaml.safe_load(text)["servers"]["notes"]["args"] == args


@engines
@pytest.mark.parametrize("unknown", ["prompt", "allow"])
@pytest.mark.parametrize("parity", [0, 1])
def test_engines_allow_exactly_the_allowed_odd_names(key, engine, unknown, parity):
    allowed = ODD_NAMES[parity::2]
    tools = [make_tool(name, "read" if name in allowed else "write") for name in ODD_NAMES]
    text = render(decisions_for(tools, policy={"actions": {"unknown": unknown}}))[key]
    allows = engine(text)
    assert [name for name in [*ODD_NAMES, "get_x", "A", "aXb"] if allows(name)] == allowed
    assert "$" not in text


@engines
@pytest.mark.parametrize("unknown", ["prompt", "allow", "deny"])
def test_prompt_and_smart_deny(key, engine, unknown):
    tools = [make_tool("get"), make_tool("add", "write"), make_tool("query", "write", analyzer="sql")]
    allows = engine(render(decisions_for(tools, policy={"actions": {"unknown": unknown}}))[key])
    assert [allows(name) for name in ("get", "add", "query", "new")] == [True, False, False, unknown == "allow"]


@engines
@settings(derandomize=True, deadline=None, max_examples=25)
@given(tools=surfaces, actions=level_actions)
def test_engines_agree_with_any_decisions(key, engine, tools, actions):
    decisions = decisions_for(tools, policy={"actions": actions})
    allows = engine(render(decisions)[key])
    for name in [*decisions.tools, "never_declared"]:
        assert allows(name) == (decisions.of(name).action == "allow")


@engines
@pytest.mark.parametrize("tools", [[], [make_tool("add", "write")]])
def test_with_no_tool_allowed_only_prompts_and_resources_pass(key, engine, tools):
    allows = engine(render(decisions_for(tools))[key])
    assert [allows("add", kind) for kind in ("tool", "prompt", "resource")] == [False, True, True]


@engines
def test_a_refused_server_is_shut_out_whole(key, engine):
    data = render(deny_everything('The "verdict" expired'))
    assert not any(engine(data[key])("get", kind) for kind in ("tool", "prompt", "resource"))
    assert tollgate_rule(data["tollgate.yaml"], "get") == {"action": "deny", "reason": 'The "verdict" expired'}


@pytest.mark.parametrize("unknown", ["prompt", "allow"])
def test_long_lists_are_split_to_fit_an_agentgateway_policy(unknown):
    tools = [make_tool(f"{number:0200}", ("read", "write")[number % 2]) for number in range(260)]
    text = render(decisions_for(tools, policy={"actions": {"unknown": unknown}}))["agentgateway.yaml"]
    rules = yaml.safe_load(text)["policies"]["mcpAuthorization"]["rules"]
    assert len(rules) == 3 and all(len(rule["require"]) <= 16_384 for rule in rules)
    allows = agentgateway(text)
    for number in (0, 1, *range(113, 120), *range(229, 236), 258, 259):
        assert allows(f"{number:0200}") == (number % 2 == 0)
    assert allows("") == allows("z") == (unknown == "allow")


@pytest.mark.parametrize(("risk", "action"), [("write", "smart"), ("read", "allow")])
def test_five_thousand_tools_fit_a_config_map(risk, action):
    data = render(decisions_for([make_tool(f"{number:040}", risk, analyzer="filesystem") for number in range(5000)]))
    assert sum(len(text.encode()) for text in data.values()) < 1024 * 1024
    assert tollgate_rule(data["tollgate.yaml"], f"{4999:040}")["action"] == action
