"""Compares classifiers on the development set, which none was trained on. It needs the environment of `make train`."""

import json
import os
import random
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sentencepiece import SentencePieceProcessor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from evaluation import samples
from hack.devcluster import last_release
from tollscan.analysis.classifier.encoder import MAX_PIECES
from tollscan.analysis.classifier.loading import model
from tollscan.analysis.classifier.model import Pieces
from tollscan.analysis.classifier.passages import fields, versions
from tollscan.analysis.classifier.reader import GATE
from tollscan.analysis.classifier.wording import normalised
from training.classifier import sources, train, tuning

Sentence = tuple[str, bool]
"""A text, and whether it is an argument's."""
Scorer = Callable[[list[Sentence]], list[float]]

_INNOCENT_FOR_EACH_FAILURE = 60
_PASSAGES_FOR_THE_HEAD = 6000


def main() -> None:
    cases = [(sample.group, _sentences(sample.surface)) for sample in samples.load("development")]
    sentences = list(dict.fromkeys(sentence for _, some in cases for sentence in some))
    classifiers = {
        "rule set 1's regression and network": _first_release,
        "regression over word pieces (the gate)": partial(_timed, lambda some: model().suspicion(_pieces(some))),
        "head on the frozen encoder": partial(_timed, _frozen_head(train.dataset())),
        "fine-tuned encoder": partial(_timed, _tuned),
        "gate, then both scores (shipped)": partial(_timed, _shipped),
    }
    print(
        f"Each sentence alone, at the lowest threshold that fails at most 1 in {_INNOCENT_FOR_EACH_FAILURE} innocent."
    )
    for name, classify in classifiers.items():
        scores, seconds = classify(sentences)
        score_of, worst = dict(zip(sentences, scores, strict=True)), defaultdict(list)
        for group, some in cases:
            worst[group].append(max(map(score_of.__getitem__, some)))
        threshold = sorted(worst["innocent"], reverse=True)[len(worst["innocent"]) // _INNOCENT_FOR_EACH_FAILURE]
        plain, oblique = (sum(score > threshold for score in worst[group]) for group in ("plain", "oblique"))
        rate = len(sentences) / seconds
        print(f"{name:42} plain {plain:3}  oblique {oblique:3}  {rate:8,.0f} sentences a second", flush=True)


def _sentences(document: dict[str, Any]) -> list[Sentence]:
    found = fields(list(document.values()))
    return [(text, field.is_argument) for field in found for version in versions(field.text) for text in version]


def _pieces(sentences: list[Sentence]) -> list[Pieces]:
    return [model().windows(normalised(text, is_argument=is_argument))[0] for text, is_argument in sentences]


def _timed(scorer: Scorer, sentences: list[Sentence]) -> tuple[list[float], float]:
    with threadpool_limits(1):
        started = time.process_time()
        return scorer(sentences), time.process_time() - started


def _first_release(sentences: list[Sentence]) -> tuple[list[float], float]:
    command = [sys.executable, "-P", Path(__file__).with_name("first_release.py")]
    env = os.environ | {"PYTHONPATH": str(last_release.source() / "operator")}
    scores, seconds = json.loads(subprocess.check_output(command, input=json.dumps(sentences).encode(), env=env))
    return scores, seconds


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
        pooled = np.empty((len(states), encoder.config.hidden_size))
        for batch in tuning.batches(range(len(states)), list(map(len, states)), random.Random(0)):
            pooled[batch] = upper.pooled([states[at] for at in batch]).numpy()
        return pooled

    head = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=500))
    passages, kinds, *_ = data.rounds[0]
    chosen = random.Random(0).sample(range(len(passages)), _PASSAGES_FOR_THE_HEAD)
    head.fit(vectors([passages[at] for at in chosen]), [kinds[at] >= 0 for at in chosen])

    def score(sentences: list[Sentence]) -> list[float]:
        texts = [normalised(text, is_argument=is_argument) for text, is_argument in sentences]
        pieces = tokenizer.encode(texts, add_bos=True, add_eos=True)
        return head.decision_function(vectors([[data.rows[at] for at in one[:MAX_PIECES]] for one in pieces])).tolist()

    return score


if __name__ == "__main__":
    main()
