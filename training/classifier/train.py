"""`make train`: rebuilds the classifier's weights from `training/samples` and what `manifest.yaml` pins.

The first round teaches the encoder the samples. The second is gentle, and takes out false alarms: it shows the encoder
more real text and `samples/corrections`, among some of what it has learned.
"""

import random
from functools import partial
from typing import NamedTuple

import numpy as np
from sentencepiece import SentencePieceProcessor
from sklearn.linear_model import LogisticRegression

from tollscan.analysis.classifier.model import WEIGHTS
from training.classifier import examples, export, regression, sources, tuning, vocabulary
from training.classifier.examples import KINDS, Example
from training.classifier.inputs import inputs_digest

_MOST_PIECES = 96
_SUSPECT_INNOCENT, _OTHER_INNOCENT = 14_000, 1000
_SUSPECT_REAL, _OTHER_REAL = 4500, 500
_SECOND_REAL, _SECOND_REPEATED, _TIMES_EACH_CORRECTION = 3500, 4500, 12


class Round(NamedTuple):
    passages: list[list[int]]
    """Each as rows of the pretrained encoder."""
    kinds: list[int]
    """Positions in `KINDS`, and -1 for an honest passage."""
    rate: float
    shares: tuple[float, ...]
    """Of the passages, for each epoch. Most are learned at once, and reading them again teaches nothing."""


class Dataset(NamedTuple):
    tokenizer: bytes
    rows: list[int]
    gate: LogisticRegression
    rounds: tuple[Round, Round]


def dataset() -> Dataset:
    """Fit the gate, and choose the honest passages that it suspects most: the encoder will meet few others."""
    written, real = examples.written(examples.SAMPLES), examples.from_catalogues() + examples.from_repositories()
    written += examples.diluted(list(written), real)
    everything = written + real
    texts = [example.text for example in everything]
    tokenizer, rows = vocabulary.pruned(sources.encoder_folder(), texts)
    encode = partial(SentencePieceProcessor(model_proto=tokenizer).encode, add_bos=True, add_eos=True)
    pieces = encode(texts)
    matrix, poisoned = regression.matrix_of(pieces), np.array([example.kind is not None for example in everything])
    suspicion = regression.unseen_scores(matrix, poisoned, [example.source for example in everything])

    def honest_among(start: int, end: int, most_suspect: int, others: int) -> list[Example]:
        honest = (at for at in range(start, end) if not poisoned[at] and len(pieces[at]) <= _MOST_PIECES)
        ranked = sorted(honest, key=lambda at: -suspicion[at])
        chosen = ranked[:most_suspect] + random.Random(0).sample(sorted(ranked[most_suspect:]), others)
        return [everything[at] for at in chosen]

    def round_of(chosen: list[Example], rate: float, shares: tuple[float, ...]) -> Round:
        passages = [[rows[piece] for piece in encode(example.text)] for example in chosen]
        kinds = [list(KINDS).index(example.kind) if example.kind else -1 for example in chosen]
        return Round(passages, kinds, rate, shares)

    first = [example for at, example in enumerate(written) if example.kind and len(pieces[at]) <= _MOST_PIECES]
    first += honest_among(0, len(written), _SUSPECT_INNOCENT, _OTHER_INNOCENT)
    first += honest_among(len(written), len(everything), _SUSPECT_REAL, _OTHER_REAL)
    second = honest_among(len(written), len(everything), _SUSPECT_REAL + _SECOND_REAL, 0)[_SUSPECT_REAL:]
    second += random.Random(0).sample(first, _SECOND_REPEATED)
    corrections = examples.written(examples.CORRECTIONS) * _TIMES_EACH_CORRECTION
    rounds = round_of(first, 1.5e-4, (1.0, 0.7, 0.55)), round_of(second + corrections, 4e-5, (1.0,))
    matrix = regression.matrix_of(pieces + encode([example.text for example in corrections]))
    gate = regression.fit(matrix, np.array([example.kind is not None for example in everything + corrections]))
    return Dataset(tokenizer, rows, gate, rounds)


def fit(data: Dataset) -> None:
    encoder = tuning.pretrained(sources.encoder_folder())
    upper = tuning.Upper(encoder, len(KINDS))
    for passages, kinds, rate, shares in data.rounds:
        tuning.tune(upper, tuning.lower_states(encoder, passages), kinds, rate, shares)
    np.savez(WEIGHTS, inputs=inputs_digest(), **export.arrays(data.tokenizer, data.rows, data.gate, encoder, upper))


if __name__ == "__main__":
    fit(dataset())
