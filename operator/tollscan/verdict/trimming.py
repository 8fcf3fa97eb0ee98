"""Making a report smaller without changing any rating, hash of a tool, or verdict."""

from collections.abc import Collection, Iterator
from itertools import groupby

from tollscan.analysis.report import Entry, Report
from tollscan.api.digests import digest_json

# More than a spec can waive, so a cut can never leave only waived failures.
KEPT_FINDINGS = 400
_FOLDED = "(all)"


def without_text(entries: tuple[Entry, ...], keep: Collection[str] = ()) -> tuple[Entry, ...]:
    return tuple(entry if entry.key in keep else entry.model_copy(update={"text": None}) for entry in entries)


def folded(entries: tuple[Entry, ...]) -> tuple[Entry, ...]:
    """Tools as they are, and one entry for all of each other kind, of which there can be any number."""
    result: list[Entry] = []
    for kind, group in groupby(sorted(entries, key=lambda entry: entry.kind), key=lambda entry: entry.kind):
        members = list(group)
        if kind == "tool" or len(members) < 100:
            result += members
        else:
            result.append(Entry(kind=kind, name=_FOLDED, hash=digest_json([member.hash for member in members])))
    return tuple(result)


def smaller_reports(report: Report, drifted: Collection[str] = ()) -> Iterator[Report]:
    """`report`, then ever smaller ones that say what they lack. The text of `drifted` entries goes last."""

    def cut(what: str, **changes: object) -> Report:
        omitted = report.omitted if what in report.omitted else (*report.omitted, what)
        return report.model_copy(update=changes | {"omitted": omitted})

    yield report
    yield (report := cut("the text of the surface", entries=without_text(report.entries, keep=drifted)))
    if (excess := len(report.findings) - KEPT_FINDINGS) > 0:
        kept, omitted = report.findings[:KEPT_FINDINGS], report.omitted_findings + excess
        yield (report := cut(f"all but the {KEPT_FINDINGS} worst findings", findings=kept, omitted_findings=omitted))
    tools = tuple(tool.model_copy(update={"reasons": ()}) for tool in report.tools)
    yield (report := cut("the reasons for ratings", tools=tools, entries=without_text(report.entries)))
    yield cut("the names of prompts and resources", entries=folded(report.entries))
