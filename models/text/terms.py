"""The terms of a post: its tokens, pairs of neighbours, and character n-grams inside words."""

import numpy as np

from ..arrays import Hashes, Ints
from ..compiled import inline, kernel
from .alphabet import EMOJI, NAMED_KINDS, Alphabet
from .hashing import CHARACTER_SEED, extend, finish
from .tokeniser import Tokens

SHORTEST_GRAM, LONGEST_GRAM = 2, 5
# A term's family: 0 for a word, 1 for a pair, and for a character n-gram its length.
WORD_FAMILY, PAIR_FAMILY = 0, 1
FAMILIES = ("word", "word pair", *(f"{n} characters" for n in range(2, LONGEST_GRAM + 1)))
# A word has some twenty n-grams, which would drown it if each counted as much as it does.
FAMILY_WORTH = np.array([1, 1.2, 0.3, 0.3, 0.3, 0.3], np.float32)
# Stands before a post's first token and after its last.
_EDGE = np.uint64(0xA4093822299F31D0)
_PAIR_SEED = np.uint64(0x082EFA98EC4E6C89)
_SPACE = ord(" ")


@inline
def _pair_at(hashes: Hashes, first: int, end: int, index: int) -> np.uint64:
    """The pair that ends at token `index` of the post from `first` to `end`, both included."""
    left = hashes[np.uint64(index - 1)] if index > first else _EDGE
    right = hashes[np.uint64(index)] if index < end else _EDGE
    return finish(extend(finish(extend(_PAIR_SEED, left)), right))


@inline
def _most_terms(letters: int) -> int:
    """Room enough for `_word_terms` of a word this long."""
    return 1 + (letters + 1) * (LONGEST_GRAM - SHORTEST_GRAM + 1)


@inline
def _word_terms(alphabet: Alphabet, tokens: Tokens, index: int, hashes: Hashes, spans: Ints) -> int:
    """Write a token's own hash, then its n-grams', and return how many there are.

    The word is padded with a space on each side. A row of `spans` takes an n-gram's start in the
    padded word and its family.
    """
    kind = tokens.kinds[index]
    letters = alphabet.name_letters if kind in NAMED_KINDS else tokens.letters
    letters = letters[tokens.starts[index] : tokens.stops[index]]
    hashes[0] = tokens.hashes[index]
    spans[0, 0], spans[0, 1] = 0, WORD_FAMILY
    count = 1
    padded = len(letters) + 2 if kind <= EMOJI else 0
    for start in range(padded):
        state = CHARACTER_SEED
        for length in range(1, min(LONGEST_GRAM, padded - start) + 1):
            at = start + length - 2
            state = extend(state, letters[at] if 0 <= at < len(letters) else _SPACE)
            if length >= SHORTEST_GRAM:
                hashes[count] = finish(state)
                spans[count, 0], spans[count, 1] = start, length
                count += 1
    return count


@kernel
def inner_terms(alphabet: Alphabet, tokens: Tokens, examples: Ints) -> tuple[Ints, Hashes, Ints]:
    """Each of these tokens' own hash and its n-grams', with their bounds and spans."""
    room = 0
    for index in examples:
        room += _most_terms(tokens.stops[index] - tokens.starts[index])
    bounds = np.zeros(len(examples) + 1, np.int64)
    hashes, spans = np.empty(room, np.uint64), np.empty((room, 2), np.int32)
    for word, index in enumerate(examples):
        at = bounds[word]
        bounds[word + 1] = at + _word_terms(alphabet, tokens, index, hashes[at:], spans[at:])
    return bounds, hashes[: bounds[-1]], spans[: bounds[-1]]


@kernel
def pair_terms(tokens: Hashes, posts: Ints) -> tuple[Ints, Hashes]:
    """The pairs of the posts with these token bounds, and their own bounds."""
    bounds = np.zeros(len(posts), np.int64)
    hashes = np.empty(posts[-1] - posts[0] + len(posts) - 1, np.uint64)
    count = 0
    for post in range(len(posts) - 1):
        for index in range(posts[post], posts[post + 1] + 1):
            hashes[np.uint64(count)] = _pair_at(tokens, posts[post], posts[post + 1], index)
            count += 1
        bounds[post + 1] = count
    return bounds, hashes
