"""What `--json` prints. Fields are only ever added."""

from typing import Any

from tollscan.api.levels import Risk, Verdict
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.target import Target
from tollscan.model.rating import ToolRating
from tollscan.verdict.judgement import JudgedFinding


def describe(result: ScanResult) -> dict[str, Any]:
    judgement, report = result.judgement, result.judgement.report
    return _identity(result.target) | {
        "summary": report.summary,
        "overallRisk": report.overall_risk,
        "verdict": judgement.verdict,
        "accepted": judgement.accepted,
        "surfaceDigest": report.surface_digest,
        "fingerprint": report.fingerprint,
        "server": {
            "name": report.server_name,
            "version": report.server_version,
            "protocol": report.protocol,
            "protocolVersion": report.protocol_version,
            "transport": result.scan.transport,
        },
        "tools": [_tool(tool, result) for tool in report.tools],
        "unknownTools": {"action": result.decision_for(None).action},
        "findings": [_finding(judged) for judged in judgement.findings],
        "findingsTotal": judgement.findings_total,
        "notRunnable": judgement.not_runnable,
        "notes": result.notes,
        "engine": result.scan.engine,
        "corpusDigest": report.corpus_digest,
    }


def describe_failure(failure: ScanFailure) -> dict[str, Any]:
    error = {"reason": failure.reason, "message": failure.message, "stderr": failure.stderr}
    return _identity(failure.target) | {"verdict": None, "error": error}


def totals(results: list[ScanResult], complete: bool) -> dict[str, Any]:
    """Over a manifest. Unless every server was scanned there is no verdict, and no count that a gate could pass."""
    if not complete:
        return {"summary": None, "overallRisk": None, "verdict": None}
    reports = [result.judgement.report for result in results]
    return {
        "summary": {risk: sum(report.summary[risk] for report in reports) for risk in Risk},
        "overallRisk": max((report.overall_risk for report in reports), key=lambda risk: risk.rank),
        "verdict": worst_verdict(results),
    }


def worst_verdict(results: list[ScanResult]) -> Verdict:
    return max((result.judgement.verdict for result in results), key=lambda verdict: verdict.rank)


def _identity(target: Target) -> dict[str, Any]:
    return {"target": target.label} | ({"name": target.name, "namespace": target.namespace} if target.spec else {})


def _tool(tool: ToolRating, result: ScanResult) -> dict[str, Any]:
    action = result.decision_for(tool.name).action
    return {"name": tool.name, "risk": tool.risk, "action": action, "analyzer": tool.analyzer, "reasons": tool.reasons}


def _finding(judged: JudgedFinding) -> dict[str, Any]:
    waiver = {"waiver": judged.waiver.to_json()} if judged.waiver else {}
    return judged.finding.model_dump(mode="json") | {"waived": judged.waiver is not None} | waiver
