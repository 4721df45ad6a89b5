"""Learns from one correction at a time what to add to each reader's logits."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from river import linear_model, optim

from ..arrays import Floats
from ..labels.activation import probabilities
from ..model import Model
from ..text.counting import TermCounts
from ..text.terms import FAMILY_WORTH, PAIR_FAMILY
from .space import class_centres, read_both, single_columns, telling_part, trust
from .update import Update, new_term_weight

# A smaller move is not worth its memory.
_LEAST_MOVE = 0.1
_MOST_NEW_TERMS = 60_000


class Example(NamedTuple):
    values: dict[int, float]
    squared_length: float
    # By column: its product with the class's centre, and the scorer's trust in it.
    along_centre: Floats
    trust: Floats
    # The unchanged model's, by reader and column.
    logits: Floats
    familiarity: float


class Corrector:
    """A river regression for each reader and column, over the model's terms and any new words.

    Each step is the smallest change of weights that moves the post by a chosen amount and leaves
    the class's centre still. A step with the opposite sign takes it back exactly.
    """

    def __init__(self, model: Model) -> None:
        self.model = model
        linear = model.fast.linear
        self._new_scale = float(np.percentile(linear.sw_weights, 75))
        self._new_weight = new_term_weight(linear)
        centres = class_centres(model.fast) * linear.sw_weights[:, None]
        self._centres = centres / np.maximum(np.linalg.norm(centres, axis=0), 1e-9)
        # Each new term's position and family, by hash.
        self._new: dict[int, tuple[int, int]] = {}
        # At this rate, a step on a post of length 1 lands on its target.
        self._regressions: dict[tuple[int, int], Any] = defaultdict(
            lambda: linear_model.LinearRegression(optim.SGD(0.5), intercept_lr=0)
        )
        # How far the weights have gone along each centre, which is taken off again when scoring.
        self._along = np.zeros((2 if model.second else 1, model.schema.width))
        # A single label's rivals move the other way, which doubles the effect.
        self._leverage = 1 + single_columns(model.schema)

    def examples(self, texts: Sequence[str]) -> list[Example]:
        fast, linear = self.model.fast, self.model.fast.linear
        texts = [telling_part(fast, text) for text in texts]
        logits, familiarity = read_both(self.model, texts)
        trusts = trust(familiarity, fast.schema)
        counts = TermCounts(fast.alphabet, texts)
        places, known = self._places(counts), len(linear.terms)
        matrix, examples = counts.matrix.tocsr(), []
        for post in range(len(texts)):
            span = slice(*matrix.indptr[post : post + 2])
            terms = matrix.indices[span]
            used = places[terms] >= 0
            at = places[terms[used]]
            values = matrix.data[span][used] * FAMILY_WORTH[counts.families[terms[used]]]
            old = at < known
            weights = np.where(old, linear.sw_weights[np.where(old, at, 0)], self._new_weight)
            scales = np.where(old, weights, self._new_scale).astype(np.float64)
            values = values * scales / np.sqrt(max(values @ weights**2, 1e-12))
            by_place = dict(zip(at.tolist(), values.tolist(), strict=True))
            along = values[old] @ self._centres[at[old]]
            read = trusts[post], logits[post], familiarity[post]
            examples.append(Example(by_place, float(values @ values), along, *read))
        return examples

    def score(self, example: Example) -> Floats:
        """By reader and column, as the model with `update()` would."""
        shifts = -self._along * example.along_centre
        for place, regression in self._regressions.items():
            shifts[place] += regression.predict_one(example.values)
        return probabilities(example.logits + shifts * example.trust, self.model.schema)

    def moves(self, scores: Floats, targets: Floats, force: float) -> Floats:
        """How far a correction should move each of the post's logits: `force` times the error
        that is left after the move, so that it never overshoots."""
        known = ~np.isnan(targets)
        sign = np.where(targets == 1, 1.0, -1.0)
        error = np.clip(np.abs(np.where(known, targets, 0) - scores), 1e-7, 1 - 1e-7)
        wrong_by, low, high = np.log(error / (1 - error)), 0 * error, force * error
        for _ in range(10):
            middle = (low + high) / 2
            short = middle < force / (1 + np.exp(middle - wrong_by))
            low, high = np.where(short, middle, low), np.where(short, high, middle)
        return np.where(known & (low >= _LEAST_MOVE), sign * low / self._leverage, 0)

    def move(self, example: Example, moves: Floats) -> None:
        if not (values := example.values):
            return
        for reader, column in np.argwhere(moves).tolist():
            regression, by = self._regressions[reader, column], float(moves[reader, column])
            along = float(example.along_centre[column])
            length = max(example.squared_length - along**2, example.squared_length / 4)
            regression.learn_one(values, regression.predict_one(values) + by, w=1 / length)
            self._along[reader, column] += by * along / length

    def update(self) -> Update:
        linear = self.model.fast.linear
        known, columns = len(linear.terms), sorted({column for _, column in self._regressions})
        weights = np.zeros((len(self._along), len(columns), known + len(self._new)), np.float32)
        for (reader, column), regression in self._regressions.items():
            learnt, row = regression.weights, weights[reader, columns.index(column)]
            row[np.fromiter(learnt, np.int64)] = np.fromiter(learnt.values(), np.float32)
            row[:known] -= self._along[reader, column] * self._centres[:, column]
        weights *= np.append(linear.sw_weights, np.full(len(self._new), self._new_scale))
        largest = np.finfo(np.float16).max
        stored = weights.clip(-largest, largest).astype(np.float16).transpose(0, 2, 1)
        return Update(
            terms=np.fromiter(self._new, np.uint64),
            families=np.array([family for _, family in self._new.values()], np.uint8),
            columns=np.array(columns, np.int64),
            fast=stored[0],
            second=stored[1] if self.model.second else stored[0, :0],
            bias=np.zeros((2, len(columns)), np.float32),
        )

    def _places(self, counts: TermCounts) -> np.ndarray:
        """Each term's position, or -1. Words and pairs that the model lacks are given one."""
        terms = self.model.fast.linear.terms
        places = np.minimum(np.searchsorted(terms, counts.hashes), len(terms) - 1)
        places[terms[places] != counts.hashes] = -1
        for at in np.flatnonzero((places < 0) & (counts.families <= PAIR_FAMILY)).tolist():
            term = int(counts.hashes[at])
            if term not in self._new and len(self._new) < _MOST_NEW_TERMS:
                self._new[term] = len(terms) + len(self._new), int(counts.families[at])
            places[at] = self._new.get(term, (-1,))[0]
        return places
