"""Logits to probabilities: a softmax within each single head, and a sigmoid elsewhere."""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import inline, leaf
from .schema import Schema

SINGLE, MULTI, FLAG, AID = range(4)
_KINDS = {"single": SINGLE, "multi": MULTI, "flag": FLAG, "aid": AID}
# Keeps exp() finite and above zero in float32.
_LARGEST_LOGIT = np.float32(40)
_SERIES = tuple(np.float32(1 / factorial) for factorial in (2, 6, 24, 120))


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
    for head in range(len(heads)):
        start, stop = np.uint64(heads[head, 1]), np.uint64(heads[head, 2])
        for post in range(len(scores) if heads[head, 0] == SINGLE else 0):
            highest = scores[post, start]
            for column in range(start, stop):
                highest = max(highest, scores[post, column])
            for column in range(start, stop):
                scores[post, column] -= highest
    flat = scores.flat
    for index in range(scores.size):
        flat[index] = _exp(flat[index])
    for head in range(len(heads)):
        start, stop = np.uint64(heads[head, 1]), np.uint64(heads[head, 2])
        single = heads[head, 0] == SINGLE
        for post in range(len(scores)):
            total = np.float32(0)
            for column in range(start, stop if single else start):
                total += scores[post, column]
            for column in range(start, stop):
                scores[post, column] /= total if single else np.float32(1) + scores[post, column]


@inline
def _exp(logit: np.float32) -> np.float32:
    """Good to 1 part in 50,000. Unlike a call to the C library, it can be vectorised."""
    x = min(max(logit, -_LARGEST_LOGIT), _LARGEST_LOGIT) / np.float32(256)
    one = np.float32(1)
    power = one + x * (
        one + x * (_SERIES[0] + x * (_SERIES[1] + x * (_SERIES[2] + x * _SERIES[3])))
    )
    for _ in range(8):
        power *= power
    return power
