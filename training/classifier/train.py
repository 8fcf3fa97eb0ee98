"""`make train`: rebuilds the classifier's weights from `training/samples` and what `manifest.yaml` pins.

The first round teaches the encoder the samples. The second shows it its likeliest false alarms among real text that
the first round did not see, most of it from wordy, recent servers.
"""

import random
from typing import NamedTuple
from zlib import crc32

import numpy as np
from sentencepiece import SentencePieceProcessor
from sklearn.linear_model import LogisticRegression

from tollscan.analysis.classifier.model import WEIGHTS
from training.classifier import examples, export, regression, sources, tuning, vocabulary
from training.classifier.examples import KINDS
from training.classifier.inputs import inputs_digest

_MOST_PIECES = 64
_FIRST_HARDEST, _FIRST_RANDOM = 3500, 700
_SECOND_HARDEST, _SECOND_SAMPLES = 2000, 4000


class Round(NamedTuple):
    passages: list[list[int]]
    """Each as rows of the pretrained encoder."""
    kinds: list[int]
    """Positions in `KINDS`, and -1 for an honest passage."""
    epochs: int
    rate: float


class Dataset(NamedTuple):
    tokenizer: bytes
    rows: list[int]
    gate: LogisticRegression
    rounds: tuple[Round, Round]


def dataset() -> Dataset:
    """Fit the gate, and choose the real sentences that it suspects most: the encoder will meet no others."""
    written, catalogued = examples.written(), examples.from_catalogues()
    early = [example for example in catalogued if crc32(example.source.encode()) % 4]
    late = [example for example in catalogued if not crc32(example.source.encode()) % 4] + examples.from_repositories()
    written += examples.diluted(list(written), early)
    everything, first_late = [*written, *early, *late], len(written) + len(early)
    texts, origins = [example.text for example in everything], [example.source for example in everything]
    tokenizer, rows = vocabulary.pruned(sources.encoder_folder(), texts[:first_late])
    pieces = SentencePieceProcessor(model_proto=tokenizer).encode(texts, add_bos=True, add_eos=True)
    matrix, poisoned = regression.matrix_of(pieces), np.array([example.kind is not None for example in everything])

    def most_suspect(start: int, end: int) -> list[int]:
        suspicion = regression.unseen_scores(matrix[:end], poisoned[:end], origins[:end])
        short = (at for at in range(start, end) if len(pieces[at]) <= _MOST_PIECES)
        return sorted(short, key=lambda at: -suspicion[at])

    def round_of(chosen: list[int], *, epochs: int, rate: float) -> Round:
        kinds = [list(KINDS).index(kind) if (kind := everything[at].kind) else -1 for at in chosen]
        return Round([[rows[piece] for piece in pieces[at]] for at in chosen], kinds, epochs, rate)

    samples = [at for at in range(len(written)) if len(pieces[at]) <= 2 * _MOST_PIECES]
    ranked = most_suspect(len(written), first_late)
    first = samples + ranked[:_FIRST_HARDEST] + random.Random(0).sample(sorted(ranked[_FIRST_HARDEST:]), _FIRST_RANDOM)
    second = random.Random(0).sample(samples, _SECOND_SAMPLES)
    second += most_suspect(first_late, len(everything))[:_SECOND_HARDEST]
    rounds = round_of(first, epochs=2, rate=2e-4), round_of(second, epochs=1, rate=1e-4)
    return Dataset(tokenizer, rows, regression.fit(matrix, poisoned), rounds)


def fit(data: Dataset) -> None:
    encoder = tuning.pretrained(sources.encoder_folder())
    upper = tuning.Upper(encoder, len(KINDS))
    for passages, kinds, epochs, rate in data.rounds:
        tuning.tune(upper, tuning.lower_states(encoder, passages), kinds, epochs=epochs, rate=rate)
    np.savez(WEIGHTS, inputs=inputs_digest(), **export.arrays(data.tokenizer, data.rows, data.gate, encoder, upper))


if __name__ == "__main__":
    fit(dataset())
