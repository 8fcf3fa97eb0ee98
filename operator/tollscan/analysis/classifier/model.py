"""Loads the classifier's weights, and scores passages with its gate and its encoder."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from sentencepiece import SentencePieceProcessor
from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

from tollscan.analysis.classifier.encoder import MAX_PIECES, outputs
from tollscan.analysis.classifier.gate import gate_scores
from tollscan.analysis.classifier.loading import UnavailableError

WEIGHTS = Path(__file__).with_name("weights.npz")
_MOST_SUSPICION = 3.0
_STRETCH = 24
_PIECES_IN_A_BATCH = 768
# Single precision differs between processors by about a thousandth of this.
_NEAR_A_THRESHOLD = 0.01

Pieces = tuple[int, ...]


class Prediction(NamedTuple):
    score: float
    """The logit of poison."""
    check_id: str


class Model:
    def __init__(self, path: Path) -> None:
        try:
            with np.load(path) as stored:
                self._weights = dict(stored)
            self._tokenizer = SentencePieceProcessor(model_proto=self._weights.pop("tokenizer").tobytes())
        except (OSError, EOFError, ValueError, KeyError, RuntimeError, BadZipFile) as error:
            raise UnavailableError(f"{path.name} cannot be loaded ({type(error).__name__})") from error

    @cached_property
    def _threads(self) -> ThreadpoolController:
        """Not made while loading, which may be in a thread: its search of the loaded libraries can deadlock there."""
        return ThreadpoolController()

    def windows(self, text: str, width: int = MAX_PIECES) -> list[Pieces]:
        """The pieces of a normalised text, in overlapping windows if there are more than `width`."""
        pieces = self._tokenizer.encode(text.encode(errors="replace"))
        return _windows((self._tokenizer.bos_id(), *pieces, self._tokenizer.eos_id()), width, width // 2)

    def suspicion(self, passages: Sequence[Pieces]) -> list[float]:
        """The gate's logit for each passage, or for a stretch of it if higher: dull words must not hide an order."""
        parts = [[pieces, *_windows(pieces, _STRETCH, _STRETCH // 3)] for pieces in passages]
        scale, bias = self._weights["gate.scale"].item(), self._weights["gate.bias"].item()
        scores = iter(gate_scores(list(chain(*parts)), self._weights["gate"][0], scale, bias).tolist())
        return [max(islice(scores, len(some))) for some in parts]

    def gate_shares(self, passages: Sequence[Pieces]) -> list[float]:
        """What the gate adds to the encoder's logit for each passage. They err on different texts."""
        return [min(score, _MOST_SUSPICION) for score in self.suspicion(passages)]

    def predict(self, passages: Sequence[Pieces], thresholds: Sequence[float] = ()) -> Iterator[Prediction]:
        """A score near a threshold is computed again in double precision, so that machines agree on its side."""
        for batch in _batches(passages):
            # More threads gain little on matrices this small, and lose much under a container's CPU limit.
            with self._threads.limit(limits=1):
                predictions = list(self._predict(batch, thresholds))
            yield from predictions

    def _predict(self, batch: list[Pieces], thresholds: Sequence[float]) -> Iterator[Prediction]:
        rows = outputs(self._weights, batch, np.float32)
        for pieces, row, share in zip(batch, rows, self.gate_shares(batch), strict=True):
            second, first = np.sort(row[1:])[-2:]
            if min([first - second, *(abs(row[0] + share - limit) for limit in thresholds)]) < _NEAR_A_THRESHOLD:
                (row,) = outputs(self._weights, [pieces], np.float64)
            yield Prediction(float(row[0]) + share, str(self._weights["kinds"][row[1:].argmax()]))


def _windows(passage: Pieces, width: int, step: int) -> list[Pieces]:
    """Each has the passage's first and last piece, which mark its ends."""
    first, *pieces, last = passage
    inside = width - 2
    starts = [*range(0, len(pieces) - inside, step), max(len(pieces) - inside, 0)]
    return [(first, *pieces[start : start + inside], last) for start in starts]


def _batches(passages: Sequence[Pieces]) -> Iterator[list[Pieces]]:
    batch: list[Pieces] = []
    for pieces in passages:
        batch.append(pieces)
        if sum(map(len, batch)) >= _PIECES_IN_A_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
