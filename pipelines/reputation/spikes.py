"""Tells a spike in negative or influence posts from an entity's usual ups and downs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from river import stats

BASELINE_WINDOWS = 48
_FEWEST_WINDOWS = 6
_FADING = 0.1


@dataclass(frozen=True)
class SpikeTest:
    fewest_posts: int = 5
    # In standard deviations.
    count_rise: float = 4.0
    share_rise: float = 3.0

    def expected(self, history: Sequence[tuple[int, int]], count: int, volume: int) -> float | None:
        """The usual count if this one is a spike. History is (count, volume), oldest first.

        The share must rise with the count. Volume alone also jumps when a collector resumes or a
        backlog arrives out of order.
        """
        if count < self.fewest_posts or len(history) < _FEWEST_WINDOWS:
            return None
        mean, variance = stats.EWMean(_FADING), stats.EWVar(_FADING)
        for earlier, _ in history:
            mean.update(earlier)
            variance.update(earlier)
        usual = mean.get()
        # Counts vary at least as a Poisson's do, however steady the last few were.
        if count - usual < self.count_rise * math.sqrt(max(variance.get(), usual, 1)):
            return None
        signals, posts = (sum(column) for column in zip(*history, strict=True))
        # A share that is already high has no room to rise.
        share = min((signals + 1) / (posts + 4), 0.5)
        spread = math.sqrt(volume * share * (1 - share))
        return usual if count - volume * share >= self.share_rise * spread else None
