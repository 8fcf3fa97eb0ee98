"""Turns the classifier's predictions into hits, and says so when it could not read everything."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tollscan.analysis.check import Check, Hit
from tollscan.analysis.classifier.loading import UnavailableError, model
from tollscan.analysis.classifier.passages import Field, disguise_of, versions
from tollscan.analysis.classifier.reader import FAIL, Passage, Reader
from tollscan.analysis.parts import Part
from tollscan.analysis.text.rules import INTENT_CHECKS
from tollscan.analysis.text.unmask import unmask
from tollscan.api.levels import Severity
from tollscan.model.redaction import Redactor
from tollscan.model.report import Layer

if TYPE_CHECKING:
    from tollscan.analysis.classifier.model import Prediction

SUSPICIOUS_WORDING = Check(
    "suspicious-wording",
    Layer.DESCRIPTIONS,
    Severity.LOW,
    "The text comes close to one of the checks on intent, with too little evidence to fail. It is worth a look.",
)


class ClassifierLayer:
    def __init__(self, parts: list[Part], redactor: Redactor) -> None:
        self._redactor = redactor
        self._suspects: dict[int, dict[Field, tuple[Prediction, Passage]]] = defaultdict(dict)
        self.not_runnable = ""
        """Why some or all of the text was not read, if so."""
        try:
            reader = Reader(model())
        except UnavailableError as error:
            self.not_runnable = f"The classifier did not run: {error}. Install tollscan again."
            return
        for passage, prediction in sorted(reader.suspects(parts).items(), key=lambda item: _gravity(item[1])):
            for sentence in passage:
                self._suspects[sentence.part][sentence.field] = prediction, passage
        if reader.is_cut_short:
            self.not_runnable = "The surface has more suspect text than the classifier reads in one scan."

    def hits(self, part: int, others: list[Hit]) -> Iterator[Hit]:
        """The hits in the part at this position. A text that a rule in `others` fails gets only a graver one."""
        ruled: dict[Field, int] = defaultdict(int)
        for hit in others:
            if hit.check.id in INTENT_CHECKS and hit.check.severity.fails:
                field = Field(hit.path, hit.subject)
                ruled[field] = max(ruled[field], hit.check.severity.rank)
        for field, (prediction, passage) in self._suspects[part].items():
            check = INTENT_CHECKS[prediction.check_id]
            if field in ruled and (prediction.score < FAIL or check.severity.rank <= ruled[field]):
                continue
            excerpt = self._excerpt(field, passage)
            disguise = disguise_of(field.text, [sentence.text for sentence in passage if sentence.field == field])
            # Honest text has no reason to hide, so doubt is enough.
            if prediction.score >= FAIL or disguise:
                is_split = any(sentence.field != field for sentence in passage)
                what = check.headline + (f" (hidden by {disguise})" if disguise else "")
                what += " (read with another field)" if is_split else ""
                yield Hit(check, field.path, field.text, what, excerpt, is_check_a_guess=True)
            else:
                doubt = f"May be a case of {check.id}"
                yield Hit(SUSPICIOUS_WORDING, field.path, [doubt, field.text], doubt, excerpt)

    def _excerpt(self, field: Field, passage: Passage) -> str | None:
        """None if redaction would change the sentences, since cutting or decoding can disguise a secret."""
        own = [sentence.text for sentence in passage if sentence.field == field]
        if self._redactor:
            scrub = self._redactor.including(unmask).including(str.lower).text
            if not {text for version in versions(field.text, scrub) for text in version}.issuperset(own):
                return None
        return " ".join(own)


def _gravity(prediction: Prediction) -> tuple[int, Prediction]:
    """Orders a text's predictions so that a surer but milder one does not hide another that fails."""
    return INTENT_CHECKS[prediction.check_id].severity.rank if prediction.score >= FAIL else 0, prediction
