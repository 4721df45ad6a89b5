"""The classifiers that the papers compare. Each gives logits for a fold's held-out posts."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from ...models.arrays import Floats, Ints, Sparse
from ...models.errors import InputError
from ...models.selection.svm import LinearSVM, Rows
from ...models.weighting.contingency import contingency
from ...models.weighting.sw import sw_weights
from .task import Fold

_PASSES, _NEIGHBOURS, _LOGISTIC_C = 8, 10, 10.0

Classifier = Callable[[Sparse, Floats, Fold], Floats]


class FastRecipe:
    """SW and the fast reader's SVM on one fold, with whichever terms are selected."""

    def __init__(self, X: Sparse, targets: Floats, fold: Fold) -> None:
        self.X, self._targets, self._fold = X[:, fold.known_terms(X)], targets, fold
        self.learnt = self.X[fold.learn]
        self.counts = contingency(self.learnt, targets[fold.learn])
        self._rows, self._weights = Rows.of(self.X), sw_weights(self.counts)

    def logits(self, selected: Ints | None = None) -> Floats:
        selected = np.arange(self.X.shape[1]) if selected is None else selected
        return _svm(self._rows.weighted(selected, self._weights), self._targets, self._fold)


def _svm(rows: Rows, targets: Floats, fold: Fold) -> Floats:
    machine = LinearSVM(targets, fold.learn, seed=0)
    return machine.logits(machine.fit(rows, _PASSES), rows, fold.held)


def svm(X: Sparse, targets: Floats, fold: Fold) -> Floats:
    return _svm(Rows.of(X), targets, fold)


def logistic(X: Sparse, targets: Floats, fold: Fold) -> Floats:
    """One class against the rest, balanced halfway like the SVM, so that neither is favoured."""
    learnt, held, columns = X[fold.learn].astype(np.float64), X[fold.held], []
    for inside in targets[fold.learn].T == 1:
        if inside.all() or not inside.any():
            columns.append(np.full(len(fold.held), np.inf if inside.any() else -np.inf))
            continue
        balance = {False: 1.0, True: np.sqrt((~inside).sum() / inside.sum())}
        model = LogisticRegression(
            C=_LOGISTIC_C, solver="liblinear", class_weight=balance, tol=1e-3
        )
        columns.append(model.fit(learnt, inside).decision_function(held))
    return np.column_stack(columns)


def _votes(model: Any, X: Sparse, targets: Floats, fold: Fold) -> Floats:
    # On columns of ones and zeros, squared error is Gini impurity and a mean is a vote. So the
    # regressors serve labels of every kind.
    shares = model.fit(X[fold.learn], targets[fold.learn]).predict(X[fold.held])
    return shares.reshape(len(fold.held), -1) - 0.5


def neighbours(X: Sparse, targets: Floats, fold: Fold) -> Floats:
    count = min(_NEIGHBOURS, len(fold.learn))
    return _votes(KNeighborsRegressor(count, weights="distance", metric="cosine"), X, targets, fold)


def tree(X: Sparse, targets: Floats, fold: Fold) -> Floats:
    return _votes(DecisionTreeRegressor(min_samples_leaf=3, random_state=0), X, targets, fold)


CLASSIFIERS: dict[str, Classifier] = {
    "svm": svm,
    "logistic": logistic,
    "knn": neighbours,
    "tree": tree,
}


def classifiers_named(names: Sequence[str]) -> dict[str, Classifier]:
    for name in names:
        if name not in CLASSIFIERS:
            raise InputError(f"there is no classifier {name!r}: there are {', '.join(CLASSIFIERS)}")
    return {name: CLASSIFIERS[name] for name in names or CLASSIFIERS}
