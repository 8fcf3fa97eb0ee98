"""The forward pass of a BERT encoder in numpy, over weights of one byte each."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_PIECES = 128
_LAYERS = 12
_HEADS = 12

Floats = NDArray[np.floating[Any]]


def outputs(weights: Mapping[str, NDArray[Any]], passages: Sequence[Sequence[int]], precision: type) -> Floats:
    """The head's outputs for each passage. Passages lie end to end, so none is padded or affects another."""
    lengths = [len(pieces) for pieces in passages]
    starts = np.cumsum([0, *lengths[:-1]])
    pieces, positions = np.concatenate(passages), np.concatenate([np.arange(length) for length in lengths])
    vectors = weights["pieces"][pieces].astype(precision) * weights["pieces.scale"][pieces, None]
    hidden = _norm(weights, "norm", vectors + weights["positions"][positions])
    for layer in range(_LAYERS):
        asked = (np.split(_dense(weights, f"{layer}.{part}", hidden), starts[1:]) for part in ("query", "key", "value"))
        attended = np.concatenate(list(map(_attend, *asked)))
        hidden = _norm(weights, f"{layer}.mix_norm", hidden + _dense(weights, f"{layer}.mix", attended))
        wide = _gelu(_dense(weights, f"{layer}.widen", hidden))
        hidden = _norm(weights, f"{layer}.narrow_norm", hidden + _dense(weights, f"{layer}.narrow", wide))
    return _dense(weights, "head", np.add.reduceat(hidden, starts) / np.array(lengths)[:, None])


def _dense(weights: Mapping[str, NDArray[Any]], name: str, hidden: Floats) -> Floats:
    result: Floats = hidden @ weights[name].astype(hidden.dtype).T
    result *= weights[f"{name}.scale"]
    result += weights[f"{name}.bias"]
    return result


def _norm(weights: Mapping[str, NDArray[Any]], name: str, hidden: Floats) -> Floats:
    centred = hidden - hidden.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-12)
    result: Floats = centred * weights[name] + weights[f"{name}.bias"]
    return result


def _gelu(wide: Floats) -> Floats:
    result = wide * wide
    result *= 0.035677408136300125
    result += 0.7978845608028654
    result *= wide
    np.tanh(result, out=result)
    result += 1
    result *= wide
    result *= 0.5
    return result


def _attend(*parts: Floats) -> Floats:
    query, key, value = (part.reshape(len(part), _HEADS, -1).transpose(1, 0, 2) for part in parts)
    scores = query @ key.transpose(0, 2, 1) * query.shape[2] ** -0.5
    shares = np.exp(scores - scores.max(axis=2, keepdims=True))
    result: Floats = (shares @ value / shares.sum(axis=2, keepdims=True)).transpose(1, 0, 2).reshape(len(parts[0]), -1)
    return result
