"""Write what the scans found: files first, so that a closed pipe cannot lose them, and then the report."""

import json
import sys

from rich.text import Text

from tollscan.analysis.canonical import surface_document
from tollscan.cli.errors import CliError
from tollscan.cli.files import locked, present_content, write_errors, write_file
from tollscan.cli.inputs import STANDARD_STREAM
from tollscan.cli.render.comparison_text import comparison_lines
from tollscan.cli.render.json import describe, describe_comparison, totals
from tollscan.cli.render.markdown import scan_markdown
from tollscan.cli.render.overview import overview_lines
from tollscan.cli.render.sarif import sarif
from tollscan.cli.render.text import report_lines
from tollscan.cli.render.view import ReportView
from tollscan.cli.scan.audit import write_for_auditor
from tollscan.cli.scan.baseline import update_baseline
from tollscan.cli.scan.failure import ScanFailure
from tollscan.cli.scan.lock_file import lock_beside_output, pin_results
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.plan import ScanPlan
from tollscan.cli.scan.policy_file import policy_text, updated_policy_file
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.saved_surface import saved_content
from tollscan.cli.terminal import has_colour, show
from tollscan.model.printable import printable
from tollscan.model.redaction import Redactor
from tollscan.verdict.sigstore import sigstore_bundle


def publish(plan: ScanPlan, outcomes: list[ScanResult | ScanFailure]) -> None:
    options = plan.options
    results = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, ScanResult)}
    # Without one of its servers a policy or a set of verdicts would look complete, and replace one that is.
    is_complete = len(results) == len(outcomes)
    subjects = {path: _subject(results[index]) for index, path in plan.files["--subject"].items() if index in results}
    policy, messages = None, list[str]()
    if options.generate_config and is_complete:
        policy, messages = _generate_policy(list(results.values()), options)
    if options.attestation and is_complete:
        write_file(options.attestation, b"".join(_json_line(result.attestation) for result in results.values()))
    for path, subject in subjects.items():
        write_file(path, subject)
    for index, result in results.items():
        _write_server_files(plan, index, result)
        if options.update_baseline:
            messages += update_baseline(result, plan.baselines[index][-1])
    views = [outcome.view if isinstance(outcome, ScanResult) else outcome for outcome in outcomes]
    if options.sarif:
        stand_ins = [files[-1].path if files and files[-1].saved else options.sarif for files in plan.baselines]
        write_file(options.sarif, json.dumps(sarif(views, stand_ins), indent=2).encode() + b"\n")
    if options.markdown_file:
        write_file(options.markdown_file, scan_markdown(views).encode())
    if options.html or options.csv:
        write_for_auditor(plan, outcomes)

    if options.json:
        _print_json(views, results, policy, options)
    elif options.markdown == STANDARD_STREAM:
        sys.stdout.write(scan_markdown(views))
    else:
        _print_text(views, policy)
    sys.stdout.flush()
    for message in messages:
        print(printable(message), file=sys.stderr)


def _subject(result: ScanResult) -> bytes:
    """Return the document that was digested. It cannot be redacted further, so refuse one that would need it."""
    target = result.target
    document = surface_document(result.surface, Redactor(target.secrets))
    if Redactor(set(target.private) - set(target.secrets)).text(text := document.decode()) != text:
        raise CliError(
            f"--subject would hold a value that {target.label} was given and does not take from a Secret. "
            "Take it from a Secret, write it in the manifest in place of -e, or leave out --subject"
        )
    return document


def _json_line(document: object) -> bytes:
    return json.dumps(document).encode() + b"\n"


def _write_server_files(plan: ScanPlan, index: int, result: ScanResult) -> None:
    if path := plan.files["--save-surface"].get(index):
        write_file(path, saved_content(result))
    if (path := plan.files["--sigstore-bundle"].get(index)) and result.attestation and plan.key:
        write_file(path, _json_line(sigstore_bundle(result.attestation, plan.key.public_key())))


def _generate_policy(results: list[ScanResult], options: Options) -> tuple[str | None, list[str]]:
    """Write the policy to its file, or else return it to be printed. Also return what to tell the user."""
    advice = []
    for result in results:
        if fault := result.gateway.unsupported(result.surface.protocol, result.command.launch):
            raise CliError(f"cannot generate a policy for {result.target.label}: {printable(fault)}")
        if result.gateway.starts_server and result.judgement.accepted:
            advice += result.command.advice
    if not (path := options.output):
        return policy_text(results), advice
    with locked(path), write_errors(path):
        content, changes = updated_policy_file(present_content(path), results, options)
        write_file(path, content)
        if lock := lock_beside_output(options):
            pin_results(lock, results)
    return None, [*changes, *advice]


def _print_text(views: list[ReportView | ScanFailure], policy: str | None) -> None:
    stream, lines = sys.stderr if policy else sys.stdout, list[Text | str]()
    reports = [view for view in views if isinstance(view, ReportView)]
    for view in reports:
        lines += [Text(), *report_lines(view, f"MCP Server Security Scan: {view.origin.label}", brief=True)]
        if view.comparison and view.comparison.drift:
            lines += [Text(), *comparison_lines(view.comparison, in_colour=has_colour(stream))][:-1]
    if len(views) > 1 or any(view.comparison for view in reports):
        lines += [Text(), *overview_lines(views)]
    if lines:
        show(lines[1:], stream)
    sys.stdout.write(policy or "")


def _print_json(
    views: list[ReportView | ScanFailure], results: dict[int, ScanResult], policy: str | None, options: Options
) -> None:
    is_list = bool(options.manifests or options.installed)
    if not (is_list or results):
        return
    servers = [describe(view) for view in views]
    for index, result in results.items():
        if result.attestation:
            servers[index]["attestation"] = result.attestation
        if result.comparison:
            servers[index]["baseline"] = describe_comparison(result.comparison)
    document = totals(views) | {"servers": servers} if is_list else servers[0]
    print(json.dumps(document | ({"config": policy} if policy else {}), indent=2))
