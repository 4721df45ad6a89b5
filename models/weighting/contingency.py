"""The four counts that every supervised weight and filter is built from."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Floats, Sparse
from ..errors import InputError


class Contingency(NamedTuple):
    """Numbers of posts, each with a row for a class and a column for a term."""

    inside_with: Floats
    inside_without: Floats
    outside_with: Floats
    outside_without: Floats

    def two_sided(self) -> "Contingency":
        """A lone column stands for two classes: the posts inside it and those outside."""
        if len(self.inside_with) > 1:
            return self
        return Contingency(*map(np.vstack, zip(self, self[2:] + self[:2], strict=True)))

    def smoothed(self, posts: float) -> "Contingency":
        """With `posts` imagined posts that have each term and as many that lack it.

        They are shared out in proportion to class size, so they favour no class.
        """
        inside = self.inside_with[:, :1] + self.inside_without[:, :1]
        outside = self.outside_with[:, :1] + self.outside_without[:, :1]
        share = (inside + 1) / (inside + outside + 2)
        added = (share, share, 1 - share, 1 - share)
        return Contingency(*(count + posts * part for count, part in zip(self, added, strict=True)))


def presence(X: Any) -> Sparse:
    return sparse.csr_matrix(sparse.csr_matrix(X) != 0, dtype=np.float32)


def class_columns(y: Any) -> Floats:
    """A column of ones and zeros for each class, from class labels or from such a matrix."""
    y = np.asarray(y)
    if y.ndim == 2:
        if y.dtype.kind in "biuf" and not ((y < 0) | (y > 1)).any():
            return y.astype(np.float32)
        if y.shape[1] > 1:
            raise InputError("y must be one class a post, or columns of ones, zeros and NaN")
    return (y.reshape(-1, 1) == np.unique(y)).astype(np.float32)


def contingency(X: Any, y: Any) -> Contingency:
    """`y` is as for `class_columns`. A NaN leaves the post out of that class's counts."""
    present, classes = presence(X), class_columns(y)
    counts = []
    for side in (classes == 1, classes == 0):
        having = np.asarray(present.T @ side.astype(np.float32)).T
        counts += [having, side.sum(axis=0, dtype=np.float32)[:, None] - having]
    return Contingency(*counts)
