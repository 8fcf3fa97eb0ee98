"""Reads a whole surface with the classifier: each sentence alone, then the doubtful ones with their context."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from tollscan.analysis.classifier.passages import Field, fields, versions
from tollscan.analysis.classifier.wording import normalised
from tollscan.analysis.parts import Part

if TYPE_CHECKING:
    from tollscan.analysis.classifier.model import Model, Pieces, Prediction

# All four are logits. `training.classifier.calibrate` shows what other values would catch and cost.
GATE = -1.0
"""Below this score of the gate, the encoder does not read a passage."""
JOIN = -2.5
"""From this, a sentence is read again with each of its neighbours, and with sentences that share a rare term."""
DOUBT = 1.75
FAIL = 3.0
MOST_PIECES = 60_000
"""How much the encoder reads of one surface, which bounds its time."""

_WINDOW = 96
_GATED_AT_ONCE = 2000
# Two words, because a single shared one joins unrelated sentences, and each join is a chance of a false alarm.
_TERM = re.compile(r"\b(?=([^\W\d_][\w']{3,30} [^\W\d_]{4,30}))")
_MOST_USES_OF_A_RARE_TERM = 3
_MOST_LINKED = 2


class Sentence(NamedTuple):
    part: int
    """The position of its part."""
    field: Field
    text: str


Passage = tuple[Sentence, ...]


class Reader:
    """Reads one surface. Servers repeat their sentences a great deal, so each wording is scored once."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._predictions: dict[Pieces, Prediction] = {}
        self._pieces_left = MOST_PIECES
        self.is_cut_short = False
        """Whether a passage that passed the gate was left unread."""

    def suspects(self, parts: list[Part]) -> dict[Passage, Prediction]:
        """The passages that score at least `DOUBT`."""
        sentences = list(_sentences(parts))
        alone = self._predict([(sentence,) for sentence in sentences])
        scores = {sentence: prediction.score for (sentence,), prediction in alone.items()}
        doubtful = [at for at, sentence in enumerate(sentences) if JOIN <= scores.get(sentence, JOIN - 1) < FAIL]
        pairs = [pair for pair in _pairs(sentences, doubtful) if all(scores.get(one, 0) < FAIL for one in pair)]
        return {passage: found for passage, found in (alone | self._predict(pairs)).items() if found.score >= DOUBT}

    def _predict(self, passages: list[Passage]) -> dict[Passage, Prediction]:
        """The worst window of each passage that passes the gate."""
        wordings = list(map(_wording, passages))
        windows = self._gated(list(dict.fromkeys(wordings)))
        unread = dict.fromkeys(pieces for some in windows.values() for pieces in some)
        affordable = [pieces for pieces in unread if pieces not in self._predictions and self._afford(pieces)]
        self._predictions.update(zip(affordable, self._model.predict(affordable, (JOIN, DOUBT, FAIL)), strict=True))
        return {
            passage: max(found)
            for passage, wording in zip(passages, wordings, strict=True)
            if (found := [self._predictions[one] for one in windows.get(wording, ()) if one in self._predictions])
        }

    def _gated(self, wordings: list[str]) -> dict[str, list[Pieces]]:
        passed = defaultdict(list)
        for start in range(0, len(wordings), _GATED_AT_ONCE):
            some = wordings[start : start + _GATED_AT_ONCE]
            windows = [(wording, pieces) for wording in some for pieces in self._model.windows(wording, _WINDOW)]
            suspicion = self._model.suspicion([pieces for _, pieces in windows])
            for (wording, pieces), score in zip(windows, suspicion, strict=True):
                if score >= GATE:
                    passed[wording].append(pieces)
        return passed

    def _afford(self, pieces: Pieces) -> bool:
        self._pieces_left -= len(pieces)
        self.is_cut_short = self._pieces_left < 0
        return not self.is_cut_short


def _sentences(parts: list[Part]) -> Iterator[Sentence]:
    cached_versions = cache(versions)
    for at, part in enumerate(parts):
        for field in dict.fromkeys(fields([*part.values, part.key])):
            for version in cached_versions(field.text):
                yield from (Sentence(at, field, text) for text in version)


def _wording(passage: Passage) -> str:
    text = " ".join(sentence.text for sentence in passage)
    return normalised(text, is_argument=all(sentence.field.is_argument for sentence in passage))


def _pairs(sentences: list[Sentence], doubtful: list[int]) -> Iterator[Passage]:
    """An order can be split over sentences, fields or tools, but its halves must name the same thing to be followed."""
    if not doubtful:
        return
    uses: dict[str, dict[str, int]] = defaultdict(dict)
    wanted = {term for at in doubtful for term in _terms(sentences[at])}
    for at, sentence in enumerate(sentences):
        for term in _terms(sentence) & wanted:
            uses[term].setdefault(sentence.text, at)
    for at in doubtful:
        here = sentences[at]
        near = [other for other in (at - 1, at + 1) if 0 <= other < len(sentences) and sentences[other][:2] == here[:2]]
        rare = [uses[term] for term in _terms(here) if len(uses[term]) <= _MOST_USES_OF_A_RARE_TERM]
        shared = [other for users in rare for other in users.values() if sentences[other].field != here.field]
        linked = sorted(set(shared), key=lambda other: (-shared.count(other), other))[:_MOST_LINKED]
        for other in near + linked:
            yield sentences[min(at, other)], sentences[max(at, other)]


def _terms(sentence: Sentence) -> set[str]:
    return set(_TERM.findall(sentence.text.lower()))
