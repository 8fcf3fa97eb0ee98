"""Show how a surface differs from the approved one."""

import json
import re
from collections.abc import Iterator
from typing import Any

from rich.text import Text

from tollscan.analysis.json_values import compact
from tollscan.cli.word_diff import Change, word_diff
from tollscan.model.printable import printable
from tollscan.model.report import Entry
from tollscan.verdict.drift import Baseline, Drift
from tollscan.verdict.judgement import Judgement

_CONTEXT_CHARACTERS = 200
_MARKS = {"removed": ("[-", "-]"), "added": ("{+", "+}")}
_STYLES = {"same": "", "removed": "strike red", "added": "underline green"}
_INSIDE_A_MARK = re.compile(r"(?<=\[)(?=-)|(?<=-)(?=\])|(?<=\{)(?=\+)|(?<=\+)(?=\})")
_ABSENT: Any = object()


def diff_lines(baseline: Baseline, judgement: Judgement, *, in_colour: bool) -> Iterator[Text | str]:
    """Yield the differences, entry by entry. Without colour, changed words are put between marks."""
    report, drift = judgement.report, judgement.drift
    for cause in dict.fromkeys(report.not_runnable.values()):
        yield Text(f"! The current scan is incomplete: {printable(cause)}", "yellow")
    if drift is None:
        yield f"No drift. The fingerprint is {printable(report.fingerprint)}"
        return
    if drift.no_baseline:
        yield Text(f"! There is nothing to compare with: {drift.no_baseline}. This is the whole surface.", "yellow")
        yield ""
    view = _EntryDiff(in_colour)
    approved = {entry.key: entry for entry in baseline.entries or ()}
    for entry in drift.changed:
        yield from view.lines("changed", entry.key, approved.get(entry.key), entry)
    for entry in report.entries if drift.no_baseline else drift.added:
        yield from view.lines("added", entry.key, None, entry)
    for entry in drift.removed:
        yield from view.lines("removed", entry.key, entry, None)
    if not drift.no_baseline:
        yield f"{len(drift.changed):,} changed, {len(drift.added):,} added, {len(drift.removed):,} removed."
    yield from approval_lines(drift, judgement.approvable)


def approval_lines(drift: Drift, approvable: bool) -> Iterator[str]:
    """Say how to approve a drifted surface, unless approving it would make a bad surface the baseline."""
    if not approvable:
        yield "Do not approve this surface: its scan fails or is incomplete. Fix or revert the server first."
        return
    yield "To approve this surface, set in the McpServer's spec:"
    yield f"  approvedFingerprint: {printable(drift.fingerprint)}"


def value_diff_lines(key: str, old: Any, new: Any, *, in_colour: bool) -> list[Text | str]:
    """Show how one JSON value changed. `old` is None for one that was added."""
    heading = Text(f"{'added' if old is None else 'changed'} {printable(key)}", "bold")
    return [heading, *_EntryDiff(in_colour).tree(None, _ABSENT if old is None else old, new, 0), ""]


class _EntryDiff:
    def __init__(self, in_colour: bool) -> None:
        self._in_colour = in_colour

    def lines(self, verb: str, key: str, old: Entry | None, new: Entry | None) -> Iterator[Text | str]:
        yield Text(f"{verb} {printable(key)}", "bold")
        before, after = (_ABSENT if side is None or side.text is None else json.loads(side.text) for side in (old, new))
        if before is _ABSENT and after is _ABSENT:
            yield "  (its text was cut to fit a ConfigMap)"
        elif verb == "changed" and (before is _ABSENT or after is _ABSENT):
            yield f"  (the {'approved' if before is _ABSENT else 'current'} text was cut to fit a ConfigMap)"
        yield from self.tree(None, before, after, 0)
        yield ""

    def tree(self, key: str | None, old: Any, new: Any, depth: int) -> list[Text]:
        """Return what differs as a tree, so that each key is written once however much lies under it."""
        label = Text("  " * max(depth, 1))
        if key is not None:
            label += self._marked("added" if old is _ABSENT else "removed" if new is _ABSENT else "same", key) + ":"
        children = _children(old, new)
        if children is not None:
            lines = [line for child in children for line in self.tree(*child, depth + 1)]
            return [label, *lines] if lines and key is not None else lines
        if _leaf(old) == _leaf(new):
            return []
        pieces = word_diff(_leaf(old), _leaf(new))
        words = (self._marked(change, _shortened(text) if change == "same" else text) for change, text in pieces)
        return [Text.assemble(label, "" if key is None else " ", *words)]

    def _marked(self, change: Change, text: str) -> Text:
        text = printable(text)
        if self._in_colour:
            return Text.assemble((text, _STYLES[change]))
        # Otherwise added text could close its own mark and pass for approved text.
        opening, closing = _MARKS.get(change, ("", ""))
        return Text(opening + _INSIDE_A_MARK.sub(r"\\", text) + closing)


def _children(old: Any, new: Any) -> list[tuple[str, Any, Any]] | None:
    """Pair the members of two containers of one type. Return None for values that are compared as text."""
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
