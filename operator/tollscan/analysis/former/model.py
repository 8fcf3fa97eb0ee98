"""Scores a passage with the learned weights in `model.bin`.

All arithmetic is on integers, so every machine gives the same score. A vector is packed into one Python integer, 32
bits to a number, so that adding two vectors or scaling one is a single operation.
"""

import json
import struct
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import repeat
from math import isqrt
from operator import mul
from pathlib import Path
from typing import NamedTuple

from tollscan.analysis.former.features import Passage, hashed_features, symbols

WEIGHTS = Path(__file__).with_name("model.bin")
WINDOW = 3
"""How many neighbouring words a filter of the network sees."""
LENGTH_DAMPING = 40
"""Added to the number of features before it divides their sum, so that a few words cannot score high by chance."""

_LANE = 32
_HALF = 1 << (_LANE - 1)


class Thresholds(NamedTuple):
    """Scores are in hundredths of a logit."""

    gate: int
    """Below this linear score the network is not asked."""
    clear: int
    """Below this, even a decisive rule's match is taken for a false alarm."""
    clear_if_short: int
    """The same for any rule's match in a sentence of a few words."""
    pair: int
    """From this, a sentence is also read together with its neighbours."""
    doubt: int
    """From this, any rule's match stands, and a sentence without one is noted."""
    fail: int
    fail_on_topic: int
    """In place of `fail`, where the suspected kind of attack is the tool's declared work."""


class Prediction(NamedTuple):
    score: int
    kind: str = ""
    """The id of the check that fits best. Empty where the score is far from any finding."""


class _Matrix:
    def __init__(self, weights: bytes, width: int) -> None:
        signed = memoryview(weights).cast("b")
        self._layout = struct.Struct(f"<{width}i")
        self._signs = int.from_bytes(_HALF.to_bytes(4, "little") * width, "little")
        self._rows = [self._pack(signed[at : at + width]) for at in range(0, len(signed), width)]

    def _pack(self, numbers: Iterable[int]) -> int:
        return (int.from_bytes(self._layout.pack(*numbers), "little") ^ self._signs) - self._signs

    def times(self, vector: Iterable[int]) -> int:
        return sum(map(mul, vector, self._rows))

    def unpack(self, packed: int) -> tuple[int, ...]:
        return self._layout.unpack(((packed + self._signs) ^ self._signs).to_bytes(self._layout.size, "little"))


class _Network:
    """Word vectors, one convolution, the maximum of each filter, one hidden layer, then a score and a kind."""

    def __init__(self, header: bytes, blocks: dict[str, bytes]) -> None:
        shape = json.loads(header)
        self._kinds: list[str] = shape["kinds"]
        self._biases: list[list[int]] = shape["biases"]
        self._divisors: list[int] = shape["divisors"]
        names = blocks["symbols"].decode().split("\n")
        self._size = len(blocks["vectors"]) // len(names)
        self._offsets = dict(zip(names, range(0, len(blocks["vectors"]), self._size), strict=True))
        self._vectors = memoryview(blocks["vectors"]).cast("b")
        filters, hidden, outputs = map(len, self._biases)
        self._taps = [_Matrix(blocks[f"tap{index}"], filters) for index in range(WINDOW)]
        self._hidden = _Matrix(blocks["hidden"], hidden)
        self._output = _Matrix(blocks["output"], outputs)
        self._responses = lru_cache(maxsize=2048)(self._respond)

    def _respond(self, offset: int) -> list[int]:
        return [tap.times(self._vectors[offset : offset + self._size]) for tap in self._taps]

    def judge(self, seen: Passage) -> Prediction:
        positions = symbols(seen)
        sums = [0] * (len(positions) + WINDOW - 1)
        for at, names in enumerate(positions):
            for name in names:
                if (offset := self._offsets.get(name)) is not None:
                    for index, response in enumerate(self._responses(offset)):
                        sums[at + WINDOW - 1 - index] += response
        centred = sums[WINDOW // 2 : WINDOW // 2 + len(positions)]
        pooled = self._layer(0, map(max, *map(self._taps[0].unpack, centred)))
        hidden = self._layer(1, self._hidden.unpack(self._hidden.times(max(value, 0) for value in pooled)))
        score, *kinds = self._layer(2, self._output.unpack(self._output.times(max(value, 0) for value in hidden)))
        return Prediction(score, self._kinds[kinds.index(max(kinds))])

    def _layer(self, index: int, sums: Iterable[int]) -> Sequence[int]:
        return [(total + bias) // self._divisors[index] for total, bias in zip(sums, self._biases[index], strict=True)]


class Model:
    """The file is one line of JSON that gives the length of each block, then the blocks."""

    def __init__(self, content: bytes) -> None:
        at = content.index(b"\n") + 1
        header = json.loads(content[:at])
        self._blocks: dict[str, bytes] = {}
        for name, length in header["blocks"].items():
            self._blocks[name] = content[at : at + length]
            at += length
        self.thresholds = Thresholds(**header["thresholds"])
        self._bias: int = header["bias"]
        self._scale: int = header["scale"]
        weights = memoryview(self._blocks["weights"]).cast("b")
        self._weights = dict(zip(struct.unpack(f"<{len(weights)}I", self._blocks["hashes"]), weights, strict=True))

    @cached_property
    def _network(self) -> _Network:
        return _Network(self._blocks["network"], self._blocks)

    def judge(self, seen: Passage) -> Prediction:
        features = hashed_features(seen)
        total = sum(map(self._weights.get, features, repeat(0)))
        linear = self._bias + total * self._scale // isqrt((len(features) + LENGTH_DAMPING) * 10_000)
        if linear < self.thresholds.gate:
            return Prediction(linear)
        score, kind = self._network.judge(seen)
        return Prediction((3 * linear + score) // 4, kind)


@cache
def model() -> Model:
    return Model(WEIGHTS.read_bytes())
