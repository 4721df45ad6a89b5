"""Finds where an emoticon, a link, a handle or an address ends.

Each function takes code points, a position and the end of the post, and never reads past it.
"""

import numpy as np

from ..arrays import Ints
from ..compiled import inline
from .alphabet import CLASS_SHIFT, CODE_POINT, DIGIT, IGNORED, LETTER, UNFINISHED, Alphabet
from .hashing import WORD_SEED, extend, find, finish

AT, COLON, DOT, HASH, HYPHEN, PLUS, QUOTE, SLASH, UNDERSCORE, ZERO = map(ord, "@:.#-+'/_0")
_LOWER_CASE_BIT = 0x20


@inline
def describe(characters: Ints, code: int) -> np.int64:
    return np.int64(characters[min(np.uint64(code), np.uint64(len(characters) - 1))])


@inline
def in_word(characters: Ints, text: Ints, at: int, end: int) -> bool:
    return at < end and LETTER <= describe(characters, text[at]) >> CLASS_SHIFT <= DIGIT


@inline
def may_be_face(text: Ints, at: int, end: int) -> bool:
    """Whether a letter may open an emoticon such as "xD", "T_T" or "o.O"."""
    follower = text[np.uint64(min(at + 1, end - 1))]
    is_x = text[np.uint64(at)] | _LOWER_CASE_BIT == ord("x")
    return is_x | (follower == DOT) | (follower == UNDERSCORE)


@inline
def match_sequence(alphabet: Alphabet, text: Ints, at: int, end: int) -> tuple[int, int]:
    """The name and end of the longest emoji, emoticon or symbol here, or UNFINISHED."""
    name, stop = UNFINISHED, at + 1
    state = WORD_SEED
    for position in range(at, end):
        entry = describe(alphabet.characters, text[position])
        kind = entry >> CLASS_SHIFT
        if kind == IGNORED:
            continue
        # Digits fold to 0, but "<3" is a heart and "<5" is not.
        state = extend(state, text[position] if kind == DIGIT else entry & CODE_POINT)
        found = find(alphabet.sequences, finish(state))
        if found < 0:
            break
        # ":P" is no emoticon in "note:Please", nor ":/" in "ftp://".
        typed = position > at and text[position] < 128
        runs_on = in_word(alphabet.characters, text, position + 1, end) or (
            position + 1 < end and text[position + 1] == SLASH
        )
        if found != UNFINISHED and not (typed and runs_on):
            name, stop = found, position + 1
    return name, stop


@inline
def link_end(text: Ints, start: int, at: int, end: int) -> int:
    """Where a link ends if `text[start:at]` is its "http", "https" or "www"; otherwise `at`."""
    prefix = 0
    for position in range(start, min(at, start + 6)):
        prefix = prefix << 8 | text[position] | _LOWER_CASE_BIT
    is_web = prefix == 0x777777 and text[at] == DOT
    if is_web or (prefix in (0x68747470, 0x6874747073) and text[at] == COLON):
        while at < end and 32 < text[at] < 127:
            at += 1
    return at


@inline
def name_end(characters: Ints, text: Ints, at: int, end: int) -> int:
    """Where a run of letters, digits and underscores ends."""
    while at < end and (
        describe(characters, text[at]) >> CLASS_SHIFT in (IGNORED, LETTER, DIGIT)
        or text[at] == UNDERSCORE
    ):
        at += 1
    return at


@inline
def domain_end(alphabet: Alphabet, text: Ints, at: int, end: int, any_ending: bool) -> int:
    """Where a dotted name ends, or `at` if there is none."""
    stop = at
    position = name_end(alphabet.characters, text, at, end)
    while in_word(alphabet.characters, text, position + 1, end) and text[position] in (DOT, HYPHEN):
        part = position + 1
        position = name_end(alphabet.characters, text, part, end)
        state = WORD_SEED
        for letter in range(part, position):
            state = extend(state, text[letter] | _LOWER_CASE_BIT)
        familiar = find(alphabet.domain_endings, finish(state)) >= 0
        if text[part - 1] == DOT and (any_ending or familiar):
            stop = position
    return stop


@inline
def handle_end(alphabet: Alphabet, text: Ints, at: int, end: int) -> int:
    """Where `name`, `name.bsky.social` or `name@server.tld` ends, given the place after its @.

    A dot carries a handle on only to a familiar ending, or "@city.Help us" would lose its plea.
    """
    stop = name_end(alphabet.characters, text, at, end)
    if at < stop < end:
        if text[stop] == AT:
            server_end = domain_end(alphabet, text, stop + 1, end, True)
            return server_end if server_end > stop + 1 else stop
        return max(stop, domain_end(alphabet, text, at, end, False))
    return stop
