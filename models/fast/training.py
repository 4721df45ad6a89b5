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
    seed: int = 0,
    groups: Ints | None = None,
    on_fold: Callable[[Floats], object] | None = None,
) -> FastReader:
    """Learn from all the rows. `selector` is a scikit-learn selector, by default MR.

    Each of `folds` marks rows that one extra fit leaves out and then scores. Those scores set the
    calibration and the thresholds. `on_fold` is given each fold's uncalibrated logits in turn, and
    `groups` of near-duplicates go to a selector that takes them.
    """
    preprocessing = preprocessing or Preprocessing()
    selector = selector or MRSelector()
    featuriser = Featuriser(preprocessing)
    values = featuriser.fit_transform(texts)
    groups = np.arange(len(texts)) if groups is None else groups
    scored = [np.empty((0, schema.width), np.float32)]
    for fold in folds:
        trial = _fit(values[~fold], targets[~fold], groups[~fold], selector, seed)
        scored.append(trial.logits(values[fold]))
        if on_fold:
            on_fold(scored[-1])
    final = _fit(values, targets, groups, selector, seed)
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
    counts = pack_counts(contingency(values[:, final.selected], targets))
    alphabet = featuriser.alphabet_
    return FastReader(schema, preprocessing, alphabet, linear, thresholds, candidates, counts)


def _fit(values: Sparse, targets: Floats, groups: Ints, selector: Any, seed: int) -> _Fit:
    fresh: Any = clone(selector)
    grouping = {"groups": groups} if has_fit_parameter(fresh, "groups") else {}
    selected = fresh.fit(values, targets, **grouping).get_support(indices=True)
    weighting = SWTransformer()
    if values.nnz > _MOST_VALUES_FOR_LINEARSVC:
        weights = weighting.fit(values, targets).weights_
        svm = LinearSVM(targets, np.arange(len(targets)), seed, SVM_C)
        fit, width = svm.fit(Rows.of(values).weighted(selected, weights), _PASSES), targets.shape[1]
        # A term's weight does not depend on the other terms, so the chosen ones need no refit.
        vars(weighting).update(weights_=weights[selected], n_features_in_=len(selected))
        coefficients = np.hstack(list(fit.weights))[:, :width]
        return _Fit(selected, weighting, coefficients, fit.bias.ravel()[:width])
    weighted = weighting.fit_transform(values[:, selected], targets).astype(np.float64)
    columns = [fit_column(weighted, column, seed) for column in targets.T]
    coefficients, bias = (np.array(part, np.float32) for part in zip(*columns, strict=True))
    return _Fit(selected, weighting, np.ascontiguousarray(coefficients.T), bias)


def fit_column(weighted: Sparse, column: Floats, seed: int) -> tuple[Floats, float]:
    """One class against the rest, over the rows where it is known."""
    known = ~np.isnan(column)
    truth = column[known] > 0.5
    if truth.all() or not truth.any():
        return np.zeros(weighted.shape[1]), 1.0 if truth.any() else -1.0
    # Halfway to balance, so that a rare class gets margins as wide as a common one's.
    balance = {0: 1.0, 1: float(np.sqrt((~truth).sum() / truth.sum()))}
    # Calibration follows, so a loose tolerance costs no accuracy and saves most of the time.
    svm = LinearSVC(C=SVM_C, tol=0.1, class_weight=balance, random_state=seed)
    svm.set_params(dual=True).fit(weighted if known.all() else weighted[known], truth.astype(int))
    return np.ravel(svm.coef_), float(np.ravel(svm.intercept_)[0])
