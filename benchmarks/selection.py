"""What SW, MR and the grey wolf search are worth on posts that they never saw.

Run as `python -m benchmarks.selection --data DIR`. The niapy table needs the bench extra.
"""

import argparse
import time
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedKFold
from tocsin.models import Featuriser, GWOSelector
from tocsin.models.arrays import Floats, Ints
from tocsin.models.weighting.baselines import idf
from tocsin.models.weighting.scaling import apply_weights
from tocsin.pipelines.studies.classifiers import FastRecipe, svm
from tocsin.pipelines.studies.filters import ALL
from tocsin.pipelines.studies.results import macro
from tocsin.pipelines.studies.search import MR, compare_searches
from tocsin.pipelines.studies.task import Fold, Task, grouped_folds
from tocsin.pipelines.training.corpus import overlap_key
from tocsin.pipelines.training.dataset import load_dataset

from .harness.bench import progress
from .harness.table import Table

LABELS = {
    "Sanders sentiment": ("sanders", "sentiment"),
    "tweet acts": ("tweet_acts", "act"),
    "intention": ("posts", "intention"),
    "aid": ("posts", "aid"),
}
SEEDS, PEER_SEEDS, PEER_EVALUATIONS = 5, 3, (30, 200)
SHARE = 0.1


def held_out_task(data: Path, name: str, seeds: int, jobs: int) -> Task:
    """The file's test split, once for each seed. Its near-duplicates are not learnt from."""
    file, label = LABELS[name]
    dataset = load_dataset(data / f"{file}.jsonl", [label])
    held = np.array(dataset.column("split")) == "test"
    if not held.any():
        # Sanders has no split, so a fifth of it was set aside by hash before any tuning.
        hashes = np.array([zlib.crc32(overlap_key(text)[:40].encode()) for text in dataset.texts])
        held = (hashes >> 16) % 5 == 0
    fold = Fold(
        np.flatnonzero(~np.isin(dataset.groups, dataset.groups[held])), np.flatnonzero(held)
    )
    return Task(dataset, [fold] * seeds, jobs=jobs)


def held_out(data: Path, jobs: int) -> Table:
    columns, sizes = [], []
    for name in LABELS:
        progress(f"Searching on {name}")
        task = held_out_task(data, name, SEEDS, jobs)
        scores, _ = compare_searches(task, SHARE, GWOSelector().max_evaluations)
        columns.append(macro(scores))
        progress(", ".join(f"{key} {_spread(values)}" for key, values in columns[-1].items()))
        sizes.append(f"{name} ({len(task.folds[0].held):,})")
    columns.append({key: np.mean([each[key] for each in columns], axis=0) for key in columns[0]})
    rows = [[key, *(_spread(each[key]) for each in columns)] for key in columns[0]]
    for rival, target in ((ALL, "≥ −0.5"), (MR, "≥ +1")):
        leads = (f"{np.mean(each['gwo'] - each[rival]):+.2f}" for each in columns)
        rows.append([f"gwo less {rival} (target {target})", *leads])
    note = f"Macro-F1 with {SHARE:.0%} of the features: the mean ± sd of {SEEDS} seeds."
    return Table("Selection, on held-out posts", note, ["selection", *sizes, "mean"], rows)


def _spread(values: Floats) -> str:
    return f"{values.mean():.2f}" + (f" ± {values.std():.2f}" if np.ptp(values) > 1e-9 else "")


def sanders(data: Path, jobs: int) -> Table:
    dataset = load_dataset(data / "sanders.jsonl", ["sentiment"])
    X, classes = Featuriser().fit_transform(dataset.texts), dataset.classes("sentiment")

    def stratified(seed: int) -> list[Fold]:
        splitter = StratifiedKFold(10, shuffle=True, random_state=seed)
        return [Fold(*parts) for parts in splitter.split(X, classes)]

    def contend(fold: Fold) -> dict[str, Floats]:
        recipe = FastRecipe(X, dataset.targets, fold)
        with_idf = svm(apply_weights(recipe.X, idf(recipe.counts)), dataset.targets, fold)
        return {"SW": recipe.logits(), "IDF": with_idf}

    splits = {
        "stratified (target 82.5 with SW)": stratified,
        "near-duplicates kept together": partial(grouped_folds, dataset, 10),
    }
    rows = []
    for name, split in splits.items():
        runs = [
            Task(dataset, split(seed), jobs=jobs).cross_validate(contend) for seed in range(SEEDS)
        ]
        means = (np.array([run[key][:, 1].mean() for run in runs]) for key in ("SW", "IDF"))
        rows.append([name, *map(_spread, means)])
    note = f"Weighted F1 of the SVM on all features: the mean ± sd of {SEEDS} shuffles."
    return Table("Sanders sentiment, 10 folds", note, ["folds", "SW", "IDF"], rows)


def niapy(data: Path, jobs: int) -> Table:
    rows = [row for name in list(LABELS)[:2] for row in _race(data, name)]
    note = f"The mean of {PEER_SEEDS} seeds, each keeping {SHARE:.0%} of the features. One thread."
    header = ["label", "search", "evaluations", "held-out macro-F1", "processor seconds"]
    return Table("Against NiaPy's grey wolf optimiser", note, header, rows)


def _race(data: Path, name: str) -> list[list[str]]:
    from .peers import niapy_search

    task = held_out_task(data, name, 1, 1)
    dataset, (fold,) = task.dataset, task.folds
    recipe = FastRecipe(Featuriser().fit_transform(dataset.texts), dataset.targets, fold)
    learnt = recipe.learnt, dataset.classes(task.label)[fold.learn], dataset.groups[fold.learn]
    count = int(SHARE * recipe.X.shape[1])

    def ours(evaluations: int, seed: int) -> Ints:
        selector = GWOSelector(count, max_evaluations=evaluations, n_jobs=1, random_state=seed)
        return selector.fit(*learnt).get_support(indices=True)

    def measure(select: Callable[[int], Ints], seed: int) -> tuple[float, float]:
        start = time.process_time()
        selected = select(seed)
        seconds = time.process_time() - start
        return task.score(fold, recipe.logits(selected))[0], seconds

    ours(1, 0)  # Loads the compiled loops.
    theirs, rows = partial(niapy_search.select, *learnt, count), []
    runs = [("Tocsin", ours, GWOSelector().max_evaluations)]
    for who, select, budget in runs + [("NiaPy", theirs, budget) for budget in PEER_EVALUATIONS]:
        progress(f"{who} on {name}, {budget} evaluations")
        figures = np.array([measure(partial(select, budget), seed) for seed in range(PEER_SEEDS)])
        rows.append([name, who, str(budget), _spread(figures[:, 0]), f"{figures[:, 1].mean():.1f}"])
    return rows


TABLES = {"held-out": held_out, "sanders": sanders, "niapy": niapy}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.selection", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="folder of sanders, tweet_acts and posts .jsonl")
    add("--only", choices=TABLES, help="one table")
    add("--jobs", type=int, default=2, help="threads, except beside NiaPy (default: 2)")
    options = parser.parse_args()
    for name in [options.only] if options.only else TABLES:
        print(TABLES[name](options.data, options.jobs).markdown(), flush=True)


if __name__ == "__main__":
    main()
