"""MR beside the usual filters, at several sizes."""

from ...models.arrays import Floats
from ...models.selection.mr import best_first, how_many, is_distinct, relevance
from ...models.text.featuriser import Featuriser
from ...models.weighting import baselines
from .classifiers import FastRecipe
from .plots import lines
from .results import Results, by_fold, comparison, in_parts
from .task import Fold, Task

ALL = "all features"
SHARES = {"1%": 0.01, "3%": 0.03, "10%": 0.1, "33%": 1 / 3}
RIVALS = {
    "chi²": baselines.chi_squared,
    "information gain": baselines.information_gain,
    "odds ratio": baselines.odds_ratio,
    "RF": baselines.relevance_frequency,
}


def study_filters(task: Task) -> Results:
    X = Featuriser().fit_transform(task.dataset.texts)

    def contend(fold: Fold) -> dict[tuple[str, str], Floats]:
        recipe = FastRecipe(X, task.dataset.targets, fold)
        scores = {"MR": relevance(recipe.counts) * is_distinct(recipe.learnt)}
        scores |= {name: score(recipe.counts) for name, score in RIVALS.items()}
        rankings = {name: best_first(values) for name, values in scores.items()}
        full, logits = recipe.logits(), {}
        for size, share in SHARES.items():
            count = how_many("share", share, recipe.X.shape[1])
            logits[size, ALL] = full
            for name, ranking in rankings.items():
                logits[size, name] = recipe.logits(ranking[:count])
        return logits

    parts = in_parts(task.cross_validate(contend))
    tables = [
        comparison(f"filters-{size[:-1]}", f"Filters that keep {size}", scores, "MR")
        for size, scores in parts.items()
    ]
    curves = {
        name: [scores[name][:, 0].mean() for scores in parts.values()]
        for name in ("MR", *RIVALS, ALL)
    }
    axes = {"xlabel": "share of the features kept", "ylabel": "macro-F1"}
    return Results(
        [*tables, by_fold("filters", parts, "kept")],
        [lines("filters", f"Filters for {task.label}", list(SHARES), curves, **axes)],
        ["The terms, SW and the SVM are the fast reader's."],
    )
