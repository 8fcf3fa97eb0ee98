"""Sum up several servers: a row for each, and one verdict."""

from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from tollscan.api.levels import Verdict
from tollscan.cli.render.view import MissingReport, ReportView
from tollscan.cli.terminal import level, table_lines
from tollscan.model.printable import printable

HEADER = ("Server", "Verdict", "Risk", "Tools", "Findings", "Cause")
_NOT_SCANNED = "not scanned"
_WORST_FIRST = (_NOT_SCANNED, Verdict.FAIL, Verdict.DEGRADED, Verdict.PASS)


def overview_rows(views: Sequence[ReportView | MissingReport]) -> list[tuple[str, ...]]:
    """Return the cells under `HEADER`, worst first."""
    return sorted(map(_row, views), key=lambda row: _WORST_FIRST.index(row[1]))


def overall_verdict(views: Sequence[ReportView | MissingReport]) -> tuple[str, str]:
    """Return the worst verdict, and how many servers have each. There is none unless all were scanned."""
    counts = Counter(row[1] for row in overview_rows(views))
    verdict = "none" if _NOT_SCANNED in counts else next(iter(counts))
    return verdict, ", ".join(f"{count:,} {word}" for word, count in counts.items())


def overview_lines(views: Sequence[ReportView | MissingReport]) -> Iterator[Text]:
    verdict, counts = overall_verdict(views)
    yield from table_lines(HEADER, overview_rows(views), coloured=("Verdict", "Risk"))
    yield Text()
    yield Text.assemble("Overall verdict: ", level(verdict), f" ({counts})")


def _row(view: ReportView | MissingReport) -> tuple[str, ...]:
    name = printable(view.origin.full_name, 80)
    if isinstance(view, MissingReport):
        return name, _NOT_SCANNED, "-", "-", "-", view.reason
    judgement, report = view.judgement, view.judgement.report
    failed = dict.fromkeys(judged.finding.check_id for judged in judgement.findings if judged.fails)
    cause = printable(", ".join(failed) or next(iter(judgement.not_runnable.values()), ""), 80)
    return name, judgement.verdict, report.overall_risk, f"{len(report.tools):,}", f"{view.findings_count:,}", cause
