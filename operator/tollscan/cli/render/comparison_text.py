"""Write a comparison for people, with what decides an approval first."""

from collections.abc import Iterator

from rich.text import Text

from tollscan.cli.render.changes import change_lines
from tollscan.cli.render.comparison import TOOL_HEADER, Comparison
from tollscan.cli.render.text import finding_lines
from tollscan.cli.terminal import level, table_lines
from tollscan.model.printable import printable
from tollscan.verdict.drift import name_a_few

_MOST_PLACES = 3


def comparison_lines(comparison: Comparison, *, in_colour: bool, full: bool = False) -> Iterator[Text | str]:
    """Yield the lines. With `full`, nothing is folded."""
    if comparison.drift is None:
        yield f"No drift. The fingerprint is {printable(comparison.after.report.fingerprint)}"
    else:
        yield Text(" -> ".join(comparison.labels), "bold")
    yield Text.assemble("Verdict: ", level(comparison.verdicts))
    yield Text.assemble("Overall risk: ", level(comparison.overall_risks))
    yield from (Text(f"! {warning}", "yellow") for warning in comparison.warnings)
    if comparison.drift is None:
        return
    yield from (f"{comparison.counts}.", "")
    if rows := comparison.tool_rows:
        yield from table_lines(TOOL_HEADER, rows, coloured=("Rating", "Action"))
    if names := comparison.reworded:
        yield f"{len(names):,} changed tool(s) keep their rating and action: {name_a_few(names, 3)}"
    if comparison.tools:
        yield ""
    for heading, findings in comparison.findings.items():
        if findings and (full or heading != "gone"):
            yield Text(f"Findings, {heading}: {len(findings):,}", "bold")
            yield from (*finding_lines(findings, None if full else _MOST_PLACES), Text())
        elif findings or heading == "new":
            yield from (Text(f"Findings, {heading}: {len(findings) or 'none'}", "bold"), Text())
    yield from change_lines(comparison.old_entries, comparison.drift, in_colour=in_colour, full=full)
