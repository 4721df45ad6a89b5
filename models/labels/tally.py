"""Counts a batch's labels and scores, cheaply enough to do for every batch."""

import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiled import leaf
from .activation import AID, MULTI, SINGLE, head_table
from .schema import AID_VALUES, Schema

SCORE_BINS = 10


class Tally:
    """Running totals. A score's bin is the first tenth that it does not exceed."""

    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self._heads = head_table(schema)
        self._values = np.zeros((len(schema.heads), schema.width + len(AID_VALUES)), np.int64)
        self._bins = np.zeros((schema.width, SCORE_BINS), np.int64)
        self._sums = np.zeros(schema.width)

    def add(self, scores: Floats, chosen: Bools) -> None:
        _add(scores, chosen, self._heads, self._values, self._bins, self._sums)

    def labels(self) -> dict[tuple[str, str], int]:
        """Posts by label and value."""
        named = {"aid": AID_VALUES, "flag": ("false", "true")}
        return {
            (head.name, value): int(counts[position])
            for head, counts in zip(self.schema.heads, self._values, strict=True)
            for position, value in enumerate(named.get(head.kind, head.classes))
        }

    def scores(self) -> dict[str, tuple[Ints, float]]:
        """The bins and the sum of each score in a record, by its name less `_score`."""
        return {
            name: (self._bins[column].copy(), float(self._sums[column]))
            for head, columns in self.schema
            if head.kind != "multi"
            for column, name in enumerate(
                head.classes if head.kind == "aid" else [head.name], columns.start
            )
        }


@leaf
def _add(
    scores: Floats, chosen: Bools, heads: Ints, values: Ints, bins: Ints, sums: Floats
) -> None:
    for head in range(len(heads)):
        kind, start, stop = heads[head, 0], heads[head, 1], heads[head, 2]
        for post in range(len(scores)):
            choice = chosen[post, start:stop]
            value = 0
            for column in range(len(choice)):
                if kind == MULTI:
                    values[head, column] += choice[column]
                else:
                    value += choice[column] * (column if kind == SINGLE else 1 << column)
            if kind == MULTI:
                continue
            values[head, value] += 1
            for series in range(start, stop if kind == AID else start + 1):
                score = scores[post, series + value if kind == SINGLE else series]
                tenth = np.int64(np.ceil(score * SCORE_BINS)) - 1
                bins[series, min(max(tenth, 0), SCORE_BINS - 1)] += 1
                sums[series] += score
