"""The in-toto statement that carries a static-scan-verdict."""

from collections import Counter
from datetime import datetime
from typing import Any

import rfc8785
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tollscan.api.digests import digest_bytes
from tollscan.api.images import ImageReference
from tollscan.api.levels import Severity
from tollscan.api.status import Counts
from tollscan.api.times import format_time
from tollscan.model.printable import printable
from tollscan.model.report import Layer
from tollscan.verdict import dsse
from tollscan.verdict.drift import signed_source
from tollscan.verdict.judgement import JudgedFinding, Judgement
from tollscan.verdict.predicate import PAYLOAD_TYPE, PREDICATE_TYPES, STATEMENT_TYPE, Binding, SignedTarget
from tollscan.verdict.scan import Scan

# With base64 and the rest of the status, this keeps a McpServer's status under 32 KiB.
MAX_STATEMENT_BYTES = 14_000
_FINDINGS_BUDGET_BYTES = 6_000

_LAYER_DETAILS = {
    Layer.CONFORMANCE: "protocol and schema conformance",
    Layer.DESCRIPTIONS: "text that a model will read",
    Layer.ANNOTATIONS: "annotations that contradict their tool",
    Layer.PATTERNS: "known-bad patterns",
    Layer.DRIFT: "changes since the approved surface",
    Layer.RISK: "tool ratings against maxRisk",
}


def build_statement(
    scan: Scan,
    judgement: Judgement,
    expires_at: datetime,
    binding: Binding | None = None,
    predicate_type: str = PREDICATE_TYPES[0],
    counts: Counts | None = None,
    target: SignedTarget | None = None,
) -> dict[str, Any]:
    statement = _without_findings(scan, judgement, expires_at, binding, predicate_type)
    if counts:
        statement["predicate"]["policy_summary"] = counts.to_json()
    if target:
        statement["predicate"]["target"] = target.model_dump(exclude_none=True)
    budget = min(_FINDINGS_BUDGET_BYTES, MAX_STATEMENT_BYTES - 1 - len(rfc8785.dumps(statement)))
    listed = _within_budget(judgement.findings, budget)
    layers = [_layer(layer, judgement, listed) for layer in Layer]
    statement["predicate"] |= {"layers": layers, "findings_omitted": judgement.findings_total - len(listed)}
    return statement


def _without_findings(
    scan: Scan, judgement: Judgement, expires_at: datetime, binding: Binding | None, predicate_type: str
) -> dict[str, Any]:
    report, baseline = scan.report, judgement.baseline
    image = None
    subjects = [_subject("surface.json", report.surface_digest)]
    if scan.image and scan.image_digest:
        subjects.append(_subject(ImageReference.parse(scan.image).name, scan.image_digest))
        image = {"reference": scan.image, "digest": scan.image_digest}
    predicate = {
        "verdict": judgement.verdict.value,
        "tier": "static",
        "scan_engine": scan.engine,
        "coverage_qualifier": _coverage(scan),
        "layers": [_layer(layer, judgement, ()) for layer in Layer],
        "coverage_map": {"static": True, "runtime": False, "hosting": False},
        "corpus_digest": report.corpus_digest.removeprefix("sha256:"),
        "egress_posture": scan.egress_posture,
        "accepted": judgement.accepted,
        "overall_risk": report.overall_risk.value,
        "summary": report.summary,
        "findings_total": judgement.findings_total,
        "findings_omitted": judgement.findings_total,
        # The report as a record stores it, so that a field added by a later release leaves the digest alone.
        "report_digest": digest_bytes(report.model_dump_json(exclude_defaults=True).encode()),
        "fingerprint": report.fingerprint,
        "baseline": baseline and {"fingerprint": baseline.fingerprint, "source": signed_source(baseline.source)},
        "image": image,
        "scanned_at": format_time(scan.scanned_at),
        "expires_at": format_time(expires_at),
        "cluster_rules_digest": judgement.rules.digest,
        "mcpserver": binding and binding.model_dump() | {"source": signed_source(binding.source)},
    }
    return {
        "_type": STATEMENT_TYPE,
        "subject": subjects,
        "predicateType": predicate_type,
        "predicate": {key: value for key, value in predicate.items() if value is not None},
    }


def sign_statement(statement: dict[str, Any], key: Ed25519PrivateKey) -> dict[str, Any]:
    return dsse.sign(PAYLOAD_TYPE, rfc8785.dumps(statement), key)


def _subject(name: str, digest: str) -> dict[str, Any]:
    algorithm, _, value = digest.partition(":")
    return {"name": name, "digest": {algorithm: value}}


def _coverage(scan: Scan) -> str:
    how = "the server's process was started to list it" if scan.started_process else "no process was started"
    if revisions := scan.report.revisions:
        how += f", in MCP {' and '.join(revisions)} only"
    return f"declared surface only: {how}; no tool was called, no prompt fetched and no resource read"


def _finding(judged: JudgedFinding) -> dict[str, Any]:
    entry = judged.finding.model_dump(mode="json", exclude={"layer"})
    if judged.waiver:
        waiver = judged.waiver.to_json() | {"reason": printable(judged.waiver.reason, 200)}
        entry |= {"waived": True, "waiver": {key: value for key, value in waiver.items() if key != "id"}}
    return entry


def _within_budget(findings: tuple[JudgedFinding, ...], budget: int) -> tuple[JudgedFinding, ...]:
    spent = 0
    for count, judged in enumerate(findings):
        spent += len(rfc8785.dumps(_finding(judged))) + len(",")
        if spent > budget:
            return findings[:count]
    return findings


def _layer(layer: Layer, judgement: Judgement, listed: tuple[JudgedFinding, ...]) -> dict[str, Any]:
    findings = [judged for judged in judgement.findings if judged.finding.layer is layer]
    detail = _LAYER_DETAILS[layer]
    if any(judged.fails for judged in findings):
        status = "FAIL"
    elif layer in judgement.not_runnable:
        status, detail = "NOT_RUNNABLE", printable(judgement.not_runnable[layer], 150)
    elif layer is Layer.DRIFT and judgement.baseline is None:
        status, detail = "SKIPPED", "there is no baseline to compare with"
    else:
        status = "PASS"
    severities = Counter(judged.finding.severity for judged in findings)
    metrics = {severity.value: severities[severity] for severity in Severity if severities[severity]}
    metrics |= {"findings": len(findings), "waived": sum(judged.waiver is not None for judged in findings)}
    if layer is Layer.DRIFT:
        metrics["held_tools"] = len(judgement.held_tools)
    return {
        "id": layer.value,
        "status": status,
        "is_scorable": status in ("PASS", "FAIL"),
        "detail": detail,
        "findings": [_finding(judged) for judged in listed if judged.finding.layer is layer],
        "metrics": metrics,
    }
