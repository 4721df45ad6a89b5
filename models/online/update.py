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

    def scaled(self, shares: Floats) -> "Update":
        """With a share of each column, from one share for each of the schema's."""
        kept = shares[self.columns] > 0
        by = shares[self.columns[kept]].astype(self.fast.dtype)
        fast, second = self.fast[:, kept] * by, self.second[:, kept] * by
        return self._replace(columns=self.columns[kept], fast=fast, second=second)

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
            and np.isfinite(update.fast).all()
            and np.isfinite(update.second).all()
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

    linear = linear._replace(
        terms=terms[order],
        families=np.concatenate([linear.families, update.families])[order],
        sw_weights=weights[order],
        coefficients=corrected(linear.coefficients, update.fast),
    )
    if shift is not None or update.second.size:
        shift = corrected(shift, update.second)
    # The counts were in the order of the old terms.
    grown = replace(reader, linear=linear, candidates=reader.candidates + added, class_counts=b"")
    return grown, shift


def shift_reader(reader: FastReader, shift: Floats) -> FastReader:
    """Scores a post by the shift alone, which is even odds where feedback has nothing to say."""
    bias = np.zeros_like(reader.linear.bias)
    return replace(reader, linear=reader.linear._replace(coefficients=shift, bias=bias))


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
    shift = np.zeros_like(reader.linear.coefficients)
    with np.load(path) as arrays:
        shift[:, arrays["columns"]] = arrays["coefficients"]
    if not np.isfinite(shift).all():
        raise ValueError("the second reader's shift is not finite")
    return shift
