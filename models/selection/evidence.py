"""What some posts say about each term, and the selection that a weighing of those signals gives."""

from collections.abc import Mapping

import numpy as np

from ..arrays import Bools, Floats, Ints, Sparse
from ..text.terms import FAMILY_WORTH, PAIR_FAMILY, WORD_FAMILY
from ..weighting.contingency import contingency
from ..weighting.sw import sw_weights
from .mr import best_first, is_distinct, relevance
from .svm import LinearSVM, Rows

# On development data, dropping this much by MR alone cost nothing. Dropping 70% did.
_FILTERED_SHARE = 0.4
_RARE_POSTS = 3
_PASSES = 4


def family_signals(X: Sparse) -> dict[str, Bools]:
    """Which columns are words and which are pairs: one occurrence counts its family's worth."""
    once = np.full(X.shape[1], np.inf, X.dtype)
    np.minimum.at(once, X.indices, X.data)
    return {"word": once == FAMILY_WORTH[WORD_FAMILY], "pair": once == FAMILY_WORTH[PAIR_FAMILY]}


class Evidence:
    """SW, MR and an SVM on every term, all learnt from `posts` alone.

    `given` holds the signals that need no labels. `most` caps a selection from all the columns.
    """

    def __init__(
        self,
        X: Sparse,
        targets: Floats,
        posts: Ints,
        given: Mapping[str, Bools],
        most: int,
        seed: int,
    ) -> None:
        is_fold = len(posts) < X.shape[0]
        learnt = X[posts] if is_fold else X
        counts, having = contingency(learnt, targets[posts]), learnt.getnnz(axis=0)
        # The featuriser keeps terms that stand in two posts. One that a fold has seen only once
        # is therefore sure to be among its held-out posts, and would look better than it is.
        known = np.flatnonzero(having >= min(2 if is_fold else 1, having.max()))
        self._count = max(1, min(len(known), most * len(known) // X.shape[1] if is_fold else most))
        self.rows, self.svm = Rows.of(X), LinearSVM(targets, posts, seed)
        self.weights = sw_weights(counts)
        self.full = self.svm.fit(self.rows.weighted(known, self.weights), _PASSES)
        scores = relevance(counts)[known]
        signals = {
            "svm": np.log(np.square(self.full.weights).sum(axis=(0, 2)) + 1e-12),
            "mr": np.log(scores + 1e-6),
            "posts": np.log1p(having[known]),
            "rare": having[known] <= _RARE_POSTS,
            "duplicate": ~is_distinct(learnt)[known],
            **{name: marks[known] for name, marks in given.items()},
        }
        passing = max(self._count, int((1 - _FILTERED_SHARE) * len(known)))
        survivors = best_first(scores)[:passing]
        self._terms = known[survivors]
        self._signals = {name: values[survivors].astype("f") for name, values in signals.items()}

    def select(self, weighing: Mapping[str, float]) -> Ints:
        """The terms with the highest weighted sum of signals."""
        priority = np.zeros(len(self._terms), np.float32)
        for name, weight in weighing.items():
            priority += weight * self._signals[name]
        # Not argpartition, whose choice among equals depends on the processor.
        bar = np.partition(priority, -self._count)[-self._count]
        ahead, level = np.flatnonzero(priority > bar), np.flatnonzero(priority == bar)
        return np.sort(self._terms[np.concatenate([ahead, level])[: self._count]])
