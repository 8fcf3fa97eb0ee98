"""`--baseline`: approved surfaces in a folder, a file for each server."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from tollscan.analysis.verdict_checks import DRIFT_FORBIDDEN
from tollscan.api.levels import Verdict
from tollscan.cli.errors import CliError
from tollscan.cli.files import write_file
from tollscan.cli.inputs import name_of, read_bytes
from tollscan.cli.render.comparison import Comparison
from tollscan.cli.scan.connect import Discovered
from tollscan.cli.scan.credentials import credentials_in
from tollscan.cli.scan.options import Options
from tollscan.cli.scan.result import ScanResult, judge_surface
from tollscan.cli.scan.saved_surface import redacted_surface, saved_content
from tollscan.cli.scan.target import Target
from tollscan.discovery.saved import load_saved
from tollscan.model.printable import printable
from tollscan.policy.decisions import decide
from tollscan.transport.errors import TransportError
from tollscan.verdict.judgement import JudgedFinding, Judgement, judge


@dataclass(frozen=True)
class BaselineFile:
    """A server's file in one baseline folder."""

    path: str
    saved: Discovered | None
    """None if there is no such file."""


def read_baselines(targets: Sequence[Target], folders: Sequence[str], *, is_whole: bool) -> list[list[BaselineFile]]:
    """Read each target's file in each folder. That is done before any server starts, so that none can change them.

    If the targets are all there are, name each file that has lost its server.
    """
    for folder in folders:
        if Path(folder).exists() and not Path(folder).is_dir():
            raise CliError(f"--baseline takes a folder, and {name_of(folder)} is a file")
    names = [_file_name(target) for target in targets]
    if folders and len({name.lower() for name in names}) < len(names):
        raise CliError("two servers have one name, so they would share a file in --baseline; rename one, or use --only")
    if folders and is_whole:
        for orphan in sorted({file.name for file in Path(folders[0]).glob("*.json")} - set(names)):
            print(f"No scanned server has {name_of(str(Path(folders[0], orphan)))}", file=sys.stderr)
    return [[_read(Path(folder, name)) for folder in folders] for name in names]


def checked_against_baseline(result: ScanResult, files: Sequence[BaselineFile], options: Options) -> ScanResult:
    """Compare a result with the first file, and fail it unless the last file approves its surface."""
    if not files:
        return result
    # A saved surface is redacted further than a report, so the two would differ for that alone.
    surface = redacted_surface(_as_committed(result))
    now = _judged(result, None if surface == result.surface else Discovered(surface), options)
    old = [_judged(result, each.saved, options) if each.saved else None for each in files]
    source = files[0].saved.source if files[0].saved else None
    label = printable(str(source or files[0].path), 200) if files[0].saved else "nothing approved"
    comparison = Comparison.between((label, result.target.label), old[0], now, result.gateway)
    result = replace(result, comparison=comparison)
    if options.update_baseline or (old[-1] and old[-1].report.fingerprint == now.report.fingerprint):
        return result
    advice = "Review it, run with --update-baseline and commit that file" if now.approvable else "It cannot be approved"
    message = f"the surface is not the one approved in {name_of(files[-1].path)}. {advice}"
    finding = DRIFT_FORBIDDEN.finding("baseline", now.report.fingerprint, message)
    findings = (JudgedFinding(finding, None), *result.judgement.findings)
    failed = replace(result.judgement, verdict=Verdict.FAIL, findings=findings)
    return replace(result, judgement=failed, decisions=decide(failed), unwaivable=result.unwaivable | {finding.id})


def update_baseline(result: ScanResult, file: BaselineFile) -> list[str]:
    """Approve a surface, unless it fails or is incomplete. Return what to tell the user."""
    if not result.judgement.approvable:
        return [f"Not approved, since its scan fails or is incomplete: {result.target.label}"]
    content = saved_content(_as_committed(result))
    if file.saved and read_bytes(file.path) == content:
        return []
    Path(file.path).parent.mkdir(parents=True, exist_ok=True)
    write_file(file.path, content)
    return [f"Approved in {file.path}: {result.target.label}"]


def _as_committed(result: ScanResult) -> ScanResult:
    """Redact nothing that the manifest itself spells out, or its author could blank out a server's new text."""
    target = result.target
    written = credentials_in([*target.spec.args, target.spec.url or ""]) if target.spec else []
    return replace(result, target=replace(target, private=[each for each in target.private if each not in written]))


def _file_name(target: Target) -> str:
    name = "_".join(filter(None, (target.namespace, target.name or target.server_name)))
    return f"{quote(name, safe='', errors='replace')}.json"


def _read(file: Path) -> BaselineFile:
    if not file.exists():
        return BaselineFile(str(file), None)
    try:
        surface, source = load_saved(read_bytes(str(file)))
    except TransportError as error:
        raise CliError(f"{name_of(str(file))}: {printable(error.message, 600)}") from None
    return BaselineFile(str(file), Discovered(surface, source=source))


def _judged(result: ScanResult, saved: Discovered | None, options: Options) -> Judgement:
    """Judge a saved surface, or else the result's own, with the server's settings and as if it were approved."""
    judgement = result.judgement
    if saved:
        judgement = judge_surface(replace(result.target, argv=[]), saved, options).judgement
    return judge(judgement.report, judgement.settings, result.scan.scanned_at, rules=judgement.rules)
