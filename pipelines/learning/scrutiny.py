"""Tells careless or flipped labels from a model's real mistakes."""

from collections import deque
from typing import NamedTuple

import numpy as np

from ...models.arrays import Floats
from ...models.labels.schema import Head

WINDOW = 400
# The model is sure of an answer with this probability.
_SURE = 0.95
_FEWEST_EACH_WAY = 5
# Doubt begins when this share of sure answers is contradicted, and ends below the second.
_SUSPECT_SHARE, _CLEAR_SHARE = 0.15, 0.08
# Above this, the feedback is a choice of the model's mistakes and no sample of its answers.
_MISTAKES_ONLY_SHARE = 0.8
# Contradictions were foreseen if their AUC is this many errors above chance, within these bounds.
_FORESEEN_Z, _FORESEEN_AUC = 2.5, (0.7, 0.85)


class Sighting(NamedTuple):
    post: str
    sure: bool
    contradicted: bool
    # What the learner gave the model's answer, before it saw this correction.
    foreseen: float


class Scrutiny:
    """Watches one label's latest corrections.

    Real mistakes are rare where the model is sure, or else they have something in common that
    the learner picks up. Flipped labels are common there, and nothing foretells them.
    """

    def __init__(self, head: Head) -> None:
        self._head = head
        self._recent: deque[Sighting] = deque()
        self._sure: deque[Sighting] = deque()
        self._contradicted = 0
        self.doubted = False

    @property
    def recent_posts(self) -> set[str]:
        return {sighting.post for sighting in self._recent}

    def see(self, post: str, truth: Floats, before: Floats, now: Floats) -> str | None:
        """Takes the unchanged model's scores and the learner's. Returns the post whose
        correction leaves the window, if the label is in doubt then."""
        single = self._head.kind == "single"
        answer = before == before.max() if single else before >= 0.5

        def chance(scores: Floats) -> float:
            return float(np.where(answer, scores, 1 if single else 1 - scores).prod())

        contradicted = bool((answer != (truth == 1)).any())
        sighting = Sighting(post, chance(before) >= _SURE, contradicted, chance(now))
        self._recent.append(sighting)
        if sighting.sure:
            self._sure.append(sighting)
            self._contradicted += contradicted
        left = self._recent.popleft() if len(self._recent) > WINDOW else None
        if left and left.sure:
            self._contradicted -= self._sure.popleft().contradicted
        self.doubted = self._looks_careless()
        return left.post if left and self.doubted else None

    def _looks_careless(self) -> bool:
        count, against = len(self._sure), self._contradicted
        if min(against, count - against) < _FEWEST_EACH_WAY:
            return False
        least = _CLEAR_SHARE if self.doubted else _SUSPECT_SHARE
        if not least <= against / count <= _MISTAKES_ONLY_SHARE:
            return False
        foreseen = np.array([sighting.foreseen for sighting in self._sure])
        wrong = np.array([sighting.contradicted for sighting in self._sure])
        # Mann and Whitney's test: did the learner already think less of those that were wrong?
        auc = (1 + np.sign(foreseen[~wrong] - foreseen[wrong, None]).mean()) / 2
        error = np.sqrt((count + 1) / (12 * against * (count - against)))
        return bool(auc < np.clip(0.5 + _FORESEEN_Z * error, *_FORESEEN_AUC))
