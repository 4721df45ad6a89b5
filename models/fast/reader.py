"""The fast reader as it is served and stored."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..labels.activation import head_table
from ..labels.schema import Schema
from ..text.alphabet import Alphabet, check_alphabet
from ..text.hashing import MAX_ENTRIES
from ..text.preprocessing import Preprocessing
from ..text.terms import FAMILY_WORTH
from ..text.tokeniser import code_points
from .scorer import Tables, build_tables, score_batch

# Small enough that a slice's code points and tokens stay in the processor's cache.
_POSTS_PER_PASS = 256
_COUNTS = "class_counts.npz"


class Linear(NamedTuple):
    """The learnt arrays. Calibration is already folded into `coefficients` and `bias`."""

    # Sorted hashes. The terms' spellings are not kept.
    terms: Hashes
    families: Ints
    sw_weights: Floats
    coefficients: Floats
    bias: Floats
    # Hashes of the words that training saw, selected or not.
    lexicon: Hashes


class _Settings(msgspec.Struct):
    preprocessing: Preprocessing
    candidates: int


@dataclass(frozen=True)
class FastReader:
    schema: Schema
    preprocessing: Preprocessing
    alphabet: Alphabet
    linear: Linear
    thresholds: Floats
    # How many terms there were to select from.
    candidates: int
    # As `pack_counts` gives them, or empty.
    class_counts: bytes = field(default=b"", repr=False)

    def score(self, texts: Sequence[str]) -> Floats:
        return self.read(texts)[0]

    def read(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """The scores, and the share of each text's letters that are in words it knows."""
        scores = np.empty((len(texts), self.schema.width), np.float32)
        familiarity = np.empty(len(texts), np.float32)
        for start in range(0, len(texts), _POSTS_PER_PASS):
            part = slice(start, start + _POSTS_PER_PASS)
            text, lengths = code_points(texts[part])
            score_batch(self.alphabet, self._tables, text, lengths, scores[part], familiarity[part])
        return scores, familiarity

    @cached_property
    def _tables(self) -> Tables:
        linear = self.linear
        values = FAMILY_WORTH[linear.families] * linear.sw_weights
        evidence, norms = linear.coefficients * values[:, None], values * linear.sw_weights
        heads = head_table(self.schema)
        return build_tables(linear.terms, evidence, norms, linear.bias, linear.lexicon, heads)

    def save(self, folder: Path) -> None:
        settings = _Settings(self.preprocessing, self.candidates)
        (folder / "settings.json").write_bytes(msgspec.json.format(msgspec.json.encode(settings)))
        np.savez_compressed(folder / "alphabet.npz", allow_pickle=False, **self.alphabet._asdict())
        arrays = {**self.linear._asdict(), "thresholds": self.thresholds}
        np.savez(folder / "linear.npz", allow_pickle=False, **arrays)
        if self.class_counts:
            (folder / _COUNTS).write_bytes(self.class_counts)

    @classmethod
    def load(cls, folder: Path, schema: Schema) -> "FastReader":
        """Raises ValueError for arrays that the compiled code, which checks nothing, cannot use."""
        settings = msgspec.json.decode((folder / "settings.json").read_bytes(), type=_Settings)
        with np.load(folder / "alphabet.npz") as arrays:
            alphabet = Alphabet(**arrays)
        with np.load(folder / "linear.npz") as arrays:
            linear, thresholds = Linear(*map(arrays.get, Linear._fields)), arrays["thresholds"]
        check_alphabet(alphabet)
        if not (
            linear.coefficients.shape == (len(linear.terms), schema.width)
            and linear.bias.shape == thresholds.shape == (schema.width,)
            and len(linear.terms) <= MAX_ENTRIES // 2
            and all(np.isfinite(array).all() for array in (*linear, thresholds))
        ):
            raise ValueError("the weights do not fit the labels")
        counts = (folder / _COUNTS).read_bytes() if (folder / _COUNTS).exists() else b""
        return cls(
            schema,
            settings.preprocessing,
            alphabet,
            linear,
            thresholds,
            settings.candidates,
            counts,
        )
