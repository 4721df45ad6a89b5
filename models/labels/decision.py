"""From scores to the classes that a record names."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiled import inline, leaf
from .activation import SINGLE, head_table
from .schema import AID, RESOURCES, URGENT, Schema


class Decider:
    """Applies thresholds, then keeps the relief labels consistent with one another.

    Only a need is urgent. Only a need or an offer has resources, and it has at least one.
    """

    def __init__(self, schema: Schema) -> None:
        self._heads = head_table(schema)
        self._relief = np.array(
            [
                schema.columns(head.name).start if head in schema.heads else -1
                for head in (AID, RESOURCES, URGENT)
            ]
        )

    def choose(self, scores: Floats, thresholds: Floats) -> Bools:
        chosen = np.zeros(scores.shape, bool)
        scores = np.ascontiguousarray(scores, np.float32)
        _choose(scores, thresholds.astype(np.float32), self._heads, self._relief, chosen)
        return chosen


_RESOURCE_COUNT = len(RESOURCES.classes)


@leaf
def _choose(scores: Floats, thresholds: Floats, heads: Ints, relief: Ints, chosen: Bools) -> None:
    aid, resources, urgent = relief[0], relief[1], relief[2]
    for post in range(len(scores)):
        row, choice = scores[post], chosen[post]
        for head in range(len(heads)):
            start, stop = heads[head, 1], heads[head, 2]
            if heads[head, 0] == SINGLE:
                choice[_best(row, thresholds, start, stop)] = True
            else:
                for column in range(np.uint64(start), np.uint64(stop)):
                    choice[column] = row[column] >= thresholds[column]
        if aid >= 0 and urgent >= 0:
            choice[urgent] &= choice[aid]
        if aid >= 0 and resources >= 0:
            if choice[aid] or choice[aid + 1]:
                choice[_best(row, thresholds, resources, resources + _RESOURCE_COUNT)] = True
            else:
                choice[resources : resources + _RESOURCE_COUNT] = False


@inline
def _best(row: Floats, thresholds: Floats, start: int, stop: int) -> int:
    # With no evidence every score is the same, and the first class is the commonest.
    best, highest, varied = start, np.float32(-1), False
    for column in range(start, stop):
        ratio = row[np.uint64(column)] / thresholds[np.uint64(column)]
        best = column if ratio > highest else best
        highest = max(highest, ratio)
        varied |= row[np.uint64(column)] != row[np.uint64(start)]
    return best if varied else start
