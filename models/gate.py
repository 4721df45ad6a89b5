"""Which posts the second reader re-reads."""

import msgspec
import numpy as np

from .arrays import Bools, Floats
from .labels.schema import Schema


class Gate(msgspec.Struct, frozen=True):
    """The defaults pass every post."""

    # A post passes when its need or availability score reaches this,
    aid_floor: float = 0.0
    # or when some single label's best score is below this,
    sure: float = 1.0
    # or when less than this share of it is in words that the fast reader knows.
    familiar: float = 1.0

    def passes(self, scores: Floats, familiarity: Floats, schema: Schema) -> Bools:
        if self == Gate():
            return np.ones(len(scores), bool)
        passing = familiarity < self.familiar
        for head, columns in schema:
            if head.kind == "aid":
                passing |= scores[:, columns].max(axis=1) >= self.aid_floor
            elif head.kind == "single":
                passing |= scores[:, columns].max(axis=1) < self.sure
        return passing
