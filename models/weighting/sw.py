"""SW, the simple supervised weight, in this project's formulation."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..arrays import Floats, Sparse
from .baselines import idf
from .contingency import Contingency, contingency
from .scaling import apply_weights


def sw_weights(counts: Contingency, smoothing: float = 4.0) -> Floats:
    """rarity · sqrt(max over classes of strength · spread), for each term."""
    a, b, c, d = counts.two_sided().smoothed(smoothing)
    strength = np.log1p((a / (a + b)) / (c / (c + d)))
    spread = 1 + np.sqrt(a / (a + b))
    return (idf(counts) * np.sqrt((strength * spread).max(axis=0))).astype(np.float32)


class SWTransformer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Weights term counts by how strongly and widely each term marks a class.

    `y` holds class labels, or a column of ones and zeros for each class with NaN where unknown.
    """

    def __init__(self, smoothing: float = 4.0) -> None:
        self.smoothing = smoothing

    def fit(self, X: Any, y: Any) -> Self:
        if y is None:
            raise ValueError("SW requires y to be passed, but the target y is None")
        self.weights_ = sw_weights(contingency(self._counts(X, reset=True), y), self.smoothing)
        return self

    def transform(self, X: Any) -> Sparse:
        check_is_fitted(self)
        return apply_weights(self._counts(X, reset=False), self.weights_)

    def _counts(self, X: Any, reset: bool) -> Sparse:
        X = validate_data(self, X, accept_sparse="csr", dtype=(np.float64, np.float32), reset=reset)
        check_non_negative(X, "SW")
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags
