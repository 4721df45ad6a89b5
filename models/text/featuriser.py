"""Raw text to a sparse matrix of terms, as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..arrays import Sparse
from ..errors import InputError
from .alphabet_builder import build_alphabet
from .counting import TermCounts
from .preprocessing import Preprocessing
from .terms import FAMILY_WORTH


class Featuriser(TransformerMixin, BaseEstimator):
    """Words, word pairs and character n-grams that stand in at least `min_posts` posts.

    A value is the term's count times its family's worth. After `fit`, `terms_` holds each
    column's hash and `families_` its position in `terms.FAMILIES`.
    """

    def __init__(self, preprocessing: Preprocessing | None = None, min_posts: int = 2) -> None:
        self.preprocessing = preprocessing
        self.min_posts = min_posts

    def fit(self, X: Sequence[str], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Sequence[str], y: Any = None, **_: Any) -> Sparse:
        self.alphabet_ = build_alphabet(self.preprocessing or Preprocessing())
        counts = TermCounts(self.alphabet_, X)
        common = counts.matrix.getnnz(axis=0) >= self.min_posts
        if not common.any():
            raise InputError(f"no term stands in {self.min_posts} posts: more posts are needed")
        self.terms_, self.families_ = counts.hashes[common], counts.families[common]
        self.lexicon_ = np.intersect1d(self.terms_, counts.vocabulary(), assume_unique=True)
        return self._values(counts)

    def transform(self, X: Sequence[str]) -> Sparse:
        check_is_fitted(self)
        return self._values(TermCounts(self.alphabet_, X))

    def _values(self, counts: TermCounts) -> Sparse:
        values = sparse.csr_matrix(counts.of(self.terms_))
        values.data *= FAMILY_WORTH[self.families_][values.indices]
        return values
