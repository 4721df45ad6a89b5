"""Five searches over strings of bits. Each starts from `pack` and spends the whole budget."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from ..arrays import Bools
from .trials import Trials


def grey_wolf(pack: Bools, trials: Trials, random: Generator) -> None:
    """Emary, Zawbaa and Hassanien's second binary form: follow the mean of three leaders."""
    trials.score(pack)
    while trials.spent < 1:
        reach = 2 * (1 - trials.spent)
        leaders = trials.leaders(3)[:, None, :]
        stride, pull = random.random((2, len(leaders), *pack.shape))
        goals = leaders - reach * (2 * stride - 1) * np.abs(2 * pull * leaders - pack)
        pack = random.random(pack.shape) <= expit(10 * (goals.mean(axis=0) - 0.5))
        trials.score(pack)


def genetic(pack: Bools, trials: Trials, random: Generator) -> None:
    """Tournaments of two, uniform crossover, one mutation a child, and the fittest survive."""
    size, bits = pack.shape
    trials.score(pack)
    while trials.spent < 1:
        ranked = trials.leaders(size)
        mothers, fathers = ranked[random.integers(len(ranked), size=(2, 2, size)).min(axis=0)]
        children = np.where(random.random(pack.shape) < 0.5, mothers, fathers)
        trials.score(children ^ (random.random(pack.shape) < 1 / bits))


def particle_swarm(pack: Bools, trials: Trials, random: Generator) -> None:
    """Kennedy and Eberhart's binary form: a bit's velocity is its log odds of being set."""
    velocity = np.zeros(pack.shape)
    own_best, own_fitness = pack.astype(float), trials.score(pack)
    while trials.spent < 1:
        own, social = 2 * random.random((2, *pack.shape))
        velocity += own * (own_best - pack) + social * (trials.leaders(1).astype(float) - pack)
        velocity = velocity.clip(-4, 4)
        pack = random.random(pack.shape) < expit(velocity)
        fitness = trials.score(pack)
        better = fitness > own_fitness
        own_best[better], own_fitness[better] = pack[better], fitness[better]


def bat(pack: Bools, trials: Trials, random: Generator) -> None:
    """A bit's speed is its chance of flipping, and some bats fly near the best one instead."""
    size = len(pack)
    pack, fitness = pack.copy(), trials.score(pack)
    velocity, loudness = np.zeros(pack.shape), np.full(size, 0.9)
    while trials.spent < 1:
        best = trials.leaders(1)
        velocity += (pack - best.astype(float)) * 2 * random.random((size, 1))
        flips = random.random(pack.shape) < np.abs(2 / np.pi * np.arctan(np.pi / 2 * velocity))
        pulse_rate = 0.5 * (1 - np.exp(-5 * trials.spent))
        near_best = best ^ (random.random(pack.shape) < 2 / pack.shape[1])
        flown = np.where(random.random((size, 1)) > pulse_rate, near_best, pack ^ flips)
        found = trials.score(flown)
        accepted = (found >= fitness) & (random.random(size) < loudness)
        pack[accepted], fitness[accepted] = flown[accepted], found[accepted]
        loudness[accepted] *= 0.9


def random_search(pack: Bools, trials: Trials, random: Generator) -> None:
    trials.score(pack)
    while trials.spent < 1:
        trials.score(random.random(pack.shape) < 0.5)


SEARCHES: dict[str, Callable[[Bools, Trials, Generator], None]] = {
    "gwo": grey_wolf,
    "genetic": genetic,
    "pso": particle_swarm,
    "bat": bat,
    "random": random_search,
}
