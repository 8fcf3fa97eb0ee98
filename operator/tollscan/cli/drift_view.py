"""Showing how a surface differs from the approved one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from tollscan.analysis.identity import compact
from tollscan.cli.paint import Paint
from tollscan.cli.word_diff import Span, WordDiffer
from tollscan.model.printable import printable
from tollscan.model.report import Entry, Report
from tollscan.verdict.drift import Baseline, Drift

_CONTEXT_CHARACTERS = 200
_MARKS = {"removed": ("[-", "-]"), "added": ("{+", "+}")}
_INSIDE_A_MARK = re.compile(r"(?<=\[)(?=-)|(?<=-)(?=\])|(?<=\{)(?=\+)|(?<=\+)(?=\})")
_NOT_STORED = "(its text was cut to fit a ConfigMap)"
_ABSENT: Any = object()


def diff_lines(
    baseline: Baseline, report: Report, drift: Drift | None, approvable: bool, paint: Paint
) -> Iterator[str]:
    for cause in dict.fromkeys(report.not_runnable.values()):
        yield paint(f"! The current scan is incomplete: {printable(cause)}", "yellow")
    if drift is None:
        yield f"No drift. The fingerprint is {printable(report.fingerprint)}"
        return
    if drift.no_baseline:
        yield paint(f"! There is nothing to compare with: {drift.no_baseline}. This is the whole surface.", "yellow")
        yield ""
    view = _View(paint)
    approved = {entry.key: entry for entry in baseline.entries or ()}
    for entry in drift.changed:
        yield from view.entry("changed", entry.key, approved.get(entry.key), entry)
    for entry in report.entries if drift.no_baseline else drift.added:
        yield from view.entry("added", entry.key, None, entry)
    for entry in drift.removed:
        yield from view.entry("removed", entry.key, entry, None)
    if not drift.no_baseline:
        yield f"{len(drift.changed):,} changed, {len(drift.added):,} added, {len(drift.removed):,} removed."
    yield from approval_lines(drift, approvable)


def approval_lines(drift: Drift, approvable: bool) -> Iterator[str]:
    """Say how to approve a drifted surface, unless approving it would make a bad surface the baseline."""
    if not approvable:
        yield "Do not approve this surface: its scan fails or is incomplete. Fix or revert the server first."
        return
    yield "To approve this surface, set in the McpServer's spec:"
    yield f"  approvedFingerprint: {printable(drift.fingerprint)}"


class _View:
    def __init__(self, paint: Paint) -> None:
        self._paint = paint
        self._differ = WordDiffer()
        self._lines: list[str] = []

    def entry(self, verb: str, key: str, old: Entry | None, new: Entry | None) -> list[str]:
        self._lines = [self._paint(f"{verb} {printable(key)}", "bold")]
        before, after = (_ABSENT if side is None or side.text is None else json.loads(side.text) for side in (old, new))
        if before is _ABSENT and after is _ABSENT:
            self._lines.append(f"  {_NOT_STORED}")
        elif verb == "changed" and (before is _ABSENT or after is _ABSENT):
            self._lines.append(
                f"  (the {'approved' if before is _ABSENT else 'current'} text was cut to fit a ConfigMap)"
            )
        self._compare(None, before, after, 0)
        return [*self._lines, ""]

    def _compare(self, key: str | None, old: Any, new: Any, depth: int) -> None:
        """Adds lines for what differs, as a tree, so that each key is written once however much lies under it."""
        indent = "  " * max(depth, 1)
        children = _children(old, new)
        if children is None and _leaf(old) == _leaf(new):
            return
        label = ""
        if key is not None:
            label = self._mark(("added" if old is _ABSENT else "removed" if new is _ABSENT else "same", key)) + ":"
        if children is None:
            self._lines.append(f"{indent}{label}{label and ' '}{self._words(_leaf(old), _leaf(new))}")
            return
        start = len(self._lines)
        for child in children:
            self._compare(*child, depth + 1)
        if label and len(self._lines) > start:
            self._lines.insert(start, indent + label)

    def _words(self, old: str, new: str) -> str:
        return "".join(
            self._mark((kind, _shortened(text) if kind == "same" else text))
            for kind, text in self._differ.spans(old, new)
        )

    def _mark(self, span: Span) -> str:
        kind, text = span[0], printable(span[1])
        if self._paint.enabled:
            return self._paint(text, None if kind == "same" else kind)
        # Otherwise added text could close its own mark and pass for approved text.
        opening, closing = _MARKS.get(kind, ("", ""))
        return opening + _INSIDE_A_MARK.sub(r"\\", text) + closing


def _children(old: Any, new: Any) -> list[tuple[str, Any, Any]] | None:
    """The members of two containers of one type, side by side. None for values that are compared as text."""
    before: dict[Any, Any]
    after: dict[Any, Any]
    present = [side for side in (old, new) if side is not _ABSENT]
    if all(isinstance(side, dict) for side in present) and any(present):
        before, after = ({} if side is _ABSENT else side for side in (old, new))
    elif all(isinstance(side, list) for side in present) and any(
        isinstance(item, dict) for side in present for item in side
    ):
        before, after = ({} if side is _ABSENT else dict(enumerate(side)) for side in (old, new))
    else:
        return None
    return [(str(key), before.get(key, _ABSENT), after.get(key, _ABSENT)) for key in before | after]


def _leaf(value: Any) -> str:
    if value is _ABSENT:
        return ""
    return f'"{value}"' if isinstance(value, str) else compact(value)


def _shortened(text: str) -> str:
    hidden = len(text) - 2 * _CONTEXT_CHARACTERS
    if hidden < _CONTEXT_CHARACTERS:
        return text
    return f"{text[:_CONTEXT_CHARACTERS]} … {hidden:,} unchanged characters … {text[-_CONTEXT_CHARACTERS:]}"
