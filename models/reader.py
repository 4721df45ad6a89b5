"""What a model needs from anything that scores text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from .arrays import Floats


class Reader(Protocol):
    # One for each column. A single head takes the class whose score is highest relative to its
    # threshold; any other column is on when its score reaches its threshold.
    thresholds: Floats

    def score(self, texts: Sequence[str]) -> Floats:
        """Calibrated float32 probabilities, a row for each text, whatever else is in the batch."""
        ...

    def save(self, folder: Path) -> None:
        """Write into an existing, empty folder."""
        ...
