"""A cluster's limits only ever tighten, whatever the McpServer's own settings."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.reports import NOW, make_finding, make_record, make_report, make_spec, make_tool
from tollscan.api.cluster_policy import Limits
from tollscan.api.cluster_rules import ClusterRules
from tollscan.api.levels import Action, Risk, Severity
from tollscan.policy.decisions import decide
from tollscan.policy.formats import FORMATS

SQL = {"analyzer": "sql", "analyzer_covers_danger": True, "analyzer_decides_effect": True}
TOOLS = [
    make_tool("add", "safe"),
    make_tool("get_secret"),
    make_tool("read_file", analyzer="filesystem", analyzer_decides_effect=True),
    make_tool("write_file", "write", analyzer="filesystem"),
    make_tool("odd name", "write"),
    make_tool("delete_note", "destructive"),
    make_tool("query", "dangerous", **SQL),
    make_tool("evaluate", "dangerous"),
]
NAMES = [rating.name for rating, _ in TOOLS]
CLEAN = make_report(TOOLS)
REPORTS = [CLEAN, make_report(TOOLS, [make_finding()]), make_report([*TOOLS, make_tool("get_tags")])]

CHOICES = st.sampled_from(["allow", "prompt", "deny"])
ACTIONS = st.dictionaries(st.sampled_from([*map(str, Risk), "unknown"]), CHOICES)
DRIFT = st.sampled_from(["Accept", "Hold", "Fail"])
OVERRIDE = st.sampled_from([{"action": action} for action in ("allow", "smart", "prompt", "deny")])
WAIVER = {"id": "hidden-text:1", "reason": "Reviewed"}
SPECS = st.fixed_dictionaries(
    {
        "onDrift": DRIFT,
        "waivers": st.sampled_from([[WAIVER], [WAIVER | {"expires": "2026-03-20"}]]),
        "policy": st.fixed_dictionaries(
            {"actions": ACTIONS, "tools": st.dictionaries(st.sampled_from([*NAMES, "unseen"]), OVERRIDE)}
        ),
    },
    optional={"maxRisk": st.just("destructive")},
)
LIMITS = st.one_of(
    st.fixed_dictionaries({field: values})
    for field, values in {
        "maxRisk": st.sampled_from(Risk),
        "actions": ACTIONS,
        "denyTools": st.lists(st.sampled_from(["*_secret*", "QUERY", "evaluate", "odd*", "*"]), max_size=2),
        "allowedSources": st.sampled_from([["registry.example.com/*"], ["npm:*"]]),
        "onDrift": DRIFT,
        "maxValidFor": st.sampled_from(["1h", "1000h"]),
        "waivers": st.fixed_dictionaries(
            {}, optional={"maxSeverity": st.sampled_from(Severity), "maxDuration": st.sampled_from(["24h", "720h"])}
        ),
    }.items()
)


def rules_of(*limits):
    return ClusterRules(policies={f"p{number}": Limits.model_validate(each) for number, each in enumerate(limits)})


def rescanned(report, spec, rules):
    """The record of a rescan, after a first scan under no rules."""
    return make_record(report, after=make_record(CLEAN, spec), rules=rules)


def decisions_under(*limits, **spec):
    return decide(rescanned(CLEAN, make_spec(**spec), rules_of(*limits)).judge(NOW))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(REPORTS), SPECS, st.lists(LIMITS, max_size=2), LIMITS, st.booleans())
def test_adding_a_rule_never_loosens_a_decision(report, spec, limits, added, is_first):
    more = [added, *limits] if is_first else [*limits, added]
    before, after = (rescanned(report, make_spec(**spec), rules_of(*each)) for each in (limits, more))
    assert after.valid_until <= before.valid_until
    assert after.judge(NOW).verdict.rank >= before.judge(NOW).verdict.rank
    old, new = decide(before.judge(NOW)), decide(after.judge(NOW))
    for gateway in FORMATS.values():
        for name in (*NAMES, "get_tags", "unseen", None):
            pairs = zip(gateway.decision_for(old, name).outcomes, gateway.decision_for(new, name).outcomes, strict=True)
            assert all(was.rank <= now.rank for was, now in pairs), (gateway.name, name)


def test_a_levels_limit_holds_for_overrides_for_higher_levels_and_for_each_call_of_an_analyzed_tool():
    everything = {"tools": {name: {"action": "allow"} for name in NAMES}, "actions": {"unknown": "allow"}}
    decisions = decisions_under({"actions": {"write": "prompt", "destructive": "deny"}}, policy=everything)
    letters = {name: "".join(action[0] for action in decisions.of(name).outcomes) for name in (*NAMES, None)}
    assert letters == {
        "add": "aaaaa",
        "get_secret": "aaaaa",
        "read_file": "aapdd",
        "write_file": "pppdd",
        "odd name": "ppppp",
        "delete_note": "ddddd",
        "query": "aapdd",
        "evaluate": "ddddd",
        None: "ddddd",
    }


def test_a_limit_on_dangerous_tools_is_not_lifted_by_their_analyzer():
    assert decisions_under({"actions": {"dangerous": "deny"}}).of("query").action is Action.DENY


def test_limits_that_the_server_already_meets_change_nothing():
    met = {"maxRisk": "dangerous", "actions": {"write": "prompt"}, "onDrift": "Hold", "maxValidFor": "168h"}
    assert decisions_under(met) == decisions_under()
