"""Write a row for each tool, for a spreadsheet. Columns are only ever added, at the end."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tollscan.api.times import format_time
from tollscan.cli.render.audit import AuditedServer
from tollscan.cli.render.evidence import Entries
from tollscan.cli.render.view import MissingReport, ReportView
from tollscan.model.printable import printable
from tollscan.verdict.judgement import JudgedFinding

_COLUMNS = (
    *("namespace", "server", "source", "version", "verdict", "tool", "risk", "action", "why", "reasons", "held"),
    *("findings", "waived_findings", "server_findings", "scanned_at", "fingerprint", "signature", "notes"),
)
# Excel's cells hold 32,767 characters.
_MAX_CELL = 16_000
# Where the list separator is a semicolon, a spreadsheet starts a cell after each one, even between quotes.
_FORMULA_START = re.compile(r'(?:^|(?<=;))(?=[ "]*[-=+@\uff0d\uff1d\uff0b\uff20])')


def tool_table(servers: Sequence[AuditedServer]) -> bytes:
    """Return UTF-8 with a byte order mark, without which Excel guesses another encoding."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for server in sorted(servers, key=lambda server: server.urgency):
        writer.writerows({column: _as_text(cell) for column, cell in row.items()} for row in _rows(server))
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    return _FORMULA_START.sub("'", printable(cell, _MAX_CELL))


def _rows(server: AuditedServer) -> Iterator[dict[str, str]]:
    """Yield at least one row, so that a server without tools or without a result is not overlooked."""
    report = server.report
    shared = {
        "namespace": report.origin.namespace or "",
        "server": report.origin.name,
        "source": server.source,
        "verdict": server.status,
        "signature": server.signature_status,
    }
    if isinstance(report, MissingReport):
        listed = " | ".join(f"{each.severity} {each.id}: {each.place}: {each.message}" for each in report.findings)
        yield shared | {"notes": f"{report.reason}: {report.message}", "server_findings": listed}
        return
    judgement, scan = report.judgement, report.scan
    findings = _findings_by_tool(report, Entries(judgement.report, server.redactor))
    shared |= {
        "version": scan.package_version or scan.image_digest or "",
        "server_findings": _listed(findings[None]),
        "scanned_at": format_time(scan.scanned_at),
        "fingerprint": judgement.report.fingerprint,
        "notes": " | ".join([*server.cautions, *dict.fromkeys(judgement.not_runnable.values())]),
    }
    if not judgement.report.tools:
        yield shared
    for tool in report.tools:
        decision = report.decision_for(tool.name)
        yield shared | {
            "tool": tool.name,
            "risk": tool.risk,
            "action": decision.action,
            "why": decision.why,
            "reasons": " ".join(tool.reasons),
            "held": "yes" if tool.name in judgement.held_tools else "no",
            "findings": _listed([each for each in findings[tool.name] if not each.waiver]),
            "waived_findings": _listed([each for each in findings[tool.name] if each.waiver]),
        }


def _findings_by_tool(view: ReportView, entries: Entries) -> dict[str | None, list[JudgedFinding]]:
    """Group the findings by tool. Those that are about no one tool are under None."""
    findings = defaultdict(list)
    for judged in view.judgement.findings:
        entry = entries.at(judged.finding.place)
        findings[entry.shown_name if entry and entry.kind == "tool" else None].append(judged)
    return findings


def _listed(findings: list[JudgedFinding]) -> str:
    return " | ".join(
        f"{each.finding.severity} {each.finding.id}" + (f" (waived: {each.waiver.reason})" if each.waiver else "")
        for each in findings
    )
