"""What each gateway would do with a policy, following its documentation."""

import json
import re

import yaml

from tests.support.reports import NOW, make_report, make_spec
from tollscan.policy.decisions import decide
from tollscan.verdict.judgement import judge


def decisions_for(tools=None, baseline=None, report=None, **spec):
    return decide(judge(report or make_report(tools), make_spec(**spec), NOW, baseline))


def tollgate_rule(text, name):
    """The first rule whose glob matches."""
    (server,) = yaml.load(text, yaml.CSafeLoader)["servers"].values()
    for glob, rule in server["tools"].items():
        if re.fullmatch(".*".join(map(re.escape, glob.split("*"))), name, re.DOTALL):
            return rule
    return server["defaults"]


def agentgateway(text):
    """A function that says whether a request is allowed. A rule that cannot be evaluated fails the test."""
    import celpy

    rules = yaml.safe_load(text)["policies"]["mcpAuthorization"]["rules"]
    environment = celpy.Environment()
    programs = [environment.program(environment.compile(rule["require"])) for rule in rules]

    def allows(name, kind="tool"):
        request = {"mcp": celpy.json_to_cel({kind: {"name": name, "target": "notes"}})}
        return all(program.evaluate(request) for program in programs)

    return allows


def toolhive(text):
    import cedarpy

    document = json.loads(text)
    assert (document["version"], document["type"]) == ("1.0", "cedarv1") and document["cedar"]["policies"]
    actions = {"tool": "call_tool", "prompt": "get_prompt", "resource": "read_resource"}

    def allows(name, kind="tool"):
        request = {
            "principal": {"type": "Client", "id": "agent"},
            "action": {"type": "Action", "id": actions[kind]},
            "resource": {"type": kind.title(), "id": name},
        }
        cedar = document["cedar"]
        answer = cedarpy.is_authorized(request, "\n".join(cedar["policies"]), cedar["entities_json"])
        assert not answer.diagnostics.errors
        return answer.allowed

    return allows
