"""Serves the FIRE paper's model: the mean vector of a post's chosen stems, then a linear layer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec
import numpy as np
from scipy import sparse

from ..arrays import Floats, Sparse
from ..labels.activation import probabilities
from ..labels.calibration import choose_thresholds, fit_calibration
from ..labels.schema import Schema
from .words import stems

_SETTINGS, _ARRAYS = "embedding.json", "embedding.npz"


class _Settings(msgspec.Struct):
    schema: Schema
    language: str
    terms: list[str]


class EmbeddingReader:
    """`weights` has a row for each term: its vector times the regression's coefficients."""

    def __init__(
        self, schema: Schema, language: str, terms: list[str], weights: Floats, bias: Floats
    ) -> None:
        self._settings = _Settings(schema, language, terms)
        self._columns = {term: column for column, term in enumerate(terms)}
        self._weights, self._bias = weights, bias
        self.thresholds: Floats = np.full(schema.width, 0.5, np.float32)

    def logits(self, texts: Sequence[str]) -> Floats:
        posts = [stems(text, self._settings.language) for text in texts]
        return term_shares(posts, self._columns) @ self._weights + self._bias

    def score(self, texts: Sequence[str]) -> Floats:
        return probabilities(self.logits(texts), self._settings.schema)

    def calibrate(self, texts: Sequence[str], targets: Floats) -> None:
        """Fit the calibration and the thresholds on posts that training never saw."""
        schema = self._settings.schema
        calibration = fit_calibration(self.logits(texts), targets, schema)
        self._weights, self._bias = self._weights * calibration.scale, calibration.apply(self._bias)
        self.thresholds = choose_thresholds(self.score(texts), targets, schema)

    def save(self, folder: Path) -> None:
        (folder / _SETTINGS).write_bytes(msgspec.json.encode(self._settings))
        np.savez(folder / _ARRAYS, weights=self._weights, bias=self._bias, cuts=self.thresholds)

    @classmethod
    def load(cls, folder: Path) -> "EmbeddingReader":
        settings = msgspec.json.decode((folder / _SETTINGS).read_bytes(), type=_Settings)
        with np.load(folder / _ARRAYS) as arrays:
            layer = arrays["weights"], arrays["bias"]
            reader = cls(settings.schema, settings.language, settings.terms, *layer)
            reader.thresholds = arrays["cuts"]
        return reader


def term_shares(posts: Sequence[Sequence[str]], columns: Mapping[str, int]) -> Sparse:
    """A row for each post, which shares 1 equally among its known terms."""
    known = [[columns[term] for term in post if term in columns] for post in posts]
    lengths = np.array(list(map(len, known)), np.int64)
    shares = np.repeat(1 / np.maximum(lengths, 1), lengths).astype(np.float32)
    indices = np.array([column for post in known for column in post], np.int64)
    bounds = np.append(0, lengths.cumsum())
    return sparse.csr_matrix((shares, indices, bounds), (len(posts), len(columns)))
