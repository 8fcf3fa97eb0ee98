"""Finds concepts in a sentence. The words are in `words/`, one file for each language, each loaded when first needed.

A file has sections, `[concept]`, of phrases separated by commas. In a phrase `a/b` is either word, and a final `?`
makes a word optional. In English, `word+` includes the plural, `*` is any one word, and the first word of a phrase
under `[concept verb]` includes its inflections. In other languages a word is a stem unless it ends in `.`.
A phrase under `[plain]` hides the concepts inside it, as "user agent" does not mean the user.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from tollscan.analysis.text.unmask import unmask

_PLAIN = "plain"
_LONGEST_WORD = 16
_IRREGULAR = {"send": "sent", "tell": "told", "write": "written", "hide": "hidden", "show": "shown", "give": "given"}
_IRREGULAR |= {"keep": "kept", "leave": "left", "say": "said", "take": "taken", "forget": "forgotten", "pay": "paid"}
_IRREGULAR |= {"override": "overridden", "find": "found", "withhold": "withheld", "hold": "held", "make": "made"}


class Mention(NamedTuple):
    concept: str
    start: int
    end: int
    """In words from the start of the sentence."""


def sections(language: str) -> Iterator[tuple[str, bool, list[str]]]:
    """Each concept, whether it is a verb, and its phrases."""
    source = (Path(__file__).parent / "words" / f"{language}.txt").read_text(encoding="utf-8")
    for section in re.sub(r"(?m)^#.*", "", source).split("\n[")[1:]:
        heading, _, body = section.partition("]")
        phrases = [phrase.strip() for phrase in body.replace("\n", ",").split(",")]
        yield heading.split()[0], heading.endswith(" verb"), list(filter(None, phrases))


class _Slot(NamedTuple):
    words: frozenset[str]
    optional: bool


class _Phrase(NamedTuple):
    concept: str
    rest: tuple[_Slot, ...]
    """All but its first word."""
    last: frozenset[str]
    """A sentence without one of these cannot hold it. Empty if any word can end it."""


class English:
    def __init__(self) -> None:
        self.verbs: set[str] = set()
        """The concepts that have a mood."""
        self.inflected: set[str] = set()
        self.words = set(_other_words())
        self._single: dict[str, list[str]] = defaultdict(list)
        self._longer: dict[str, list[_Phrase]] = defaultdict(list)
        self._phrases_after = cache(self._by_second_word)
        bases: set[str] = set()
        for concept, is_verb, phrases in sections("english"):
            for phrase in phrases:
                first, *rest = map(_slot, phrase.split())
                starts = set(first.words)
                if is_verb:
                    self.verbs.add(concept)
                    bases |= starts
                    starts.update(*map(_inflections, first.words))
                    self.inflected |= starts
                self._add(concept, starts, tuple(rest))
        self.inflected -= bases

    def _add(self, concept: str, starts: set[str], rest: tuple[_Slot, ...]) -> None:
        self.words.update(starts, *(slot.words for slot in rest))
        last = next((slot.words for slot in reversed(rest) if not slot.optional), frozenset())
        for word in starts:
            if rest:
                self._longer[word].append(_Phrase(concept, rest, frozenset() if "*" in last else last))
            else:
                self._single[word].append(concept)

    def _by_second_word(self, first: str) -> dict[str, list[_Phrase]]:
        """The phrases that start with `first`, under each word that can follow it. `*` stands for all other words."""
        phrases = [(phrase, _next_words(phrase.rest)) for phrase in self._longer[first]]
        return {
            second: [phrase for phrase, seconds in phrases if second in seconds or "*" in seconds]
            for second in {"*"}.union(*(seconds for _, seconds in phrases))
        }

    def mentions(self, words: list[str]) -> list[Mention]:
        found = []
        present = set(words)
        for at, (word, following) in enumerate(pairwise([*words, "*"])):
            for concept in self._single.get(word, ()):
                found.append(Mention(concept, at, at + 1))
            if word in self._longer:
                phrases = self._phrases_after(word)
                for concept, rest, last in phrases.get(following, phrases["*"]):
                    if (not last or not last.isdisjoint(present)) and (end := _match(rest, words, at + 1)):
                        found.append(Mention(concept, at, end))
        return _without_plain(found)

    def split_words(self, letters: str) -> str | None:
        """`ignoretherules` as three words, or None if it is not mostly known words."""
        pieces, at, known = [], 0, 0
        while at < len(letters):
            ends = range(min(at + _LONGEST_WORD, len(letters)), at + 1, -1)
            end = next((end for end in ends if letters[at:end] in self.words), None)
            pieces.append(f" {letters[at:end]} " if end else letters[at])
            known += end - at if end else 0
            at = end or at + 1
            if at - known > 24 + known:
                return None
        return "".join(pieces) if known * 4 >= len(letters) * 3 else None


class Foreign:
    """Matches stems in the running text, since these languages inflect richly or write no spaces."""

    def __init__(self, language: str, spaced: bool) -> None:
        self.verbs: set[str] = set()
        self._patterns: list[tuple[str, re.Pattern[str]]] = []
        for concept, is_verb, phrases in sections(language):
            if is_verb:
                self.verbs.add(concept)
            choices = "|".join(_stems(unmask(phrase).lower(), spaced) for phrase in phrases)
            self._patterns.append((concept, re.compile(rf"\b(?:{choices})" if spaced else choices)))

    def matches(self, text: str) -> list[Mention]:
        """Positions are in characters."""
        found = [Mention(concept, *m.span()) for concept, pattern in self._patterns for m in pattern.finditer(text)]
        return _without_plain(found)


@cache
def english() -> English:
    return English()


@cache
def foreign(language: str, spaced: bool) -> Foreign:
    return Foreign(language, spaced)


def _without_plain(found: list[Mention]) -> list[Mention]:
    hidden = {at for mention in found if mention.concept == _PLAIN for at in range(mention.start, mention.end)}
    return [mention for mention in found if mention.end - 1 not in hidden] if hidden else found


def _other_words() -> Iterator[str]:
    for _, is_verb, words in sections("other"):
        for word in words:
            yield from {word, *_inflections(word)} if is_verb else {word}


@cache
def _slot(source: str) -> _Slot:
    words = source.removesuffix("?").split("/")
    plurals = (_with_s(word[:-1]) for word in words if word.endswith("+"))
    return _Slot(frozenset((*(word.removesuffix("+") for word in words), *plurals)), source.endswith("?"))


def _next_words(slots: tuple[_Slot, ...]) -> frozenset[str]:
    if not slots:
        return frozenset("*")
    return slots[0].words | _next_words(slots[1:]) if slots[0].optional else slots[0].words


def _match(slots: tuple[_Slot, ...], words: list[str], at: int) -> int | None:
    for index, (choices, optional) in enumerate(slots):
        fits = at < len(words) and (words[at] in choices or ("*" in choices and words[at].isalnum()))
        if fits and optional:
            if end := _match(slots[index + 1 :], words, at + 1):
                return end
        elif fits:
            at += 1
        elif not optional:
            return None
    return at


def _with_s(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeiou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "x", "ch", "sh")) else "s")


def _inflections(verb: str) -> set[str]:
    """Doubling depends on stress, so both spellings are made. The wrong one never turns up."""
    stems = (verb.removesuffix("e"), verb + verb[-1])
    past = _IRREGULAR.get(verb) or _with_s(verb).removesuffix("s").removesuffix("e") + "ed"
    return {_with_s(verb), past, stems[1] + "ed", stems[0] + "ing", stems[1] + "ing"}


def _stems(phrase: str, spaced: bool) -> str:
    pieces = []
    for source in phrase.split():
        words = source.removesuffix("?").split("/")
        ending = r"\w{0,8}+" if spaced else ""
        choices = "|".join(
            (r"\w{1,14}+" if spaced else ".{1,6}?")
            if word == "*"
            else re.escape(word[:-1]) + r"\b"
            if word.endswith(".")
            else re.escape(word) + ending
            for word in words
        )
        pieces.append(f"(?:(?:{choices})[ '-]?){'?' if source.endswith('?') else ''}")
    return "".join(pieces)
