"""Show how a surface differs from the approved one."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from rich.text import Text

from tollscan.analysis.json_values import compact
from tollscan.cli.render.word_diff import Change, word_diff
from tollscan.model.printable import printable
from tollscan.model.report import Entry
from tollscan.verdict.drift import Drift, name_a_few

_CONTEXT_CHARACTERS = 200
_FEWEST_TO_FOLD = 3
_MARKS = {"removed": ("[-", "-]"), "added": ("{+", "+}")}
_STYLES = {"same": "", "removed": "strike red", "added": "underline green"}
_INSIDE_A_MARK = re.compile(r"(?<=\[)(?=-)|(?<=-)(?=\])|(?<=\{)(?=\+)|(?<=\+)(?=\})")
_ABSENT: Any = object()


class _Leaf(NamedTuple):
    """A value that differs, with the keys that lead to it and how each of those changed."""

    path: tuple[tuple[Change, str], ...]
    pieces: tuple[tuple[Change, str], ...]
    old: Any
    new: Any

    @property
    def edit(self) -> object:
        """The same for one edit in different texts."""
        return self.path, tuple(piece for piece in self.pieces if piece[0] != "same")


class _EntryChange(NamedTuple):
    verb: str
    key: str
    leaves: list[_Leaf]
    note: str | None


def change_lines(approved: Iterable[Entry], drift: Drift, *, in_colour: bool, full: bool) -> Iterator[Text | str]:
    """Yield the differences, entry by entry. Without colour, changed words are put between marks.

    Unless `full`, an edit that many entries share is shown once, after the others, and a removed entry is only named.
    """
    changes = list(_entry_changes(approved, drift))
    sharers: dict[object, dict[str, _Leaf]] = defaultdict(dict)
    for change in changes:
        for leaf in change.leaves if change.verb == "changed" and not full else ():
            sharers[leaf.edit][change.key] = leaf
    repeated = {edit: leaves for edit, leaves in sharers.items() if len(leaves) >= _FEWEST_TO_FOLD}
    for verb, key, leaves, note in changes:
        own = [leaf for leaf in leaves if verb != "changed" or leaf.edit not in repeated]
        if (own or note or not leaves) and (full or verb != "removed"):
            yield Text(f"{verb} {printable(key)}", "bold")
            if note:
                yield f"  ({note})"
            yield from (*_tree(own, in_colour), Text())
    by_entries: dict[tuple[str, ...], list[_Leaf]] = defaultdict(list)
    for shared in repeated.values():
        by_entries[tuple(shared)].append(_in_common(list(shared.values())))
    for keys, leaves in by_entries.items():
        yield Text(f"changed alike in {len(keys):,}: {name_a_few(list(keys), 3)}", "bold")
        yield from (*_tree(leaves, in_colour), Text())
    if drift.removed and not full:
        yield from (*(Text(f"removed {printable(entry.key)}", "bold") for entry in drift.removed), Text())


def changed_values(approved: Iterable[Entry], drift: Drift) -> Iterator[dict[str, Any]]:
    """Yield each entry's differences as JSON. A value that one side lacks has no `before` or no `after`."""
    for verb, key, leaves, note in _entry_changes(approved, drift):
        values = [
            {"path": [name for _, name in leaf.path]}
            | {side: value for side, value in (("before", leaf.old), ("after", leaf.new)) if value is not _ABSENT}
            for leaf in leaves
        ]
        yield {"entry": key, "change": verb, "values": values, "note": note}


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
    return [heading, *_tree(_leaves((), _ABSENT if old is None else old, new), in_colour), ""]


def _entry_changes(approved: Iterable[Entry], drift: Drift) -> Iterator[_EntryChange]:
    by_key = {entry.key: entry for entry in approved}
    yield from (_entry_change("changed", entry.key, by_key.get(entry.key), entry) for entry in drift.changed)
    yield from (_entry_change("added", entry.key, None, entry) for entry in drift.added)
    yield from (_entry_change("removed", entry.key, entry, None) for entry in drift.removed)


def _entry_change(verb: str, key: str, old: Entry | None, new: Entry | None) -> _EntryChange:
    before, after = (_ABSENT if side is None or side.text is None else json.loads(side.text) for side in (old, new))
    note = None
    if before is _ABSENT and after is _ABSENT:
        note = "its text was cut to fit a ConfigMap"
    elif verb == "changed" and (before is _ABSENT or after is _ABSENT):
        note = f"the {'approved' if before is _ABSENT else 'current'} text was cut to fit a ConfigMap"
    return _EntryChange(verb, key, list(_leaves((), before, after)), note)


def _leaves(path: tuple[tuple[Change, str], ...], old: Any, new: Any) -> Iterator[_Leaf]:
    if (children := _children(old, new)) is not None:
        for key, before, after in children:
            change: Change = "added" if before is _ABSENT else "removed" if after is _ABSENT else "same"
            yield from _leaves((*path, (change, key)), before, after)
    elif _as_text(old) != _as_text(new):
        yield _Leaf(path, tuple(word_diff(_as_text(old), _as_text(new))), old, new)


def _in_common(leaves: list[_Leaf]) -> _Leaf:
    """Return one edit of many texts. If they differ around it, that part is left out."""
    first = leaves[0]
    if all(leaf.pieces == first.pieces for leaf in leaves):
        return first
    return first._replace(pieces=tuple((change, " … " if change == "same" else text) for change, text in first.pieces))


def _tree(leaves: Iterable[_Leaf], in_colour: bool) -> Iterator[Text]:
    """Write each key once, however much lies under it."""
    previous: tuple[tuple[Change, str], ...] = ()
    for path, pieces, _, _ in leaves:
        labels = [Text.assemble("  " * depth, _marked(*key, in_colour), ":") for depth, key in enumerate(path, 1)]
        yield from (label for depth, label in enumerate(labels[:-1], 1) if path[:depth] != previous[:depth])
        words = (_marked(change, _shortened(text) if change == "same" else text, in_colour) for change, text in pieces)
        yield Text.assemble(labels[-1] if labels else " ", " ", *words)
        previous = path


def _marked(change: Change, text: str, in_colour: bool) -> Text:
    text = printable(text)
    if in_colour:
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


def _as_text(value: Any) -> str:
    if value is _ABSENT:
        return ""
    return f'"{value}"' if isinstance(value, str) else compact(value)


def _shortened(text: str) -> str:
    hidden = len(text) - 2 * _CONTEXT_CHARACTERS
    if hidden < _CONTEXT_CHARACTERS:
        return text
    return f"{text[:_CONTEXT_CHARACTERS]} … {hidden:,} unchanged characters … {text[-_CONTEXT_CHARACTERS:]}"
