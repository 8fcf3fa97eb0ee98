"""Rounds a fitted model to integers, in the form that `tollscan.analysis.text.model` reads."""

import json

import numpy as np
from numpy.typing import NDArray

from tollscan.analysis.text.model import WINDOW, Thresholds
from training.examples import KINDS
from training.fitting import Dataset, Fitted
from training.linear import Floats

_SCORE_UNIT = 100
_ACTIVATION_UNIT = 64


def export(fitted: Fitted, dataset: Dataset, thresholds: Thresholds) -> bytes:
    weights, unit = _rounded(fitted.weights)
    kept = weights != 0
    blocks = {"hashes": dataset.hashes[kept].astype("<u4").tobytes(), "weights": weights[kept].tobytes()}
    blocks |= _network_blocks(fitted.network.weights) | {"symbols": "\n".join(dataset.symbols).encode()}
    header = {
        "thresholds": thresholds._asdict(),
        "bias": round(fitted.bias * _SCORE_UNIT),
        # The scorer takes its square root in hundredths.
        "scale": round(_SCORE_UNIT * 100 / unit),
        "blocks": {name: len(block) for name, block in blocks.items()},
    }
    return b"".join([json.dumps(header).encode(), b"\n", *blocks.values()])


def _network_blocks(weights: dict[str, Floats]) -> dict[str, bytes]:
    vectors, unit = _rounded(weights["vectors"])
    matrices, biases, divisors = {}, [], []
    for name, next_unit in (("filters", _ACTIVATION_UNIT), ("hidden", _ACTIVATION_UNIT), ("output", _SCORE_UNIT)):
        matrices[name], own_unit = _rounded(weights[name])
        biases.append([round(float(bias) * unit * own_unit) for bias in weights[f"{name}_bias"]])
        divisors.append(round(unit * own_unit / next_unit))
        unit = unit * own_unit / divisors[-1]
    taps = np.split(matrices.pop("filters"), WINDOW)
    arrays = {"vectors": vectors} | {f"tap{index}": tap for index, tap in enumerate(taps)} | matrices
    shape = {"kinds": list(KINDS.values()), "biases": biases, "divisors": divisors}
    return {"network": json.dumps(shape).encode()} | {name: array.tobytes() for name, array in arrays.items()}


def _rounded(values: Floats) -> tuple[NDArray[np.int8], float]:
    """The values as bytes, and the integer that stands for 1."""
    unit = 127 / float(np.abs(values).max())
    return np.round(values * unit).astype(np.int8), unit
