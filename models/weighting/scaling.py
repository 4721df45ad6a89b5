"""Applies term weights to counts."""

from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Sparse


def apply_weights(X: Any, weights: Floats) -> Sparse:
    """x · w / sqrt(Σ x · w²), which is the L2 norm where x is 0 or 1.

    Unlike L2 on counts it adds up word by word, so the scorer can remember a word's share.
    """
    weighted = sparse.csr_matrix(X, copy=True)
    norms = np.sqrt(weighted @ weights**2)
    norms[norms == 0] = 1
    weighted.data *= weights[weighted.indices] / np.repeat(norms, np.diff(weighted.indptr))
    return weighted
