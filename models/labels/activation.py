"""Logits to probabilities: a softmax within each single head, and a sigmoid elsewhere."""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import inline, leaf
from .schema import Schema

SINGLE, MULTI, FLAG, AID = range(4)
_KINDS = {"single": SINGLE, "multi": MULTI, "flag": FLAG, "aid": AID}
# Keeps exp() finite and above zero in float32.
_LARGEST_LOGIT = np.float32(40)


def head_table(schema: Schema) -> Ints:
    """A row of (kind, first column, end column) for each head, as kernels take a schema."""
    return np.array([(_KINDS[head.kind], span.start, span.stop) for head, span in schema])


def probabilities(logits: Floats, schema: Schema) -> Floats:
    scores = np.array(logits, np.float32, order="C")
    activate(scores, head_table(schema))
    return scores


@leaf
def activate(scores: Floats, heads: Ints) -> None:
    """Turn a matrix of logits into probabilities, in place."""
    for post in range(len(scores)):
        for head in range(len(heads)):
            _activate_head(scores[post, heads[head, 1] : heads[head, 2]], heads[head, 0])


@inline
def _activate_head(row: Floats, kind: int) -> None:
    centre = np.float32(0)
    if kind == SINGLE:
        centre = row[0]
        for logit in row:
            centre = max(centre, logit)
    total = np.float32(0)
    for column in range(len(row)):
        row[column] = np.exp(min(max(row[column] - centre, -_LARGEST_LOGIT), _LARGEST_LOGIT))
        total += row[column]
    for column in range(len(row)):
        row[column] /= total if kind == SINGLE else np.float32(1) + row[column]
