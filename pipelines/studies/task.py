"""One label of a dataset, cut into folds, on which a study's contenders are scored alike."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from sklearn.metrics import precision_recall_fscore_support

from ...models.arrays import Bools, Floats, Ints, Sparse
from ...models.errors import InputError
from ..training.dataset import Dataset
from ..training.settings import Progress
from ..training.splitting import folds

Key = TypeVar("Key")
_FEWEST_IN_A_FOLD = 4


class Fold(NamedTuple):
    learn: Ints
    held: Ints

    @classmethod
    def holding_out(cls, held: Bools) -> "Fold":
        return cls(np.flatnonzero(~held), np.flatnonzero(held))

    def known_terms(self, X: Sparse, least: int = 2) -> Ints:
        """The columns that a featuriser would keep if it had seen only the posts to learn from."""
        known = np.flatnonzero(X[self.learn].getnnz(axis=0) >= least)
        if not len(known):
            raise InputError(f"no term stands in {least} of a fold's posts: more posts are needed")
        return known


@dataclass(frozen=True)
class Task:
    """`dataset` has one label, which every post has."""

    dataset: Dataset
    folds: Sequence[Fold]
    seed: int = 0
    jobs: int = 2
    progress: Progress = lambda *_: None

    @property
    def label(self) -> str:
        return self.dataset.schema.heads[0].name

    def score(self, fold: Fold, logits: Floats) -> Floats:
        """Macro-F1 and weighted F1, in points, over the classes that the held-out posts have."""
        truth, chosen = self.dataset.targets[fold.held] == 1, logits > 0
        if self.dataset.schema.heads[0].kind == "single":
            chosen = logits.argmax(axis=1)[:, None] == np.arange(logits.shape[1])
        posts = truth.sum(axis=0)
        if not posts.any():
            return np.zeros(2)
        # scikit-learn reads one column as two classes, of which the second is meant.
        labels = [1] if truth.shape[1] == 1 else np.flatnonzero(posts)
        f1 = np.asarray(
            precision_recall_fscore_support(truth, chosen, labels=labels, warn_for=())[2]
        )
        return 100 * np.array([f1.mean(), np.average(f1, weights=posts[posts > 0])])

    def cross_validate(
        self,
        contend: Callable[[Fold], Mapping[Key, Floats]],
        on_fold: Callable[[float], object] | None = None,
    ) -> dict[Key, Floats]:
        """`contend` gives each contender's logits for a fold. The result is as in `Scores`."""
        report = on_fold or (lambda share: self.progress("Cross-validating", share))
        found: dict[Key, list[Floats]] = {}
        with ThreadPoolExecutor(self.jobs) as pool:
            report(0)
            for at, logits in enumerate(pool.map(contend, self.folds)):
                for key, values in logits.items():
                    found.setdefault(key, []).append(self.score(self.folds[at], values))
                report((at + 1) / len(self.folds))
        return {key: np.array(values) for key, values in found.items()}


def grouped_folds(dataset: Dataset, count: int, seed: int) -> list[Fold]:
    """Folds that keep near-duplicates together, or a refusal if the posts cannot fill them."""
    distinct, needed = len(np.unique(dataset.groups)), _FEWEST_IN_A_FOLD * count
    if distinct < needed:
        raise InputError(
            f"too few rows: {count} folds need {needed} posts that are not near-duplicates of one "
            f"another, and there are {distinct}"
        )
    if len(np.unique(dataset.targets, axis=0)) < 2:
        raise InputError(f"{dataset.schema.heads[0].name} has one class only")
    return [Fold.holding_out(held) for held in folds(dataset, count, seed)]


def sample(dataset: Dataset, posts: int, seed: int) -> Dataset:
    return dataset.take(np.sort(np.random.default_rng(seed).permutation(len(dataset))[:posts]))
