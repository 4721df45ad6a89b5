"""What `predict` returns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, overload

import msgspec
import numpy as np

from .arrays import Bools, Floats, Ints
from .labels.rendering import Renderer
from .labels.schema import Schema

Record = dict[str, Any]
_RECORDS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False, repr=False)
class Predictions(Sequence[Record]):
    """A sequence of label records, held as matrices with a row for each text.

    `schema.columns(name)` gives a label's columns in `scores` and `chosen`.
    """

    schema: Schema
    scores: Floats
    chosen: Bools
    # Whether the second reader decided.
    reread: Bools
    # The share of each text's letters that are in words the fast reader knows.
    familiarity: Floats
    renderer: Renderer

    def json_lines(self, openings: bytes | None = None) -> list[bytes]:
        """Each record as JSON, after the fields of its own line in `openings`."""
        return self.renderer.lines(self.scores, self.chosen, self.reread, openings)

    def take(self, rows: slice | Ints | Bools) -> "Predictions":
        names = ("scores", "chosen", "reread", "familiarity")
        parts = {name: np.ascontiguousarray(getattr(self, name)[rows]) for name in names}
        return replace(self, **parts)

    def __len__(self) -> int:
        return len(self.scores)

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> "Predictions": ...
    def __getitem__(self, index: int | slice) -> "Record | Predictions":
        if isinstance(index, slice):
            return self.take(index)
        position = range(len(self))[index]
        return msgspec.json.decode(self[position : position + 1].json_lines()[0])

    def __iter__(self) -> Iterator[Record]:
        for start in range(0, len(self), _RECORDS_AT_ONCE):
            yield from map(msgspec.json.decode, self[start : start + _RECORDS_AT_ONCE].json_lines())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def __repr__(self) -> str:
        more = f" and {len(self) - 5:,} more" if len(self) > 5 else ""
        return f"Predictions({list(self[:5])}{more})"
