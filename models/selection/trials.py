"""What every search shares: the budget, the memory of past candidates, and the best so far."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np

from ..arrays import Bools, Floats

# A search that has converged proposes only what it has tried, which costs no evaluation.
_PROPOSALS_PER_EVALUATION = 20


class Step(NamedTuple):
    """One evaluation of the fitness. `spent` is the share of the budget that has gone."""

    evaluation: int
    seconds: float
    spent: float
    fitness: float
    best: float


Callback = Callable[[Step], object]


class Budget(NamedTuple):
    evaluations: int
    seconds: float | None = None
    # By `time.monotonic`. Preparing the folds counts against `seconds`.
    started: float = 0


class Trials:
    """Scores populations on `pool`, in an order that does not depend on its threads."""

    def __init__(
        self,
        fitness: Callable[[Bools], float],
        budget: Budget,
        pool: Executor,
        callback: Callback | None = None,
    ) -> None:
        self._fitness, self._budget, self._pool, self._callback = fitness, budget, pool, callback
        self._known: dict[bytes, float] = {}
        self._proposals = 0
        self.history: list[Step] = []

    @property
    def spent(self) -> float:
        evaluations, seconds, _ = self._budget
        used = max(len(self._known), self._proposals / _PROPOSALS_PER_EVALUATION) / evaluations
        return min(1.0, max(used, self._elapsed() / seconds if seconds else 0))

    def leaders(self, count: int) -> Bools:
        """The best distinct candidates so far, the earlier first among equals."""
        best = sorted(self._known, key=self._known.__getitem__, reverse=True)[:count]
        return np.array([np.frombuffer(key, bool) for key in best])

    def score(self, population: Bools) -> Floats:
        """Each row's fitness, or minus infinity for one that the budget did not reach."""
        keys = [row.tobytes() for row in population]
        fresh = [key for key in dict.fromkeys(keys) if key not in self._known]
        fresh = fresh[: self._budget.evaluations - len(self._known)]
        futures = [self._pool.submit(self._fitness, np.frombuffer(key, bool)) for key in fresh]
        try:
            for key, future in zip(fresh, futures, strict=True):
                self._record(key, future.result())
                if self.spent >= 1:
                    break
        finally:
            for future in futures:
                future.cancel()
        self._proposals += len(keys)
        return np.array([self._known.get(key, -np.inf) for key in keys])

    def _record(self, key: bytes, fitness: float) -> None:
        self._known[key] = fitness
        best = max(fitness, self.history[-1].best) if self.history else fitness
        self.history.append(Step(len(self._known), self._elapsed(), self.spent, fitness, best))
        if self._callback:
            self._callback(self.history[-1])

    def _elapsed(self) -> float:
        return time.monotonic() - self._budget.started
