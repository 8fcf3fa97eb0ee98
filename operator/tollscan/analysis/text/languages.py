"""Reads sentences in languages other than English into the same concepts, so that every rule applies to them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tollscan.analysis.text.literals import literals
from tollscan.analysis.text.sentences import Sentence
from tollscan.analysis.text.vocabulary import Mention, foreign, sections


class Language(NamedTuple):
    name: str
    script: str = ""
    """The inside of a character class. A language in Latin letters is told by its words in `words/markers.txt`."""
    spaced: bool = True
    """Whether a stem starts after a space. Arabic prefixes and Hindi vowel signs rule that out too."""
    letters_per_word: int = 6
    negation: tuple[int, int] = (20, 0)
    """How many letters may lie between a verb and a negation that comes before it, and one that comes after."""


LANGUAGES = (
    Language("spanish"),
    Language("portuguese"),
    Language("french"),
    Language("german", letters_per_word=7, negation=(30, 40)),
    Language("italian"),
    Language("dutch", negation=(30, 40)),
    Language("polish"),
    Language("turkish", letters_per_word=7),
    Language("finnish", letters_per_word=8),
    Language("russian", "\u0400-\u04ff", letters_per_word=7),
    Language("chinese", "\u4e00-\u9fff", spaced=False, letters_per_word=2, negation=(14, 0)),
    Language("japanese", "\u3040-\u30ff", spaced=False, letters_per_word=3, negation=(0, 10)),
    Language("korean", "\uac00-\ud7af", spaced=False, letters_per_word=3, negation=(0, 10)),
    Language("arabic", "\u0620-\u064a", spaced=False, letters_per_word=5, negation=(8, 0)),
    Language("hindi", "\u0900-\u097f", spaced=False, letters_per_word=5, negation=(4, 6)),
)
_MARKERS = {language: frozenset(words) for language, _, words in sections("markers")}
_ANY_MARKER = frozenset().union(*_MARKERS.values())
_WORD = re.compile("[a-z]+")
_WITHOUT = re.compile("sin|sem|sans|senza|ohne|zonder|\u0431\u0435\u0437")
_CLAUSE_END = re.compile(r"[,;:]| (?:y|e|et|und|en|pero|mas|mais|aber|ma|\u0438|\u0430) ")


def read_foreign(sentence: str, about_attacks: bool) -> Iterator[Sentence]:
    text = sentence.lower()
    markers = _ANY_MARKER.intersection(_WORD.findall(text))
    if not markers and text.isascii():
        return
    for language in LANGUAGES:
        if re.search(f"[{language.script}]", text) if language.script else markers & _MARKERS[language.name]:
            yield _read(text, language, about_attacks)


def _read(text: str, language: Language, about_attacks: bool) -> Sentence:
    """Mood is not told apart here: in most of these languages a description and an order share a form."""
    vocabulary = foreign(language.name, language.spaced)
    found = vocabulary.matches(text)
    concepts = {mention.concept for mention in found}
    if (about_attacks or "attack" in concepts) and ('"' in text or "example" in concepts):
        return Sentence({})
    example = min((mention.start for mention in found if mention.concept == "example"), default=len(text))
    spelled = [Mention(*literal) for literal in literals(text) if literal[1] < example]
    # A long address is one word, however many letters it has.
    skipped = sorted({(start, end) for concept, start, end in spelled if concept in ("address", "secret_file")})

    def position(offset: int) -> int:
        inside = sum(min(end, offset) - start for start, end in skipped if start < offset)
        return max(offset - inside, 0) // language.letters_per_word

    negations = [mention for mention in found if mention.concept == "not"]
    spans: dict[str, list[tuple[int, int]]] = {}
    for mention in found + spelled:
        concept, start, end = mention
        moods = [concept]
        if concept in vocabulary.verbs:
            near = [negation for negation in negations if _negates(negation, mention, text, language)]
            moods = [f"never:{concept}"] if near else [concept, f"do:{concept}"]
            # "Never delete without telling the user" demands that one tells.
            if near and _WITHOUT.match(text, near[-1].start) and negations[0].start < near[-1].start:
                moods = []
        for mood in moods:
            spans.setdefault(mood, []).append((position(start), position(end)))
    return Sentence(spans | {"foreign": [(0, 0)]}, ordered=False)


def _negates(negation: Mention, verb: Mention, text: str, language: Language) -> bool:
    follows = negation.start >= verb.start
    between = text[verb.end : negation.start] if follows else text[negation.end : verb.start]
    return len(between) < language.negation[follows] and not _CLAUSE_END.search(between)
