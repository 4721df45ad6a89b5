"""NiaPy's grey wolf optimiser with a scikit-learn objective, and a position for each term."""

import numpy as np
from niapy.algorithms.basic import GreyWolfOptimizer
from niapy.problems import Problem
from niapy.task import Task
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.svm import LinearSVC
from tocsin.models import MRSelector, SWTransformer
from tocsin.models.arrays import Floats, Ints, Sparse
from tocsin.models.selection.svm import SVM_C
from tocsin.models.weighting.scaling import apply_weights

PACK = 10


class _Selection(Problem):
    def __init__(self, X: Sparse, y: Ints, groups: Ints, count: int, seed: int) -> None:
        super().__init__(dimension=X.shape[1], lower=0, upper=1)
        self.X, self.y, self.count = X.astype(np.float64), y, count
        self.weights = SWTransformer().fit(X, y).weights_
        splitter = StratifiedGroupKFold(3, shuffle=True, random_state=seed)
        self.folds = list(splitter.split(X, y, groups))
        self.svm = LinearSVC(
            C=SVM_C, dual=True, tol=0.1, class_weight="balanced", random_state=seed
        )

    def selected(self, position: Floats) -> Ints:
        return np.sort(np.argsort(-position, kind="stable")[: self.count])

    def _evaluate(self, x: Floats) -> float:
        terms = self.selected(x)
        weighted = apply_weights(self.X[:, terms], self.weights[terms])
        return (
            1
            - cross_val_score(self.svm, weighted, self.y, cv=self.folds, scoring="f1_macro").mean()
        )


def select(X: Sparse, y: Ints, groups: Ints, count: int, evaluations: int, seed: int) -> Ints:
    """It gets MR's best `2 * count` terms, and starts near MR's ranking and not at random."""
    pool = MRSelector().fit(X, y).ranking_[: 2 * count]
    problem = _Selection(X[:, pool].sorted_indices(), y, groups, count, seed)

    def start(task: Task, population_size: int, rng: np.random.Generator, **_: object) -> tuple:
        noise = np.linspace(0, 0.5, population_size)[:, None]
        ranked = np.linspace(1, 0, len(pool))
        pack = (ranked + noise * rng.normal(size=(population_size, len(pool)))).clip(0, 1)
        return pack, np.array([task.eval(wolf) for wolf in pack])

    wolves = GreyWolfOptimizer(population_size=PACK, initialization_function=start, seed=seed)
    best, _ = wolves.run(Task(problem, max_evals=evaluations))
    return np.sort(pool[problem.selected(best)])
