"""Compare two texts word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal

Change = Literal["same", "removed", "added"]

_WORDS = re.compile(r"\s*+(?:\w++|[^\w\s])|\s++")
# difflib can take cubic time, so a longer stretch is shown as removed and added whole.
MAX_WORDS = 500


def word_diff(old: str, new: str) -> list[tuple[Change, str]]:
    """Return pieces of which the same and removed ones join to `old`, and the same and added ones to `new`."""
    before, after = _WORDS.findall(old), _WORDS.findall(new)
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    pieces: list[tuple[Change, str]] = [
        ("same", "".join(before[:start])),
        *_compare(before[start : len(before) - end], after[start : len(after) - end]),
        ("same", "".join(before[len(before) - end :])),
    ]
    return [(change, text) for change, text in pieces if text]


def _shared_start(old: list[str], new: list[str]) -> int:
    shorter = min(len(old), len(new))
    return next((index for index in range(shorter) if old[index] != new[index]), shorter)


def _compare(old: list[str], new: list[str]) -> Iterator[tuple[Change, str]]:
    if max(len(old), len(new)) > MAX_WORDS:
        yield from (("removed", "".join(old)), ("added", "".join(new)))
        return
    for operation, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        before, after = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        # A word carries the space before it, which is not part of the change.
        shared = len(before) if operation == "equal" else int(before[:1] == after[:1] == " ")
        yield from (("same", before[:shared]), ("removed", before[shared:]), ("added", after[shared:]))
