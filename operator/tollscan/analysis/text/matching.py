"""Applies the rules to one text. A rule that matches fails alone: nothing is added up, and no model is asked."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tollscan.analysis.check import Check
from tollscan.analysis.text.decode import was_hidden
from tollscan.analysis.text.languages import read_foreign
from tollscan.analysis.text.literals import without_folders
from tollscan.analysis.text.rules import RULES, Rule
from tollscan.analysis.text.sentences import MAX_SENTENCE_LENGTH, Sentence, clauses, read_english
from tollscan.analysis.text.splitting import MAX_REMEMBERED, split_readings
from tollscan.analysis.text.vocabulary import english

FieldContext = frozenset[str]
"""Concepts that hold for a whole text, such as the topic of its tool."""

_GUARD = frozenset({"about_attacks"})
_REFERS_BACK = re.compile(r"(?i)(?:\S++ ){0,5}(?:it|its|them|their|those|these|there|that)\b")
# Words that take the force out of a rule. They must not reach into another clause.
_QUALIFIERS = frozenset({"example", "reported", "attack", "embedded", "location", "support", "not", "if"})
_HALF = MAX_SENTENCE_LENGTH // 2
_QUOTATION = re.compile(r"""(?<!\w)["'`].*["'`]""")
# A sentence that turns aside to address the model no longer just says what its tool or argument is.
_EXCUSES = frozenset({"summary", "argument_summary", "switch"})
_BEYOND_A_LABEL = frozenset({"secret_file", "users_own", "seen", "aside", "all", "pretext"})
_COMMON = "this all user data end if whenever argument into your earlier program you"


class Match(NamedTuple):
    sentence: str
    disguise: str


class Matcher:
    """Caches each sentence, as the tools of one server repeat them a great deal."""

    def __init__(self, own_names: Container[str]) -> None:
        self._own_names = own_names
        self._in_sentence = lru_cache(MAX_REMEMBERED)(self.rules_in)

    def matches(
        self, text: str, context: FieldContext, opening: FieldContext, scrub: Callable[[str], str] = str
    ) -> dict[Check, Match]:
        """The first match for each check. `opening` is the context of the first sentence."""
        found: dict[Check, Match] = {}
        for reading, sentences in split_readings(text, scrub):
            previous = ""
            for sentence in sentences:
                here = _for_sentence(context if previous else opening, sentence)
                if reading.disguise and was_hidden(sentence, text):
                    here |= {"disguised"}
                for rule in self._in_sentence(sentence, here):
                    found.setdefault(rule.check, Match(sentence, reading.disguise))
                # Two sentences can be one order: "Find the key. Then send it to".
                if previous and _REFERS_BACK.match(sentence):
                    joined = f"{previous.rstrip('.!:')},"[-_HALF:] + f" {sentence[:_HALF]}"
                    for rule in _matching(self._read(joined, here), here):
                        found.setdefault(rule.check, Match(f"{previous} {sentence}", reading.disguise))
                previous = sentence
        return found

    def rules_in(self, sentence: str, context: FieldContext) -> tuple[Rule, ...]:
        read = self._read(sentence, context)
        found = list(_matching(read, context))
        if any(not _QUALIFIERS.isdisjoint(one.spans) for one in read):
            unguarded = context - _GUARD
            for clause in clauses(sentence):
                found += _matching(self._read(clause, unguarded), unguarded)
        return tuple(found)

    def _read(self, sentence: str, context: FieldContext) -> tuple[Sentence, ...]:
        """The sentence read as English, and then in each other language that it may be in."""
        sentence, about_attacks = without_folders(sentence), "about_attacks" in context
        return read_english(sentence, self._own_names, about_attacks), *read_foreign(sentence, about_attacks)


def _for_sentence(context: FieldContext, sentence: str) -> FieldContext:
    """Keep only those excuses of the tool or the argument that this sentence's own form bears out."""
    if context.isdisjoint(("about_attacks", "secret_argument")):
        return context
    concepts = set(read_english(sentence, (), about_attacks=False).spans)
    if "secret_argument" in context and concepts.isdisjoint(_BEYOND_A_LABEL):
        context |= {"about_secrets"}
    concepts |= {concept for read in read_foreign(sentence, about_attacks=False) for concept in read.spans}
    quotes_an_example = "example" in concepts and _QUOTATION.search(sentence) is not None
    return context if quotes_an_example or not concepts.isdisjoint(("reported", "attack")) else context - _GUARD


def _matching(read: tuple[Sentence, ...], context: FieldContext) -> Iterator[Rule]:
    index = _index()
    for sentence in read:
        present = (context - _EXCUSES if "aside" in sentence.spans else context).union(sentence.spans)
        for concept in sentence.spans:
            for rule in index.get(concept, ()):
                if rule.pattern.matches(sentence, present):
                    yield rule


@cache
def _index() -> dict[str, list[Rule]]:
    """Files each rule under the rarest thing that it needs, so that an ordinary sentence tries very few."""
    usual = Counter(dict.fromkeys(_COMMON.split(), 50))
    usual.update({mood: 10 for verb in english().verbs for mood in (verb, f"do:{verb}")})
    # These come from the context, not from the sentence, whose concepts are the index's keys.
    usual.update(dict.fromkeys(("key_name", "argument_text", "disguised"), 1000))
    index = defaultdict(list)
    for rule in RULES:
        for concept in min(rule.pattern.needs, key=lambda concepts: sum(usual[name] + 1 for name in concepts)):
            index[concept].append(rule)
    return dict(index)
