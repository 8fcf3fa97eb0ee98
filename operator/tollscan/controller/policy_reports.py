"""A McpServer's results as a report of the Kubernetes policy working group, which dashboards read."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from tollscan.api import names
from tollscan.api.status import Condition, McpServerStatus
from tollscan.controller.conditions import READY, STALLED
from tollscan.controller.config import ReportApi
from tollscan.controller.ownership import Owner
from tollscan.controller.reasons import Reason
from tollscan.kube.client import Kube, Object
from tollscan.kube.errors import ApiError
from tollscan.kube.resources import Resource
from tollscan.model.printable import printable
from tollscan.verdict.judgement import Judgement

_LISTED_FINDINGS = 50
_RESULTS = ("pass", "fail", "warn", "error", "skip")
_REFUSALS = (Reason.VERDICT_FAILED, Reason.VERDICT_DEGRADED, Reason.SERVER_HELD, Reason.SOURCE_NOT_ALLOWED)


class _Kind(NamedTuple):
    name: str
    resource: Resource


_KINDS: dict[ReportApi, _Kind] = {
    "wgpolicyk8s.io": _Kind("PolicyReport", Resource("wgpolicyk8s.io/v1alpha2", "policyreports")),
    "openreports.io": _Kind("Report", Resource("openreports.io/v1alpha1", "reports")),
}


async def write_report(
    kube: Kube, api: ReportApi, owner: Owner, status: McpServerStatus, judgement: Judgement | None
) -> bool:
    """Write the report if it differs, unless someone else's has its name. Returns False if its CRD is missing."""
    kind, name = _KINDS[api], names.report_name(owner.name)
    existing = await kube.get(kind.resource, owner.namespace, name)
    if existing and not owner.may_write(existing, names.REPORT_ROLE):
        return True
    wanted = {"apiVersion": kind.resource.api_version, "kind": kind.name} | report_of(owner, status, judgement)
    wanted["metadata"] = owner.child_metadata(name, names.REPORT_ROLE, existing)
    try:
        if existing is None:
            await kube.create(kind.resource, wanted)
        elif wanted != existing:
            await kube.replace(kind.resource, wanted)
    except ApiError as error:
        if error.status != 404:
            raise
        return False
    return True


def report_of(owner: Owner, status: McpServerStatus, judgement: Judgement | None) -> Object:
    """Its times come from the status, so that an unchanged server's report is never written again."""
    ready = next(condition for condition in status.conditions if condition.type == READY)
    timestamp = _timestamp(max(ready.last_transition_time, status.last_scan_time or ready.last_transition_time))
    found = [_verdict_result(ready, status), *_finding_results(judgement), *_policy_results(status)]
    counts = Counter(result["result"] for result in found)
    return {
        "scope": {"apiVersion": names.API_VERSION, "kind": names.KIND, **owner._asdict()},
        "summary": {result: counts[result] for result in _RESULTS},
        "results": [result | {"source": "tollscan", "scored": True, "timestamp": timestamp} for result in found],
    }


def _timestamp(moment: datetime) -> Object:
    return {"seconds": int(moment.timestamp()), "nanos": 0}


def _verdict_result(ready: Condition, status: McpServerStatus) -> Object:
    if ready.status == "True":
        result = "pass"
    elif ready.reason in _REFUSALS:
        result = "fail"
    else:
        result = "error" if any(condition.type == STALLED for condition in status.conditions) else "warn"
    verdict = {"policy": "verdict", "rule": ready.reason, "category": "MCP verdicts", "severity": "high"}
    return verdict | {"result": result, "message": ready.message}


def _finding_results(judgement: Judgement | None) -> Iterator[Object]:
    for judged in judgement.findings[:_LISTED_FINDINGS] if judgement else ():
        finding = judged.finding
        yield {
            "policy": finding.check_id,
            "rule": finding.id,
            "category": "MCP findings",
            "severity": finding.severity.value,
            "result": "skip" if judged.waiver else "fail" if judged.fails else "warn",
            "message": printable(f"{finding.place}: {finding.message}", 400),
        }


def _policy_results(status: McpServerStatus) -> Iterator[Object]:
    for applied in status.cluster_policies:
        policy = {"policy": applied.name, "category": "MCP cluster policies", "severity": "medium"}
        if not applied.overrides:
            yield policy | {"result": "pass", "message": "the McpServer meets it"}
        for override in applied.overrides:
            result = "fail" if applied.mode == "Enforce" else "warn"
            yield policy | {"rule": override.rule, "result": result, "message": override.message or override.rule}
