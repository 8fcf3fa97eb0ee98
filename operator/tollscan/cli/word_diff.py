"""Comparing two texts word by word, within a budget of work."""

import re
from collections.abc import Iterator
from difflib import Match, SequenceMatcher
from typing import Literal

Span = tuple[Literal["same", "removed", "added"], str]

_WORDS = re.compile(r"\s*+(?:\w++|[^\w\s])|\s++")
_MAX_CHARACTERS = 200_000
_STEPS_FOR_ONE_TEXT = 2_000_000
_STEPS_IN_ALL = 10_000_000
_LONGEST_WORD = 80


class _BudgetedMatcher(SequenceMatcher[str]):
    """difflib can take cubic time. Past its budget this finds no more matches, which is coarser but still true."""

    b2j: dict[str, list[int]]

    def __init__(self, old: list[str], new: list[str], steps: int) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._costs = [1 + len(self.b2j.get(word, ())) for word in old]
        self.steps = steps

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        cost = sum(self._costs[alo:ahi])
        if cost > self.steps:
            return Match(alo, blo, 0)
        self.steps -= cost
        return super().find_longest_match(alo, ahi, blo, bhi)


class WordDiffer:
    """One budget covers all the texts of a diff, so that many hard ones cannot add up."""

    def __init__(self, steps: int = _STEPS_IN_ALL) -> None:
        self.steps = steps

    def spans(self, old: str, new: str) -> list[Span]:
        """The same and removed spans join to `old`, and the same and added ones to `new`."""
        start = _shared_words(old, new)
        end = _shared_words(old[start:][::-1], new[start:][::-1])
        middle = self._compare(old[start : len(old) - end], new[start : len(new) - end])
        spans: list[Span] = [("same", old[:start]), *middle, ("same", old[len(old) - end :])]
        return [(kind, text) for kind, text in spans if text]

    def _compare(self, old: str, new: str) -> Iterator[Span]:
        if not (old and new) or len(old) + len(new) > min(_MAX_CHARACTERS, self.steps // 4):
            yield from (("removed", old), ("added", new))
            return
        old_words, new_words = _WORDS.findall(old), _WORDS.findall(new)
        allowance = min(self.steps, _STEPS_FOR_ONE_TEXT)
        matcher = _BudgetedMatcher(old_words, new_words, allowance)
        opcodes = matcher.get_opcodes()
        self.steps -= allowance - matcher.steps
        for operation, old_start, old_end, new_start, new_end in opcodes:
            before, after = "".join(old_words[old_start:old_end]), "".join(new_words[new_start:new_end])
            shared = len(before) if operation == "equal" else int(before[:1] == after[:1] == " ")
            yield from (("same", before[:shared]), ("removed", before[shared:]), ("added", after[shared:]))


def _shared_words(old: str, new: str) -> int:
    """The length of the common start, less any word that it would cut in two."""
    low, high = 0, min(len(old), len(new))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if old[low:middle] == new[low:middle] else (low, middle - 1)
    if old[low : low + 1].isalnum() or new[low : low + 1].isalnum():
        limit = max(0, low - _LONGEST_WORD)
        while low > limit and old[low - 1].isalnum():
            low -= 1
    return low
