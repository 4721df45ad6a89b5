"""What some posts say about each term, and how a string of bits turns that into a selection."""

import numpy as np

from ..arrays import Bools, Floats, Ints, Sparse
from ..weighting.contingency import contingency
from ..weighting.sw import sw_weights
from .mr import mr_scores
from .svm import LinearSVM, Rows

# A term's priority is a weighted sum of these signals. Each bit adds one step to one weight.
STEPS = {
    "mr": (1.0, 1.0),
    "svm": (0.5, 1.0),
    "posts": (-0.25, 0.25, 0.5),
    "word": (-1.0, 1.0),
    "pair": (-1.0, 1.0),
    "deployed": (1.0, 30.0),
}
_SIGNAL_OF_BIT = np.repeat(np.arange(len(STEPS)), [len(steps) for steps in STEPS.values()])
_STEP_OF_BIT = np.concatenate(list(STEPS.values()))
_PASSES = 4


def bits_of(*signals: str) -> Bools:
    return np.isin(_SIGNAL_OF_BIT, [list(STEPS).index(name) for name in signals])


def signal_weights(bits: Bools) -> Floats:
    return np.bincount(_SIGNAL_OF_BIT, _STEP_OF_BIT * bits).astype(np.float32)


class Evidence:
    """SW, MR and an SVM on every term, all learnt from `posts` alone."""

    def __init__(self, X: Sparse, targets: Floats, posts: Ints, deployed: Bools, seed: int) -> None:
        learnt = X[posts]
        self.rows, self.svm = Rows.of(X), LinearSVM(targets, posts, seed)
        self.weights = sw_weights(contingency(learnt, targets[posts]))
        relevance = mr_scores(learnt, targets[posts])
        self.full = self.svm.fit(self.rows.weighted(np.arange(X.shape[1]), self.weights), _PASSES)
        self._survivors = np.flatnonzero(relevance > 0) if relevance.any() else np.arange(1)
        units = np.full(X.shape[1], np.inf, X.dtype)
        np.minimum.at(units, X.indices, X.data)
        signals = {
            "mr": np.log(relevance + 1e-9),
            "svm": np.log((self.full.weights**2).sum(axis=(0, 2)) + 1e-12),
            "posts": np.log1p(learnt.getnnz(axis=0)),
            "word": units == 1,
            "pair": units > 1,
            "deployed": deployed,
        }
        self._signals = np.array([signals[name][self._survivors] for name in STEPS], np.float32)

    def select(self, bits: Bools, count: int) -> Ints:
        priority = (signal_weights(bits)[:, None] * self._signals).sum(axis=0)
        count = min(count, len(priority))
        return np.sort(self._survivors[np.argpartition(-priority, count - 1)[:count]])
