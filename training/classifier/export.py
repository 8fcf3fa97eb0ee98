"""Packs the gate and the encoder as the arrays that `tollscan.analysis.classifier.model` reads."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression
from transformers import BertModel

from tollscan.analysis.classifier.encoder import MAX_PIECES
from training.classifier.examples import KINDS
from training.classifier.tuning import Upper

_PARTS = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
    "narrow_norm": "output.LayerNorm",
}


def arrays(
    tokenizer: bytes, rows: list[int], gate: LogisticRegression, encoder: BertModel, upper: Upper
) -> dict[str, NDArray[Any]]:
    """`upper` shares its layers with `encoder`, which therefore holds the tuned ones."""
    embeddings = {name: value.numpy() for name, value in encoder.embeddings.state_dict().items()}
    packed = {
        "tokenizer": np.frombuffer(tokenizer, np.uint8),
        "kinds": np.array(list(KINDS.values())),
        "gate.bias": gate.intercept_,
        **_rounded("gate", gate.coef_),
        **_rounded("pieces", embeddings["word_embeddings.weight"][rows]),
        "positions": embeddings["position_embeddings.weight"][:MAX_PIECES]
        + embeddings["token_type_embeddings.weight"][0],
    }
    modules = {"norm": encoder.embeddings.LayerNorm, "head": upper.head}
    for number, layer in enumerate(encoder.encoder.layer):
        modules |= {f"{number}.{name}": layer.get_submodule(path) for name, path in _PARTS.items()}
    for name, module in modules.items():
        weight = module.weight.detach().numpy()
        packed |= _rounded(name, weight) if weight.ndim == 2 else {name: weight}
        packed[f"{name}.bias"] = module.bias.detach().numpy()
    return packed


def _rounded(name: str, matrix: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """One byte for each weight, and a scale for each row."""
    scale = (np.abs(matrix).max(axis=1) / 127).astype(np.float32)
    return {name: np.round(matrix / scale[:, None]).astype(np.int8), f"{name}.scale": scale}
