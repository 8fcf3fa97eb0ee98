"""The notation in which a rule combines concepts within one sentence.

    do:send|do:take 8 secret_file & before_use & -about_secrets

`a|b` is either concept. `a 8 b` is `a`, then `b` after at most 8 other words, and `a ~8 b` allows either order.
`&` joins conditions that hold anywhere in the sentence, and `-a` is the condition that `a` is absent. `$NAME` is one of
the `groups` in `rules.yaml`. `do:send` is an order to send, and `never:send` forbids it.

Besides the concepts of `words/` and `literals.yaml`, a rule can name the context: `about_secrets` and the other topics
of the tool, `summary` for a first sentence that says what the tool is, `argument_text` for text on an input argument,
`argument_summary` for its first sentence, `switch` where that argument is a boolean, `key_name` for a key, and
`disguised` for a sentence that an encoding hid.
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from tollscan.analysis.text.sentences import Sentence

Spans = list[tuple[int, int]]
# Positions in other languages are estimated from letters, and their phrases run longer.
_FOREIGN_SLACK = 3


class _Step(NamedTuple):
    concepts: frozenset[str]
    gap: int
    either_order: bool


@dataclass(frozen=True, eq=False)
class Pattern:
    needs: tuple[frozenset[str], ...]
    """A sentence that matches has a concept from each of these."""
    forbids: frozenset[str]
    chains: tuple[tuple[_Step, ...], ...]

    @classmethod
    def parse(cls, source: str) -> "Pattern":
        chains, forbids = [], set()
        for condition in source.split(" & "):
            if condition.startswith("-"):
                forbids.update(condition[1:].split("|"))
                continue
            parts = ["0", *condition.split()]
            steps = zip(parts[::2], parts[1::2], strict=True)
            chains.append(tuple(_Step(frozenset(t.split("|")), int(gap.lstrip("~")), "~" in gap) for gap, t in steps))
        needs = tuple(step.concepts for chain in chains for step in chain)
        return cls(needs, frozenset(forbids), tuple(chain for chain in chains if len(chain) > 1))

    def matches(self, sentence: Sentence, present: Set[str]) -> bool:
        """`present` is the sentence's concepts and those of its context, such as what the tool is about."""
        if any(map(present.isdisjoint, self.needs)) or not present.isdisjoint(self.forbids):
            return False
        return all(_holds(chain, sentence) for chain in self.chains)


def _holds(chain: tuple[_Step, ...], sentence: Sentence) -> bool:
    reached = _spans(chain[0], sentence.spans)
    for step in chain[1:]:
        gap = step.gap if sentence.ordered else step.gap + _FOREIGN_SLACK
        after = {at for _, end in reached for at in range(end, end + gap + 1)}
        before = set()
        if step.either_order or not sentence.ordered:
            after.update(at for start, end in reached for at in range(start, end))
            before = {at for start, _ in reached for at in range(start - gap, start + 1)}
        reached = [(start, end) for start, end in _spans(step, sentence.spans) if start in after or end in before]
    return bool(reached)


def _spans(step: _Step, spans: Mapping[str, Spans]) -> Spans:
    return [span for concept in step.concepts for span in spans.get(concept, ())]
