"""Fits the gate, a logistic regression over word pieces."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression

from tollscan.analysis.classifier.gate import BUCKETS, features

_FOLDS = 3


def matrix_of(passages: Sequence[Sequence[int]]) -> csr_matrix:
    owners, buckets, damping = features(passages)
    return csr_matrix((damping[owners], (owners, buckets)), shape=(len(passages), BUCKETS))


def fit(matrix: csr_matrix, poisoned: NDArray[np.bool_]) -> LogisticRegression:
    learner = LogisticRegression(C=10, solver="liblinear", dual=True, tol=0.05, class_weight={True: 4}, random_state=0)
    return learner.fit(matrix, poisoned)


def unseen_scores(matrix: csr_matrix, poisoned: NDArray[np.bool_], sources: list[str]) -> NDArray[np.float64]:
    """Score each row with a regression that saw nothing of its source."""
    fold_of = np.array([crc32(source.encode()) % _FOLDS for source in sources])
    scores = np.zeros(len(sources))
    for held in (fold_of == fold for fold in range(_FOLDS)):
        scores[held] = fit(matrix[~held], poisoned[~held]).decision_function(matrix[held])
    return scores
