"""The five searches at one budget, beside all the features and MR alone."""

import numpy as np

from ...models.arrays import Floats
from ...models.selection.gwo import GWOSelector
from ...models.selection.mr import MRSelector
from ...models.selection.searches import SEARCHES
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
    runs = {UNSEARCHED: ("gwo", 1)} | {name: (name, evaluations) for name in SEARCHES}
    for at, fold in enumerate(task.folds):
        recipe = FastRecipe(X, dataset.targets, fold)
        learnt = recipe.learnt, dataset.targets[fold.learn]
        selections = {ALL: None, MR: MRSelector(max_features).fit(*learnt).get_support(True)}
        for done, (name, (search, budget)) in enumerate(runs.items()):
            task.progress("Searching", (at + done / len(runs)) / len(task.folds))
            selector = GWOSelector(
                max_features,
                max_evaluations=budget,
                search=search,
                n_jobs=task.jobs,
                random_state=task.seed + at,
            ).fit(*learnt, groups=dataset.groups[fold.learn])
            selections[name] = selector.get_support(indices=True)
            if name in curves:
                best = np.array([step.best for step in selector.history_])
                curves[name].append(np.pad(best, (0, budget - len(best)), "edge"))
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
