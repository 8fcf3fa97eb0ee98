import pytest
import ruamel.yaml
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.gateways import agentgateway, agentgateway_expressions, decisions_for, tollgate_rule, toolhive
from tests.support.reports import NOW, make_record, make_report, make_spec, make_tool
from tollscan.api.levels import Action, Analyzer, Risk
from tollscan.controller.publication import publish
from tollscan.policy.decisions import can_have_rule, deny_everything
from tollscan.policy.formats import FORMATS, denies_everything, render_policy
from tollscan.policy.launch import PUBLIC_REGISTRIES, Launch, bridge_launch

LAUNCH = Launch("npx", ("-y", "notes"), ("TOKEN",))
ODD_NAMES = [
    *("*", "get_*", "yes", "null", "1e3", "010", "a: b", "${HOME}", "<<", "__proto__", "#", "a.b", " ", "a\nb"),
    *("y", "N", "No", "off", "True", "0o7", "1_0", "2026-01-01", "~", "=", "*a", "&a", "!a", "\x85", "\ufeff"),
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
    tools = [make_tool("get"), make_tool("query", analyzer="sql"), make_tool("wipe", "destructive")]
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
        assert outcomes(rule) == FORMATS["tollgate"].decision_for(decisions, name).outcomes
        needed = (Action.PROMPT,) * len(Risk) if decision.plain_read and not can_have_rule(name) else decision.outcomes
        assert all(got.rank >= wanted.rank for got, wanted in zip(outcomes(rule), needed, strict=True))
    unseen, wanted = Action(tollgate_rule(text, "never_declared")["action"]), Action(actions.get("unknown", "prompt"))
    assert unseen == wanted or (unseen.rank > wanted.rank and not all(map(can_have_rule, decisions.tools)))


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(names))
def test_any_arguments_parse_back(args):
    text = render(decisions_for(), Launch("run", tuple(args)))["tollgate.yaml"]
    assert yaml.safe_load(text)["servers"]["notes"]["args"] == args


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_odd_names_stay_strings_in_either_version_of_yaml(version):
    decisions = decisions_for([make_tool(name, analyzer="http") for name in filter(can_have_rule, ODD_NAMES)])
    text = render(decisions, Launch("run", tuple(ODD_NAMES)))["tollgate.yaml"]
    server = ruamel.yaml.YAML(typ="safe", pure=True).load(f"%YAML {version}\n---\n{text}")["servers"]["notes"]
    assert (server["args"], list(server["tools"])) == (ODD_NAMES, [*decisions.tools, "*"])
    assert text.isascii() and not any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(text))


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
def test_a_tool_that_needs_approval_is_denied(key, engine, unknown):
    tools = [make_tool("get"), make_tool("add", "write"), make_tool("query", "write", analyzer="sql")]
    allows = engine(render(decisions_for(tools, policy={"actions": {"unknown": unknown}}))[key])
    assert [allows(name) for name in ("get", "add", "query", "new")] == [True, False, False, unknown == "allow"]


@engines
@settings(derandomize=True, deadline=None, max_examples=25)
@given(tools=surfaces, actions=level_actions)
def test_a_format_reports_the_action_that_its_engine_takes(key, engine, tools, actions):
    decisions = decisions_for(tools, policy={"actions": actions})
    allows = engine(render(decisions)[key])
    (chosen,) = (each for each in FORMATS.values() if each.key == key)
    for name in [*decisions.tools, None]:
        assert chosen.decision_for(decisions, name).action == ("allow" if allows(name or "never_declared") else "deny")


@pytest.mark.parametrize(("name", "engine"), [("agentgateway", agentgateway), ("cedar", toolhive)])
def test_a_format_with_no_analyzers_keeps_a_plain_read_and_says_what_it_cannot_check(name, engine):
    sql = {"analyzer": "sql", "analyzer_covers_danger": True, "analyzer_decides_effect": True}
    tools = [
        make_tool("fetch", analyzer="http"),
        make_tool("get_key", analyzer="filesystem", returns_credentials=True),
        make_tool("query", "dangerous", **sql),
    ]
    decisions = decisions_for(tools)
    allows = engine(render(decisions)[FORMATS[name].key])
    assert [tool for tool in decisions.tools if allows(tool)] == ["fetch"]
    assert FORMATS[name].unchecked(decisions) == [
        f"{name} has no analyzers, so these reads take any URL or path: fetch."
    ]
    assert FORMATS["tollgate"].unchecked(decisions) == []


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
    rules = agentgateway_expressions(text)
    assert len(rules) == 3 and all(len(rule) <= 16_384 for rule in rules)
    allows = agentgateway(text)
    for number in (0, 1, *range(113, 120), *range(229, 236), 258, 259):
        assert allows(f"{number:0200}") == (number % 2 == 0)
    assert allows("") == allows("z") == (unknown == "allow")


@pytest.mark.parametrize(
    ("risk", "analyzer", "action", "formats"),
    [
        ("write", "filesystem", "smart", FORMATS),
        ("read", None, "allow", FORMATS),
        ("read", "filesystem", "smart", ["tollgate"]),
    ],
)
def test_five_thousand_tools_fit_a_config_map(risk, analyzer, action, formats):
    decisions = decisions_for([make_tool(f"{number:040}", risk, analyzer=analyzer) for number in range(5000)])
    data = render_policy(decisions, LAUNCH, "notes", formats)
    assert sum(len(text.encode()) for text in data.values()) < 1024 * 1024
    assert tollgate_rule(data["tollgate.yaml"], f"{4999:040}")["action"] == action


def test_a_refused_server_is_not_started_or_reached():
    for launch in (LAUNCH, bridge_launch("https://example.com/mcp", "http", ["Authorization"])):
        data = render(deny_everything("The server's scan verdict is FAIL"), launch)
        server = yaml.safe_load(data["tollgate.yaml"])["servers"]["notes"]
        assert (server["command"], server["args"], server.get("env")) == ("false", [], None)
        targets = yaml.safe_load(data["agentgateway.yaml"])["mcp"]["targets"]
        assert targets == [{"name": "notes", "stdio": {"cmd": "false", "args": []}}]


def test_formats_that_cannot_stop_a_refused_server_say_so():
    warning = {name for name, each in FORMATS.items() if "instructions" in str(each.unchecked(deny_everything("No")))}
    assert warning == {"agentgateway-policy", "cedar"}


@pytest.mark.parametrize("name", ["notes", "My_Notes.v2", "123", "no", "x", "a" * 253])
@pytest.mark.parametrize("backend", [None, "team.tools"])
def test_a_deny_all_policy_is_recognised(name, backend):
    assert denies_everything(
        render_policy(deny_everything("The server's verdict is FAIL"), LAUNCH, name, FORMATS, backend)
    )


def test_nothing_else_is_taken_for_a_deny_all_policy():
    refused = render(deny_everything("Expired"))
    no_tool_allowed = render(decisions_for([], policy={"actions": {"unknown": "deny"}}))
    for key, text in refused.items():
        edited = text.replace("false", "true").replace("forbid", "permit")
        for other in (no_tool_allowed[key], edited, text + "extra: 1\n", ""):
            assert not denies_everything(refused | {key: other})
    assert not denies_everything({}) and not denies_everything(refused | {"other.yaml": ""})


@pytest.mark.parametrize("key", ["agentgateway.yaml", "agentgateway-policy.yaml"])
@pytest.mark.parametrize("decisions", [decisions_for(), deny_everything("Expired")])
def test_agentgateway_rules_leave_other_targets_alone(key, decisions):
    allows = agentgateway(render_policy(decisions, LAUNCH, "notes", FORMATS, shared_backend="tools")[key])
    for kind in ("tool", "prompt", "resource", "task"):
        assert allows("delete_note", kind, target="other")
        assert allows("delete_note", kind) == (kind != "tool" and decisions.refusal is None)


@pytest.mark.parametrize(("shared", "backend"), [(None, "my-notes"), ("tools", "tools")])
def test_the_agentgateway_policy_is_a_resource_attached_to_a_backend(shared, backend):
    (text,) = render_policy(decisions_for(), LAUNCH, "My_Notes", ["agentgateway-policy"], shared).values()
    resource = yaml.safe_load(text)
    assert (resource["kind"], resource["metadata"]) == ("AgentgatewayPolicy", {"name": "my-notes-tollscan"})
    assert resource["spec"]["targetRefs"] == [
        {"group": "agentgateway.dev", "kind": "AgentgatewayBackend", "name": backend}
    ]
    allows, target = agentgateway(text), "my-notes" if shared else "any-name"
    assert allows("get_note", target=target) and not allows("delete_note", target=target)


@pytest.mark.parametrize(
    ("launch", "target"),
    [
        (Launch("run", ("$HOME",), ("TOKEN",)), {"stdio": {"cmd": "run", "args": ["$$HOME"]}}),
        (bridge_launch("http://notes/sse", "sse", []), {"sse": {"host": "http://notes/sse"}}),
        (
            bridge_launch("https://notes/mcp", "http", ["X.Key"], private_ca=True),
            {
                "mcp": {"host": "https://notes/mcp"},
                "policies": {
                    "requestHeaderModifier": {"set": {"X.Key": "${MCP_HEADER_X_KEY}"}},
                    "backendTLS": {"root": "${NODE_EXTRA_CA_CERTS}"},
                },
            },
        ),
    ],
)
def test_the_agentgateway_file_is_whole_with_the_server_as_its_target(launch, target):
    document = yaml.safe_load(render(decisions_for(), launch)["agentgateway.yaml"])
    assert (list(document), document["mcp"]["targets"]) == (["mcp"], [{"name": "notes"} | target])


def test_a_url_with_a_query_is_left_to_the_bridge_by_agentgateway():
    text = render(decisions_for(), bridge_launch("https://notes/mcp?tenant=a", "http", []))["agentgateway.yaml"]
    assert "https://notes/mcp?tenant=a" in yaml.safe_load(text)["mcp"]["targets"][0]["stdio"]["args"]


def test_formats_with_rules_only_for_mcp_refuse_an_a2a_agent():
    assert {name for name, each in FORMATS.items() if each.unsupported("a2a", LAUNCH)} == FORMATS.keys() - {"tollgate"}
    assert not any(each.unsupported("mcp", LAUNCH) for each in FORMATS.values())


def test_the_operator_closes_a_format_that_cannot_guard_an_agent_and_says_why():
    spec = make_spec(url="https://example.com", policy={"formats": ["agentgateway-policy"]})
    publication = publish(make_record(make_report(protocol="a2a"), spec), spec, NOW, PUBLIC_REGISTRIES)
    assert denies_everything(publication.policy.data)
    assert publication.fault.reason == "FormatUnsupported" and "A2A" in publication.fault.message


def test_a_format_that_needs_the_bridge_refuses_a_header_that_the_bridge_drops():
    launch = bridge_launch("https://notes/mcp", "http", ["X.Key"])
    assert [name for name, each in FORMATS.items() if "X.Key" in (each.unsupported("mcp", launch) or "")] == [
        "tollgate"
    ]
