"""One McpServer's report, for people and as JSON."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import yaml

from tollscan.api.times import format_time
from tollscan.cli.drift_view import approval_lines
from tollscan.cli.inspection import Inspection, condition_of
from tollscan.cli.paint import Paint
from tollscan.model.printable import printable
from tollscan.policy.decisions import Decisions, decide, deny_everything
from tollscan.verdict.judgement import JudgedFinding, Judgement
from tollscan.verdict.record import Record

_SUGGESTED_WAIVER_LIFE = timedelta(days=90)
_MAX_NAME_COLUMN = 40
_Dumper: Any = getattr(yaml, "CSafeDumper", yaml.SafeDumper)


def suggested_waiver(finding_id: str, now: datetime) -> dict[str, str]:
    """Return a waiver to paste. Its reason is empty, so that it is refused until someone writes one."""
    expires = (now + _SUGGESTED_WAIVER_LIFE).date().isoformat()
    return {"id": finding_id, "reason": "", "expires": expires}


def _as_yaml_item(waiver: dict[str, str]) -> str:
    """One line, so that it can be pasted at any indentation."""
    quoted = {key: yaml.dump(text, Dumper=_Dumper, default_style='"', width=2**30) for key, text in waiver.items()}
    return "- {" + ", ".join(f"{key}: {text.strip()}" for key, text in quoted.items()) + "}"


def _decisions(inspection: Inspection, judgement: Judgement) -> Decisions:
    return deny_everything("The scan has expired") if inspection.expired else decide(judgement)


def _expiry(record: Record, judgement: Judgement) -> str:
    return format_time(min(record.valid_until, judgement.first_waiver_expiry or record.valid_until))


def report_lines(inspection: Inspection, paint: Paint) -> Iterator[str]:
    record = inspection.record
    if record is None:
        yield f"{paint(inspection.title, 'bold')}: {inspection.problem}"
        yield from _facts(_conditions(inspection))
        return
    judgement = record.judge(inspection.now)
    expired = " (expired)" if inspection.expired else ""
    yield f"{paint(inspection.title, 'bold')}: {paint.level(judgement.verdict)}{expired}"
    yield from (paint(f"! {notice}", "yellow") for notice in inspection.notices())
    yield from _facts([*_conditions(inspection), *_about(record, judgement)])
    unseen = [f"{layer}: {cause}" for layer, cause in judgement.not_runnable.items()]
    unused = [f"{waiver.id}: {_why_unused(waiver.expires_at, inspection.now)}" for waiver in judgement.unused_waivers]
    sections = {
        "Tools": _tools(judgement, _decisions(inspection, judgement), paint),
        "Findings": _findings(judgement, inspection.now, paint),
        "Drift": _drift(record, judgement),
        "Not checked": map(printable, unseen),
        "Unused waivers": map(printable, unused),
        "Omitted, to fit a ConfigMap": map(printable, judgement.report.omitted),
    }
    for title, section in sections.items():
        if lines := [f"  {line}" for line in section]:
            yield from ("", paint(title, "bold"), *lines)


def _facts(facts: list[tuple[str, str | None]]) -> Iterator[str]:
    return (f"  {printable(label):<14}  {printable(text)}" for label, text in facts if text)


def _conditions(inspection: Inspection) -> list[tuple[str, str | None]]:
    found = {kind: condition_of(inspection.server, kind) for kind in ("Ready", "RescanFailed")}
    facts: list[tuple[str, str | None]] = [
        (kind, f"{condition.get('status')} ({condition.get('reason')}): {condition.get('message')}")
        for kind, condition in found.items()
        if condition
    ]
    return facts if found["Ready"] else [("Ready", "Unknown: the operator has not seen this McpServer"), *facts]


def _about(record: Record, judgement: Judgement) -> list[tuple[str, str | None]]:
    scan, report = record.scan, judgement.report
    counts = ", ".join(f"{count:,} {risk}" for risk, count in report.summary.items() if count)
    return [
        ("Source", record.spec.source),
        ("Resolved to", scan.image_digest or scan.package_version),
        (
            "Server",
            f"{report.server_name} {report.server_version} ({report.protocol} {report.protocol_version})".strip(),
        ),
        ("Scanned", f"{format_time(scan.scanned_at)} by {scan.engine}"),
        ("Expires", _expiry(record, judgement)),
        ("Risk", f"{report.overall_risk} ({counts or 'no tools'})"),
        ("Surface digest", report.surface_digest),
        ("Fingerprint", report.fingerprint),
    ]


def _tools(judgement: Judgement, decisions: Decisions, paint: Paint) -> Iterator[str]:
    tools = sorted(judgement.report.tools, key=lambda tool: -tool.risk.rank)
    rows = [
        *((printable(tool.name), tool.risk.value, decisions.of(tool.name), tool.reasons) for tool in tools),
        ("(any other)", "", decisions.unknown, ()),
    ]
    width = min(max(len(name) for name, *_ in rows), _MAX_NAME_COLUMN)
    if decisions.refusal:
        yield f"{printable(decisions.refusal)}, so every tool is denied."
    for name, risk, decision, reasons in rows:
        notes = (decision.analyzer and f"{decision.analyzer} analyzer", not decisions.refusal and decision.why)
        note = printable("; ".join(note for note in notes if note))
        yield f"{name:<{width}}  {paint.level(risk, 11)}  {paint.level(decision.action)}{note and f' ({note})'}"
        yield from (f"    {paint(printable(reason), 'dim')}" for reason in reasons)


def _findings(judgement: Judgement, now: datetime, paint: Paint) -> Iterator[str]:
    if not judgement.findings:
        yield "None."
    for judged in judgement.findings:
        finding, waiver = judged.finding, judged.waiver
        severity = f"{finding.severity} (waived)" if waiver else paint.level(finding.severity)
        yield f"{severity}  {printable(finding.id)}  at {printable(finding.place)}"
        yield f"    {printable(finding.message)}"
        if waiver:
            term = f"until {waiver.expires}" if waiver.expires else "with no expiry"
            yield f"    Waived {term}: {printable(waiver.reason)}"
        else:
            yield f"    {paint(_as_yaml_item(suggested_waiver(finding.id, now)), 'dim')}"
    if judgement.report.omitted_findings:
        yield f"{judgement.report.omitted_findings:,} more findings are not stored."
    if any(judged.waiver is None for judged in judgement.findings):
        yield "To waive a finding, put its `- {...}` line under spec.waivers and give the reason."


def _drift(record: Record, judgement: Judgement) -> Iterator[str]:
    if drift := judgement.drift:
        yield printable(drift.describe())
        yield printable(f"Review it with `tollscan diff -n {record.namespace} {record.name}`.")
        yield from approval_lines(drift, judgement.approvable)


def _why_unused(expires_at: datetime | None, now: datetime) -> str:
    if expires_at and expires_at <= now:
        return f"it expired at {format_time(expires_at)}"
    return "it covers no listed finding, or another waiver does"


def report_json(inspection: Inspection) -> dict[str, Any]:
    metadata, record = inspection.server["metadata"], inspection.record
    head = {
        "namespace": metadata["namespace"],
        "name": metadata["name"],
        "ready": condition_of(inspection.server, "Ready"),
        "problem": inspection.problem,
        "notices": list(inspection.notices()),
    }
    if record is None:
        return head | {"verdict": None, "accepted": False}
    judgement = record.judge(inspection.now)
    report, drift, decisions = judgement.report, judgement.drift, _decisions(inspection, judgement)
    return head | {
        "verdict": judgement.verdict,
        "accepted": judgement.accepted and not inspection.expired,
        "expired": inspection.expired,
        "source": record.spec.source,
        "imageDigest": record.scan.image_digest,
        "packageVersion": record.scan.package_version,
        "scannedAt": format_time(record.scan.scanned_at),
        "expiresAt": _expiry(record, judgement),
        "summary": report.summary,
        "overallRisk": report.overall_risk,
        "surfaceDigest": report.surface_digest,
        "fingerprint": report.fingerprint,
        "tools": [
            {
                "name": tool.name,
                "risk": tool.risk,
                "action": decisions.of(tool.name).action,
                "why": decisions.of(tool.name).why,
                "reasons": tool.reasons,
                "held": tool.name in judgement.held_tools,
            }
            for tool in report.tools
        ],
        "unknownAction": decisions.unknown.action,
        "findings": [_finding_json(judged, inspection.now) for judged in judgement.findings],
        "findingsTotal": judgement.findings_total,
        "drift": drift
        and {
            "added": [entry.key for entry in drift.added],
            "changed": [entry.key for entry in drift.changed],
            "removed": [entry.key for entry in drift.removed],
            "noBaseline": drift.no_baseline,
            "approvable": judgement.approvable,
        },
        "notRunnable": judgement.not_runnable,
        "unusedWaivers": [waiver.to_json() for waiver in judgement.unused_waivers],
        "omitted": report.omitted,
    }


def _finding_json(judged: JudgedFinding, now: datetime) -> dict[str, Any]:
    finding = judged.finding.model_dump(mode="json")
    if judged.waiver:
        return finding | {"waived": True, "waiver": judged.waiver.to_json()}
    return finding | {"waived": False, "suggestedWaiver": suggested_waiver(judged.finding.id, now)}
