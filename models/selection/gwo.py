"""The filter-wrapper: MR, then a binary grey wolf search with a linear SVM as its fitness."""

import time
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from ..arrays import Bools
from ..errors import InputError
from ..weighting.contingency import class_columns
from .hunt import Hunt
from .mr import how_many
from .searches import SEARCHES
from .trials import Budget, Callback


class GWOSelector(SelectorMixin, BaseEstimator):
    """Keeps at most `max_features` terms, a number or a share of the columns.

    `X` holds term counts, before SW. `y` holds class labels, or a column of ones and zeros for
    each class with NaN where unknown. Posts that share one of `groups` stay in one fitness fold.

    The search ends after `max_evaluations` or `max_seconds`, whichever comes first. Without
    `max_seconds`, one `random_state` gives one selection whatever `n_jobs` is. `initial_mask`
    marks the terms of a deployed model, which the pack starts out favouring. `search` is "gwo",
    "genetic", "pso", "bat" or "random". `callback` is given each `Step`, on the caller's thread.

    After `fit`: `support_`, `history_` (every `Step`), `fitness_` and `signal_weights_`.
    """

    def __init__(
        self,
        max_features: float = 0.1,
        *,
        max_evaluations: int = 48,
        max_seconds: float | None = None,
        initial_mask: Any = None,
        search: str = "gwo",
        callback: Callback | None = None,
        n_jobs: int | None = 2,
        random_state: Any = 0,
    ) -> None:
        self.max_features = max_features
        self.max_evaluations = max_evaluations
        self.max_seconds = max_seconds
        self.initial_mask = initial_mask
        self.search = search
        self.callback = callback
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        started = time.monotonic()
        if y is None:
            raise InputError("the search requires y to be passed, but the target y is None")
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float32, ensure_min_samples=2)
        check_non_negative(X, "the search")
        X, targets = sparse.csr_matrix(X), class_columns(y)
        check_consistent_length(X, targets, groups)
        self._check_settings()
        most = how_many("max_features", self.max_features, X.shape[1])
        deployed = self._deployed(X.shape[1])
        with ThreadPoolExecutor(effective_n_jobs(self.n_jobs or 1)) as pool:
            hunt = Hunt(X, targets, groups, most, pool, self.random_state, deployed)
            budget = Budget(self.max_evaluations, self.max_seconds, started)
            catch = hunt.run(self.search, budget, self.callback)
        self.support_ = np.isin(np.arange(X.shape[1]), catch.selected)
        self.history_, self.fitness_ = catch.history, catch.history[-1].best
        self.signal_weights_ = catch.weighing
        return self

    def _check_settings(self) -> None:
        if self.search not in SEARCHES:
            raise InputError(f"search cannot be {self.search!r}: it takes {', '.join(SEARCHES)}")
        if not isinstance(self.max_evaluations, Integral) or self.max_evaluations < 1:
            raise InputError(f"max_evaluations must be 1 or more, not {self.max_evaluations!r}")
        if self.max_seconds is not None and not self.max_seconds > 0:
            raise InputError(f"max_seconds must be above 0, not {self.max_seconds!r}")

    def _deployed(self, total: int) -> Bools | None:
        if self.initial_mask is None:
            return None
        mask = np.asarray(self.initial_mask)
        if mask.shape != (total,) or mask.dtype != bool:
            raise InputError(f"initial_mask must hold true or false for each of {total} columns")
        return mask

    def _get_support_mask(self) -> Any:
        check_is_fitted(self)
        return self.support_

    def __sklearn_clone__(self) -> Self:
        # A deep copy of a bound callback would report to a copy of its progress bar.
        return type(self)(**self.get_params(deep=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = tags.target_tags.required = True
        return tags
