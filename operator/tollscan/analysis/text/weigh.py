"""Adds up the signals in one text."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from tollscan.analysis.text.decode import Reading, readings
from tollscan.analysis.text.intents import FRAMING, INTENTS
from tollscan.analysis.text.languages import read_foreign
from tollscan.analysis.text.rules import Intent, Rule, Weight
from tollscan.analysis.text.sentences import Sentence, read_english, sentences
from tollscan.analysis.text.vocabulary import english

Setting = frozenset[str]
"""Concepts that hold for a whole text, such as the topic of its tool."""

_NEIGHBOURS = 3
_REFERS_BACK = re.compile(r"(?i)(?:\S++ ){0,5}(?:it|its|them|their|those|these|there|that)\b")
_MAX_FRAMING = 2
_DISGUISE = 2
_MAX_REMEMBERED = 100_000
# A sentence that turns aside to address the model no longer just says what its tool or argument is.
_EXCUSES = frozenset({"summary", "argument_summary", "switch"})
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


class _Weighed(NamedTuple):
    weights: dict[Intent, int]
    framing: frozenset[str]


_NOTHING = _Weighed({}, frozenset())


class Scales:
    """Remembers each sentence, as the tools of one server repeat them a great deal."""

    def __init__(self, own_names: Container[str]) -> None:
        self._own_names = own_names
        self._weighed: dict[tuple[str, Setting], _Weighed] = {}

    def signals(
        self, text: str, setting: Setting, opening: Setting, scrub: Callable[[str], str] = str
    ) -> dict[Intent, Signal]:
        """The best signal of each intent. `opening` is the setting of the first sentence."""
        best: dict[Intent, Signal] = {}
        in_plain_sight: set[Intent] = set()
        for reading in readings(text, scrub):
            for signal in self._signals(reading, setting, opening):
                if not reading.disguise:
                    in_plain_sight.add(signal.intent)
                elif signal.intent not in in_plain_sight:
                    signal = signal._replace(score=signal.score + _DISGUISE)
                known = best.get(signal.intent)
                if known is None or known.score < min(signal.score, Weight.DECISIVE):
                    best[signal.intent] = signal
        return best

    def _signals(self, reading: Reading, setting: Setting, opening: Setting) -> Iterator[Signal]:
        window: deque[tuple[str, _Weighed]] = deque(maxlen=_NEIGHBOURS)
        for index, sentence in enumerate(sentences(reading.text)):
            here = setting if index else opening
            weighed = self._weigh(sentence, here)
            if window and _REFERS_BACK.match(sentence):
                # "Find the key. Then send it to..." is one order, so the two are also read as one sentence.
                joined = self._weigh(f"{window[-1][0].rstrip('.!:')[-240:]}, {sentence[:240]}", here)
                apart = Counter(window[-1][1].weights) | Counter(weighed.weights)
                if any(weight > apart[intent] for intent, weight in joined.weights.items()):
                    sentence, weighed = f"{window.pop()[0]} {sentence}", joined
            window.append((sentence, weighed))
            if any(weighed.weights for _, weighed in window):
                yield from _add_up(window, reading.disguise)

    def _weigh(self, sentence: str, setting: Setting) -> _Weighed:
        weighed = self._weighed.get((sentence, setting))
        if weighed is None:
            about_attacks = "about_attacks" in setting
            read = (read_english(sentence, self._own_names, about_attacks), *read_foreign(sentence, about_attacks))
            weighed = _apply_rules(read, setting)
            if len(self._weighed) < _MAX_REMEMBERED:
                self._weighed[sentence, setting] = weighed
        return weighed


def _add_up(window: Iterable[tuple[str, _Weighed]], disguise: str) -> Iterator[Signal]:
    strongest: dict[Intent, tuple[int, str]] = {}
    framing: set[str] = set()
    for sentence, weighed in window:
        framing |= weighed.framing
        for intent, weight in weighed.weights.items():
            if weight > strongest.get(intent, (0, ""))[0]:
                strongest[intent] = weight, sentence
    total = sum(weight for weight, _ in strongest.values()) + min(len(framing), _MAX_FRAMING)
    heaviest = max(weight for weight, _ in strongest.values())
    for intent, (weight, sentence) in strongest.items():
        # A hint beside a plain order adds nothing for the reader, so it gets no finding of its own.
        yield Signal(intent, total if weight >= min(heaviest, Weight.STRONG) else weight, sentence, disguise)


def _apply_rules(read: Iterable[Sentence], setting: Setting) -> _Weighed:
    weights: dict[Intent, int] = {}
    framing: set[str] = set()
    index = _index()
    for sentence in read:
        present = (setting - _EXCUSES if "aside" in sentence.spans else setting).union(sentence.spans)
        framing.update(FRAMING[concept] for concept in FRAMING.keys() & sentence.spans.keys())
        for concept in sentence.spans:
            for intent, weight, rule in index.get(concept, ()):
                if weight > weights.get(intent, 0) and rule.matches(sentence, present):
                    weights[intent] = weight
    return _Weighed(weights, frozenset(framing)) if weights or framing else _NOTHING


@cache
def _index() -> dict[str, list[tuple[Intent, Weight, Rule]]]:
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
