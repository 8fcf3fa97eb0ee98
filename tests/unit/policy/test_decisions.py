import itertools
from dataclasses import replace

import pytest

from tests.support.gateways import decisions_for
from tests.support.reports import NOW, make_finding, make_report, make_spec, make_tool
from tollscan.api.levels import Action, Analyzer
from tollscan.model.report import Layer
from tollscan.policy.decisions import (
    Decisions,
    ToolDecision,
    deny_everything,
    smart_without_analyzer,
    tighter,
    unknown_overrides,
)
from tollscan.verdict.drift import next_baseline
from tollscan.verdict.judgement import judge

ALLOW, PROMPT, DENY = (ToolDecision(Action(name)) for name in ("allow", "prompt", "deny"))


def smart(analyzer, risks):
    return ToolDecision(Action.SMART, Analyzer(analyzer), tuple(map(Action, risks.split())))


SQL = smart("sql", "allow allow prompt deny deny")
SQL_ASKING = smart("sql", "prompt prompt prompt deny deny")
FETCH = replace(smart("http", "allow allow prompt deny deny"), plain_read=True)
SHELL = smart("shell", "prompt prompt prompt deny deny")
COVERED = {"analyzer_covers_danger": True}
OPTIONAL = {"only_reads_by_default": True}
DECIDES = COVERED | {"analyzer_decides_effect": True}


@pytest.mark.parametrize(
    ("risk", "rating", "actions", "expected"),
    [
        ("safe", {}, {}, ALLOW),
        ("safe", {"analyzer": "sql"}, {}, ALLOW),
        ("read", {}, {}, ALLOW),
        ("read", {"analyzer": "http"}, {}, FETCH),
        ("read", {"analyzer": "http"}, {"read": "allow"}, FETCH),
        ("read", {"analyzer": "http"}, {"read": "deny"}, DENY),
        ("read", {"analyzer": "sql"}, {"read": "prompt"}, SQL_ASKING),
        ("read", {"analyzer": "http"}, dict.fromkeys(("write", "destructive", "dangerous"), "allow"), ALLOW),
        ("read", {"analyzer": "shell"}, {}, ALLOW),
        ("read", {"returns_credentials": True}, {"read": "allow"}, PROMPT),
        ("read", {"returns_credentials": True}, {"read": "deny"}, DENY),
        ("read", {"returns_credentials": True, "analyzer": "sql"}, {}, SQL_ASKING),
        ("write", {}, {}, PROMPT),
        ("write", {"analyzer": "http", **OPTIONAL}, {}, smart("http", "allow prompt prompt deny deny")),
        ("write", {"analyzer": "sql", **OPTIONAL}, {"read": "prompt"}, SQL_ASKING),
        ("write", {"analyzer": "sql"}, {}, SQL_ASKING),
        ("write", {"analyzer": "shell"}, {}, SHELL),
        ("destructive", {"analyzer": "filesystem"}, {}, DENY),
        ("dangerous", {"analyzer": "sql"}, {}, DENY),
        ("dangerous", {"analyzer": "sql"} | COVERED, {}, SQL_ASKING),
        ("dangerous", {"analyzer": "sql"} | DECIDES, {}, SQL),
        ("dangerous", {"analyzer": "shell"} | COVERED, {}, SHELL),
        ("dangerous", {"analyzer": "sql"} | COVERED, {"dangerous": "deny"}, DENY),
        ("dangerous", {}, {"dangerous": "allow"}, ALLOW),
        ("write", {"analyzer": "sql"}, {"write": "allow"}, ALLOW),
        ("dangerous", {"analyzer": "sql"} | DECIDES, {"write": "deny"}, smart("sql", "allow allow deny deny deny")),
        ("dangerous", {"analyzer": "http"}, {"dangerous": "prompt"}, smart("http", "prompt prompt prompt deny prompt")),
    ],
)
def test_a_tool_is_decided_by_its_level(risk, rating, actions, expected):
    assert decisions_for([make_tool("t", risk, **rating)], policy={"actions": actions}).tools == {"t": expected}


def test_an_override_is_used_as_written():
    tools = [make_tool("query", "write", analyzer="sql"), make_tool("wipe", "destructive")]
    overrides = {"query": {"action": "prompt"}, "wipe": {"action": "allow"}}
    assert decisions_for(tools, policy={"tools": overrides}).tools == {"query": PROMPT, "wipe": ALLOW}


@pytest.mark.parametrize(
    ("tool", "actions", "expected"),
    [
        (make_tool("t", analyzer="http"), {}, FETCH),
        (make_tool("t", "destructive", analyzer="sql"), {}, SQL_ASKING),
        (make_tool("t", "dangerous", analyzer="sql", **DECIDES), {}, SQL),
        (make_tool("t", "write", analyzer="sql"), {"write": "allow"}, smart("sql", "allow allow allow deny deny")),
    ],
)
def test_smart_can_be_set_for_a_tool_with_an_analyzer(tool, actions, expected):
    policy = {"actions": actions, "tools": {"t": {"action": "smart"}}}
    assert decisions_for([tool], policy=policy).tools == {"t": expected}
    assert smart_without_analyzer(judge(make_report([tool]), make_spec(policy=policy), NOW)) == []


def test_smart_for_a_tool_with_no_analyzer_fails_safe_and_is_reported():
    names = ("add_note", "delete_note", "get_note", "unseen")
    policy = {"actions": {"unknown": "allow"}, "tools": {name: {"action": "smart"} for name in names}}
    assert decisions_for(policy=policy).tools == dict(zip(names, (PROMPT, DENY, PROMPT, PROMPT), strict=True))
    assert smart_without_analyzer(judge(make_report(), make_spec(policy=policy), NOW)) == list(names[:3])


def test_no_override_releases_a_held_or_malformed_tool():
    old = [make_tool("same"), make_tool("changed"), make_tool("broken", malformed=True)]
    new = [old[0], make_tool("changed", description="Other."), make_tool("added"), old[2]]
    baseline = next_baseline(None, make_report(old), make_spec(), make_spec().source)
    policy = {"actions": {"unknown": "allow"}, "tools": {rating.name: {"action": "allow"} for rating, _ in new}}
    assert decisions_for(new, baseline, policy=policy) == Decisions(
        {"same": ALLOW, "changed": DENY, "added": DENY, "broken": DENY}, DENY
    )


def test_a_verdict_that_is_not_accepted_denies_everything():
    policy = {"actions": {"unknown": "allow"}, "tools": {"get_note": {"action": "allow"}}}
    for report in (make_report(findings=[make_finding()]), make_report(not_runnable={Layer.PATTERNS: "cut off"})):
        decisions = decisions_for(report=report, policy=policy)
        assert decisions.refusal and decisions.of("get_note") == decisions.unknown == DENY


def test_an_allowed_degraded_scan_denies_what_it_did_not_see():
    report = make_report(not_runnable={Layer.PATTERNS: "cut off"})
    decisions = decisions_for(report=report, allowDegraded=True, policy={"actions": {"unknown": "allow"}})
    assert (decisions.of("get_note"), decisions.unknown) == (ALLOW, DENY)


def test_an_override_for_an_unseen_tool_can_only_tighten():
    policy = {"actions": {"unknown": "prompt"}, "tools": {name: {"action": name} for name in ("allow", "deny")}}
    assert decisions_for([], policy=policy).tools == {"deny": DENY}
    policy = {"actions": {"unknown": "allow"}, "tools": {"x": {"action": "prompt"}, "get_note": {"action": "deny"}}}
    assert decisions_for(policy=policy).of("x") == PROMPT
    assert unknown_overrides(judge(make_report(), make_spec(policy=policy), NOW)) == ["x"]


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        (make_tool("*"), ALLOW),
        (make_tool("a b", "write"), PROMPT),
        (make_tool("a b", "write", analyzer="sql"), DENY),
        (make_tool("web/fetch", analyzer="http"), PROMPT),
        (make_tool("__proto__", "destructive"), DENY),
        (make_tool("wipe\n", "destructive"), DENY),
    ],
)
def test_the_catch_all_covers_names_that_cannot_have_a_rule(tool, expected):
    assert decisions_for([tool], policy={"actions": {"unknown": "allow"}}).unknown == expected


@pytest.mark.parametrize(
    ("first", "second"), list(itertools.product([ALLOW, PROMPT, DENY, SQL, SHELL, FETCH], repeat=2))
)
def test_tighter_loosens_no_call_and_settles(first, second):
    kept, other = Decisions({"t": first}, PROMPT), Decisions({"t": second}, PROMPT)
    result = tighter(kept, other)
    for given in (first, second):
        assert all(new.rank >= old.rank for new, old in zip(result.of("t").outcomes, given.outcomes, strict=True))
        assert given.allowed_without_analyzer or not result.of("t").allowed_without_analyzer
    assert tighter(result, other) == tighter(result, kept) == result


def test_tighter_keeps_what_smart_denies_when_prompt_is_added():
    result = tighter(Decisions({"t": SQL}, PROMPT), Decisions({"t": PROMPT}, PROMPT))
    assert result.of("t") == smart("sql", "prompt prompt prompt deny deny")


def test_tighter_is_kept_when_the_other_is_nowhere_stricter():
    kept = Decisions({"a": PROMPT, "b": DENY, "c": SQL}, PROMPT)
    assert tighter(kept, Decisions({"a": ALLOW, "c": SQL, "new": ALLOW}, ALLOW)) == kept
    assert tighter(deny_everything("expired"), deny_everything("failed")).refusal == "expired"


def test_tighter_takes_new_denials():
    kept = Decisions({"a": ALLOW}, PROMPT)
    assert tighter(kept, Decisions({"a": ALLOW, "new": DENY}, PROMPT)).tools == {"a": ALLOW, "new": DENY}
    assert tighter(kept, deny_everything("failed")) == deny_everything("failed")
