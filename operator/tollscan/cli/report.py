"""`tollscan report`: one McpServer's full report, or a line for each of many."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from tollscan.api.times import format_time, utc_now
from tollscan.cli.audit_files import write_audit_files
from tollscan.cli.cluster import Cluster, add_cluster_options, from_cluster, object_name
from tollscan.cli.errors import EXIT_NO_RESULT, CliError
from tollscan.cli.fleet import Row, fleet_lines, row_of, worst_first
from tollscan.cli.inputs import read_keys
from tollscan.cli.inspection import Inspection, condition_of, fetch_inspection, inspect_all
from tollscan.cli.output_checks import check_outputs
from tollscan.cli.render.audit import AuditedServer
from tollscan.cli.render.json import describe
from tollscan.cli.render.text import heading_lines, report_lines
from tollscan.cli.render.view import MissingReport, Origin, ReportView
from tollscan.cli.terminal import show
from tollscan.cli.verification import check_server
from tollscan.model.printable import printable
from tollscan.policy.decisions import decide, deny_everything
from tollscan.policy.formats import reported_format
from tollscan.verdict.expiry import expires_at
from tollscan.verdict.judgement import Judgement
from tollscan.verdict.record import Record


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollscan report",
        description="Show a McpServer's full report. Without a name, list the McpServers, worst first.",
        epilog="Exit status: 0 when there is a report, whatever its verdict; otherwise 2.",
        allow_abbrev=False,
    )
    parser.add_argument("name", metavar="NAME", nargs="?", type=object_name, help="a McpServer in the cluster")
    parser.add_argument("-A", "--all-namespaces", action="store_true", help="list every namespace")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--html", metavar="FILE", help="also write the full reports as one self-contained page")
    parser.add_argument("--csv", metavar="FILE", help="also write a row for each tool")
    parser.add_argument("--force", action="store_true", help="replace those files whatever they hold")
    add_cluster_options(parser)
    return parser


def run(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    outputs = [("--html", options.html), ("--csv", options.csv)]
    check_outputs(outputs, [*options.key, options.kubeconfig], force=options.force)
    if options.name is None:
        return _show_fleet(options)
    if options.all_namespaces:
        raise CliError("give a name or -A, not both; name the McpServer's namespace with -n")
    inspection = fetch_inspection(options, options.name)
    _write_files([inspection], f"McpServer {inspection.title}", options)
    if options.json:
        print(json.dumps(inspection_json(inspection), indent=2))
    else:
        show(inspection_lines(inspection))
    return 0 if inspection.record else EXIT_NO_RESULT


def _write_files(inspections: list[Inspection], scope: str, options: argparse.Namespace) -> None:
    if options.html or options.csv:
        write_audit_files(list(map(_audited, inspections)), scope, html=options.html, csv=options.csv)


def _audited(inspection: Inspection) -> AuditedServer:
    server, record = inspection.server, inspection.record
    if record is None:
        origin = Origin(inspection.title, server["metadata"]["name"], server["metadata"]["namespace"], is_resource=True)
        conditions = (f"{kind}: {text}" for kind, text in _conditions(inspection))
        message = printable(" ".join([inspection.problem or "", *conditions]))
        return AuditedServer(MissingReport(origin, "NoReport", message, []))
    signature = check_server(server, list(inspection.keys), inspection.now)
    signature.not_checked.append("that the published policy is the signed one: `tollscan verify` checks that")
    return AuditedServer(
        _view(inspection, record),
        record.spec.source,
        signature,
        expired=inspection.expired,
        cautions=tuple(inspection.notices()),
    )


def inspection_lines(inspection: Inspection) -> Iterator[Text]:
    if inspection.record is None:
        return heading_lines(f"{inspection.title}: {inspection.problem}", _conditions(inspection))
    view = _view(inspection, inspection.record)
    title = f"{inspection.title}: {view.judgement.verdict}{' (expired)' if inspection.expired else ''}"
    return report_lines(view, title, brief=False)


def inspection_json(inspection: Inspection) -> dict[str, Any]:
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
    view = _view(inspection, record)
    stored = {
        "accepted": view.judgement.accepted and not inspection.expired,
        "expired": inspection.expired,
        "source": record.spec.source,
        "imageDigest": record.scan.image_digest,
        "packageVersion": record.scan.package_version,
        "scannedAt": format_time(record.scan.scanned_at),
        "expiresAt": _expiry(record, view.judgement),
    }
    return head | describe(view) | stored


def _view(inspection: Inspection, record: Record) -> ReportView:
    judgement, scan = record.judge(inspection.now), record.scan
    return ReportView(
        origin=Origin(inspection.title, record.name, record.namespace, is_resource=True),
        scan=scan,
        judgement=judgement,
        decisions=deny_everything("The scan has expired") if inspection.expired else decide(judgement),
        gateway=reported_format(record.spec.policy.formats),
        now=inspection.now,
        facts=[
            *(("Warning", notice) for notice in inspection.notices()),
            *_conditions(inspection),
            ("Source", record.spec.source),
            ("Cluster policies", ", ".join(record.rules.policies) or None),
            ("Resolved to", scan.image_digest or scan.package_version),
            ("Scanned", f"{format_time(scan.scanned_at)} by {scan.engine}"),
            ("Expires", _expiry(record, judgement)),
            ("Surface digest", scan.report.surface_digest),
            ("See the drift", f"tollscan diff -n {record.namespace} {record.name}" if judgement.drift else None),
        ],
    )


def _expiry(record: Record, judgement: Judgement) -> str:
    return format_time(expires_at(record.scan.scanned_at, record.effective_spec.scan.valid_for, judgement))


def _conditions(inspection: Inspection) -> Iterator[tuple[str, str]]:
    for kind in ("Ready", "RescanFailed"):
        if condition := condition_of(inspection.server, kind):
            yield kind, f"{condition.get('status')} ({condition.get('reason')}): {condition.get('message')}"
        elif kind == "Ready":
            yield kind, "Unknown: the operator has not seen this McpServer"


def _show_fleet(options: argparse.Namespace) -> int:
    in_full = bool(options.html or options.csv)
    keys = read_keys(options.key) if in_full else []

    async def fetch(cluster: Cluster) -> tuple[list[Row], list[Inspection], str | None]:
        now, rows, servers = utc_now(), [], []
        async for server in cluster.servers(options.all_namespaces):
            rows.append(row_of(server, now))
            if in_full:
                servers.append(server)
        inspections = await inspect_all(cluster, servers, keys)
        return worst_first(rows), inspections, None if options.all_namespaces else cluster.namespace

    rows, inspections, namespace = from_cluster(options, fetch)
    _write_files(inspections, f"Namespace {namespace}" if namespace else "All namespaces", options)
    if options.json:
        print(json.dumps({"servers": rows}, indent=2))
    else:
        show(fleet_lines(rows, namespace))
    return 0
