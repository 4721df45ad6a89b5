"""Trains the fast reader: featurise, select, weight, fit a linear SVM a column, calibrate."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.svm import LinearSVC

from ..arrays import Bools, Floats, Ints, Sparse
from ..labels.activation import probabilities
from ..labels.calibration import choose_thresholds, fit_calibration
from ..labels.schema import Schema
from ..selection.mr import MRSelector
from ..text.featuriser import Featuriser
from ..text.preprocessing import Preprocessing
from ..weighting.contingency import contingency
from ..weighting.sw import SWTransformer
from .class_counts import pack_counts
from .reader import FastReader, Linear

_SVM_C = 0.45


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
) -> FastReader:
    """Learn from all the rows. `selector` is a scikit-learn selector, by default MR.

    Each of `folds` marks rows that one extra fit leaves out and then scores. Those scores set the
    calibration and the thresholds.
    """
    preprocessing = preprocessing or Preprocessing()
    selector = selector or MRSelector()
    featuriser = Featuriser(preprocessing)
    values = featuriser.fit_transform(texts)
    final = _fit(values, targets, selector, seed)
    logits = np.vstack(
        [_fit(values[~fold], targets[~fold], selector, seed).logits(values[fold]) for fold in folds]
    )
    truth = np.vstack([targets[fold] for fold in folds])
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


def _fit(values: Sparse, targets: Floats, selector: Any, seed: int) -> _Fit:
    fresh: Any = clone(selector)
    selected = fresh.fit(values, targets).get_support(indices=True)
    weighting = SWTransformer()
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
    svm = LinearSVC(C=_SVM_C, dual=True, tol=0.1, class_weight=balance, random_state=seed)
    svm.fit(weighted if known.all() else weighted[known], truth.astype(int))
    return np.ravel(svm.coef_), float(np.ravel(svm.intercept_)[0])
