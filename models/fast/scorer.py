"""The compiled pass: normalise, look up and score every label for a batch.

A term's row holds what it adds to each label and to the norm. Those add up, so the rows of a
word and all its n-grams are summed once, into a row of the same table, and remembered.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..compiled import inline, kernel, leaf, prefetch
from ..labels.activation import SINGLE, activate
from ..text.alphabet import EMOJI, WORD, Alphabet
from ..text.hashing import build_table, empty_table, expect, find, find_all, store
from ..text.terms import inner_terms, pair_terms
from ..text.tokeniser import Tokens, tokenise

# The last three columns of a row, after those of the labels.
_SQUARED_NORM, _LETTERS, _KNOWN_LETTERS = -3, -2, -1
# A post is fully trusted once this share of its letters is in words that training saw.
TRUSTED_SHARE = np.float32(0.4)
_EMOJI_LETTERS = 4
_REMEMBERED_WORDS = 2**17 - 1
# Row 0 stays zero and stands for any unknown term. Row 1 takes a post's total.
_NOTHING, _TOTAL, _FIRST_TERM = range(3)
_NEXT_ROW, _STAMP = range(2)
_TOKENS_AT_ONCE = 1024
# The floats in a cache line.
_LINE = 16
_LAST_STAMP = 2**16 - 1


class Tables(NamedTuple):
    # From the hash of a term, or of a remembered word, to its row.
    terms: Hashes
    words: Hashes
    rows: Floats
    # For each row, the stamp of the last post that counted it.
    stamps: Ints
    counters: Ints
    bias: Floats
    lexicon: Hashes
    heads: Ints


def build_tables(
    terms: Hashes, evidence: Floats, norms: Floats, bias: Floats, lexicon: Hashes, heads: Ints
) -> Tables:
    """`evidence` has a row for each term and a column for each class."""
    first_word = _FIRST_TERM + len(terms)
    rows = _aligned_rows(first_word + _REMEMBERED_WORDS, len(bias) + 3)
    rows[_FIRST_TERM:first_word, : len(bias)] = evidence
    rows[_FIRST_TERM:first_word, _SQUARED_NORM] = norms
    return Tables(
        build_table(terms, np.arange(_FIRST_TERM, first_word)),
        empty_table(_REMEMBERED_WORDS),
        rows,
        np.zeros(len(rows), np.uint16),
        np.array([first_word, 0]),
        bias.astype(np.float32),
        build_table(lexicon),
        heads,
    )


def _aligned_rows(count: int, width: int) -> Floats:
    """Zeroed rows of at least `width` that fill whole cache lines, and so take the fewest."""
    width += -width % _LINE
    # Written now, so that no batch waits for the pages.
    room = np.full(count * width + _LINE, 0, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + count * width].reshape(count, width)


@kernel
def score_batch(
    alphabet: Alphabet,
    tables: Tables,
    text: Ints,
    lengths: Ints,
    scores: Floats,
    familiarity: Floats,
) -> None:
    """Fill `scores`, and `familiarity` with the share of each post that is in known words.

    The time goes on waiting for memory. So each step is done for a group of posts at once, and
    asks ahead for what the next step will read.
    """
    tokens = tokenise(alphabet, text, lengths)
    bounds = tokens.bounds
    start = 0
    while start < len(scores):
        stop = start + 1
        while stop < len(scores) and bounds[stop + 1] - bounds[start] <= _TOKENS_AT_ONCE:
            stop += 1
        count = min(bounds[stop] - bounds[start], _REMEMBERED_WORDS)
        words, fresh = np.empty(count, np.uint64), np.empty(count, np.int64)
        fresh = fresh[: _find_words(tables, tokens, bounds[start], words, fresh)]
        if len(fresh):
            ends, terms, _ = inner_terms(alphabet, tokens, fresh)
            find_all(tables.terms, terms)
            _remember(tables, tokens, fresh, ends, terms)
        pair_bounds, pairs = pair_terms(tokens.hashes, bounds[start : stop + 1])
        find_all(tables.terms, pairs)
        listed = np.empty(count + len(pairs), np.uint64)
        group = slice(start, stop)
        _score_posts(tables, words, pair_bounds, pairs, listed, scores[group], familiarity[group])
        start = stop
    activate(scores, tables.heads)


@leaf
def _find_words(tables: Tables, tokens: Tokens, first: int, words: Hashes, fresh: Ints) -> int:
    """Give each token a row. `fresh` takes the tokens whose rows are new, and is counted."""
    if tables.counters[_NEXT_ROW] + len(words) > len(tables.rows):
        tables.words[:] = 0
        tables.counters[_NEXT_ROW] = len(tables.rows) - _REMEMBERED_WORDS
    keys = tokens.hashes[first : first + len(words)]
    for index in range(len(words)):
        words[index] = keys[index]
    find_all(tables.words, words)
    count = 0
    for index in range(len(words)):
        if words[index] == _NOTHING:
            if find(tables.words, keys[index]) < 0:
                store(tables.words, keys[index], tables.counters[_NEXT_ROW] + count)
                expect(tables.lexicon, keys[index])
                fresh[count] = first + index
                count += 1
            words[index] = find(tables.words, keys[index])
        _ask_for(tables, words[index])
    return count


@leaf
def _remember(tables: Tables, tokens: Tokens, fresh: Ints, ends: Ints, terms: Hashes) -> None:
    """Sum the rows of each new word and its n-grams into the word's own row."""
    for row in terms:
        _ask_for(tables, row)
    for word in range(len(fresh)):
        index, row = fresh[word], tables.counters[_NEXT_ROW] + word
        _sum_rows(tables.rows, terms[ends[word] : ends[word + 1]], row)
        kind = tokens.kinds[index]
        if kind <= EMOJI:
            letters = tokens.stops[index] - tokens.starts[index] if kind == WORD else _EMOJI_LETTERS
            known = kind == EMOJI or find(tables.lexicon, tokens.hashes[index]) >= 0
            tables.rows[row, _LETTERS], tables.rows[row, _KNOWN_LETTERS] = letters, letters * known
    tables.counters[_NEXT_ROW] += len(fresh)


@leaf
def _score_posts(
    tables: Tables,
    words: Hashes,
    pair_bounds: Ints,
    pairs: Hashes,
    listed: Hashes,
    scores: Floats,
    familiarity: Floats,
) -> None:
    for row in pairs:
        _ask_for(tables, row)
    total = tables.rows[_TOTAL]
    for post in range(len(scores)):
        stamp = _new_stamp(tables)
        # A post has one more pair than it has words.
        first, end = pair_bounds[post], pair_bounds[post + 1]
        count = _list_once(words[first - post : end - post - 1], listed, 0, tables.stamps, stamp)
        count = _list_once(pairs[first:end], listed, count, tables.stamps, stamp)
        _sum_rows(tables.rows, listed[:count], _TOTAL)
        familiarity[post] = total[_KNOWN_LETTERS] / max(total[_LETTERS], 1)
        _write_logits(tables, total, familiarity[post], scores[post])


@inline
def _ask_for(tables: Tables, row: int) -> None:
    start = np.int64(row) * tables.rows.shape[1]
    prefetch(tables.rows, start)
    prefetch(tables.rows, start + _LINE)


@inline
def _new_stamp(tables: Tables) -> int:
    if tables.counters[_STAMP] == _LAST_STAMP:
        tables.stamps[:] = 0
        tables.counters[_STAMP] = 0
    tables.counters[_STAMP] += 1
    return tables.counters[_STAMP]


@inline
def _list_once(rows: Hashes, listed: Hashes, count: int, stamps: Ints, stamp: int) -> int:
    for row in rows:
        listed[np.uint64(count)] = row
        count += stamps[row] != stamp
        stamps[row] = stamp
    return count


@inline
def _sum_rows(rows: Floats, listed: Hashes, into: int) -> None:
    total = rows[np.uint64(into)]
    total[:] = 0
    for at in range(0, len(listed), 4):
        one, two = _row(listed, at), _row(listed, at + 1)
        three, four = _row(listed, at + 2), _row(listed, at + 3)
        for column in range(len(total)):
            total[column] += (rows[one, column] + rows[two, column]) + (
                rows[three, column] + rows[four, column]
            )


@inline
def _row(listed: Hashes, at: int) -> np.uint64:
    """Past the end of the list, the row of zeros."""
    return listed[np.uint64(min(at, len(listed) - 1))] * np.uint64(at < len(listed))


@inline
def _write_logits(tables: Tables, total: Floats, familiarity: float, logits: Floats) -> None:
    """Unfamiliar text pulls single labels towards a tie. It only halves the other evidence,
    because a misspelt plea is still a plea."""
    scale = np.float32(1) / np.sqrt(max(total[_SQUARED_NORM], np.float32(1e-12)))
    for column in range(len(logits)):
        logits[column] = total[column] * scale + tables.bias[column]
    trust = familiarity / TRUSTED_SHARE
    if trust < 1:
        for head in range(len(tables.heads)):
            for column in range(tables.heads[head, 1], tables.heads[head, 2]):
                if tables.heads[head, 0] == SINGLE:
                    logits[column] *= trust
                else:
                    logits[column] -= total[column] * scale * (1 - trust) / 2
