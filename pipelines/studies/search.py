"""The five searches at one budget, beside all the features and MR alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...models.arrays import Floats
from ...models.selection.hunt import Hunt
from ...models.selection.mr import MRSelector, how_many
from ...models.selection.searches import SEARCHES
from ...models.selection.trials import Budget
from ...models.text.featuriser import Featuriser
from .classifiers import FastRecipe
from .filters import ALL
from .plots import dots, lines
from .results import Results, Scores, Table, by_fold, comparison, macro
from .task import Task

MR, UNSEARCHED = "MR alone", "first wolf, no search"


def compare_searches(
    task: Task, max_features: float, evaluations: int
) -> tuple[Scores, dict[str, Floats]]:
    """Held-out scores, and each search's best fitness after each evaluation, by fold.

    Each fold has its own seed, and no selector sees the fold's held-out posts.
    """
    dataset = task.dataset
    X = Featuriser().fit_transform(dataset.texts)
    scores: dict[str, list[Floats]] = {}
    curves: dict[str, list[Floats]] = {name: [] for name in SEARCHES}
    for at, fold in enumerate(task.folds):
        recipe = FastRecipe(X, dataset.targets, fold)
        learnt = recipe.learnt, dataset.targets[fold.learn]
        most = how_many("max_features", max_features, recipe.X.shape[1])
        selections = {ALL: None, MR: MRSelector(most).fit(*learnt).get_support(indices=True)}
        with ThreadPoolExecutor(task.jobs) as pool:
            hunt = Hunt(*learnt, dataset.groups[fold.learn], most, pool, task.seed + at)
            selections[UNSEARCHED] = hunt.run("gwo", Budget(1)).selected
            for done, name in enumerate(SEARCHES):
                task.progress("Searching", (at + done / len(SEARCHES)) / len(task.folds))
                selections[name], _, history = hunt.run(name, Budget(evaluations))
                best = np.array([step.best for step in history])
                curves[name].append(np.pad(best, (0, evaluations - len(best)), "edge"))
        for name, selected in selections.items():
            scores.setdefault(name, []).append(task.score(fold, recipe.logits(selected)))
    task.progress("Searching", 1)
    return _stacked(scores), _stacked(curves)


def _stacked(lists: dict[str, list[Floats]]) -> dict[str, Floats]:
    return {name: np.array(values) for name, values in lists.items()}


def study_search(task: Task, max_features: float, evaluations: int) -> Results:
    scores, curves = compare_searches(task, max_features, evaluations)
    means = {name: 100 * folds.mean(axis=0) for name, folds in curves.items()}
    steps = range(1, evaluations + 1)
    axes = {"xlabel": "evaluations", "ylabel": "best fitness so far, mean of the folds"}
    table = comparison("search", "Held-out scores", scores, "gwo")
    convergence = Table(
        name="search-convergence",
        title="Best fitness so far",
        header=["evaluation", *means],
        rows=[[str(at), *(f"{curve[at - 1]:.3f}" for curve in means.values())] for at in steps],
        shown=False,
    )
    return Results(
        [table, convergence, by_fold("search", {str(max_features): scores}, "max features")],
        [
            dots("search", f"Selections for {task.label}", {"held out": macro(scores)}, "macro-F1"),
            lines("search-convergence", f"Convergence on {task.label}", steps, means, **axes),
        ],
        [f"Each search had {evaluations} evaluations, and started from the same pack."],
    )
