"""A McpServer that follows another operator's resource."""

from tests.support.reconciling import CLOSED, GENTLE, NORMAL, Operator
from tests.support.reports import IMAGE, PUBLIC_KEYS
from tollscan.kube.errors import ApiError
from tollscan.verdict.verify import verify_verdict

REFERENCE = {"apiGroup": "kagent.dev", "kind": "RemoteMCPServer", "name": "theirs"}


def following():
    return Operator(image=None, sourceRef=REFERENCE)


def describe(operator, **spec):
    operator.api.add("remotemcpservers", {"metadata": {"namespace": "team", "name": "theirs"}, "spec": spec})
    operator.settle()
    return operator


def verified(operator):
    return verify_verdict(operator.status["attestation"], PUBLIC_KEYS, mcpserver=operator.server, now=operator.now)


def test_it_waits_for_the_resource_scans_it_and_rescans_only_when_the_server_changes():
    operator = following()
    operator.settle()
    assert (operator.conditions, operator.scans.request) == ({"Reconciling": "SourceNotFound"}, None)
    describe(operator, url="https://a.example/mcp").scan(GENTLE)
    assert operator.actions == NORMAL and verified(operator).for_current_spec
    assert describe(operator, url="https://a.example/mcp", description="Reworded").scans.request is None
    assert describe(operator, url="https://b.example/mcp").scans.request.spec.url == "https://b.example/mcp"


def test_a_verdict_is_not_for_another_reference():
    operator = describe(following(), url="https://a.example/mcp").scan(GENTLE)
    operator.edit(sourceRef=REFERENCE | {"name": "other"})
    assert verified(operator).inputs_are_current is False


def test_stricter_settings_and_the_clusters_rules_apply_while_the_resource_cannot_be_read():
    def fail(verb, plural, name):
        if plural == "remotemcpservers":
            raise ApiError(500, "injected")

    operator = describe(following(), url="https://a.example/mcp").scan(GENTLE)
    operator.api.fail = fail
    operator.set_cluster_policy("floor", denyTools=["get_*"])
    operator.settle()
    assert operator.actions["get_note"] == "deny"
    operator.edit(maxRisk="read")
    assert operator.actions == CLOSED


def test_a_reference_is_no_way_round_the_allowed_sources():
    operator = following()
    operator.set_cluster_policy("floor", allowedSources=[IMAGE])
    describe(operator, url="https://a.example/mcp")
    assert (operator.conditions["Stalled"], operator.scans.request) == ("SourceNotAllowed", None)


def test_a_resource_that_cannot_be_scanned_or_may_not_be_read_stalls():
    operator = describe(following(), url="ftp://a.example")
    assert "theirs of kagent.dev cannot be scanned" in operator.condition("Stalled")["message"]
    operator.restart(source_refs=False)
    operator.settle()
    assert "sourceRefs" in operator.condition("Stalled")["message"]


def test_a_verdict_is_not_current_once_the_followed_resource_names_another_server():
    operator = describe(following(), url="https://a.example/mcp").scan(GENTLE)
    assert verified(describe(operator, url="https://b.example/mcp")).inputs_are_current is False
    assert verified(describe(operator, url="https://a.example/mcp")).for_current_spec


def test_a_bug_in_a_translator_keeps_no_policy_past_its_expiry(monkeypatch):
    operator = describe(following(), url="https://a.example/mcp").scan(GENTLE)
    monkeypatch.setattr("tollscan.controller.source_refs.translate", None)
    operator.wait(days=8)
    operator.settle()
    assert (operator.actions, operator.conditions["Stalled"]) == (CLOSED, "InternalError")
