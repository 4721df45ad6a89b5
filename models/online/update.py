"""What feedback adds to a model: a linear correction to each reader's log-odds."""

import io
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..fast.reader import FastReader, Linear
from ..labels.schema import Schema

_TINY = 1e-30


class Update(NamedTuple):
    """`fast` and `second` have a row for each of the reader's terms and then each of `terms`.

    They hold coefficients times SW weights, for `columns` alone. `second` has no rows where there
    is no second reader.
    """

    terms: Hashes
    families: Ints
    columns: Ints
    fast: Floats
    second: Floats
    # Added to every post's logits, with a row for each reader.
    bias: Floats

    def scaled(self, shares: Floats) -> "Update":
        """With a share of each column, from one share for each of the schema's."""
        kept = shares[self.columns] > 0
        by = shares[self.columns[kept]].astype(self.fast.dtype)
        fast, second = self.fast[:, kept] * by, self.second[:, kept] * by
        bias = self.bias[:, kept] * by
        return Update(self.terms, self.families, self.columns[kept], fast, second, bias)

    def packed(self) -> bytes:
        """The file that `load` reads."""
        np.savez(file := io.BytesIO(), allow_pickle=False, **self._asdict())
        return file.getvalue()

    @classmethod
    def load(cls, path: Path, reader: FastReader) -> "Update":
        """Raises ValueError for arrays that do not fit the reader."""
        with np.load(path) as arrays:
            update = cls(**arrays)
        rows, width = len(reader.linear.terms) + len(update.terms), len(update.columns)
        if not (
            update.fast.shape == (rows, width)
            and update.second.shape in ((rows, width), (0, width))
            and update.terms.dtype == np.uint64
            and update.families.shape == update.terms.shape
            and np.isin(update.columns, np.arange(reader.schema.width)).all()
            and update.bias.shape == (2, width)
            and all(np.isfinite(array).all() for array in update)
        ):
            raise ValueError("the update does not fit the weights")
        return update


def new_term_weight(linear: Linear) -> float:
    """So small a part of a post's norm that labels with no feedback keep their scores."""
    return float(np.median(linear.sw_weights)) / 16


def fold(
    reader: FastReader, shift: Floats | None, update: Update
) -> tuple[FastReader, Floats | None]:
    """The reader and the second reader's shift with the update in their coefficients.

    So an updated model is served by the same single pass as any other.
    """
    linear, added = reader.linear, len(update.terms)
    terms = np.concatenate([linear.terms, update.terms])
    order = np.argsort(terms, kind="stable")
    weights = np.append(linear.sw_weights, np.full(added, new_term_weight(linear), np.float32))

    def corrected(coefficients: Floats | None, change: Floats) -> Floats:
        grown = np.zeros((len(terms), reader.schema.width), np.float32)
        if coefficients is not None:
            grown[: len(coefficients)] = coefficients
        if len(change):
            grown[:, update.columns] += change / weights[:, None]
        return grown[order]

    bias = np.zeros((2, reader.schema.width), np.float32)
    bias[:, update.columns] = update.bias
    linear = linear._replace(
        terms=terms[order],
        families=np.concatenate([linear.families, update.families])[order],
        sw_weights=weights[order],
        coefficients=corrected(linear.coefficients, update.fast),
        bias=linear.bias + bias[0],
    )
    if shift is not None:
        shift = np.vstack([corrected(shift[:-1], update.second), shift[-1] + bias[1]])
    elif update.second.size:
        shift = np.vstack([corrected(None, update.second), bias[1]])
    # The counts were in the order of the old terms.
    grown = replace(reader, linear=linear, candidates=reader.candidates + added, class_counts=b"")
    return grown, shift


def shift_reader(reader: FastReader, shift: Floats) -> FastReader:
    """Scores a post by the shift alone, which is even odds where feedback has nothing to say."""
    return replace(reader, linear=reader.linear._replace(coefficients=shift[:-1], bias=shift[-1]))


def shifted(scores: Floats, by: Floats, schema: Schema) -> Floats:
    """The scores whose logits are the sums of these two's."""
    on = scores.astype(np.float64) * by
    whole = on + (1 - scores.astype(np.float64)) * (1 - by)
    for head, columns in schema:
        if head.kind == "single":
            whole[:, columns] = on[:, columns].sum(axis=1, keepdims=True)
    return (on / np.maximum(whole, _TINY)).astype(np.float32)


def save_shift(shift: Floats, path: Path) -> None:
    columns = np.flatnonzero(shift.any(axis=0))
    np.savez(path, allow_pickle=False, columns=columns, coefficients=shift[:, columns])


def load_shift(path: Path, reader: FastReader) -> Floats:
    shift = np.zeros((len(reader.linear.terms) + 1, reader.schema.width), np.float32)
    with np.load(path) as arrays:
        shift[:, arrays["columns"]] = arrays["coefficients"]
    if not np.isfinite(shift).all():
        raise ValueError("the second reader's shift is not finite")
    return shift
