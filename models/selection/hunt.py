"""One selection problem, with its folds prepared, on which any of the searches can run."""

from concurrent.futures import Executor
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_random_state

from ..arrays import Bools, Floats, Ints, Sparse
from ..errors import InputError
from .evidence import Evidence, family_signals
from .fitness import Fitness
from .searches import SEARCHES
from .space import Space
from .trials import Budget, Callback, Step, Trials

_FOLDS, _PACK = 3, 8


class Catch(NamedTuple):
    selected: Ints
    weighing: dict[str, float]
    history: list[Step]


class Hunt:
    """Selects at most `most` columns. Every search gets the same folds and the same first pack."""

    def __init__(
        self,
        X: Sparse,
        targets: Floats,
        groups: Any,
        most: int,
        pool: Executor,
        random_state: Any,
        deployed: Bools | None = None,
    ) -> None:
        seed = int(check_random_state(random_state).randint(2**31 - 1))
        self._pool, self._random = pool, np.random.default_rng(seed)
        self._space = Space(deployed=deployed is not None)
        given = family_signals(X) | ({} if deployed is None else {"deployed": deployed})
        posts = np.arange(X.shape[0])
        folds = _held_out(posts if groups is None else groups, self._random)
        self._whole, *parts = pool.map(
            lambda learnt: Evidence(X, targets, learnt, given, most, seed),
            [posts, *(np.setdiff1d(posts, fold) for fold in folds)],
        )
        self._fitness = Fitness(self._space, list(zip(parts, folds, strict=True)), targets)

    def run(self, search: str, budget: Budget, callback: Callback | None = None) -> Catch:
        random, trials = deepcopy(self._random), Trials(self._fitness, budget, self._pool, callback)
        SEARCHES[search](self._space.pack(_PACK, random), trials, random)
        weighing = self._space.weighing(trials.leaders(1)[0])
        return Catch(self._whole.select(weighing), weighing, trials.history)


def _held_out(groups: Any, random: np.random.Generator) -> list[Ints]:
    names, numbers = np.unique(np.asarray(groups), return_inverse=True)
    if len(names) < 2:
        raise InputError("the search needs posts from at least two groups of near-duplicates")
    fold_of = random.permutation(len(names))[numbers] % _FOLDS
    return [np.flatnonzero(fold_of == fold) for fold in np.unique(fold_of)]
