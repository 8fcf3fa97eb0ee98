"""`tollscan diff`: what an upgrade or a drift changes, and whether it may be approved."""

import argparse
import json
import re
import sys
from dataclasses import replace
from os.path import lexists

from pydantic import ValidationError

from tollscan.api.model import explain
from tollscan.api.spec import McpServerSpec
from tollscan.cli.cluster import add_cluster_options, is_object_name
from tollscan.cli.errors import CliError
from tollscan.cli.files import write_file
from tollscan.cli.inputs import STANDARD_STREAM, check_readable, name_of
from tollscan.cli.inspection import fetch_inspection
from tollscan.cli.output_checks import check_outputs
from tollscan.cli.render.changes import approval_lines
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.render.comparison_text import comparison_lines
from tollscan.cli.render.json import describe_comparison
from tollscan.cli.render.markdown import diff_markdown
from tollscan.cli.scan.manifest import Manifests, ManifestServer
from tollscan.cli.scan.options import Options, add_start_options, options_from
from tollscan.cli.scan.references import target_of
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.scanning import require_results, scan_targets
from tollscan.cli.scan.target import Target, from_command_line
from tollscan.cli.terminal import has_colour, show
from tollscan.model.printable import printable
from tollscan.policy.formats import reported_format
from tollscan.verdict.drift import Baseline

EXIT_DRIFT = 1

_PACKAGE = re.compile(r"(npm:|pypi:|@)\S+|[\w.\[\],-]+(@|==)[^\s/]+(?<!\.json)")
_EPILOG = """\
OLD and NEW are each a saved surface, a package as `scan` names it, or image:REFERENCE.

examples:
  tollscan diff notes -n team
  tollscan diff @playwright/mcp@0.0.41 @playwright/mcp@0.0.55
  tollscan diff approved/notes.json image:registry.example.com/notes:2 -- --read-only

exit status: 0 no drift, 1 drift, 2 nothing could be compared"""


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tollscan diff",
        usage="%(prog)s [options] NAME\n       %(prog)s [options] OLD NEW [-- args...]",
        description="Compare a McpServer's approved surface with its current one, or two releases of a server.",
        epilog=_EPILOG,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("first", metavar="NAME | OLD", help="a McpServer in the cluster, or the old release")
    add("second", metavar="NEW", nargs="?", help="the new release")
    add("--full", action="store_true", help="fold nothing: show every change under its own entry")
    add("--json", action="store_true", help="print JSON")
    add("--markdown", metavar="FILE", help="write a comment for a pull request; - is stdout")
    add("--force", action="store_true", help="replace that file whatever it holds")
    add_start_options(parser.add_argument_group("packages and images"))
    add_cluster_options(parser)
    return parser


def run(argv: list[str]) -> int:
    end = argv.index("--") if "--" in argv else len(argv)
    given, arguments = _parser().parse_intermixed_args(argv[:end]), argv[end + 1 :]
    options = options_from(given)
    if options.markdown == STANDARD_STREAM and options.json:
        raise CliError("--markdown - and --json would share stdout; name a file")
    check_outputs([("--markdown", options.markdown_file)], [given.first, given.second], force=options.force)
    if given.second is not None:
        comparison = _compare_releases(given.first, given.second, arguments, options)
    elif arguments or options.env:
        raise CliError("-e and a server's arguments are for two packages or images; give both before `--`")
    else:
        comparison = _compare_in_cluster(given)
    _publish(comparison, options, full=given.full)
    return EXIT_DRIFT if comparison.drift else 0


def _compare_in_cluster(given: argparse.Namespace) -> Comparison:
    if not is_object_name(given.first) or (given.first.endswith(".json") and not given.namespace):
        raise CliError(f"give a McpServer's name, or a second release to compare {name_of(given.first)} with")
    inspection = fetch_inspection(given, given.first)
    if (record := inspection.record) is None:
        raise CliError(f"{inspection.title}: {inspection.problem}")
    baseline = record.baseline or Baseline(source=record.spec.source, fingerprint=None, entries=None)
    gateway = reported_format(record.spec.policy.formats)
    comparison = Comparison.with_stored(baseline, record.judge(inspection.now), gateway, inspection.now)
    labels = (f"{inspection.title} as approved", "as last scanned")
    return replace(comparison, labels=labels, notices=(*inspection.notices(), *comparison.notices))


def _compare_releases(first: str, second: str, arguments: list[str], options: Options) -> Comparison:
    if first == second == STANDARD_STREAM:
        raise CliError("only one of the two surfaces can come from standard input")
    targets = [_target(word, arguments, options) for word in (first, second)]
    old, new = require_results(scan_targets(targets, options))
    return Comparison.between((_label(old), _label(new)), old.judgement, new.judgement, new.gateway)


def _label(result: ScanResult) -> str:
    is_known = result.target.surface_file and result.source
    return printable(f"{result.target.label} ({result.source})", 300) if is_known else result.target.label


def _target(word: str, arguments: list[str], options: Options) -> Target:
    """Resolve one side. Only what is plainly a package or an image starts anything, so a mistyped file never does."""
    if word.startswith("image:"):
        try:
            spec = McpServerSpec.model_validate({"image": word.removeprefix("image:"), "args": arguments})
        except ValidationError as error:
            raise CliError(printable(f"{word}: {explain(error)}", 600)) from None
        server = ManifestServer("image", None, spec, STANDARD_STREAM, 1)
        return replace(target_of(server, Manifests([server], {}), options, None), source=word)
    if _PACKAGE.fullmatch(word) and not lexists(word):
        return from_command_line(replace(options, argv=[word, *arguments]))
    if word != STANDARD_STREAM and not lexists(word):
        raise CliError(f"there is no file {name_of(word)}. Put npm:, pypi: or image: before a package or an image")
    check_readable(word)
    return replace(from_command_line(replace(options, surfaces=[word])), surface_file=word)


def _publish(comparison: Comparison, options: Options, *, full: bool) -> None:
    approval = list(approval_lines(comparison.drift, comparison.after.approvable)) if comparison.drift else []
    if options.markdown_file:
        write_file(options.markdown_file, diff_markdown(comparison, approval, full=full).encode())
    if options.json:
        print(json.dumps(describe_comparison(comparison), indent=2))
    elif options.markdown == STANDARD_STREAM:
        sys.stdout.write(diff_markdown(comparison, approval, full=full))
    else:
        show([*comparison_lines(comparison, in_colour=has_colour(sys.stdout), full=full), *approval])
