"""Write reports and comparisons as GitHub's Markdown, for a comment or a job's summary.

Whatever a server or a manifest said stands in a code span or block, where it cannot link, mention or be markup.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from tollscan.cli.render.changes import change_lines
from tollscan.cli.render.comparison import TOOL_HEADER, Comparison
from tollscan.cli.render.folding import FoldedFinding
from tollscan.cli.render.overview import HEADER, overall_verdict, overview_rows
from tollscan.cli.render.view import MissingReport, ReportView
from tollscan.model.printable import printable
from tollscan.verdict.drift import name_a_few

MARKER = "<!-- tollscan -->"
# GitHub refuses a comment of more than 65,536 characters.
MAX_BYTES = 60_000
_MOST_ROWS = 100
_LEFT_OUT = "**Some parts are left out, to fit a comment. The command's own output has them.**"


def scan_markdown(views: Sequence[ReportView | MissingReport]) -> str:
    """Write the overview, each server and then the changed text. What is left out to fit is the least urgent."""
    verdict, counts = overall_verdict(views)
    blocks = [f"## tollscan: {'no verdict' if verdict == 'none' else verdict}", f"{counts}."]
    blocks.append(_table(HEADER, overview_rows(views), quoted=(0, 5)))
    blocks += ["\n\n".join(_server(view)) for view in sorted(views, key=_urgency, reverse=True)]
    for view in views:
        if isinstance(view, ReportView) and view.comparison and view.comparison.drift:
            blocks.append(_changed_text(view.origin.label, view.comparison, full=False))
    return _document(blocks)


def diff_markdown(comparison: Comparison, approval: Sequence[str], *, full: bool) -> str:
    old, new = comparison.labels
    blocks = [f"## {_code(old)} -> {_code(new)}", *_comparison(comparison)]
    if comparison.drift:
        blocks += [_fenced(approval), _changed_text(new, comparison, full=full)]
    return _document(blocks)


def _urgency(view: ReportView | MissingReport) -> float:
    return view.judgement.verdict.rank if isinstance(view, ReportView) else float("inf")


def _server(view: ReportView | MissingReport) -> Iterator[str]:
    if isinstance(view, MissingReport):
        yield from (f"### {_code(view.origin.label)}: not scanned", _code(view.message))
        yield from (f"- {each.severity}: {_code(f'{each.place}: {each.message}')}" for each in view.findings)
        return
    yield f"### {_code(view.origin.label)}: {view.judgement.verdict}"
    findings, comparison = view.folded_findings, view.comparison
    if comparison:
        yield from _comparison(comparison)
    if comparison and comparison.drift:
        shown = {each.finding.id for folded in comparison.findings["new"] for each in folded.members}
        findings = [each for each in findings if each.first.finding.id not in shown]
    yield from _findings("Other findings" if comparison and comparison.drift else "Findings", findings)
    unseen = (f"Not checked in full: {cause}" for cause in dict.fromkeys(view.judgement.not_runnable.values()))
    yield from (f"- {_code(note)}" for note in (*unseen, *view.notes))
    if not comparison and view.tools:
        rows = [(tool.name, tool.risk, view.decision_for(tool.name).action) for tool in view.tools]
        yield _details(f"{len(rows):,} tool(s)", _table(("Tool", "Rating", "Action"), rows, quoted=(0,)))


def _comparison(comparison: Comparison) -> Iterator[str]:
    summary = f"Verdict of the surface: **{comparison.verdicts}**. Overall risk: **{comparison.overall_risks}**."
    yield f"{summary} {comparison.counts if comparison.drift else 'No drift'}."
    yield from (f"- {_code(warning)}" for warning in comparison.warnings)
    if rows := comparison.tool_rows:
        yield _table(TOOL_HEADER, rows, quoted=(0, 4))
    if names := comparison.reworded:
        yield f"{len(names):,} changed tool(s) keep their rating and action: {_code(name_a_few(names))}"
    if comparison.drift:
        yield from _findings("New findings", comparison.findings["new"])


def _findings(heading: str, findings: Sequence[FoldedFinding]) -> Iterator[str]:
    rows = []
    for folded in findings:
        finding, is_repeated = folded.first.finding, len(folded.members) > 1
        severity = f"{finding.severity}, waived" if folded.first.waiver else finding.severity
        where = f"{folded.where}: {name_a_few(folded.places, 3)}" if is_repeated else folded.where
        rows.append((severity, where, finding.message, finding.check_id if is_repeated else finding.id))
    if rows:
        yield f"**{heading}**\n\n{_table(('Severity', 'Place', 'Finding', 'Id'), rows, quoted=(1, 2, 3))}"


def _changed_text(label: str, comparison: Comparison, *, full: bool) -> str:
    assert comparison.drift
    lines = change_lines(comparison.old_entries, comparison.drift, in_colour=False, full=full)
    return _details("Changed text", f"{_code(label)}\n\n{_fenced(map(str, lines))}")


def _document(blocks: Iterable[str]) -> str:
    kept, room, is_whole = [MARKER], MAX_BYTES, True
    for block in blocks:
        if (size := len(block.encode()) + 2) <= room:
            kept.append(block)
            room -= size
        else:
            is_whole = False
    return "\n\n".join(kept if is_whole else [*kept, _LEFT_OUT]) + "\n"


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], quoted: Sequence[int]) -> str:
    """The columns in `quoted` hold other people's text."""
    body = [[_cell(cell) if at in quoted else cell for at, cell in enumerate(row)] for row in rows[:_MOST_ROWS]]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *body))
    return table + (f"\n\nand {len(rows) - len(body):,} more." if rows[_MOST_ROWS:] else "")


def _cell(text: str) -> str:
    # A bar ends a cell even in a code span, and readers disagree about a backslash before an escaped one.
    return _code(text.replace("\\|", "<U+005C>|")).replace("|", "\\|")


def _code(text: str) -> str:
    text = printable(text, 500).strip()
    ticks = _ticks(text, 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def _fenced(lines: Iterable[str]) -> str:
    text = "\n".join(lines).rstrip()
    return f"{_ticks(text, 3)}text\n{text}\n{_ticks(text, 3)}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _details(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
