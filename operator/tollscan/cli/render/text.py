"""Write a report for people."""

from collections.abc import Iterable, Iterator

import yaml
from rich.text import Text

from tollscan.api.levels import Action
from tollscan.cli.render.changes import approval_lines
from tollscan.cli.render.folding import FoldedFinding
from tollscan.cli.render.view import ReportView
from tollscan.cli.terminal import level
from tollscan.model.printable import printable

_BRIEF_FINDINGS = 50
_BRIEF_PLACES = 3
_MAX_NAME_COLUMN = 32
_MEANINGS = {
    Action.ALLOW: "run freely",
    Action.SMART: "judged by their arguments",
    Action.PROMPT: "require approval",
    Action.DENY: "blocked",
}


def report_lines(view: ReportView, title: str, *, brief: bool) -> Iterator[Text]:
    """Yield the report's lines. A brief one has one line for each tool, and only the first findings."""
    report = view.judgement.report
    server = f"{report.server_name or 'Unnamed'} {report.server_version}".strip()
    protocol = f"{report.protocol.upper()} {report.protocol_version}".strip()
    yield from heading_lines(title, [*view.facts, ("Server", f"{server}, {protocol}")])
    counts = ", ".join(f"{count:,} {risk}" for risk, count in report.summary.items() if count)
    limit = _BRIEF_FINDINGS if brief else None
    sections = {
        f"Tools Found: {len(report.tools)}{f' ({counts})' if counts else ''}": _tools(view, brief),
        f"Findings: {view.findings_count or 'none'}": _findings(view, limit),
        "Not checked in full:": _unseen(view),
        "Recommended Policy:": _policy(view),
        "Notes:": (_prose(note, "yellow") for note in view.notes),
        "Drift:": _drift(view),
        "To accept this after review, put it under spec:": _waivers(view, limit),
    }
    for heading, section in sections.items():
        if (lines := list(section)) or not heading.endswith(":"):
            yield from (Text(), Text(heading, "bold"), *lines)
    yield Text()
    yield Text(f"Fingerprint: {report.fingerprint}")
    yield Text.assemble("Overall Risk: ", level(report.overall_risk.upper()))
    yield Text.assemble("Verdict: ", level(view.judgement.verdict))


def heading_lines(title: str, facts: Iterable[tuple[str, str | None]]) -> Iterator[Text]:
    yield Text(title, "bold")
    for label, value in facts:
        if value:
            yield Text.assemble((f"  {label:<16}", "dim"), printable(value))


def finding_lines(findings: Iterable[FoldedFinding], most_places: int | None) -> Iterator[Text]:
    for folded in findings:
        finding, waiver, is_repeated = folded.first.finding, folded.first.waiver, len(folded.members) > 1
        severity = Text(f"{finding.severity:<10}", "dim") if waiver else level(finding.severity, 10)
        name = finding.check_id if is_repeated else finding.id
        yield Text.assemble("  ", severity, folded.where, (f"  {printable(name)}", "dim"))
        yield _prose(finding.message, indent=12)
        if waiver:
            yield _prose(f"Waived{f' until {waiver.expires}' if waiver.expires else ''}: {waiver.reason}", "green", 12)
        if is_repeated:
            shown = folded.members[:most_places]
            yield from (_prose(f"{each.finding.place}  {each.finding.id}", "dim", 14) for each in shown)
            if hidden := len(folded.members) - len(shown):
                yield _prose(f"and {hidden:,} more; see --json", "dim", 14)


def _prose(text: str, style: str = "", indent: int = 2) -> Text:
    return Text(" " * indent + printable(text), style, overflow="fold")


def _tools(view: ReportView, brief: bool) -> Iterator[Text]:
    width = min(max((len(printable(tool.name)) for tool in view.tools), default=0), _MAX_NAME_COLUMN)
    for tool in view.tools:
        decision, reasons = view.decision_for(tool.name), list(tool.reasons)
        if decision.why and not view.decisions.refusal:
            reasons.insert(0, f"Action: {decision.why}.")
        if decision.analyzer:
            reasons.append(f"Analyzer: {decision.analyzer}.")
        row = Text.assemble("  ", level(tool.risk, 13), level(decision.action, 8), printable(tool.name).ljust(width))
        if brief and reasons:
            yield Text.assemble(row, (f"  {printable(reasons[0])}", "dim"), overflow="ellipsis")
        else:
            yield from (row, *(_prose(reason, "dim", indent=6) for reason in reasons))


def _findings(view: ReportView, limit: int | None) -> Iterator[Text]:
    folded = view.folded_findings
    yield from finding_lines(folded[:limit], _BRIEF_PLACES if limit else None)
    if hidden := len(folded) - len(folded[:limit]):
        yield _prose(f"and {hidden:,} more; see --json")
    if omitted := view.judgement.report.omitted_findings:
        yield _prose(f"{omitted:,} more findings are not stored.")


def _unseen(view: ReportView) -> Iterator[Text]:
    causes = view.judgement.not_runnable
    for cause in dict.fromkeys(causes.values()):
        yield _prose(f"{', '.join(layer for layer in causes if causes[layer] == cause)}: {cause}", "yellow")


def _policy(view: ReportView) -> Iterator[Text]:
    if view.decisions.refusal:
        yield Text.assemble(("  deny everything", "red"), f". {printable(view.decisions.refusal)}.")
        return
    for action, meaning in _MEANINGS.items():
        if count := view.action_counts[action]:
            yield Text.assemble("  ", level(action), ":".ljust(8 - len(action)), f"{count} tool(s) ({meaning})")
    unknown = view.decision_for(None)
    yield Text.assemble("  Any other tool: ", level(unknown.action), f", because {unknown.why}" if unknown.why else "")


def _drift(view: ReportView) -> Iterator[Text]:
    if drift := view.judgement.drift:
        yield _prose(drift.describe())
        yield from map(Text, approval_lines(drift, view.judgement.approvable))


def _waivers(view: ReportView, limit: int | None) -> Iterator[Text]:
    """Yield a waiver for each failure, indented to paste under `spec`."""
    waivers = [
        Text(f"    - {_as_yaml(waiver)}  # {printable(judged.finding.place, 80)}")
        for judged in view.judgement.findings[:limit]
        if judged.fails and (waiver := view.suggested_waiver(judged))
    ]
    if waivers:
        # A second `waivers:` would be refused here, and would drop the first elsewhere.
        yield Text("  # Add to your waivers:" if view.judgement.settings.waivers else "  waivers:")
        yield Text("    # Give each a reason.")
        yield from waivers


def _as_yaml(waiver: dict[str, str]) -> str:
    return yaml.safe_dump(waiver, default_flow_style=True, default_style='"', sort_keys=False, width=2**30).strip()
