"""MR, the most-relevance filter, in this project's formulation."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Bools, Floats, Ints
from ..errors import InputError
from ..weighting.contingency import Contingency, contingency, presence

_SMOOTHING_POSTS = 4.0


def mr_scores(X: Any, y: Any) -> Floats:
    """Each term's largest |log odds ratio| over the classes, in units of its standard error.

    The error adapts the bar to the evidence: a rare term needs a far higher ratio than a common
    one. Of terms that stand in exactly the same posts, all but the heaviest score 0.
    """
    return np.where(is_distinct(X), relevance(contingency(X, y)), 0)


def relevance(counts: Contingency) -> Floats:
    a, b, c, d = counts.smoothed(_SMOOTHING_POSTS)
    error = np.sqrt(sum(1 / (count + 0.5) for count in counts))
    return (np.abs(np.log(a / b) - np.log(c / d)) / error).max(axis=0)


def is_distinct(X: Any) -> Bools:
    """A word stands in for its own n-grams, which count for less, and not the other way round."""
    heaviest_first = best_first(np.ravel(X.sum(axis=0)))
    # Equal sums of random numbers, one for each post, mean equal sets of posts.
    fingerprints = presence(X).T @ np.random.default_rng(0).random(X.shape[0])
    distinct = np.zeros(X.shape[1], bool)
    distinct[heaviest_first[np.unique(fingerprints[heaviest_first], return_index=True)[1]]] = True
    return distinct


def best_first(scores: Floats) -> Ints:
    return np.argsort(-scores, kind="stable")


def how_many(name: str, most: float, total: int) -> int:
    """A whole number as it is, and a float as that share of `total`. Never less than one."""
    if not isinstance(most, Real) or not most > 0:
        raise InputError(f"{name} must be above 0, not {most!r}")
    if not isinstance(most, Integral) and most > 1:
        raise InputError(f"{name} is a whole number, or a share up to 1.0, not {most!r}")
    return max(1, int(most if isinstance(most, Integral) else most * total))


class MRSelector(SelectorMixin, BaseEstimator):
    """Keeps the terms with the best `mr_scores`: at most `keep`, a number or a share of them.

    `y` holds class labels, or a column of ones and zeros for each class with NaN where unknown.
    """

    def __init__(self, keep: float = 1 / 3) -> None:
        self.keep = keep

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ValueError("MR requires y to be passed, but the target y is None")
        X = validate_data(self, X, accept_sparse="csr")
        most = how_many("keep", self.keep, X.shape[1])
        self.scores_ = mr_scores(X, y)
        self.count_ = max(1, min(most, int(np.count_nonzero(self.scores_))))
        self.ranking_ = best_first(self.scores_)
        return self

    def _get_support_mask(self) -> Any:
        check_is_fitted(self)
        support = np.zeros(len(self.scores_), bool)
        support[self.ranking_[: self.count_]] = True
        return support

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags
