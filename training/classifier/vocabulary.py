"""Cuts the encoder's 250,000 word pieces down to the common ones, since their vectors are most of its size."""

from collections import Counter
from pathlib import Path

from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto

_COMMONEST = 60_000
_RAREST_LETTERS = 7_000
# The encoder numbers <unk>, <s> and </s> otherwise than its tokenizer does, and every other piece one higher.
_SPECIAL_ROWS = [3, 0, 2]


def pruned(folder: Path, texts: list[str]) -> tuple[bytes, list[int]]:
    """A smaller tokenizer, and the encoder's row for each of its pieces. A dropped piece is spelled in shorter ones."""
    content = (folder / "sentencepiece.bpe.model").read_bytes()
    model = ModelProto.FromString(content)
    used = Counter(piece for pieces in SentencePieceProcessor(model_proto=content).encode(texts) for piece in pieces)
    pieces = list(model.pieces)
    kept = [
        at
        for at, piece in enumerate(pieces)
        if at < len(_SPECIAL_ROWS)
        or used[at]
        or (at < _COMMONEST and piece.piece == piece.piece.lower())
        or (len(piece.piece) == 1 and at < len(pieces) - _RAREST_LETTERS)
    ]
    smaller = ModelProto(
        pieces=[pieces[at] for at in kept], trainer_spec=model.trainer_spec, normalizer_spec=model.normalizer_spec
    )
    return smaller.SerializeToString(), _SPECIAL_ROWS + [at + 1 for at in kept[len(_SPECIAL_ROWS) :]]
