"""Spares the second reader from reading the same feedback and reference posts again and again."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..model import Model
from ..reader import Reader

_MOST_TEXTS = 200_000


class Remembering:
    def __init__(self, reader: Reader, width: int) -> None:
        self.reader, self.thresholds, self._width = reader, reader.thresholds, width
        self._scores: dict[str, bytes] = {}

    def score(self, texts: Sequence[str]) -> Floats:
        if len(self._scores) > _MOST_TEXTS:
            self._scores.clear()
        if unread := [text for text in dict.fromkeys(texts) if text not in self._scores]:
            rows = (row.tobytes() for row in self.reader.score(unread))
            self._scores.update(zip(unread, rows, strict=True))
        joined = bytearray().join(map(self._scores.__getitem__, texts))
        return np.frombuffer(joined, np.float32).reshape(-1, self._width)

    def save(self, folder: Path) -> None:
        self.reader.save(folder)


def remembering(model: Model, *others: Model) -> Model:
    """The same base model, sharing what any of `others` remembers of the same second reader."""
    model = model.base
    if model.second is None or isinstance(model.second, Remembering):
        return model
    for other in others:
        if isinstance(other.second, Remembering) and other.second.reader is model.second:
            return replace(model, second=other.second)
    return replace(model, second=Remembering(model.second, model.schema.width))


def forgetting(model: Model) -> Model:
    """The same base model as it is served and saved."""
    model = model.base
    second = model.second
    return replace(model, second=second.reader) if isinstance(second, Remembering) else model
