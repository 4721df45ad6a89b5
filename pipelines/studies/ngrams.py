"""Plain n-gram counts, for the studies whose papers count every occurrence."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from ...models.arrays import Sparse
from ...models.errors import InputError
from ...models.text.alphabet_builder import build_alphabet
from ...models.text.counting import TermCounts
from ...models.text.preprocessing import Preprocessing


def tokens_of(texts: Sequence[str]) -> list[list[str]]:
    counts = TermCounts(build_alphabet(Preprocessing()), texts)
    return [counts.words(post) for post in range(len(texts))]


def count_ngrams(posts: list[list[str]], longest: int) -> Sparse:
    def ngrams(tokens: list[str]) -> list[str]:
        spans = ((at, n) for n in range(1, longest + 1) for at in range(len(tokens) - n + 1))
        return [" ".join(tokens[at : at + n]) for at, n in spans]

    if not any(posts):
        raise InputError("the posts hold no words")
    return CountVectorizer(analyzer=ngrams, dtype=np.float32).fit_transform(posts)  # pyright: ignore[reportArgumentType]
