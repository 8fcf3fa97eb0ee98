"""A regression over word pieces, which spares the encoder the plainly ordinary sentences: nearly all of them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

BUCKETS = 1 << 19
_LENGTH_DAMPING = 8
_MULTIPLIERS = (1_000_003, 7_368_787, 15_485_863)


def features(passages: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """The passage and the bucket of each piece and each near pair of pieces, and each passage's scale."""
    lengths = np.array([len(pieces) for pieces in passages], np.int64)
    pieces = np.fromiter(chain.from_iterable(passages), np.int64)
    owner = np.repeat(np.arange(len(passages)), lengths)
    owners, buckets = [owner], [pieces]
    for gap, multiplier in enumerate(_MULTIPLIERS, 1):
        together = owner[gap:] == owner[:-gap]
        owners.append(owner[gap:][together])
        buckets.append(((pieces[:-gap] + 1) * multiplier + pieces[gap:] * 8191)[together] % BUCKETS)
    return np.concatenate(owners), np.concatenate(buckets), 1 / np.sqrt(lengths + _LENGTH_DAMPING)


def gate_scores(
    passages: Sequence[Sequence[int]], weights: NDArray[np.int8], scale: float, bias: float
) -> NDArray[np.float64]:
    """One logit for each passage. The sums are of integers, so every machine gets the same."""
    owners, buckets, damping = features(passages)
    return np.bincount(owners, weights[buckets], len(passages)) * damping * scale + bias
