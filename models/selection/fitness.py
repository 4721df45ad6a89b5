"""How good a string of bits is, judged on posts that played no part in its selection."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from .evidence import Evidence

_WARM_PASSES = 2


def mean_average_precision(logits: Floats, targets: Floats) -> float:
    """Over the classes that have posts. A NaN target leaves the post out for that class."""
    order = np.argsort(-np.ascontiguousarray(logits.T), axis=1)
    ranked = np.take_along_axis(targets.T, order, axis=1)
    hits = ranked == 1
    precision = hits.cumsum(axis=1) / (~np.isnan(ranked)).cumsum(axis=1).clip(1)
    found = hits.sum(axis=1)
    return float(((precision * hits).sum(axis=1) / found.clip(1)).sum() / max(1, sum(found > 0)))


class Fitness:
    def __init__(self, folds: list[tuple[Evidence, Ints]], targets: Floats, count: int) -> None:
        self._folds, self._count = folds, count
        self._truth = np.vstack([targets[held_out] for _, held_out in folds])

    def __call__(self, bits: Bools) -> float:
        logits = []
        for evidence, held_out in self._folds:
            rows = evidence.rows.weighted(evidence.select(bits, self._count), evidence.weights)
            fit = evidence.svm.fit(rows, _WARM_PASSES, evidence.full)
            logits.append(evidence.svm.logits(fit, rows, held_out))
        return mean_average_precision(np.vstack(logits), self._truth)
