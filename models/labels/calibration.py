"""From a reader's logits to probabilities that can be trusted, and from those to labels."""

from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats
from .schema import Head, Schema

# Pulls scales towards one and shifts towards zero, so that a few rows cannot fit wild values.
_PRIOR_STRENGTH = 0.5
_LOG_SCALE_BOUNDS = (-4.0, 4.0)
# Nearest to a half first, because the first of equally good thresholds is taken.
_CUTS = np.array(sorted(np.arange(10, 91) / 100, key=lambda cut: abs(cut - 0.5)))
_CUT_SMOOTHING = 0.06
# How much F1 a column may give up so as to miss less.
_F1_SLACK = 0.005
_FEWEST_POSITIVES = 10
# On calibrated scores, the upper one makes a miss cost about two false alarms.
_COSTLY_CUTS = 0.2, 0.35
# A smaller gain in macro-F1 is taken for noise.
_LEAST_GAIN = 0.002


class Calibration(NamedTuple):
    """Calibrated logits are `logits * scale + shift`, with one value of each for a column."""

    scale: Floats
    shift: Floats

    def apply(self, logits: Floats) -> Floats:
        return logits * self.scale + self.shift


def fit_calibration(logits: Floats, targets: Floats, schema: Schema) -> Calibration:
    """Fit on held-out rows, whose targets are NaN where unlabelled.

    A single head gets one temperature and a bias for each class. Every other column gets its own
    of both.
    """
    scale, shift = np.ones(schema.width, np.float32), np.zeros(schema.width, np.float32)
    for head, columns in schema:
        each_column = [slice(start, start + 1) for start in range(columns.start, columns.stop)]
        for group in [columns] if head.kind == "single" else each_column:
            known = ~np.isnan(targets[:, group]).any(1)
            scale[group], shift[group] = _fit(logits[known, group], targets[known, group], head)
    return Calibration(scale, shift)


def choose_thresholds(scores: Floats, targets: Floats, schema: Schema) -> Floats:
    """A threshold for each column, from calibrated held-out scores.

    Single heads aim at macro-F1 and other columns at F1. A need or an urgent post costs more to
    miss than to flag in error, so those take the lowest threshold whose F1 is near the best.
    """
    thresholds = np.full(schema.width, 0.5, np.float32)
    for head, columns in schema:
        known = ~np.isnan(targets[:, columns]).any(1)
        found, truth = scores[known, columns], targets[known, columns] > 0.5
        if head.kind == "single":
            thresholds[columns] = _class_thresholds(found, truth)
            continue
        for index, name in enumerate(head.classes):
            costly_to_miss = (head.kind, name) in (("aid", "need"), ("flag", "urgent"))
            cut = _cut(found[:, index], truth[:, index], costly_to_miss)
            thresholds[columns.start + index] = cut
    return thresholds


def _log_probabilities(logits: Floats, head: Head) -> Floats:
    if head.kind != "single":
        return -np.logaddexp(0, -logits)
    lowered = logits - logits.max(1, keepdims=True)
    return lowered - np.log(np.exp(lowered).sum(1, keepdims=True))


def _fit(logits: Floats, targets: Floats, head: Head) -> tuple[float, Floats]:
    # Serving imports this module too, and SciPy's optimisers take a fifth of a second to load.
    from scipy.optimize import minimize

    logits = logits.astype(np.float64)

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        scaled = logits * np.exp(parameters[0])
        log_on = _log_probabilities(scaled + parameters[1:], head)
        loss = -(targets * log_on).sum()
        if head.kind != "single":
            loss -= ((1 - targets) * _log_probabilities(-scaled - parameters[1:], head)).sum()
        errors = np.exp(log_on) - targets
        gradient = np.append((errors * scaled).sum(), errors.sum(0))
        penalty = _PRIOR_STRENGTH * parameters @ parameters
        return float(loss + penalty), gradient + 2 * _PRIOR_STRENGTH * parameters

    width = logits.shape[1]
    bounds = [_LOG_SCALE_BOUNDS, *[(None, None)] * width]
    best = minimize(loss_and_gradient, np.zeros(1 + width), jac=True, bounds=bounds).x
    return float(np.exp(best[0])), best[1:]


def _f1(chosen: Bools, truth: Bools) -> Floats:
    return 2 * (chosen & truth).sum(0) / np.maximum(chosen.sum(0) + truth.sum(0), 1)


def _cut(scores: Floats, truth: Bools, costly_to_miss: bool) -> float:
    if truth.sum() < _FEWEST_POSITIVES:
        return _COSTLY_CUTS[1] if costly_to_miss else 0.5
    # The curve's highest step is mostly luck, so each threshold is judged with its neighbours.
    nearness = np.exp(-0.5 * ((_CUTS[:, None] - _CUTS) / _CUT_SMOOTHING) ** 2)
    f1 = nearness @ _f1(scores[:, None] >= _CUTS, truth[:, None]) / nearness.sum(1)
    if costly_to_miss:
        return float(np.clip(_CUTS[f1 >= f1.max() - _F1_SLACK].min(), *_COSTLY_CUTS))
    return float(_CUTS[f1.round(3).argmax()])


def _class_thresholds(scores: Floats, truth: Bools) -> Floats:
    """Favour rare classes by a power of their share: one number, which few rows can choose."""
    shares = (truth.sum(0) + 1) / (truth.sum(0).max(initial=0) + 1)

    def macro_f1(power: float) -> float:
        winners = (scores / shares**power).argmax(1)
        return float(_f1(winners[:, None] == np.arange(len(shares)), truth).mean())

    best = 0.0
    for power in (0.1, 0.2, 0.3, 0.4, 0.5):
        if macro_f1(power) > macro_f1(best) + _LEAST_GAIN:
            best = power
    return 0.5 * shares**best
