"""`tollscan report`: one McpServer's full report, or a line for each of many."""

import argparse
import json

from tollscan.api.times import utc_now
from tollscan.cli.cluster import Cluster, add_cluster_options, from_cluster, object_name
from tollscan.cli.errors import EXIT_NO_RESULT, CliError
from tollscan.cli.fleet import Row, fleet_lines, row_of, worst_first
from tollscan.cli.full_report import report_json, report_lines
from tollscan.cli.inspection import fetch_inspection
from tollscan.cli.paint import Paint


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
    add_cluster_options(parser)
    return parser


def run(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    if options.name is None:
        return _show_fleet(options)
    if options.all_namespaces:
        raise CliError("give a name or -A, not both; name the McpServer's namespace with -n")
    inspection = fetch_inspection(options, options.name)
    if options.json:
        print(json.dumps(report_json(inspection), indent=2))
    else:
        print("\n".join(report_lines(inspection, Paint.for_stdout())))
    return 0 if inspection.record else EXIT_NO_RESULT


def _show_fleet(options: argparse.Namespace) -> int:
    async def fetch(cluster: Cluster) -> tuple[list[Row], str | None]:
        now = utc_now()
        rows = [row_of(server, now) async for server in cluster.servers(options.all_namespaces)]
        return worst_first(rows), None if options.all_namespaces else cluster.namespace

    rows, namespace = from_cluster(options, fetch)
    if options.json:
        print(json.dumps({"servers": rows}, indent=2))
    else:
        print("\n".join(fleet_lines(rows, namespace, Paint.for_stdout())))
    return 0
