"""Which terms moved the fast reader, and how far."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Sparse
from ..text.counting import TermCounts
from ..text.terms import FAMILY_WORTH
from ..weighting.scaling import apply_weights
from .reader import FastReader


class Reason(NamedTuple):
    term: str
    # What the term adds to a class's calibrated log-odds.
    weight: float


def features(reader: FastReader, counts: TermCounts) -> Sparse:
    """The matrix that the reader's coefficients multiply: selected, SW-weighted and normalised."""
    values = counts.of(reader.linear.terms)
    values.data *= FAMILY_WORTH[reader.linear.families][values.indices]
    return apply_weights(values, reader.linear.sw_weights)


def contrasts(reader: FastReader, terms: Sequence[int]) -> Floats:
    """These terms' coefficients, those of a single head each less the mean of its rivals'."""
    coefficients = reader.linear.coefficients[terms].copy()
    for head, columns in reader.schema:
        if head.kind == "single" and (size := len(head.classes)) > 1:
            own = coefficients[:, columns]
            coefficients[:, columns] = own - (own.sum(axis=1, keepdims=True) - own) / (size - 1)
    return coefficients


def reasons(reader: FastReader, text: str) -> list[list[Reason]]:
    """For each column, the text's words and pairs from most for it to most against it.

    A word's weight includes that of its character n-grams.
    """
    counts = TermCounts(reader.alphabet, [text])
    row = features(reader, counts)
    hashes = reader.linear.terms[row.indices]
    names, shares = counts.owners(hashes)
    weights = shares @ (contrasts(reader, row.indices) * row.data[:, None])
    return [
        [Reason(names[at], float(column[at])) for at in np.argsort(-column) if column[at]]
        for column in weights.T
    ]
