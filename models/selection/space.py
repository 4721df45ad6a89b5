"""What a wolf's bits mean. Each one adds a step to the weight of one signal about terms.

With a bit for each term, a search learns its validation posts by heart. Some twenty bits cannot.
"""

from collections.abc import Mapping

import numpy as np

from ..arrays import Bools

_STEPS = {
    "svm": (0.5, 1.0),
    "mr": (0.5, 1.0, 2.0),
    "posts": (-0.25, 0.25, 0.5),
    "rare": (-1.0, -2.0),
    "word": (1.0, 2.0),
    "pair": (-1.5, 0.75),
    "duplicate": (-30.0,),
    # Small steps: the deployed terms were chosen on posts that may now be held out, which
    # flatters them, and a new event's words must still get in.
    "deployed": (0.5, 1.0),
}
_USUAL = {"svm": 1.0, "mr": 0.5, "posts": 0.25, "rare": -1.0, "word": 1.0, "deployed": 1.0}
_MR_ALONE = {"mr": 1.0, "duplicate": -30.0}
_SVM_ALONE = {"svm": 1.0, "deployed": 0.5}


class Space:
    def __init__(self, deployed: bool) -> None:
        names = [name for name in _STEPS if deployed or name != "deployed"]
        self._bits = [(name, step) for name in names for step in _STEPS[name]]

    def weighing(self, bits: Bools) -> dict[str, float]:
        weights = {name: 0.0 for name, _ in self._bits}
        for (name, step), on in zip(self._bits, bits.tolist(), strict=True):
            weights[name] += step * on
        return weights

    def pack(self, size: int, random: np.random.Generator) -> Bools:
        """A weighing that usually does well, MR alone, the SVM alone, and then random ones."""
        pack = random.random((size, len(self._bits))) < 0.5
        pack[:3] = [self._bits_of(weighing) for weighing in (_USUAL, _MR_ALONE, _SVM_ALONE)]
        return pack

    def _bits_of(self, weighing: Mapping[str, float]) -> list[bool]:
        return [weighing.get(name) == step for name, step in self._bits]
