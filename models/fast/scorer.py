"""The compiled pass: normalise, look up and score every label for a batch."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..compiled import inline, kernel, leaf
from ..labels.activation import SINGLE, activate
from ..text.alphabet import EMOJI, WORD, Alphabet
from ..text.hashing import empty_table, find, store
from ..text.terms import most_terms, pair_at, word_terms
from ..text.tokeniser import Tokens, tokenise

# The last three columns of a row of sums, after those of the labels.
SQUARED_NORM, LETTERS, KNOWN_LETTERS = -3, -2, -1
EXTRA_COLUMNS = 3
# A post is fully trusted once this share of its letters is in words that training saw.
_TRUSTED_SHARE = np.float32(0.4)
_EMOJI_LETTERS = 4
_REMEMBERED_WORDS = 2**16 - 1
_USED, _POSTS = range(2)


class Weights(NamedTuple):
    # From a term's hash to its row.
    terms: Hashes
    rows: Floats
    bias: Floats
    lexicon: Hashes
    heads: Ints


class Memo(NamedTuple):
    """The summed rows of recent words. It saves time and never changes a score."""

    words: Hashes
    sums: Floats
    # The last post that each remembered word, and each term, was counted in.
    word_posts: Ints
    term_posts: Ints
    counters: Ints


class Scratch(NamedTuple):
    hashes: Hashes
    spans: Ints
    total: Floats


def new_memo(weights: Weights) -> Memo:
    return Memo(
        empty_table(_REMEMBERED_WORDS),
        aligned_rows(_REMEMBERED_WORDS, weights.rows.shape[1]),
        np.zeros(_REMEMBERED_WORDS, np.int64),
        np.zeros(len(weights.rows), np.int64),
        np.zeros(2, np.int64),
    )


def aligned_rows(count: int, width: int) -> Floats:
    """Zeroed rows of at least `width` that fill whole cache lines, and so take the fewest."""
    width += -width % 16
    room = np.zeros(count * width + 16, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + count * width].reshape(count, width)


@kernel
def score_batch(
    alphabet: Alphabet,
    weights: Weights,
    memo: Memo,
    text: Ints,
    lengths: Ints,
    scores: Floats,
    familiarity: Floats,
) -> None:
    """Fill `scores`, and `familiarity` with the share of each post that is in known words."""
    tokens = tokenise(alphabet, text, lengths)
    longest = 0
    for index in range(tokens.bounds[-1]):
        longest = max(longest, tokens.stops[index] - tokens.starts[index])
    scratch = Scratch(
        np.empty(most_terms(longest), np.uint64),
        np.empty((most_terms(longest), 2), np.int32),
        np.empty((1, weights.rows.shape[1]), np.float32),
    )
    _score_posts(alphabet, weights, memo, tokens, scratch, scores, familiarity)
    activate(scores, weights.heads)


@leaf
def _score_posts(
    alphabet: Alphabet,
    weights: Weights,
    memo: Memo,
    tokens: Tokens,
    scratch: Scratch,
    scores: Floats,
    familiarity: Floats,
) -> None:
    for post in range(len(scores)):
        first, end = tokens.bounds[post], tokens.bounds[post + 1]
        # Forgetting in mid-post would count a repeated word twice, so make room now.
        if memo.counters[_USED] + end - first > len(memo.sums):
            _forget(memo)
        memo.counters[_POSTS] += 1
        stamp = memo.counters[_POSTS]
        total = scratch.total
        total[:] = 0
        for index in range(first, end):
            word = find(memo.words, tokens.hashes[np.uint64(index)])
            if word < 0:
                word = _remember(alphabet, weights, memo, tokens, scratch, index)
            _add_once(total, memo.sums, word, memo.word_posts, stamp)
        for index in range(first, end + 1):
            term = find(weights.terms, pair_at(tokens.hashes, first, end, index))
            if term >= 0:
                _add_once(total, weights.rows, term, memo.term_posts, stamp)
        familiarity[post] = total[0, KNOWN_LETTERS] / max(total[0, LETTERS], 1)
        _write_logits(weights, total[0], familiarity[post], scores[post])


@inline
def _add(target: Floats, into: int, source: Floats, row: int) -> None:
    for column in range(source.shape[1]):
        target[np.uint64(into), column] += source[np.uint64(row), column]


@inline
def _add_once(total: Floats, source: Floats, row: int, last_posts: Ints, post: int) -> None:
    if last_posts[np.uint64(row)] != post:
        last_posts[np.uint64(row)] = post
        _add(total, 0, source, row)


@leaf
def _forget(memo: Memo) -> None:
    memo.words[:] = 0
    memo.counters[_USED] = 0


@leaf
def _remember(
    alphabet: Alphabet, weights: Weights, memo: Memo, tokens: Tokens, scratch: Scratch, index: int
) -> int:
    """Sum the rows of a word and its n-grams into the memo, and return where."""
    if memo.counters[_USED] == len(memo.sums):
        _forget(memo)
    word = memo.counters[_USED]
    memo.counters[_USED] += 1
    key, kind = tokens.hashes[index], tokens.kinds[index]
    store(memo.words, key, word)
    memo.word_posts[word] = 0
    memo.sums[word] = 0
    for position in range(word_terms(alphabet, tokens, index, scratch.hashes, scratch.spans)):
        term = find(weights.terms, scratch.hashes[position])
        if term >= 0:
            _add(memo.sums, word, weights.rows, term)
    letters = tokens.stops[index] - tokens.starts[index] if kind == WORD else _EMOJI_LETTERS
    if kind <= EMOJI:
        memo.sums[word, LETTERS] = letters
        if kind == EMOJI or find(weights.lexicon, key) >= 0:
            memo.sums[word, KNOWN_LETTERS] = letters
    return word


@inline
def _write_logits(weights: Weights, total: Floats, familiarity: float, logits: Floats) -> None:
    """Unfamiliar text pulls single labels towards a tie. It only halves the other evidence,
    because a misspelt plea is still a plea."""
    trust = min(np.float32(1), familiarity / _TRUSTED_SHARE)
    scale = np.float32(1) / np.sqrt(max(total[SQUARED_NORM], np.float32(1e-12)))
    for head in range(len(weights.heads)):
        single = weights.heads[head, 0] == SINGLE
        on_evidence = scale * (trust if single else (np.float32(1) + trust) / np.float32(2))
        on_bias = trust if single else np.float32(1)
        for column in range(np.uint64(weights.heads[head, 1]), np.uint64(weights.heads[head, 2])):
            logits[column] = total[column] * on_evidence + weights.bias[column] * on_bias
