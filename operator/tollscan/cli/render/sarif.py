"""Write findings as SARIF 2.1.0, with what GitHub code scanning requires."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tollscan import __version__
from tollscan.analysis.catalogue import all_checks
from tollscan.api.digests import digest_json
from tollscan.api.levels import Severity
from tollscan.cli.clients.checks import CLIENT_CHECKS
from tollscan.cli.render.folding import FoldedFinding
from tollscan.cli.render.view import MissingReport, Origin, ReportView
from tollscan.model.printable import printable
from tollscan.model.report import Finding
from tollscan.verdict.drift import name_a_few
from tollscan.verdict.judgement import JudgedFinding

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_LEVELS = dict(zip(Severity, ("note", "note", "warning", "error", "error"), strict=True))
# GitHub turns these scores back into low, medium, high and critical.
_SCORES = dict(zip(Severity, ("0.1", "2.0", "5.5", "8.0", "9.5"), strict=True))
# GitHub refuses a run with more.
_MAX_RESULTS = 25_000


def sarif(reports: Sequence[ReportView | MissingReport], stand_ins: Sequence[str]) -> dict[str, Any]:
    """Build the log. GitHub requires a file for each result, so `stand_ins` has one for each server that lacks it."""
    placed = [
        replace(each, origin=replace(each.origin, location=each.origin.location or (stand_in, 1)))
        for each, stand_in in zip(reports, stand_ins, strict=True)
    ]
    views = [each for each in placed if isinstance(each, ReportView)]
    failures = [each for each in placed if isinstance(each, MissingReport)]
    # GitHub ignores SARIF's suppressions, so a waived finding would stay an open alert.
    found = [(each, view.origin) for view in views for each in view.folded_findings if not each.first.waiver]
    found += [(FoldedFinding([JudgedFinding(one, None)]), each.origin) for each in failures for one in each.findings]
    found.sort(key=lambda pair: (not pair[0].first.fails, -pair[0].first.finding.severity.rank))
    worst = {folded.first.finding.check_id: folded.first.finding for folded, _ in reversed(found)}
    notifications = [_notification("error", failure.origin, failure.message) for failure in failures]
    for view in views:
        causes = dict.fromkeys(view.judgement.not_runnable.values())
        notifications += [_notification("warning", view.origin, f"Not checked in full: {cause}") for cause in causes]
    run = {
        "tool": {
            "driver": {"name": "tollscan", "version": __version__, "rules": [_rule(worst[id]) for id in sorted(worst)]}
        },
        "invocations": [{"executionSuccessful": not failures, "toolExecutionNotifications": notifications}],
        "results": [_result(folded, origin) for folded, origin in found[:_MAX_RESULTS]],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(finding: Finding) -> dict[str, Any]:
    explanation = next((check.explanation for check in all_checks() if check.id == finding.check_id), finding.check_id)
    advice = "Have the server corrected, or add the finding's id to the McpServer's spec.waivers with a reason."
    if check := CLIENT_CHECKS.get(finding.check_id):
        explanation, advice = check.explanation, "Change the client's configuration."
    return {
        "id": finding.check_id,
        "shortDescription": _message(explanation.partition(". ")[0]),
        "fullDescription": _message(explanation),
        "help": _message(f"{explanation} {advice}"),
        "defaultConfiguration": {"level": _LEVELS[finding.severity]},
        "properties": {"tags": ["security", finding.layer.value], "security-severity": _SCORES[finding.severity]},
    }


def _result(folded: FoldedFinding, origin: Origin) -> dict[str, Any]:
    finding, ids = folded.first.finding, [judged.finding.id for judged in folded.members]
    identity = digest_json([origin.namespace, origin.name, finding.id]).removeprefix("sha256:")
    where = f"{folded.where} ({name_a_few(folded.places)})" if ids[1:] else finding.place
    places = [{"fullyQualifiedName": place} for place in dict.fromkeys(folded.places)]
    return {
        "ruleId": finding.check_id,
        "level": _LEVELS[finding.severity],
        "message": _message(f"{origin.name}, {where}: {finding.message} ({name_a_few(ids)})"),
        "locations": [_location(origin) | {"logicalLocations": places}],
        "partialFingerprints": {"tollscanFinding/v1": identity},
        "properties": {"findingId": finding.id, "findingIds": ids, "severity": finding.severity.value},
    }


def _notification(level: str, origin: Origin, text: str) -> dict[str, Any]:
    return {"level": level, "message": _message(f"{origin.label}: {text}"), "locations": [_location(origin)]}


def _location(origin: Origin) -> dict[str, Any]:
    """Name a file from the root of its Git checkout, as GitHub does, or else from here."""
    assert origin.location
    path, line = origin.location
    file = Path(path).resolve()
    root = next((folder for folder in file.parents if (folder / ".git").exists()), Path.cwd())
    is_inside = file.is_relative_to(root)
    uri = quote(file.relative_to(root).as_posix(), errors="surrogateescape") if is_inside else file.as_uri()
    return {
        "physicalLocation": {
            "artifactLocation": {"uri": uri},
            "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
        }
    }


def _message(text: str) -> dict[str, str]:
    """Escape text, in which SARIF would read `[a](b)` as a link and `{0}` as a placeholder."""
    return {"text": re.sub(r"[\\\[\]]", r"\\\g<0>", printable(text)).replace("{", "{{").replace("}", "}}")}
