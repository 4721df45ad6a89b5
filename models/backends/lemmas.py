"""Serves a network that was trained on lemmas."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from ..arrays import Floats
from ..second.reader import SecondReader
from .words import lemmatised

_LANGUAGE = "language.json"


class LemmaReader:
    def __init__(self, network: SecondReader, language: str) -> None:
        self._network, self._language = network, language
        self.thresholds = network.thresholds

    def logits(self, texts: Sequence[str]) -> Floats:
        return self._network.logits(self._lemmas(texts))

    def score(self, texts: Sequence[str]) -> Floats:
        return self._network.score(self._lemmas(texts))

    def calibrate(self, texts: Sequence[str], targets: Floats) -> None:
        self._network.calibrate(self._lemmas(texts), targets)
        self.thresholds = self._network.thresholds

    def save(self, folder: Path) -> None:
        self._network.thresholds = self.thresholds
        self._network.save(folder)
        (folder / _LANGUAGE).write_bytes(msgspec.json.encode(self._language))

    @classmethod
    def load(cls, folder: Path) -> "LemmaReader":
        language = msgspec.json.decode((folder / _LANGUAGE).read_bytes(), type=str)
        return cls(SecondReader.load(folder), language)

    def _lemmas(self, texts: Sequence[str]) -> list[str]:
        return [lemmatised(text, self._language) for text in texts]
