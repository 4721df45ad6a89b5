"""The compiled pass: normalise, look up and score every label for a batch.

A term's row holds what it adds to each label and to the norm. Those add up, so the rows of a
word and all its n-grams are summed once, into a row of the same table, and remembered.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Hashes, Ints
from ..compiled import inline, kernel, leaf
from ..labels.activation import SINGLE, activate
from ..text.alphabet import EMOJI, WORD, Alphabet
from ..text.hashing import build_table, empty_table, find, store
from ..text.terms import most_terms, pair_at, word_terms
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
    width += -width % 16
    # Written now, so that no batch waits for the pages.
    room = np.full(count * width + 16, 0, np.float32)
    skip = -room.ctypes.data % 64 // 4
    return room[skip : skip + count * width].reshape(count, width)


class _Scratch(NamedTuple):
    hashes: Hashes
    spans: Ints
    word_rows: Ints
    post_rows: Ints


@kernel
def score_batch(
    alphabet: Alphabet,
    tables: Tables,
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
    scratch = _Scratch(
        np.empty(most_terms(longest), np.uint64),
        np.empty((most_terms(longest), 2), np.int32),
        np.empty(most_terms(longest) + 4, np.uint32),
        np.empty(2 * tokens.bounds[-1] + 5, np.uint32),
    )
    _score_posts(alphabet, tables, tokens, scratch, scores, familiarity)
    activate(scores, tables.heads)


@leaf
def _score_posts(
    alphabet: Alphabet,
    tables: Tables,
    tokens: Tokens,
    scratch: _Scratch,
    scores: Floats,
    familiarity: Floats,
) -> None:
    rows, listed = tables.rows, scratch.post_rows
    for post in range(len(scores)):
        first, end = tokens.bounds[post], tokens.bounds[post + 1]
        stamp = _start_post(tables, end - first)
        count = 0
        # Rows are listed first and added afterwards, so that their cache misses overlap.
        for index in range(first, min(end, first + _REMEMBERED_WORDS)):
            row = find(tables.words, tokens.hashes[np.uint64(index)])
            if row < 0:
                row = _remember(alphabet, tables, tokens, scratch, index)
            count = _list_once(listed, count, row, tables.stamps, stamp)
        for index in range(first, end + 1):
            row = max(find(tables.terms, pair_at(tokens.hashes, first, end, index)), _NOTHING)
            count = _list_once(listed, count, row, tables.stamps, stamp)
        _sum_rows(rows, listed, count, _TOTAL)
        familiarity[post] = rows[_TOTAL, _KNOWN_LETTERS] / max(rows[_TOTAL, _LETTERS], 1)
        _write_logits(tables, rows[_TOTAL], familiarity[post], scores[post])


@inline
def _start_post(tables: Tables, tokens: int) -> int:
    """Make room for all the post's words, and return a stamp that no row has."""
    if tables.counters[_NEXT_ROW] + tokens > len(tables.rows):
        tables.words[:] = 0
        tables.counters[_NEXT_ROW] = len(tables.rows) - _REMEMBERED_WORDS
    if tables.counters[_STAMP] == _LAST_STAMP:
        tables.stamps[:] = 0
        tables.counters[_STAMP] = 0
    tables.counters[_STAMP] += 1
    return tables.counters[_STAMP]


@inline
def _list_once(listed: Ints, count: int, row: int, stamps: Ints, stamp: int) -> int:
    listed[np.uint64(count)] = row
    count += stamps[np.uint64(row)] != stamp
    stamps[np.uint64(row)] = stamp
    return count


@inline
def _sum_rows(rows: Floats, listed: Ints, count: int, into: int) -> None:
    total = rows[np.uint64(into)]
    total[:] = 0
    listed[count : count + 3] = _NOTHING
    for at in range(np.uint64(0), np.uint64(count), np.uint64(4)):
        one, two = rows[listed[at]], rows[listed[at + np.uint64(1)]]
        three, four = rows[listed[at + np.uint64(2)]], rows[listed[at + np.uint64(3)]]
        for column in range(len(total)):
            total[column] += (one[column] + two[column]) + (three[column] + four[column])


@inline
def _remember(
    alphabet: Alphabet, tables: Tables, tokens: Tokens, scratch: _Scratch, index: int
) -> int:
    """Sum the rows of a word and its n-grams into a new row, and return which."""
    row = tables.counters[_NEXT_ROW]
    tables.counters[_NEXT_ROW] += 1
    key, kind = tokens.hashes[index], tokens.kinds[index]
    store(tables.words, key, row)
    count = 0
    for position in range(word_terms(alphabet, tokens, index, scratch.hashes, scratch.spans)):
        term = find(tables.terms, scratch.hashes[position])
        scratch.word_rows[np.uint64(count)] = term
        count += term >= 0
    _sum_rows(tables.rows, scratch.word_rows, count, row)
    if kind <= EMOJI:
        letters = tokens.stops[index] - tokens.starts[index] if kind == WORD else _EMOJI_LETTERS
        known = kind == EMOJI or find(tables.lexicon, key) >= 0
        tables.rows[row, _LETTERS], tables.rows[row, _KNOWN_LETTERS] = letters, letters * known
    return row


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
