"""The tables that drive the tokeniser. A model carries its own, so it outlives their sources."""

from typing import NamedTuple

import numpy as np

from ..arrays import Hashes, Ints
from .hashing import holds_values_below

# An entry of `Alphabet.characters` is a folded code point, a class and two flags.
CODE_POINT = 0x1FFFFF
CLASS_SHIFT = 24
IGNORED, SPACE, LETTER, DIGIT, IDEOGRAPH, PUNCTUATION = range(6)
CAPITAL = 1 << 21
OPENS_SEQUENCE = 1 << 22
# The last entry stands for every code point past the table.
CHARACTER_COUNT = 0x32400

# The first names. A sequence that is only the start of longer ones maps to UNFINISHED.
UNFINISHED, USER, LINK, HASHTAG, EMAIL = range(5)
PLACEHOLDERS = ("", "<user>", "<link>", "<hashtag>", "<email>")

# A dot carries a handle on only to one of these.
DOMAIN_ENDINGS = ("com", "org", "net", "gov", "edu", "social", "app", "io", "dev", "xyz")

# Positions in `Alphabet.switches`.
MASK_USERS, MASK_LINKS, MASK_HASHTAGS, DROP_STOP_WORDS = range(4)

# Words and emoji are read letter by letter too. Only they count as evidence of real language.
WORD, EMOJI, NUMBER, SYMBOL = range(4)
NAMED_KINDS = (EMOJI, SYMBOL)


class Alphabet(NamedTuple):
    characters: Ints
    # From the hash of an emoji, an emoticon or a symbol to the position of its name.
    sequences: Hashes
    name_hashes: Hashes
    name_kinds: Ints
    name_bounds: Ints
    name_letters: Ints
    stop_words: Hashes
    domain_endings: Hashes
    switches: Ints


def check_alphabet(alphabet: Alphabet) -> None:
    """Raise ValueError unless every look-up in these tables ends, and ends in bounds."""
    names, bounds = len(alphabet.name_hashes), alphabet.name_bounds
    if not (
        alphabet.characters.shape == (CHARACTER_COUNT,)
        and alphabet.switches.shape == (DROP_STOP_WORDS + 1,)
        and len(PLACEHOLDERS) <= names == len(alphabet.name_kinds) == len(bounds) - 1
        and np.isin(alphabet.name_kinds, NAMED_KINDS).all()
        and (np.diff(bounds, prepend=0, append=len(alphabet.name_letters)) >= 0).all()
        and holds_values_below(alphabet.sequences, names)
        and holds_values_below(alphabet.stop_words, len(alphabet.stop_words))
        and holds_values_below(alphabet.domain_endings, len(alphabet.domain_endings))
    ):
        raise ValueError("the tokeniser's tables are inconsistent")
