"""The report for people."""

from collections import Counter
from collections.abc import Iterator

from tollscan.api.levels import Action, Risk, Severity, Verdict
from tollscan.cli.scan.result import ScanResult
from tollscan.cli.scan.terminal import Line, Piece
from tollscan.model.printable import printable

_MAX_FINDINGS = 50
_MAX_NAME_COLUMN = 32
_RISK_STYLES = dict(zip(Risk, ("green", "green", "yellow", "red", "bold red"), strict=True))
_SEVERITY_STYLES = dict(zip(Severity, ("dim", "cyan", "yellow", "red", "bold red"), strict=True))
_VERDICT_STYLES = {Verdict.PASS: "bold green", Verdict.DEGRADED: "bold yellow", Verdict.FAIL: "bold red"}
_ACTIONS = {
    Action.ALLOW: ("green", "run freely"),
    Action.SMART: ("cyan", "judged by their arguments"),
    Action.PROMPT: ("yellow", "require approval"),
    Action.DENY: ("red", "blocked"),
}


def report_lines(result: ScanResult) -> Iterator[Line]:
    sections = (_heading, _tools, _findings, _unseen, _policy, _notes, _waivers, _conclusion)
    for number, lines in enumerate(filter(None, (list(section(result)) for section in sections))):
        if number:
            yield Line()
        yield from lines


def _title(text: str) -> Line:
    return Line(((text, "bold"),))


def _heading(result: ScanResult) -> Iterator[Line]:
    report = result.judgement.report
    yield _title(f"MCP Server Security Scan: {result.target.label}")
    how = "from a saved surface" if result.target.surface_file else f"over {result.scan.transport}"
    server = f"{report.server_name or 'Unnamed'} {report.server_version}".strip()
    protocol = f"{report.protocol.upper()} {report.protocol_version}".strip()
    yield Line(((printable(f"{server}, {protocol}, {how}"), "dim"),), indent=2)


def _tools(result: ScanResult) -> Iterator[Line]:
    report = result.judgement.report
    counts = ", ".join(f"{count} {risk}" for risk, count in report.summary.items() if count)
    yield Line(((f"Tools Found: {len(report.tools)}", "bold"), f" ({counts})" if counts else ""))
    width = min(max((len(printable(tool.name)) for tool in report.tools), default=0), _MAX_NAME_COLUMN)
    for tool in sorted(report.tools, key=lambda tool: -tool.risk.rank):
        decision = result.decision_for(tool.name)
        why = "" if result.decisions.refusal else decision.why
        reason = f"Action: {why}." if why else next(iter(tool.reasons), "")
        pieces: tuple[Piece, ...] = (
            (f"{tool.risk:<13}", _RISK_STYLES[tool.risk]),
            (f"{decision.action:<8}", _ACTIONS[decision.action][0]),
            f"{printable(tool.name):<{width}}  ",
            (printable(reason), "dim"),
        )
        yield Line(pieces, indent=2, overflow="crop")


def _findings(result: ScanResult) -> Iterator[Line]:
    judgement = result.judgement
    yield _title(f"Findings: {judgement.findings_total or 'none'}")
    for judged in judgement.findings[:_MAX_FINDINGS]:
        finding = judged.finding
        severity = (f"{finding.severity:<10}", "dim" if judged.waiver else _SEVERITY_STYLES[finding.severity])
        yield Line((severity, printable(finding.place), (f"  {finding.id}", "dim")), indent=2, overflow="keep")
        yield Line((printable(finding.message),), indent=12)
        if judged.waiver:
            until = f" until {judged.waiver.expires}" if judged.waiver.expires else ""
            yield Line(((f"Waived{until}: {printable(judged.waiver.reason)}", "green"),), indent=12)
    if judgement.findings_total > _MAX_FINDINGS:
        yield Line((f"and {judgement.findings_total - _MAX_FINDINGS} more; see --json",), indent=2)


def _unseen(result: ScanResult) -> Iterator[Line]:
    if causes := result.judgement.not_runnable:
        yield _title("Not checked in full:")
    for cause in dict.fromkeys(causes.values()):
        layers = ", ".join(layer for layer in causes if causes[layer] == cause)
        yield Line(((f"{layers}: ", "yellow"), printable(cause)), indent=2)


def _policy(result: ScanResult) -> Iterator[Line]:
    decisions = result.decisions
    yield _title("Recommended Policy:")
    if decisions.refusal:
        yield Line((("deny everything", "red"), f", because the verdict is {result.judgement.verdict}"), indent=2)
        return
    counts = Counter(result.decision_for(tool.name).action for tool in result.judgement.report.tools)
    for action, (style, meaning) in _ACTIONS.items():
        if counts[action]:
            yield Line(((f"{action + ':':<8}", style), f"{counts[action]} tool(s) ({meaning})"), indent=2)
    unknown = result.decision_for(None)
    why = f", because {unknown.why}" if unknown.why else ""
    yield Line(("Any other tool: ", (unknown.action.value, _ACTIONS[unknown.action][0]), why), indent=2)


def _notes(result: ScanResult) -> Iterator[Line]:
    if notes := result.notes:
        yield _title("Notes:")
    yield from (Line(((note, "yellow"),), indent=2) for note in notes)


def _waivers(result: ScanResult) -> Iterator[Line]:
    """Indented to paste under `spec`. The empty reason is refused, so that nobody waives without giving one."""
    if not result.target.spec:
        return
    failing = [judged.finding for judged in result.judgement.findings if judged.fails]
    failing = [finding for finding in failing if finding.id not in result.unwaivable][:_MAX_FINDINGS]
    # A second `waivers:` would be refused here, and would drop the first elsewhere.
    heading = "# Add to your waivers:" if result.target.spec.waivers else "waivers:"
    lines = [heading] if failing else []
    for finding in failing:
        lines += [f'  - id: "{finding.id}"  # {printable(finding.place, 80)}', '    reason: ""  # say why']
    if result.judgement.drift and result.judgement.approvable:
        lines.append(f"approvedFingerprint: {result.judgement.report.fingerprint}  # in place of the old one")
    if lines:
        yield _title("To accept this after review, put it under spec:")
    yield from (Line((line,), indent=2, overflow="keep") for line in lines)


def _conclusion(result: ScanResult) -> Iterator[Line]:
    report, verdict = result.judgement.report, result.judgement.verdict
    yield Line(("Fingerprint: ", report.fingerprint), overflow="keep")
    yield Line(("Overall Risk: ", (report.overall_risk.upper(), _RISK_STYLES[report.overall_risk])))
    yield Line(("Verdict: ", (verdict.value, _VERDICT_STYLES[verdict])))
