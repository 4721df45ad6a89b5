"""Groups retweets and near-duplicates, in time that grows with the number of posts."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...models.arrays import Bools, Ints
from ...models.text.alphabet import WORD
from ...models.text.alphabet_builder import build_alphabet
from ...models.text.preprocessing import Preprocessing
from ...models.text.tokeniser import code_points, tokenise
from .corpus import overlap_key

# MinHash in 16 bands of 4 finds 99% of the pairs that share 0.7 of their words and word pairs.
_BANDS, _BAND_SIZE = 16, 4
_LEAST_LIKENESS = 0.65
_POSTS_AT_ONCE = 2048
_MIXERS = np.random.default_rng(0).integers(2**63, size=_BANDS * _BAND_SIZE, dtype=np.uint64) | 1


def near_duplicate_groups(texts: Sequence[str]) -> Ints:
    """A number for each text, shared by texts that open alike or have most words in common."""
    if not texts:
        return np.zeros(0, np.int32)
    openings: dict[str, int] = {}
    firsts = [openings.setdefault(overlap_key(text) or text, at) for at, text in enumerate(texts)]
    links = [(np.arange(len(texts)), np.array(firsts)), *_alike(*_signatures(texts))]
    left, right = map(np.concatenate, zip(*links, strict=True))
    graph = sparse.coo_matrix((np.ones(len(left), bool), (left, right)), (len(texts),) * 2)
    return connected_components(graph, directed=False)[1]


def _signatures(texts: Sequence[str]) -> tuple[Ints, Bools]:
    """Each text's MinHash, and whether it has any word to go by."""
    alphabet = build_alphabet(Preprocessing())
    signatures = np.zeros((len(texts), len(_MIXERS)), np.uint32)
    worded = np.zeros(len(texts), bool)
    for start in range(0, len(texts), _POSTS_AT_ONCE):
        tokens = tokenise(alphabet, *code_points(texts[start : start + _POSTS_AT_ONCE]))
        places = np.flatnonzero(tokens.kinds[: tokens.bounds[-1]] == WORD)
        if not len(places):
            continue
        posts = np.searchsorted(tokens.bounds, places, "right") - 1
        rows, firsts = np.unique(posts, return_index=True)
        words = tokens.hashes[places]
        pairs = np.roll(words, 1) * _MIXERS[0] + words
        pairs[firsts] = words[firsts]
        worded[start + rows] = True
        for column, mixer in enumerate(_MIXERS):
            least = np.minimum.reduceat(np.minimum(words * mixer, pairs * mixer), firsts)
            signatures[start + rows, column] = least >> np.uint64(32)
    return signatures, worded


def _alike(signatures: Ints, worded: Bools) -> Iterator[tuple[Ints, Ints]]:
    """Pairs of rows. Each is compared with its bucket's first row and with the row before it."""
    rows = np.flatnonzero(worded)
    for band in np.split(signatures[rows], _BANDS, axis=1):
        keys = band.astype(np.uint64) @ _MIXERS[:_BAND_SIZE]
        order = np.argsort(keys, kind="stable")
        keys, members = keys[order], rows[order]
        later = np.flatnonzero(keys[1:] == keys[:-1]) + 1
        for earlier in (later - 1, np.searchsorted(keys, keys[later])):
            left, right = members[earlier], members[later]
            close = (signatures[left] == signatures[right]).mean(axis=1) >= _LEAST_LIKENESS
            yield left[close], right[close]
