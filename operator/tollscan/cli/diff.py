"""`tollscan diff`: the approved surface against the current one."""

import argparse
import os
import sys
from collections.abc import Iterable

from rich.text import Text

from tollscan.analysis.analyse import analyse
from tollscan.api.settings import DecisionSettings
from tollscan.api.times import utc_now
from tollscan.cli.cluster import add_cluster_options, is_object_name
from tollscan.cli.drift_view import diff_lines
from tollscan.cli.errors import CliError
from tollscan.cli.inputs import name_of, read_bytes
from tollscan.cli.inspection import fetch_inspection
from tollscan.cli.terminal import is_terminal, show
from tollscan.discovery.saved import load_surface
from tollscan.model.printable import printable
from tollscan.model.report import Report
from tollscan.transport.errors import TransportError
from tollscan.verdict.drift import Baseline
from tollscan.verdict.judgement import Judgement, judge

EXIT_DRIFT = 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollscan diff",
        usage="%(prog)s [options] NAME\n       %(prog)s OLD.json NEW.json",
        description="Compare a McpServer's approved surface with its current one, or two saved surfaces.",
        epilog="Exit status: 0 no drift; 1 drift; 2 nothing could be compared.",
        allow_abbrev=False,
    )
    parser.add_argument("first", metavar="NAME | OLD.json", help="a McpServer in the cluster, or a saved surface")
    parser.add_argument("second", metavar="NEW.json", nargs="?", help="the saved surface to compare it with")
    add_cluster_options(parser)
    return parser


def run(argv: list[str]) -> int:
    options = _parser().parse_intermixed_args(argv)
    if options.second is not None:
        return _diff_files(options.first, options.second)
    if not is_object_name(options.first) or (options.first.endswith(".json") and not options.namespace):
        raise CliError(f"give a McpServer's name, or a second saved surface to compare {name_of(options.first)} with")
    inspection = fetch_inspection(options, options.first)
    if (record := inspection.record) is None:
        raise CliError(f"{inspection.title}: {inspection.problem}")
    baseline = record.baseline or Baseline(source=record.spec.source, fingerprint=None, entries=None)
    return _show(inspection.notices(), baseline, record.judge(inspection.now))


def _diff_files(old_path: str, new_path: str) -> int:
    if old_path == new_path == "-":
        raise CliError("only one of the two surfaces can come from standard input")
    old, new = _analyse_file(old_path), _analyse_file(new_path)
    baseline = Baseline(source=old_path, fingerprint=old.fingerprint, entries=old.entries)
    notices = [f"The old scan is incomplete: {printable(cause)}" for cause in dict.fromkeys(old.not_runnable.values())]
    return _show(notices, baseline, judge(new, DecisionSettings(), utc_now(), baseline))


def _analyse_file(path: str) -> Report:
    try:
        return analyse(load_surface(read_bytes(path)))
    except TransportError as error:
        raise CliError(f"{name_of(path)}: {printable(error.message, 600)}") from None


def _show(notices: Iterable[str], baseline: Baseline, judgement: Judgement) -> int:
    in_colour = is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")
    show(
        [*(Text(f"! {notice}", "yellow") for notice in notices), *diff_lines(baseline, judgement, in_colour=in_colour)]
    )
    return EXIT_DRIFT if judgement.drift else 0
