"""How good a string of bits is, judged on posts that played no part in its selection."""

import numpy as np
from scipy.special import expit

from ..arrays import Bools, Floats, Ints
from .evidence import Evidence
from .space import Space

# Each fit starts from the dual variables of the fold's SVM on every term.
_WARM_PASSES = 3
_SOFTNESS = 0.1


def smooth_score(logits: Floats, targets: Floats) -> float:
    """The mean over classes of average precision and a soft F1. NaN targets are left out.

    Accuracy and F1 jump when one post crosses a threshold, and a search chases those jumps.
    A class counts by the share of the posts in which it is known.
    """
    scores, shares = [], []
    for margins, truth in zip(logits.T, targets.T, strict=True):
        known = ~np.isnan(truth)
        margins, inside = margins[known], truth[known] == 1
        if inside.any():
            ranked, hits = np.sort(margins), np.sort(margins[inside])
            found = len(hits) - np.searchsorted(hits, hits)
            precision = found / (len(ranked) - np.searchsorted(ranked, hits))
            # Calibration comes later, so the threshold passes as many posts as the class has.
            passed = expit((margins - ranked[-len(hits)]) / _SOFTNESS)
            soft_f1 = 2 * passed[inside].sum() / (passed.sum() + len(hits))
            scores.append((precision.mean() + soft_f1) / 2)
            shares.append(known.mean())
    return float(np.average(scores, weights=shares)) if scores else 0.0


class Fitness:
    """`folds` pairs what some posts say with the other posts, which judge it."""

    def __init__(self, space: Space, folds: list[tuple[Evidence, Ints]], targets: Floats) -> None:
        self._space, self._folds = space, folds
        self._truth = np.asfortranarray(np.vstack([targets[held_out] for _, held_out in folds]))
        # Searches that are compared start alike, and some strings of bits mean the same.
        self._known: dict[tuple[float, ...], float] = {}

    def __call__(self, bits: Bools) -> float:
        weighing = self._space.weighing(bits)
        if (key := tuple(weighing.values())) not in self._known:
            self._known[key] = self._measure(weighing)
        return self._known[key]

    def _measure(self, weighing: dict[str, float]) -> float:
        logits = []
        for evidence, held_out in self._folds:
            rows = evidence.rows.weighted(evidence.select(weighing), evidence.weights)
            fit = evidence.svm.fit(rows, _WARM_PASSES, evidence.full)
            logits.append(evidence.svm.logits(fit, rows, held_out))
        return smooth_score(np.vstack(logits), self._truth)
