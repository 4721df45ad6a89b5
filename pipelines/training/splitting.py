"""Splits that keep near-duplicates together and spread each class evenly."""

from collections.abc import Sequence

import numpy as np

from ...models.arrays import Bools, Floats, Ints
from ...models.errors import InputError
from ..reading.names import listing
from .dataset import Dataset

# What a `split` column calls the rows that are not for learning. Test rows, then dev rows.
_HELD_OUT = (("test", "holdout", "held"), ("dev", "val", "eval"))


def fold_numbers(targets: Floats, groups: Ints, count: int, seed: int = 0) -> Ints:
    """A fold from 0 to `count - 1` for each row.

    A group is filed under its rarest class, and each class's groups are dealt out in turn, the
    largest first. scikit-learn's StratifiedGroupKFold takes one label only, and loops over groups.
    """
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    marks = np.hstack([targets == 1, targets == 0, np.ones((len(targets), 1), bool)])
    by_rarity = marks[:, np.argsort(marks.sum(axis=0), kind="stable")]
    strata = np.full(len(sizes), marks.shape[1])
    np.minimum.at(strata, groups, by_rarity.argmax(axis=1))
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(sizes)), -sizes, strata))
    # Each round of dealing has its own order, so that no fold always gets the largest group.
    rounds = random.permuted(np.tile(np.arange(count), (len(sizes) // count + 1, 1)), axis=1)
    numbers = np.empty(len(sizes), np.int64)
    numbers[order] = rounds.ravel()[: len(sizes)]
    return numbers[groups]


def folds(dataset: Dataset, count: int = 5, seed: int = 0) -> list[Bools]:
    """The rows of each fold. There are fewer than `count` only if there are fewer groups."""
    numbers = fold_numbers(dataset.targets, dataset.groups, count, seed)
    return [numbers == number for number in np.unique(numbers)]


def hold_out(dataset: Dataset, one_in: int = 5, seed: int = 0) -> tuple[Dataset, Dataset]:
    """Rows to learn from, and about one row in `one_in` to judge by."""
    held = folds(dataset, one_in, seed)[0]
    return dataset.take(~held), dataset.take(held)


def named_split(dataset: Dataset, names: Sequence[str]) -> Bools:
    """The rows whose `split` column has one of these values. `all` stands for every row."""
    wanted, splits = {name.lower() for name in names}, _splits(dataset)
    if "all" in wanted:
        return np.ones(len(dataset), bool)
    if missing := wanted - set(splits):
        present = listing(sorted(set(splits) - {""}))
        raise InputError(f"no labelled post has the split {listing(missing)}; splits: {present}")
    return np.array([split in wanted for split in splits], bool)


def held_out_splits(dataset: Dataset) -> list[list[str]]:
    """The `split` values that mean test, then those that mean dev, where the data has any."""
    present = sorted(set(_splits(dataset)))
    kinds = ([name for name in present if name.startswith(kind)] for kind in _HELD_OUT)
    return [names for names in kinds if names]


def _splits(dataset: Dataset) -> list[str]:
    return [split.lower() for split in dataset.column("split")]
