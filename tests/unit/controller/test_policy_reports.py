"""The report that dashboards read."""

from datetime import timedelta

import pytest

from tests.support.reconciling import CRASH, GENTLE, NORMAL, POISONED, Operator
from tollscan.controller.config import ReportsConfig
from tollscan.kube.errors import ApiError


def reporting(**spec):
    operator = Operator(**spec)
    operator.restart(policy_reports=ReportsConfig(enabled=True))
    return operator


def results(operator):
    report = operator.api.objects["policyreports", "team", "tollscan-notes"]
    assert sum(report["summary"].values()) == len(report["results"])
    return {each["policy"]: each["result"] for each in report["results"]}


def test_a_report_follows_the_verdict_its_findings_and_the_clusters_policies():
    operator = reporting()
    operator.settle()
    assert results(operator) == {"verdict": "warn"}
    for _ in range(3):
        operator.wait(hours=1)
        operator.scan(CRASH)
    assert results(operator) == {"verdict": "error"}
    assert results(operator.scan(POISONED)) == {"verdict": "fail", "hidden-text": "fail"}
    operator.set_cluster_policy("met", maxRisk="read")
    operator.set_cluster_policy("audits", mode="Audit", denyTools=["*"])
    operator.set_cluster_policy("enforces", onDrift="Fail")
    operator.edit(waivers=[{"id": POISONED.findings[0].id, "reason": "Reviewed"}])
    policies = {"met": "pass", "audits": "warn", "enforces": "fail"}
    assert results(operator) == {"verdict": "pass", "hidden-text": "skip"} | policies


def test_a_missing_crd_is_looked_for_again_and_a_refusal_closes_nothing():
    def fail(verb, plural, name):
        if plural == "policyreports" and verb != "get":
            raise ApiError(status, "injected")

    operator = reporting().scan(GENTLE)
    del operator.api.objects["policyreports", "team", "tollscan-notes"]
    operator.api.fail, status = fail, 404
    assert operator.settle() == operator.now + timedelta(minutes=5)
    status = 403
    with pytest.raises(ApiError):
        operator.reconcile()
    assert operator.actions == NORMAL and "Ready" in operator.conditions


def test_someone_elses_report_is_left_alone():
    operator = reporting()
    theirs = operator.api.add("policyreports", {"metadata": {"namespace": "team", "name": "tollscan-notes"}})
    assert operator.scan(GENTLE).api.objects["policyreports", "team", "tollscan-notes"] == theirs
