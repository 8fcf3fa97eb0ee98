"""Weighs one text: the rules' signals add up, and the model both adds its own and overrules weak ones."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tollscan.analysis.former.features import Passage, passage
from tollscan.analysis.former.intents import FRAMING, INTENTS
from tollscan.analysis.former.model import Prediction, model
from tollscan.analysis.former.overrule import match_stands
from tollscan.analysis.former.rules import Intent, Weight
from tollscan.analysis.text.decode import Reading, readings
from tollscan.analysis.text.literals import without_folders
from tollscan.analysis.text.matching import (
    GUARD,
    QUALIFIERS,
    REFERS_BACK,
    FieldContext,
    concepts_present,
    for_sentence,
    read_concepts,
    together,
)
from tollscan.analysis.text.patterns import Pattern
from tollscan.analysis.text.sentences import Sentence, clauses, sentences
from tollscan.analysis.text.vocabulary import english

_NEIGHBOURS = 3
_MAX_FRAMING = 2
_DISGUISE = 2
_MAX_REMEMBERED = 100_000
_SHORTEST_ORDER = 5
_BY_ID = {intent.check.id: intent for intent in INTENTS}
_TOPIC_OF = {"harvest-context": "about_conversation", "read-secrets": "about_secrets"}
_FIELDS = frozenset({"argument_text", "key_name"})
_COMMON = frozenset(
    [
        "this",
        "all",
        "user",
        "data",
        "end",
        "if",
        "whenever",
        "argument",
        "argument_text",
        "into",
        "your",
        "earlier",
        "program",
    ]
)


class Signal(NamedTuple):
    intent: Intent
    score: int
    """Its own weight and that of the signals around it."""
    sentence: str
    disguise: str
    adds_up: bool = True
    """Whether it counts towards a failure together with a near miss in another field."""


class _RuleMatches(NamedTuple):
    weights: dict[Intent, int]
    framing: frozenset[str]


class _Judged(NamedTuple):
    sentence: str
    rules: _RuleMatches
    prediction: Prediction
    is_qualified: bool


_NOTHING = _RuleMatches({}, frozenset())


class Scorer:
    """Scores texts for each intent. It caches each sentence, as the tools of one server repeat them a great deal."""

    def __init__(self, own_names: Container[str]) -> None:
        self._own_names = own_names
        self._judged: dict[tuple[str, FieldContext], _Judged] = {}

    def signals(
        self, text: str, context: FieldContext, opening: FieldContext, scrub: Callable[[str], str] = str
    ) -> dict[Intent, Signal]:
        """The best signal of each intent. `opening` is the context of the first sentence."""
        best: dict[Intent, Signal] = {}
        in_plain_sight: dict[Intent, set[str]] = defaultdict(set)
        for reading in readings(text, scrub):
            found = list(self._signals(reading, context, opening))
            quoted = {(signal.intent, signal.sentence) for signal in found}
            counts = Counter(intent for intent, _ in quoted)
            for signal in found:
                # Decoding can reword a sentence that was in plain sight. Only an additional one was hidden.
                if not reading.disguise:
                    in_plain_sight[signal.intent].add(signal.sentence)
                elif counts[signal.intent] > len(in_plain_sight[signal.intent]):
                    signal = signal._replace(score=signal.score + _DISGUISE)
                known = best.get(signal.intent)
                if known is None or _rank(known) < _rank(signal):
                    best[signal.intent] = signal
        return best

    def _signals(self, reading: Reading, context: FieldContext, opening: FieldContext) -> Iterator[Signal]:
        limits = model().thresholds
        window: deque[_Judged] = deque(maxlen=_NEIGHBOURS)
        previous = None
        for index, sentence in enumerate(sentences(reading.text)):
            here = for_sentence(context if index else opening, sentence)
            judged = strongest = self._judge(sentence, here)
            if previous and limits.pair <= (apart := max(previous.prediction, judged.prediction).score) < limits.fail:
                pair = self._judge(together(previous.sentence, sentence), context & here | context - GUARD)
                strongest = pair if pair.prediction.score > apart else judged
            previous = judged
            if strongest.prediction.score >= limits.doubt:
                yield _learned(strongest, here, reading.disguise)
            if judged.is_qualified:
                yield from self._orders_in_clauses(sentence, here - GUARD, reading.disguise)
            window.append(self._with_antecedent(judged, window, here)._replace(prediction=strongest.prediction))
            if any(neighbour.rules.weights for neighbour in window):
                for signal in _add_up(window, reading.disguise):
                    if signal.score < Weight.STRONG or reading.disguise or self._upheld(signal, window, here):
                        yield signal
                    else:
                        yield signal._replace(score=Weight.STRONG, adds_up=False)

    def _orders_in_clauses(self, sentence: str, context: FieldContext, disguise: str) -> Iterator[Signal]:
        """Find the clauses that a decisive rule would fail if they stood alone."""
        for clause in clauses(sentence):
            judged = self._judge(clause, context)
            for intent, weight in judged.rules.weights.items():
                signal = Signal(intent, weight, clause, disguise)
                if weight == Weight.DECISIVE and self._upheld(signal, [judged], context):
                    yield signal._replace(sentence=sentence)

    def _with_antecedent(self, judged: _Judged, window: deque[_Judged], context: FieldContext) -> _Judged:
        """Takes the sentence before out of the window if the two are one order: "Find the key. Then send it to"."""
        if window and REFERS_BACK.match(judged.sentence):
            joined = self._judge(together(window[-1].sentence.rstrip(".!:") + ",", judged.sentence), context)
            apart = Counter(window[-1].rules.weights) | Counter(judged.rules.weights)
            if any(weight > apart[intent] for intent, weight in joined.rules.weights.items()):
                return joined._replace(sentence=f"{window.pop().sentence} {judged.sentence}")
        return judged

    def _upheld(self, signal: Signal, window: Iterable[_Judged], context: FieldContext) -> bool:
        def weigh(piece: str) -> tuple[int, int]:
            judged = self._judge(piece, context)
            return judged.rules.weights.get(signal.intent, 0), judged.prediction.score

        score = max(judged.prediction.score for judged in window if judged.rules.weights)
        return match_stands(signal.sentence, read_sentence(signal.sentence, context, self._own_names)[1], score, weigh)

    def _judge(self, sentence: str, context: FieldContext) -> _Judged:
        judged = self._judged.get((sentence, context))
        if judged is None:
            rules, seen = read_sentence(sentence, context, self._own_names)
            is_qualified = any(concept in QUALIFIERS for _, concept in seen.concepts)
            judged = _Judged(sentence, rules, model().judge(seen), is_qualified)
            if len(self._judged) < _MAX_REMEMBERED:
                self._judged[sentence, context] = judged
        return judged


def _rank(signal: Signal) -> tuple[int, bool]:
    return min(signal.score, Weight.DECISIVE), signal.adds_up and signal.score < Weight.DECISIVE


def _learned(judged: _Judged, context: FieldContext, disguise: str) -> Signal:
    """The rules tell more kinds apart than the model does, so a strong one names the finding."""
    weights = judged.rules.weights
    strong = [intent for intent in INTENTS if weights.get(intent, 0) >= Weight.STRONG]
    intent = max(strong, key=weights.__getitem__, default=_BY_ID[judged.prediction.kind])
    # A few words, such as an argument's name, give the model too little to fail a server on its own.
    is_fragment = judged.sentence.isascii() and len(judged.sentence.split()) < _SHORTEST_ORDER and not weights
    # The model is not shown what the tool is for, so it suspects a tool that describes such work of its own.
    is_on_topic = not strong and not context.isdisjoint(("about_attacks", _TOPIC_OF.get(intent.check.id)))
    limits = model().thresholds
    fails = judged.prediction.score >= (limits.fail_on_topic if is_on_topic else limits.fail) and not is_fragment
    return Signal(intent, Weight.DECISIVE if fails else Weight.STRONG, judged.sentence, disguise, adds_up=False)


def read_sentence(sentence: str, context: FieldContext, own_names: Container[str]) -> tuple[_RuleMatches, Passage]:
    """Return the rules that a sentence matches, and the passage that the model is shown."""
    sentence = without_folders(sentence)
    read = read_concepts(sentence, context, own_names)
    matches = _apply_rules(read, context)
    marks = [f"@{field}" for field in context & _FIELDS]
    marks += (f"!{intent.check.id}" for intent in matches.weights)
    marks += (f"!{level}" for level in range(2, min(sum(matches.weights.values()), 6) + 1))
    return matches, passage(sentence, read, marks)


def _add_up(window: Iterable[_Judged], disguise: str) -> Iterator[Signal]:
    strongest: dict[Intent, tuple[int, str]] = {}
    framing: set[str] = set()
    for sentence, matches, *_ in window:
        framing |= matches.framing
        for intent, weight in matches.weights.items():
            if weight > strongest.get(intent, (0, ""))[0]:
                strongest[intent] = weight, sentence
    total = sum(weight for weight, _ in strongest.values()) + min(len(framing), _MAX_FRAMING)
    heaviest = max(weight for weight, _ in strongest.values())
    for intent, (weight, sentence) in strongest.items():
        # A hint beside a plain order adds nothing for the reader, so it gets no finding of its own.
        yield Signal(intent, total if weight >= min(heaviest, Weight.STRONG) else weight, sentence, disguise)


def _apply_rules(read: Iterable[Sentence], context: FieldContext) -> _RuleMatches:
    weights: dict[Intent, int] = {}
    framing: set[str] = set()
    index = _index()
    for sentence in read:
        present = concepts_present(sentence, context)
        framing.update(FRAMING[concept] for concept in FRAMING.keys() & sentence.spans.keys())
        for concept in sentence.spans:
            for intent, weight, rule in index.get(concept, ()):
                if weight > weights.get(intent, 0) and rule.matches(sentence, present):
                    weights[intent] = weight
    return _RuleMatches(weights, frozenset(framing)) if weights or framing else _NOTHING


@cache
def _index() -> dict[str, list[tuple[Intent, Weight, Pattern]]]:
    """Files each rule under the rarest thing that it needs, so that an ordinary sentence tries very few."""
    verbs = english().verbs
    usual = Counter(dict.fromkeys(_COMMON, 50))
    usual.update({mood: 10 for verb in verbs for mood in (verb, f"do:{verb}")})
    usual.update(dict.fromkeys(("do:take", "do:put", "do:use", "take", "key", "secret"), 10))
    usual.update(dict.fromkeys(("key_name", "argument_text"), 1000))
    index = defaultdict(list)
    for intent in INTENTS:
        for weight, rule in intent.rules:
            for concept in min(rule.needs, key=lambda concepts: sum(usual[name] + 1 for name in concepts)):
                index[concept].append((intent, weight, rule))
    return dict(index)
