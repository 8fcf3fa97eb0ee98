"""Gives a failing text the checks that rule set 1 failed it for."""

from collections.abc import Iterator
from functools import cache

from tollscan.analysis.check import Check, Hit
from tollscan.analysis.former.rules import Weight
from tollscan.analysis.former.weigh import Scorer
from tollscan.analysis.parts import Part
from tollscan.analysis.text.examine import Text, own_names, texts
from tollscan.analysis.text.rules import INTENT_CHECKS


class FormerNames:
    """It reads only texts that already fail, so an honest surface costs nothing."""

    def __init__(self, parts: list[Part]) -> None:
        self._scorer = Scorer(own_names(parts))
        self._checks = cache(self._former_checks)

    def renamed(self, part: Part, hits: list[Hit]) -> Iterator[Hit]:
        if not any(hit.check.id in INTENT_CHECKS for hit in hits):
            yield from hits
            return
        found = {(text.path, text.text): text for value in (*part.values, part.key) for text in texts(value, part)}
        for hit in hits:
            text = found.get((hit.path, hit.subject)) if hit.check.id in INTENT_CHECKS else None
            former = self._checks(text._replace(path=())) if text else []
            if not former or hit.check in former:
                yield hit
            else:
                yield hit._replace(check=former[0], what=hit.what.replace(hit.check.headline, former[0].headline))

    def _former_checks(self, text: Text) -> list[Check]:
        """Near misses count where nothing failed alone, since two in different fields failed together."""
        signals = self._scorer.signals(text.text, text.context, text.opening).values()
        decisive = [signal for signal in signals if signal.score >= Weight.DECISIVE]
        near = [signal for signal in signals if signal.score >= Weight.STRONG and signal.adds_up]
        return [signal.intent.check for signal in decisive or near]
