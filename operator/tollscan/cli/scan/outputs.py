"""Writing what the scans found: files first, so that a closed pipe cannot lose them, and then the report."""

import json
import sys
from pathlib import Path
from typing import Any, cast

from tollscan.analysis.identity import surface_document
from tollscan.api.policy import PolicyFormat
from tollscan.cli.errors import CliError
from tollscan.cli.scan import json_output
from tollscan.cli.scan.failure import Failure
from tollscan.cli.scan.files import locked, read_file, write_file
from tollscan.cli.scan.naming import is_namesake
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.plan import Plan
from tollscan.cli.scan.result import Result
from tollscan.cli.scan.terminal import Line, show
from tollscan.cli.scan.text_output import report_lines
from tollscan.discovery.saved import dump_surface
from tollscan.model.printable import printable
from tollscan.policy import tollgate
from tollscan.policy.documents import render_policy
from tollscan.policy.launch import Launch


def publish(plan: Plan, outcomes: list[Result | Failure]) -> None:
    options = plan.options
    results = {index: outcome for index, outcome in enumerate(outcomes) if isinstance(outcome, Result)}
    failures = [outcome for outcome in outcomes if isinstance(outcome, Failure)]
    envelopes = _sign(plan, results)
    # Without one of its servers a policy or a set of verdicts would look complete, and replace one that is.
    wants_policy = options.generate_config and not failures
    messages = _write_policy(list(results.values()), options) if wants_policy and options.output else []
    if wants_policy and options.policy_format == "tollgate":
        messages += [line for result in results.values() for line in result.launch_advice]
    if options.attestation and not failures:
        write_file(options.attestation, "".join(json.dumps(each) + "\n" for each in envelopes.values()).encode())
    _write_evidence(plan, results, failures)

    policy = _policy(list(results.values()), options) if wants_policy and not options.output else None
    if options.json:
        _print_json(outcomes, envelopes, policy, options)
    else:
        lines = [line for result in results.values() for line in (Line(), *report_lines(result))][1:]
        if lines:
            show(lines, sys.stderr if policy else sys.stdout)
        sys.stdout.write(policy or "")
    sys.stdout.flush()
    for message in messages:
        print(message, file=sys.stderr)


def _sign(plan: Plan, results: dict[int, Result]) -> dict[int, dict[str, Any]]:
    if plan.key is None:
        return {}
    from tollscan.verdict.statement import build_statement, sign_statement

    return {
        index: sign_statement(build_statement(result.scan, result.judgement, result.expires_at), plan.key)
        for index, result in results.items()
    }


def _write_evidence(plan: Plan, results: dict[int, Result], failures: list[Failure]) -> None:
    for index, result in results.items():
        if path := plan.surface_outputs.get(index):
            write_file(path, dump_surface(result.redacted_surface))
        if path := plan.subject_outputs.get(index):
            write_file(path, surface_document(result.surface, result.redactor))
    if plan.options.sarif:
        from tollscan.cli.scan.sarif import sarif

        write_file(plan.options.sarif, json.dumps(sarif(list(results.values()), failures), indent=2).encode() + b"\n")


def _entry(result: Result) -> list[str]:
    return tollgate.server_lines(result.decisions, result.launch, result.target.server_name)


def _policy(results: list[Result], options: Options) -> str:
    first, *others = results
    formats = [cast(PolicyFormat, options.policy_format)]
    launch = first.launch if options.policy_format == "tollgate" else Launch("")
    (text,) = render_policy(first.decisions, launch, first.target.server_name, formats).values()
    return text + "".join(f"{line and '  ' + line}\n" for result in others for line in ("", *_entry(result)))


def _write_policy(results: list[Result], options: Options) -> list[str]:
    """Returns what to tell the user."""
    assert options.output
    path = options.output
    replaced: list[str] = []
    with locked(path):
        content = read_file(path) if options.append and Path(path).is_file() else b""
        if content.strip():
            content, replaced = _appended(content, results, path, is_named=bool(options.server_name))
        else:
            content = _policy(results, options).encode()
        write_file(path, content)
    messages = []
    for result in results:
        name = result.target.server_name
        warning = f" It denies everything: the verdict is {result.judgement.verdict}." * (not result.judgement.accepted)
        verb = "Replaced" if name in replaced else "Wrote"
        messages.append(printable(f"{verb} the policy for {name} in {path}.{warning}"))
    return messages


def _appended(content: bytes, results: list[Result], path: str, is_named: bool) -> tuple[bytes, list[str]]:
    from tollscan.cli.scan.append import command_of, with_server
    from tollscan.cli.scan.yaml_text import YamlError

    replaced = []
    for result in results:
        name, launch = result.target.server_name, result.launch
        try:
            old = [] if is_named or result.target.spec else command_of(content, name)
            if old and is_namesake(name, old, [launch.command, *launch.args]):
                raise YamlError(
                    f"its entry {name} starts another server. Give -n with a new name, or -n {name} to replace it"
                )
            content, existed = with_server(content, name, _entry(result))
        except YamlError as error:
            raise CliError(printable(f"cannot append to {path}: {error}. The file is unchanged")) from None
        replaced += [name] if existed else []
    return content, replaced


def _print_json(
    outcomes: list[Result | Failure], envelopes: dict[int, dict[str, Any]], policy: str | None, options: Options
) -> None:
    servers = [
        json_output.describe(outcome) if isinstance(outcome, Result) else json_output.describe_failure(outcome)
        for outcome in outcomes
    ]
    for index, envelope in envelopes.items():
        servers[index]["attestation"] = envelope
    results = [outcome for outcome in outcomes if isinstance(outcome, Result)]
    if options.manifests:
        document = json_output.totals(results, complete=len(results) == len(outcomes)) | {"servers": servers}
    elif results:
        document = servers[0]
    else:
        return
    print(json.dumps(document | ({"config": policy} if policy else {}), indent=2))
