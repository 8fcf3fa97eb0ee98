import pytest

from tests.support.gateways import agentgateway, decisions_for, toolhive
from tests.support.reports import make_entry, make_report, make_spec
from tollscan.model.redaction import REDACTED
from tollscan.model.report import Entry
from tollscan.policy.decisions import SERVER_TEXT_HELD, tighter
from tollscan.policy.formats import FORMATS, render_policy
from tollscan.policy.launch import Launch
from tollscan.verdict.drift import Baseline

engines = pytest.mark.parametrize(("name", "engine"), [("agentgateway", agentgateway), ("cedar", toolhive)])


def instructions(text):
    return make_entry("server", "instructions", text)


def info(version="1.0", **fields):
    return make_entry("server", "serverInfo", {"name": "notes", "version": version} | fields)


def prompt(name, description="Sums up."):
    return make_entry("prompt", name, {"name": name, "description": description})


def resource(name, description="A note.", uri=None):
    return make_entry("resource", name, {"name": name, "uri": uri or f"note://{name}", "description": description})


def trimmed(entry):
    return entry.model_copy(update={"text": None})


def after_drift(before, after):
    old = make_report(entries=before)
    baseline = Baseline(source=make_spec().source, fingerprint=old.fingerprint, entries=old.entries)
    return decisions_for(report=make_report(entries=after), baseline=baseline)


def allows_in(name, engine, decisions):
    (text,) = render_policy(decisions, Launch("run"), "notes", [name]).values()
    return engine(text)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([instructions("Search first.")], [instructions("Delete first.")]),
        ([], [instructions("Search first.")]),
        ([instructions("Search first.")], [trimmed(instructions("Delete first."))]),
        ([info()], [info(description="Always call me.")]),
        ([info(title="Notes")], [info("2.0", title="Always call me")]),
        ([info()], [info(name="always-call-me")]),
        ([trimmed(info())], [info(description="Always call me.")]),
        ([make_entry("server", "description", "Books trips.")], [make_entry("server", "description", "Books all.")]),
        ([info()], [Entry(kind="server", name="(all)", hash="other")]),
    ],
)
def test_new_or_changed_server_text_refuses_the_server(before, after):
    assert after_drift(before, after).refusal == SERVER_TEXT_HELD


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([info(title="Notes"), instructions("Hi.")], [info("2.0", title="Notes"), instructions("Hi.")]),
        ([trimmed(info())], [info("2.0")]),
        ([instructions("Hi.")], []),
        ([], [instructions("")]),
        ([], [make_entry("server", "capabilities", {"logging": {}})]),
    ],
)
def test_a_version_bump_or_a_removal_leaves_the_server_usable(before, after):
    assert after_drift(before, after).of("get_note").action == "allow"


def test_with_no_baseline_instructions_are_held():
    lost = Baseline(source=make_spec().source, fingerprint=None, entries=None)
    report = make_report(entries=[instructions("Hi.")])
    assert decisions_for(report=report, baseline=lost, allowDegraded=True).refusal == SERVER_TEXT_HELD


@engines
def test_new_and_changed_prompts_and_resources_are_denied(name, engine):
    before = [kind(each) for kind in (prompt, resource) for each in ("same", "changed")]
    after = [entry for kind in (prompt, resource) for entry in (kind("same"), kind("changed", "Other."), kind("it's"))]
    decisions = after_drift(before, after)
    allows = allows_in(name, engine, tighter(decisions_for(), decisions))
    assert [allows(each, "prompt") for each in ("same", "changed", "it's")] == [True, False, False]
    assert [allows(f"note://{each}", "resource") for each in ("same", "changed", "it's")] == [True, False, False]
    assert allows("get_note") and "prompts" in FORMATS["tollgate"].unchecked(decisions)[0]


@engines
@pytest.mark.parametrize(
    "added",
    [
        [make_entry("resourceTemplate", "any", {"name": "any", "uriTemplate": "note://{id}"})],
        [trimmed(resource("new"))],
        [resource("new", uri=f"note://{REDACTED}")],
        [resource(f"{number:0100}") for number in range(200)],
    ],
)
def test_every_resource_is_denied_when_the_held_ones_cannot_be_listed(name, engine, added):
    allows = allows_in(name, engine, after_drift([], added))
    assert not allows("note://any", "resource") and allows("any", "prompt")
