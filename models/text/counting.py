"""Counts every term of a batch, from the same tokens and hashes that the scorer sees."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..arrays import Hashes, Ints, Sparse
from .alphabet import NAMED_KINDS, WORD, Alphabet
from .terms import PAIR_FAMILY, WORD_FAMILY, inner_terms, pair_terms
from .tokeniser import code_points, tokenise

# From kana, Han and Hangul on, one character can be a word.
_FIRST_SYLLABLE = 0x3040


class TermCounts:
    """`matrix[post, term]` for the sorted `hashes` of all the terms in some texts.

    A word or pair counts once in a post, and a character n-gram once for each place that it has
    in the post's distinct words.
    """

    def __init__(self, alphabet: Alphabet, texts: Sequence[str]) -> None:
        self._alphabet = alphabet
        self._tokens = tokens = tokenise(alphabet, *code_points(texts))
        used = tokens.hashes[: tokens.bounds[-1]]
        _, self._examples, words = np.unique(used, return_index=True, return_inverse=True)
        self._inner_bounds, inner, self._spans = inner_terms(alphabet, tokens, self._examples)
        self._pair_bounds, pairs = pair_terms(tokens.hashes, tokens.bounds)
        self.hashes, self._firsts, columns = np.unique(
            np.concatenate([inner, pairs]), return_index=True, return_inverse=True
        )
        families = np.concatenate([self._spans[:, 1], np.full(len(pairs), PAIR_FAMILY)])
        self.families = families[self._firsts].astype(np.uint8)
        posts_by_word = _tally(tokens.bounds, words, len(self._examples)).sign()
        self._words_by_term = _tally(self._inner_bounds, columns[: len(inner)], len(self.hashes))
        posts_by_pair = _tally(self._pair_bounds, columns[len(inner) :], len(self.hashes)).sign()
        self.matrix: Sparse = posts_by_word @ self._words_by_term + posts_by_pair

    def of(self, vocabulary: Hashes) -> Sparse:
        """The counts of these terms alone, as columns in their order."""
        _, ours, theirs = np.intersect1d(self.hashes, vocabulary, True, return_indices=True)
        ones = np.ones(len(ours), np.float32)
        shape = (len(self.hashes), len(vocabulary))
        chosen = self.matrix @ sparse.csr_matrix((ones, (ours, theirs)), shape=shape)
        chosen.sort_indices()
        return chosen

    def vocabulary(self) -> Hashes:
        """The words of these texts, less lone letters, which keyboard noise is full of."""
        tokens, examples = self._tokens, self._examples
        words = examples[tokens.kinds[examples] == WORD]
        starts = tokens.starts[words]
        whole = (tokens.stops[words] - starts > 1) | (tokens.letters[starts] >= _FIRST_SYLLABLE)
        return tokens.hashes[words[whole]]

    def spell(self, term: int) -> str:
        """A term of these texts, by hash, as a reader would write it. N-grams get brackets."""
        first = self._firsts[np.searchsorted(self.hashes, np.uint64(term))]
        if first >= len(self._spans):
            place = first - len(self._spans)
            post = np.searchsorted(self._pair_bounds, place, "right") - 1
            words = ["<start>", *self.words(int(post)), "<end>"]
            at = place - self._pair_bounds[post]
            return " ".join(words[at : at + 2])
        owner = int(np.searchsorted(self._inner_bounds, first, "right")) - 1
        word = self._word(self._examples[owner])
        start, family = self._spans[first]
        return word if family == WORD_FAMILY else f"[{f' {word} '[start : start + family]}]"

    def owners(self, terms: Hashes) -> tuple[list[str], Sparse]:
        """The words and pairs that hold these terms, and each one's share of each term."""
        columns = np.searchsorted(self.hashes, terms)
        pairs = np.flatnonzero(self.families[columns] == PAIR_FAMILY)
        names = [*map(self._word, self._examples), *map(self.spell, terms[pairs])]
        itself = sparse.csr_matrix(sparse.eye(len(terms)))[pairs]
        held = sparse.vstack([self._words_by_term[:, columns], itself])
        return names, held @ sparse.diags(1 / np.ravel(held.sum(axis=0)))

    def words(self, post: int) -> list[str]:
        """A post's tokens after preprocessing."""
        return [self._word(index) for index in range(*self._tokens.bounds[post : post + 2])]

    def _word(self, index: int) -> str:
        tokens = self._tokens
        named = tokens.kinds[index] in NAMED_KINDS
        letters = self._alphabet.name_letters if named else tokens.letters
        return letters[tokens.starts[index] : tokens.stops[index]].tobytes().decode("utf-32-le")


def _tally(bounds: Ints, columns: Ints, width: int) -> Sparse:
    ones = np.ones(len(columns), np.float32)
    shape = (len(bounds) - 1, width)
    matrix = sparse.csr_matrix((ones, columns, bounds), shape=shape, copy=True)
    matrix.sum_duplicates()
    return matrix
