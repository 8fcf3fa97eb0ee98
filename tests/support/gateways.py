"""What each gateway would do with a policy, following its documentation and source."""

import json
import re

import cedarpy
import celpy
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


def agentgateway_expressions(text):
    """The required CEL expressions of a configuration file or of an AgentgatewayPolicy."""
    document = yaml.safe_load(text)
    if "mcp" in document:
        return [rule["require"] for rule in document["mcp"]["policies"]["mcpAuthorization"]["rules"]]
    authorization = document["spec"]["backend"]["mcp"]["authorization"]
    assert authorization["action"] == "Require"
    return authorization["policy"]["matchExpressions"]


def agentgateway(text):
    """A function that says whether a request is allowed. A rule that cannot be evaluated fails the test."""
    environment = celpy.Environment()
    programs = [environment.program(environment.compile(rule)) for rule in agentgateway_expressions(text)]

    def allows(name, kind="tool", target="notes"):
        request = {"mcp": celpy.json_to_cel({kind: {"name": name, "target": target}})}
        return all(program.evaluate(request) for program in programs)

    return allows


def toolhive(text):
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
