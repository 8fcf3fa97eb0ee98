"""Write findings as SARIF 2.1.0, with what GitHub code scanning requires."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tollscan import __version__
from tollscan.analysis.catalogue import all_checks
from tollscan.api.digests import digest_json
from tollscan.api.levels import Severity
from tollscan.cli.render.view import MissingReport, Origin, ReportView
from tollscan.model.printable import printable
from tollscan.model.report import Finding
from tollscan.verdict.judgement import JudgedFinding

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = dict(zip(Severity, ("note", "note", "warning", "error", "error"), strict=True))
# GitHub turns these scores back into low, medium, high and critical.
_SCORES = dict(zip(Severity, ("0.1", "2.0", "5.5", "8.0", "9.5"), strict=True))
# GitHub refuses a run with more.
_MAX_RESULTS = 25_000


def sarif(reports: Sequence[ReportView | MissingReport]) -> dict[str, Any]:
    views = [each for each in reports if isinstance(each, ReportView)]
    failures = [each for each in reports if isinstance(each, MissingReport)]
    # GitHub ignores SARIF's suppressions, so a waived finding would stay an open alert.
    found = [(each, view.origin) for view in views for each in view.judgement.findings if not each.waiver]
    found.sort(key=lambda pair: (not pair[0].fails, -pair[0].finding.severity.rank))
    worst = {judged.finding.check_id: judged.finding for judged, _ in reversed(found)}
    notifications = [_notification("error", failure.origin, failure.message) for failure in failures]
    for view in views:
        causes = dict.fromkeys(view.judgement.not_runnable.values())
        notifications += [_notification("warning", view.origin, f"Not checked in full: {cause}") for cause in causes]
    run = {
        "tool": {
            "driver": {"name": "tollscan", "version": __version__, "rules": [_rule(worst[id]) for id in sorted(worst)]}
        },
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "results": [_result(judged, origin) for judged, origin in found[:_MAX_RESULTS]],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(finding: Finding) -> dict[str, Any]:
    explanation = next((check.explanation for check in all_checks() if check.id == finding.check_id), finding.check_id)
    advice = "Have the server corrected, or add the finding's id to the McpServer's spec.waivers with a reason."
    return {
        "id": finding.check_id,
        "shortDescription": _message(explanation.partition(". ")[0]),
        "fullDescription": _message(explanation),
        "help": _message(f"{explanation} {advice}"),
        "defaultConfiguration": {"level": _LEVELS[finding.severity]},
        "properties": {"tags": ["security", finding.layer.value], "security-severity": _SCORES[finding.severity]},
    }


def _result(judged: JudgedFinding, origin: Origin) -> dict[str, Any]:
    finding = judged.finding
    identity = digest_json([origin.namespace, origin.name, finding.id]).removeprefix("sha256:")
    return {
        "ruleId": finding.check_id,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{origin.name}, {finding.place}: {finding.message} ({finding.id})"),
        "locations": [_location(origin) | {"logicalLocations": [{"fullyQualifiedName": finding.place}]}],
        "partialFingerprints": {"tollscanFinding/v1": identity},
        "properties": {"findingId": finding.id, "severity": finding.severity.value},
    }


def _notification(level: str, origin: Origin, text: str) -> dict[str, Any]:
    return {"level": level, "message": _message(f"{origin.label}: {text}"), "locations": [_location(origin)]}


def _location(origin: Origin) -> dict[str, Any]:
    """Place a result in the server's file. GitHub requires a place, so one without a file gets a stand-in."""
    uri, line = f"mcp-servers/{origin.name}", 1
    if origin.location:
        path, line = origin.location
        file = Path(path).resolve()
        uri = file.relative_to(Path.cwd()).as_posix() if file.is_relative_to(Path.cwd()) else file.name
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": quote(uri, errors="surrogateescape")},
            "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
        }
    }


def _message(text: str) -> dict[str, str]:
    """Escape text, in which SARIF would read `[a](b)` as a link and `{0}` as a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}
