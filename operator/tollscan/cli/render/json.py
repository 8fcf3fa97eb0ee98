"""Write a report as JSON. Fields are only ever added."""

from collections.abc import Sequence
from typing import Any

from tollscan.api.levels import Risk
from tollscan.cli.render.changes import changed_values
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.render.folding import FoldedFinding
from tollscan.cli.render.view import MissingReport, Origin, ReportView
from tollscan.model.rating import ToolRating
from tollscan.verdict.judgement import JudgedFinding, Judgement


def describe(view: ReportView | MissingReport) -> dict[str, Any]:
    if isinstance(view, MissingReport):
        error = {"reason": view.reason, "message": view.message, "stderr": view.stderr}
        findings = [finding.model_dump(mode="json") | {"waived": False} for finding in view.findings]
        return _identity(view.origin) | {"verdict": None, "error": error} | ({"findings": findings} if findings else {})
    judgement, report = view.judgement, view.judgement.report
    return _identity(view.origin) | {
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
            "transport": view.scan.transport,
        },
        "tools": [_tool(tool, view) for tool in report.tools],
        "unknownTools": {"action": view.decision_for(None).action},
        "unknownAction": view.decision_for(None).action,
        "findings": [_finding(judged, view) for judged in judgement.findings],
        "foldedFindings": [folded_json(folded) for folded in view.folded_findings],
        "findingsTotal": judgement.findings_total,
        "drift": _drift(judgement),
        "notRunnable": judgement.not_runnable,
        "unusedWaivers": [waiver.to_json() for waiver in judgement.unused_waivers],
        "omitted": report.omitted,
        "notes": view.notes,
        "engine": view.scan.engine,
        "corpusDigest": report.corpus_digest,
    }


def totals(views: Sequence[ReportView | MissingReport]) -> dict[str, Any]:
    """Sum up several servers. Unless all were scanned there is no verdict, and no count that a gate could pass."""
    judgements = [view.judgement for view in views if isinstance(view, ReportView)]
    if len(judgements) < len(views):
        return {"summary": None, "overallRisk": None, "verdict": None}
    return {
        "summary": {risk: sum(each.report.summary[risk] for each in judgements) for risk in Risk},
        "overallRisk": max((each.report.overall_risk for each in judgements), key=lambda risk: risk.rank),
        "verdict": max((each.verdict for each in judgements), key=lambda verdict: verdict.rank),
    }


def describe_comparison(comparison: Comparison) -> dict[str, Any]:
    drift, findings = comparison.drift, comparison.findings
    return {
        "drifted": drift is not None,
        "approvable": comparison.after.approvable,
        "before": _side(comparison.labels[0], comparison.before) if comparison.before else None,
        "after": _side(comparison.labels[1], comparison.after),
        "tools": [
            tool._asdict()
            | {"before": tool.before and tool.before._asdict(), "after": tool.after and tool.after._asdict()}
            for tool in comparison.tools
        ],
        "newFindings": list(map(folded_json, findings["new"])),
        "failingFindings": list(map(folded_json, findings["still failing"])),
        "goneFindings": list(map(folded_json, findings["gone"])),
        "changes": list(changed_values(comparison.old_entries, drift)) if drift else [],
        "notes": comparison.warnings,
    }


def _side(label: str, judgement: Judgement) -> dict[str, Any]:
    """Describe one side. A fingerprint approves a surface, so it is left out for one that may not be approved."""
    return {
        "target": label,
        "verdict": judgement.verdict,
        "overallRisk": judgement.report.overall_risk,
        "summary": judgement.report.summary,
        "fingerprint": judgement.report.fingerprint if judgement.approvable else None,
    }


def folded_json(folded: FoldedFinding) -> dict[str, Any]:
    shared = folded.first.finding.model_dump(mode="json", exclude={"id", "place"})
    places = [{"place": judged.finding.place, "id": judged.finding.id} for judged in folded.members]
    return shared | {"waived": folded.first.waiver is not None, "places": places}


def _identity(origin: Origin) -> dict[str, Any]:
    return {"target": origin.label} | (
        {"name": origin.name, "namespace": origin.namespace} if origin.is_resource or origin.namespace else {}
    )


def _tool(tool: ToolRating, view: ReportView) -> dict[str, Any]:
    decision = view.decision_for(tool.name)
    return {
        "name": tool.name,
        "risk": tool.risk,
        "action": decision.action,
        "why": decision.why,
        "analyzer": tool.analyzer,
        "reasons": tool.reasons,
        "held": tool.name in view.judgement.held_tools,
    }


def _finding(judged: JudgedFinding, view: ReportView) -> dict[str, Any]:
    finding = judged.finding.model_dump(mode="json") | {"waived": judged.waiver is not None}
    if judged.waiver:
        finding["waiver"] = judged.waiver.to_json()
    if suggestion := view.suggested_waiver(judged):
        finding["suggestedWaiver"] = suggestion
    return finding


def _drift(judgement: Judgement) -> dict[str, Any] | None:
    if (drift := judgement.drift) is None:
        return None
    return {
        "added": [entry.key for entry in drift.added],
        "changed": [entry.key for entry in drift.changed],
        "removed": [entry.key for entry in drift.removed],
        "noBaseline": drift.no_baseline,
        "approvable": judgement.approvable,
    }
