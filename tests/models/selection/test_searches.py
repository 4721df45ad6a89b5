from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from tocsin.models.selection.searches import SEARCHES
from tocsin.models.selection.trials import Budget, Trials


def run(name, fitness, bits, evaluations, seed=0):
    random = np.random.default_rng(seed)
    with ThreadPoolExecutor(1) as pool:
        trials = Trials(fitness, Budget(evaluations), pool)
        SEARCHES[name](random.random((8, bits)) < 0.5, trials, random)
    return trials


def best_match(name):
    goal = np.arange(40) % 3 == 0
    runs = (run(name, lambda bits: (bits == goal).sum(), 40, 300, seed) for seed in range(5))
    return np.mean([trials.history[-1].best for trials in runs])


@pytest.mark.parametrize("name", ["gwo", "genetic", "pso", "bat"])
def test_each_search_beats_chance_on_a_hidden_pattern(name):
    assert best_match(name) >= best_match("random") + 4


@pytest.mark.parametrize("name", SEARCHES)
def test_the_budget_is_exact_and_nothing_is_tried_twice(name):
    tried = []
    trials = run(name, lambda bits: tried.append(bits.tobytes()) or bits.sum(), 30, 21)
    assert len(tried) == len(set(tried)) == len(trials.history) == 21
    assert trials.leaders(1)[0].sum() == max(step.fitness for step in trials.history)


@pytest.mark.parametrize("name", SEARCHES)
def test_a_search_ends_when_the_space_is_smaller_than_the_budget(name):
    assert run(name, np.sum, 2, 50).leaders(1).all()
