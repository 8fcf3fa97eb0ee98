"""Logistic regression over hashed features."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, diags
from sklearn.linear_model import LogisticRegression

from tollscan.analysis.text.features import Passage, hashed_features
from tollscan.analysis.text.model import LENGTH_DAMPING

Floats = NDArray[np.float32]
Indices = NDArray[np.intp]

KEPT = 60_000
_INVERSE_PENALTY = 30.0


def feature_matrix(passages: Sequence[Passage]) -> tuple[csr_matrix, NDArray[np.uint32]]:
    """One row for each passage, and the hash of each column. A feature that occurs once has none."""
    features = [hashed_features(seen) for seen in passages]
    sizes = np.array([len(row) for row in features])
    flat = np.fromiter(chain.from_iterable(features), np.uint32)
    hashes, columns, counts = np.unique(flat, return_inverse=True, return_counts=True)
    values = np.repeat((sizes + LENGTH_DAMPING) ** -0.5, sizes)
    matrix = csr_matrix((values, columns, np.concatenate([[0], sizes.cumsum()])))
    return matrix[:, counts > 1], hashes[counts > 1]


def fit_linear(matrix: csr_matrix, poisoned: NDArray[np.bool_], importance: Floats) -> tuple[Floats, float]:
    """The weights, all but the largest zero, and the bias."""
    bad, good = (np.asarray((matrix[rows] > 0).T @ importance[rows]) + 1 for rows in (poisoned, ~poisoned))
    # A feature that is lopsided between the classes is penalised less (Wang and Manning's NBSVM).
    lopsided = 0.5 + 0.5 * np.abs(np.log(bad / bad.sum() / (good / good.sum())))
    lopsided[matrix.getnnz(0) < 2] = 0
    learner = LogisticRegression(C=_INVERSE_PENALTY, solver="liblinear", dual=True, tol=0.05, random_state=0)
    learner.fit(matrix @ diags(lopsided), poisoned, importance)
    weights: Floats = (learner.coef_[0] * lopsided).astype(np.float32)
    weights[np.argsort(-np.abs(weights))[KEPT:]] = 0
    return weights, float(learner.intercept_[0])
