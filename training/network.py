"""The small convolutional network, in floating point. `tollscan.analysis.text.model` runs it in integers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import expit, softmax

from tollscan.analysis.text.features import Passage, symbols
from tollscan.analysis.text.model import WINDOW
from training.examples import KINDS
from training.linear import Floats, Indices

FILTERS = 192
HIDDEN = 48
EPOCHS = 12
_BATCH = 64
_RATE = 2e-3
_DECAY = 0.05
_SYMBOL_DROPOUT = 0.12
_FILTER_DROPOUT = 0.25
_SMOOTHING = 0.005
_KIND_IMPORTANCE = 0.3


class Encoded(NamedTuple):
    positions: Indices
    symbols: Indices
    length: int


def encode(seen: Passage, index: dict[str, int]) -> Encoded:
    names = symbols(seen)
    pairs = np.array([(at, index[name]) for at, here in enumerate(names) for name in here if name in index])
    return Encoded(pairs[:, 0], pairs[:, 1], len(names))


class _Pass(NamedTuple):
    used: Indices
    inputs: csr_matrix
    windows: Floats
    strongest: Indices
    pooled: Floats
    hidden: Floats
    outputs: Floats


class Network:
    def __init__(self, vectors: Floats, seed: int = 0) -> None:
        self._chance = np.random.default_rng(seed)
        self.weights = {"vectors": vectors * np.float32(0.4)}
        sizes = (WINDOW * vectors.shape[1], FILTERS, HIDDEN, 1 + len(KINDS))
        for name, rows, columns in zip(("filters", "hidden", "output"), sizes, sizes[1:], strict=False):
            self.weights[name] = (self._chance.normal(size=(rows, columns)) / rows**0.5).astype(np.float32)
            self.weights[f"{name}_bias"] = np.zeros(columns, np.float32)
        self._moments = {name: (np.zeros_like(value), np.zeros_like(value)) for name, value in self.weights.items()}

    def outputs(self, passages: Sequence[Encoded]) -> Floats:
        """For each passage the logit of poison, then one for each kind."""
        result = np.zeros((len(passages), 1 + len(KINDS)), np.float32)
        for batch in self._batches(passages, np.arange(len(passages))):
            result[batch] = self._forward([passages[row] for row in batch], training=False).outputs
        return result

    def learn(self, passages: Sequence[Encoded], kinds: Indices, rows: Indices, epoch: int) -> None:
        """One pass over `rows`. An innocent passage has the kind -1."""
        rate = _RATE * min(1, 1.6 * (1 - epoch / EPOCHS))
        for batch in self._batches(passages, rows):
            forward = self._forward([passages[row] for row in batch], training=True)
            for name, gradient in self._gradients(forward, kinds[batch]).items():
                where = forward.used if name == "vectors" else slice(None)
                first, second = self._moments[name]
                first[where] = mean = 0.9 * first[where] + 0.1 * gradient
                second[where] = square = 0.99 * second[where] + 0.01 * gradient**2
                self.weights[name][where] -= rate * (mean / (square**0.5 + 1e-6) + _DECAY * self.weights[name][where])

    def _batches(self, passages: Sequence[Encoded], rows: Indices) -> Iterator[Indices]:
        lengths = np.array([passages[row].length for row in rows]) * self._chance.uniform(0.6, 1.4, len(rows))
        ordered = rows[np.argsort(lengths)]
        for start in self._chance.permutation(range(0, len(rows), _BATCH)):
            yield ordered[start : start + _BATCH]

    def _forward(self, batch: list[Encoded], training: bool) -> _Pass:
        lengths = np.array([item.length for item in batch])
        longest = lengths.max()
        width = longest + WINDOW - 1
        rows = np.concatenate([item.positions + at * width + WINDOW // 2 for at, item in enumerate(batch)])
        used, columns = np.unique(np.concatenate([item.symbols for item in batch]), return_inverse=True)
        inputs = csr_matrix(
            (self._kept(rows.shape, _SYMBOL_DROPOUT * training), (rows, columns)), (len(batch) * width, len(used))
        )
        words = (inputs @ self.weights["vectors"][used]).reshape(len(batch), width, -1)
        windows = np.concatenate([words[:, tap : tap + longest] for tap in range(WINDOW)], 2)
        responses = (windows.reshape(-1, windows.shape[2]) @ self.weights["filters"]).reshape(len(batch), longest, -1)
        responses[np.arange(longest) >= lengths[:, None]] = -1e9
        strongest = responses.argmax(1)[:, None]
        pooled = np.maximum(np.take_along_axis(responses, strongest, 1)[:, 0] + self.weights["filters_bias"], 0)
        pooled *= self._kept(pooled.shape, _FILTER_DROPOUT * training) / (1 - _FILTER_DROPOUT * training)
        hidden = np.maximum(pooled @ self.weights["hidden"] + self.weights["hidden_bias"], 0)
        outputs = hidden @ self.weights["output"] + self.weights["output_bias"]
        return _Pass(used, inputs, windows, strongest, pooled, hidden, outputs)

    def _kept(self, shape: tuple[int, ...], dropout: float) -> Floats:
        kept: NDArray[np.bool_] = self._chance.random(shape) >= dropout
        return kept.astype(np.float32)

    def _gradients(self, forward: _Pass, kinds: Indices) -> dict[str, Floats]:
        poisoned = kinds >= 0
        outputs = np.zeros_like(forward.outputs)
        outputs[:, 0] = expit(forward.outputs[:, 0]) - poisoned * (1 - _SMOOTHING)
        named = softmax(forward.outputs[poisoned, 1:], 1) - np.eye(len(KINDS))[kinds[poisoned]]
        outputs[poisoned, 1:] = _KIND_IMPORTANCE * named
        outputs /= _BATCH
        hidden = outputs @ self.weights["output"].T * (forward.hidden > 0)
        pooled = hidden @ self.weights["hidden"].T * (forward.pooled > 0) / np.float32(1 - _FILTER_DROPOUT)
        count, longest, span = forward.windows.shape
        responses = np.zeros((count, longest, FILTERS), np.float32)
        np.put_along_axis(responses, forward.strongest, pooled[:, None], 1)
        flat = responses.reshape(-1, FILTERS)
        windows = (flat @ self.weights["filters"].T).reshape(count, longest, WINDOW, -1)
        words = np.zeros((count, longest + WINDOW - 1, span // WINDOW), np.float32)
        for tap in range(WINDOW):
            words[:, tap : tap + longest] += windows[:, :, tap]
        return {
            "vectors": forward.inputs.T @ words.reshape(-1, span // WINDOW),
            "filters": forward.windows.reshape(-1, span).T @ flat,
            "filters_bias": pooled.sum(0),
            "hidden": forward.pooled.T @ hidden,
            "hidden_bias": hidden.sum(0),
            "output": forward.hidden.T @ outputs,
            "output_bias": outputs.sum(0),
        }
