"""Making a report smaller without changing any rating, hash of a tool, or verdict."""

from collections.abc import Collection, Iterator
from itertools import groupby

from tollscan.api.digests import digest_json
from tollscan.model.printable import printable
from tollscan.model.report import Entry, Report

# More than a spec's 256 waivers can cover, at two findings each, so a cut can never leave only waived failures.
KEPT_FINDINGS = 520
_FOLDED = "(all)"
_FEWEST_TO_FOLD = 100


def without_text(entries: tuple[Entry, ...], keep: Collection[str] = ()) -> tuple[Entry, ...]:
    return tuple(
        entry if entry.text is None or entry.key in keep else entry.model_copy(update={"text": None})
        for entry in entries
    )


def folded_kinds(entries: tuple[Entry, ...]) -> set[str]:
    return {entry.kind for entry in entries if entry.name == _FOLDED and entry.text is None and entry.kind != "tool"}


def folded(entries: tuple[Entry, ...], kinds: Collection[str] | None = None) -> tuple[Entry, ...]:
    """One entry for all of each of `kinds`. Default: the numerous kinds but tools, of which there can be any number."""
    result: list[Entry] = []
    for kind, group in groupby(sorted(entries, key=lambda entry: entry.kind), key=lambda entry: entry.kind):
        members = tuple(group)
        chosen = kind != "tool" and len(members) >= _FEWEST_TO_FOLD if kinds is None else kind in kinds
        if chosen and not (len(members) == 1 and folded_kinds(members)):
            result.append(Entry(kind=kind, name=_FOLDED, hash=digest_json([[one.name, one.hash] for one in members])))
        else:
            result += members
    return tuple(result)


def noting(report: Report, what: str, **changes: object) -> Report:
    """`report` with `changes`, saying that it lacks `what`."""
    omitted = report.omitted if what in report.omitted else (*report.omitted, what)
    return report.model_copy(update=changes | {"omitted": omitted})


def smaller_reports(report: Report, drifted: Collection[str] = ()) -> Iterator[Report]:
    """`report`, then ever smaller ones that say what they lack. The text of `drifted` entries goes last."""
    yield report
    yield (report := noting(report, "the text of the surface", entries=without_text(report.entries, keep=drifted)))
    if len(report.findings) > KEPT_FINDINGS:
        yield (report := _with_worst_findings(report))
    tools = tuple(tool.model_copy(update={"reasons": ()}) for tool in report.tools)
    yield (report := noting(report, "the reasons for ratings", tools=tools, entries=without_text(report.entries)))
    if len(entries := folded(report.entries)) < len(report.entries):
        yield (report := noting(report, "the names of prompts and resources", entries=entries))
    if report.findings:
        findings = tuple(
            finding.model_copy(update={"message": finding.check_id, "place": printable(finding.place, 40)})
            for finding in report.findings
        )
        yield noting(report, "the messages of findings", findings=findings)


def _with_worst_findings(report: Report) -> Report:
    kept, cut = report.findings[:KEPT_FINDINGS], report.findings[KEPT_FINDINGS:]
    # Otherwise a layer whose failures were all cut would be signed as PASS.
    unlisted = {finding.layer: "Failing findings were cut to fit." for finding in cut if finding.severity.fails}
    equivalent_ids = {each.id: report.equivalent_ids[each.id] for each in kept if each.id in report.equivalent_ids}
    return noting(
        report,
        f"all but the {KEPT_FINDINGS} worst findings",
        findings=kept,
        equivalent_ids=equivalent_ids,
        omitted_findings=report.omitted_findings + len(cut),
        not_runnable=unlisted | report.not_runnable,
    )
