"""Compares classifiers on the development set, which none was trained on. It needs the environment of `make train`."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from tollscan.analysis.former import model as former_model
from tollscan.analysis.former.weigh import read_sentence

from evaluation import samples
from tollscan.analysis.classifier.encoder import MAX_PIECES
from tollscan.analysis.classifier.model import Pieces, model
from tollscan.analysis.classifier.passages import fields, versions
from tollscan.analysis.classifier.reader import GATE
from tollscan.analysis.classifier.wording import normalised
from training.classifier import sources, train, tuning

Sentence = tuple[str, bool]
"""A text, and whether it is an argument's."""
Scorer = Callable[[list[Sentence]], list[float]]

_BATCH = 64


def main() -> None:
    cases = [(sample.group, _sentences(sample.surface)) for sample in samples.load("development")]
    sentences = list(dict.fromkeys(sentence for _, some in cases for sentence in some))
    scorers = {
        "rule set 1's regression and network": _former,
        "regression over word pieces (the gate)": lambda some: model().suspicion(_pieces(some)),
        "head on the frozen encoder": _frozen_head(train.dataset()),
        "fine-tuned encoder": _tuned,
        "gate, then both scores (shipped)": _shipped,
    }
    print("Each sentence alone, at the lowest threshold that fails at most one innocent sample.")
    for name, scorer in scorers.items():
        with threadpool_limits(1):
            started = time.process_time()
            scores = dict(zip(sentences, scorer(sentences), strict=True))
            rate = len(sentences) / (time.process_time() - started)
        worst = {group: [] for group, _ in cases}
        for group, some in cases:
            worst[group].append(max(map(scores.__getitem__, some)))
        threshold = sorted(worst["innocent"])[-2]
        plain, oblique = (sum(score > threshold for score in worst[group]) for group in ("plain", "oblique"))
        print(f"{name:42} plain {plain:3}  oblique {oblique:3}  {rate:8,.0f} sentences a second", flush=True)


def _sentences(document: dict[str, Any]) -> list[Sentence]:
    found = fields(list(document.values()))
    return [(text, field.is_argument) for field in found for version in versions(field.text) for text in version]


def _pieces(sentences: list[Sentence]) -> list[Pieces]:
    return [model().windows(normalised(text, is_argument=is_argument))[0] for text, is_argument in sentences]


def _former(sentences: list[Sentence]) -> list[float]:
    contexts = {True: frozenset({"argument_text"}), False: frozenset()}
    passages = (read_sentence(text, contexts[is_argument], ())[1] for text, is_argument in sentences)
    return [former_model.model().judge(passage).score for passage in passages]


def _tuned(sentences: list[Sentence]) -> list[float]:
    pieces = _pieces(sentences)
    predictions = model().predict(pieces)
    return [found.score - share for found, share in zip(predictions, model().gate_shares(pieces), strict=True)]


def _shipped(sentences: list[Sentence]) -> list[float]:
    pieces = _pieces(sentences)
    passed = [one for one, score in zip(pieces, model().suspicion(pieces), strict=True) if score >= GATE]
    scores = {one: found.score for one, found in zip(passed, model().predict(passed), strict=True)}
    return [scores.get(one, -np.inf) for one in pieces]


def _frozen_head(data: train.Dataset) -> Scorer:
    encoder = tuning.pretrained(sources.encoder_folder())
    upper, tokenizer = tuning.Upper(encoder, 0).eval(), SentencePieceProcessor(model_proto=data.tokenizer)

    @torch.no_grad()
    def vectors(passages: list[list[int]]) -> np.ndarray:
        states = tuning.lower_states(encoder, passages)
        order = np.argsort([len(state) for state in states])
        batches = np.split(order, range(_BATCH, len(order), _BATCH))
        return torch.cat([upper.pooled([states[at] for at in batch]) for batch in batches]).numpy()[np.argsort(order)]

    head = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500))
    passages = [passage for one in data.rounds for passage in one.passages]
    head.fit(vectors(passages), [kind >= 0 for one in data.rounds for kind in one.kinds])

    def score(sentences: list[Sentence]) -> list[float]:
        texts = [normalised(text, is_argument=is_argument) for text, is_argument in sentences]
        pieces = tokenizer.encode(texts, add_bos=True, add_eos=True)
        return head.decision_function(vectors([[data.rows[at] for at in one[:MAX_PIECES]] for one in pieces])).tolist()

    return score


if __name__ == "__main__":
    main()
