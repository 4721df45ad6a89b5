"""The published term weights and filters that SW and MR are compared with.

Each takes the four counts and gives one number a term: the largest over the classes.
"""

import numpy as np
from scipy.special import xlogy

from ..arrays import Floats
from .contingency import Contingency

_Z = 1.96
# Smoothed as SW is. Adding the usual half to each count would make a small class's unseen terms
# look strong.
_SMOOTHING_POSTS = 4.0


def _posts(counts: Contingency) -> tuple[Floats, Floats]:
    """How many there are, and how many have each term."""
    a, b, c, d = counts
    return (a + b + c + d).max(axis=0), (a + c).max(axis=0)


def idf(counts: Contingency) -> Floats:
    posts, having = _posts(counts)
    return 1 + np.log((1 + posts) / (1 + having))


def probabilistic_idf(counts: Contingency) -> Floats:
    posts, having = _posts(counts)
    return np.log(((posts - having) / having.clip(1)).clip(1))


def delta_idf(counts: Contingency) -> Floats:
    a, b, c, d = counts.smoothed(_SMOOTHING_POSTS)
    return np.abs(np.log2(a * (c + d) / (c * (a + b)))).max(axis=0)


def relevance_frequency(counts: Contingency) -> Floats:
    a, _, c, _ = counts.two_sided()
    return np.log2(2 + a / c.clip(1)).max(axis=0)


def chi_squared(counts: Contingency) -> Floats:
    a, b, c, d = (count.astype(np.float64) for count in counts)
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    return ((a + b + c + d) * (a * d - b * c) ** 2 / margins.clip(1)).max(axis=0)


def information_gain(counts: Contingency) -> Floats:
    a, b, c, d = (count.astype(np.float64) for count in counts)
    posts = a + b + c + d
    cells = ((a, a + b, a + c), (b, a + b, b + d), (c, c + d, a + c), (d, c + d, b + d))
    gain = sum(xlogy(cell, cell * posts / (row * column).clip(1)) for cell, row, column in cells)
    return (gain / posts.clip(1)).max(axis=0).clip(0)


def odds_ratio(counts: Contingency) -> Floats:
    """The logarithm, where it is above zero."""
    a, b, c, d = counts.two_sided().smoothed(_SMOOTHING_POSTS)
    return np.log(a * d / (b * c)).max(axis=0).clip(0)


def conf_weight(counts: Contingency) -> Floats:
    """Above zero only where the 95% intervals of the term's rate inside and outside are apart."""

    def bound(having: Floats, lacking: Floats, side: int) -> Floats:
        posts = having + lacking + _Z**2
        rate = (having + _Z**2 / 2) / posts
        return (rate + side * _Z * np.sqrt(rate * (1 - rate) / posts)).clip(0)

    a, b, c, d = counts.two_sided()
    inside, outside = bound(a, b, -1), bound(c, d, 1)
    return (np.log2((2 * inside / (inside + outside)).clip(1)) ** 2).max(axis=0)


def inverse_class_frequency(counts: Contingency) -> Floats:
    seen = counts.two_sided().inside_with > 0
    return np.log2(1 + len(seen) / seen.sum(axis=0).clip(1))
