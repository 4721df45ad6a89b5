"""What lies behind the figures: each class's strongest terms, and the worst mistakes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...models.arrays import Bools
from ...models.fast.explaining import Reason, contrasts, features
from ...models.fast.reader import FastReader
from ...models.labels.schema import Head
from ...models.predictions import Predictions
from ...models.text.counting import TermCounts
from ...models.text.terms import PAIR_FAMILY
from ..training.dataset import Dataset
from .scoring import value_names, value_numbers

_POSTS_TO_SPELL_FROM = 20_000


class Mistake(NamedTuple):
    id: str
    text: str
    truth: str
    predicted: str
    # How sure the model was of what it got wrong.
    score: float


def strongest_terms(
    reader: FastReader, texts: Sequence[str], words: int = 12, grams: int = 5
) -> list[list[Reason]]:
    """For each column, the words and pairs that add most to it, and then the character n-grams.

    A model stores only hashes, so these are the strongest of the terms that stand in `texts`.
    """
    counts = TermCounts(reader.alphabet, texts[:: len(texts) // _POSTS_TO_SPELL_FROM + 1])
    values = features(reader, counts)
    posts = values.getnnz(axis=0)
    seen = np.flatnonzero(posts)
    # A very short post gives each of its terms a high value, so rare terms are held back a little.
    usual = np.ravel(values.sum(axis=0))[seen] / (posts[seen] + 2)
    weights = contrasts(reader, seen.tolist()) * usual[:, None]
    whole = reader.linear.families[seen] <= PAIR_FAMILY
    return [
        [
            Reason(counts.spell(int(reader.linear.terms[seen[at]])), float(column[at]))
            for family, most in ((whole, words), (~whole, grams))
            for at in np.argsort(-column * family)[:most]
            if family[at] and column[at] > 0
        ]
        for column in weights.T
    ]


def worst_mistakes(
    head: Head, predictions: Predictions, dataset: Dataset, most: int = 10
) -> list[Mistake]:
    """The wrong labels that the model was surest of, one from each group of near-duplicates."""
    columns = predictions.schema.columns(head.name)
    scores, chosen = predictions.scores[:, columns], predictions.chosen[:, columns]
    truth = dataset.targets[:, dataset.schema.columns(head.name)] > 0.5
    wrong = truth != chosen
    sure = scores * chosen if head.kind == "single" else np.where(chosen, scores, 1 - scores)
    sure = (sure * wrong).max(axis=1)
    rows = np.flatnonzero(wrong.any(axis=1) & dataset.labelled(head.name))
    rows = rows[np.argsort(-sure[rows], kind="stable")]
    rows = rows[np.sort(np.unique(dataset.groups[rows], return_index=True)[1])[:most]]
    named = zip(rows, _names(head, truth[rows]), _names(head, chosen[rows]), strict=True)
    return [
        Mistake(dataset.ids[row], dataset.texts[row], true, given, float(sure[row]))
        for row, true, given in named
    ]


def _names(head: Head, on: Bools) -> list[str]:
    if head.kind == "multi":
        return [", ".join(np.array(head.classes)[row]) or "(none)" for row in on]
    return [value_names(head)[number] for number in value_numbers(head, on)]
