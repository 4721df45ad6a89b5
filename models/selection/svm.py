"""The search's linear SVM: LinearSVC's problem, solved for all the classes in one pass.

LinearSVC copies the matrix for each class, cannot be warm-started, and draws from one global
random generator, so that threads would change its results.
"""

from typing import NamedTuple

import numba
import numpy as np

from ..arrays import Floats, Ints, Sparse
from .lanes import LANES, gather, scatter

SVM_C = 0.45

_threadsafe = numba.njit(cache=True, nogil=True, error_model="numpy")


class Rows(NamedTuple):
    """A CSR matrix as the compiled loops take it."""

    bounds: Ints
    terms: Ints
    values: Floats
    width: int

    @classmethod
    def of(cls, X: Sparse) -> "Rows":
        terms = np.ascontiguousarray(X.indices, np.int32)
        values = np.ascontiguousarray(X.data, np.float32)
        return cls(X.indptr.astype(np.int64), terms, values, X.shape[1])

    def weighted(self, selected: Ints, weights: Floats) -> "Rows":
        """`apply_weights(X[:, selected], weights[selected])`, in one pass."""
        places = np.full(self.width, -1, np.int32)
        places[selected] = np.arange(len(selected))
        terms, values = np.empty_like(self.terms), np.empty_like(self.values)
        out = Rows(np.empty_like(self.bounds), terms, values, len(selected))
        end = _select(self, places, weights[selected].astype(np.float32), out)
        return out._replace(terms=terms[:end], values=values[:end])


class Fit(NamedTuple):
    """Each array has a leading axis for blocks of `LANES` classes, and a last one for the class."""

    weights: Floats
    bias: Floats
    duals: Floats


class LinearSVM:
    """Squared hinge loss by dual coordinate descent (Hsieh and others, 2008), one class a column.

    `targets` holds ones, zeros and NaN for unknown. Only `posts` are learnt from. As in the fast
    reader, a class's posts weigh the square root of what would balance it.
    """

    def __init__(self, targets: Floats, posts: Ints, seed: int, C: float = SVM_C) -> None:
        self._classes, self._posts, self._seed = targets.shape[1], posts, seed
        signs = np.nan_to_num(2 * targets - 1)
        inside, outside = ((signs[posts] == side).sum(axis=0).clip(1) for side in (1, -1))
        costs = C * np.where(signs > 0, np.sqrt(outside / inside), 1)
        self._signs, self._slack = _in_blocks(signs), _in_blocks(0.5 / costs)

    def fit(self, rows: Rows, passes: int, start: Fit | None = None) -> Fit:
        """`start` may come from other terms: its dual variables belong to the posts."""
        blocks = len(self._signs)
        fit = Fit(
            np.zeros((blocks, rows.width, LANES), np.float32),
            np.zeros((blocks, LANES), np.float32),
            np.zeros_like(self._signs) if start is None else start.duals.copy(),
        )
        random = np.random.default_rng(self._seed)
        orders = np.array([random.permutation(self._posts) for _ in range(passes)])
        for block in range(blocks):
            signs, slack = self._signs[block], self._slack[block]
            _descend(rows, orders, signs, slack, *(part[block] for part in fit))
        return fit

    def logits(self, fit: Fit, rows: Rows, posts: Ints) -> Floats:
        parts = zip(fit.weights, fit.bias, strict=True)
        return np.hstack([_logits(rows, posts, *part) for part in parts])[:, : self._classes]


def _in_blocks(columns: Floats) -> Floats:
    padded = np.pad(columns, ((0, 0), (0, -columns.shape[1] % LANES)))
    blocks = padded.reshape(len(columns), -1, LANES).swapaxes(0, 1)
    return np.ascontiguousarray(blocks, np.float32)


@_threadsafe
def _select(rows: Rows, places: Ints, weights: Floats, out: Rows) -> int:
    bounds, terms, values = out.bounds, out.terms, out.values
    bounds[0] = end = 0
    for post in range(len(bounds) - 1):
        span = slice(rows.bounds[post], rows.bounds[post + 1])
        given, counts = rows.terms[span], rows.values[span]
        start = end
        for at in range(len(given)):
            # Writing every term and then stepping past the chosen ones avoids a random branch.
            place = places[np.uint32(given[at])]
            terms[np.uint64(end)], values[np.uint64(end)] = place, counts[at]
            end += place >= 0
        kept, scaled, norm = terms[start:end], values[start:end], np.float32(0)
        for at in range(len(kept)):
            weight = weights[np.uint32(kept[at])]
            scaled[at] *= weight
            norm += scaled[at] * weight
        if norm > 0:
            scaled *= np.float32(1) / np.sqrt(norm)
        bounds[post + 1] = end
    return end


@numba.njit(cache=True, nogil=True, fastmath=True)
def _squared_length(values: Floats) -> float:
    total = np.float32(0)
    for at in range(len(values)):
        total += values[at] * values[at]
    return float(total)


@_threadsafe
def _descend(
    rows: Rows,
    orders: Ints,
    signs: Floats,
    slack: Floats,
    weights: Floats,
    bias: Floats,
    duals: Floats,
) -> None:
    vector = np.empty(LANES, np.float32)
    # The bias is the weight of a constant 1, as in LinearSVC.
    lengths = np.zeros(len(signs), np.float32)
    for post in np.sort(orders[0]):
        if signs[post].any():
            span = slice(rows.bounds[post], rows.bounds[post + 1])
            lengths[post] = 1 + _squared_length(rows.values[span])
            if duals[post].any():
                for lane in range(LANES):
                    vector[lane] = duals[post, lane] * signs[post, lane]
                    bias[lane] += vector[lane]
                scatter(rows.terms[span], rows.values[span], weights, vector)
    for post in orders.ravel():
        if lengths[post] == 0:
            continue
        span = slice(rows.bounds[post], rows.bounds[post + 1])
        terms, values = rows.terms[span], rows.values[span]
        for lane in range(LANES):
            vector[lane] = bias[lane]
        gather(terms, values, weights, vector)
        moved = False
        for lane in range(LANES):
            sign, dual, give = signs[post, lane], duals[post, lane], slack[post, lane]
            gradient = sign * vector[lane] - sign * sign + give * dual
            step = max(-dual, -gradient / (lengths[post] + give))
            duals[post, lane] += step
            vector[lane] = step * sign
            bias[lane] += step * sign
            moved |= step != 0
        if moved:
            scatter(terms, values, weights, vector)


@_threadsafe
def _logits(rows: Rows, posts: Ints, weights: Floats, bias: Floats) -> Floats:
    logits = np.empty((len(posts), LANES), np.float32)
    for at, post in enumerate(posts):
        span = slice(rows.bounds[post], rows.bounds[post + 1])
        logits[at] = bias
        gather(rows.terms[span], rows.values[span], weights, logits[at])
    return logits
