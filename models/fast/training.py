"""Trains the fast reader: featurise, select, weight, fit a linear SVM a column, calibrate."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.svm import LinearSVC
from sklearn.utils.validation import has_fit_parameter

from ..arrays import Bools, Floats, Ints, Sparse
from ..labels.activation import probabilities
from ..labels.calibration import choose_thresholds, fit_calibration
from ..labels.schema import Schema
from ..selection.mr import MRSelector
from ..selection.svm import SVM_C, LinearSVM, Rows
from ..text.featuriser import Featuriser
from ..text.preprocessing import Preprocessing
from ..weighting.contingency import contingency
from ..weighting.sw import SWTransformer
from .class_counts import pack_counts
from .reader import FastReader, Linear

# LinearSVC needs 28 bytes for each value. Past this many, all columns are fitted side by side.
_MOST_VALUES_FOR_LINEARSVC, _PASSES = 40_000_000, 10
_LEAST_DOUBT = 0.03


class Costs(NamedTuple):
    C: float = SVM_C
    # 1 would balance each class with the rest. Halfway gives a rare one margins as wide.
    balance: float = 0.5


class _Fit(NamedTuple):
    selected: Ints
    weighting: SWTransformer
    coefficients: Floats
    bias: Floats

    def logits(self, values: Sparse) -> Floats:
        return self.weighting.transform(values[:, self.selected]) @ self.coefficients + self.bias


def train_fast_reader(
    texts: Sequence[str],
    targets: Floats,
    schema: Schema,
    folds: Sequence[Bools],
    *,
    preprocessing: Preprocessing | None = None,
    selector: Any = None,
    costs: Costs | None = None,
    seed: int = 0,
    groups: Ints | None = None,
    on_fold: Callable[[Floats], object] | None = None,
) -> FastReader:
    """Learn from all the rows, whose targets may be a teacher's probabilities outside the folds.
    `selector` is a scikit-learn selector, by default MR.

    Each of `folds` marks rows that one extra fit leaves out and then scores. Those scores set the
    calibration and the thresholds. `on_fold` is given each fold's uncalibrated logits in turn, and
    `groups` of near-duplicates go to a selector that takes them.
    """
    preprocessing = preprocessing or Preprocessing()
    selector, costs = selector or MRSelector(), costs or Costs()
    featuriser = Featuriser(preprocessing)
    values = featuriser.fit_transform(texts)
    groups = np.arange(len(texts)) if groups is None else groups
    scored = [np.empty((0, schema.width), np.float32)]
    for fold in folds:
        trial = _fit(values[~fold], targets[~fold], groups[~fold], selector, costs, seed)
        scored.append(trial.logits(values[fold]))
        if on_fold:
            on_fold(scored[-1])
    final = _fit(values, targets, groups, selector, costs, seed)
    logits, truth = np.vstack(scored), np.vstack([targets[:0], *(targets[fold] for fold in folds)])
    calibration = fit_calibration(logits, truth, schema)
    thresholds = choose_thresholds(probabilities(calibration.apply(logits), schema), truth, schema)
    linear = Linear(
        terms=featuriser.terms_[final.selected],
        families=featuriser.families_[final.selected],
        sw_weights=final.weighting.weights_,
        coefficients=final.coefficients * calibration.scale,
        bias=calibration.apply(final.bias),
        lexicon=featuriser.lexicon_,
    )
    candidates = len(featuriser.terms_)
    counts = pack_counts(contingency(values[:, final.selected], targets.round()))
    alphabet = featuriser.alphabet_
    return FastReader(schema, preprocessing, alphabet, linear, thresholds, candidates, counts)


def _fit(
    values: Sparse, chances: Floats, groups: Ints, selector: Any, costs: Costs, seed: int
) -> _Fit:
    targets = chances.round()
    fresh: Any = clone(selector)
    grouping = {"groups": groups} if has_fit_parameter(fresh, "groups") else {}
    selected = fresh.fit(values, targets, **grouping).get_support(indices=True)
    weighting = SWTransformer()
    # The side-by-side solver takes only sure labels, at the usual costs.
    usual = costs == Costs() and np.array_equal(targets, chances, equal_nan=True)
    if usual and values.nnz > _MOST_VALUES_FOR_LINEARSVC:
        weights = weighting.fit(values, targets).weights_
        svm = LinearSVM(targets, np.arange(len(targets)), seed, SVM_C)
        fit, width = svm.fit(Rows.of(values).weighted(selected, weights), _PASSES), targets.shape[1]
        # A term's weight does not depend on the other terms, so the chosen ones need no refit.
        vars(weighting).update(weights_=weights[selected], n_features_in_=len(selected))
        coefficients = np.hstack(list(fit.weights))[:, :width]
        return _Fit(selected, weighting, coefficients, fit.bias.ravel()[:width])
    weighted = weighting.fit_transform(values[:, selected], targets).astype(np.float64)
    columns = [_fit_column(weighted, column, costs, seed) for column in chances.T]
    coefficients, bias = (np.array(part, np.float32) for part in zip(*columns, strict=True))
    return _Fit(selected, weighting, np.ascontiguousarray(coefficients.T), bias)


def _fit_column(weighted: Sparse, column: Floats, costs: Costs, seed: int) -> tuple[Floats, float]:
    """One class against the rest, over the rows where it is known."""
    known = np.flatnonzero(~np.isnan(column))
    truth = column[known] > 0.5
    if truth.all() or not truth.any():
        return np.zeros(weighted.shape[1]), 1.0 if truth.any() else -1.0
    balance = {0: 1.0, 1: float(((~truth).sum() / truth.sum()) ** costs.balance)}
    # A post in doubt stands on both sides, each weighed by its chance.
    chance = np.maximum(column[known], 1 - column[known])
    doubtful = chance < 1 - _LEAST_DOUBT
    rows = np.append(known, known[doubtful])
    # Calibration follows, so a loose tolerance costs no accuracy and saves most of the time.
    svm = LinearSVC(C=costs.C, tol=0.1, class_weight=balance, random_state=seed)
    svm.set_params(dual=True).fit(
        weighted[rows] if doubtful.any() or len(known) < len(column) else weighted,
        np.append(truth, ~truth[doubtful]).astype(int),
        np.append(chance, 1 - chance[doubtful]),
    )
    return np.ravel(svm.coef_), float(np.ravel(svm.intercept_)[0])
