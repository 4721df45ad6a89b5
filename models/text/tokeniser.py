"""Normalises a batch of posts and cuts it into hashed tokens, in one compiled pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Hashes, Ints
from ..compiled import inline, kernel
from . import alphabet as abc
from . import scanning as scan
from .alphabet import CLASS_SHIFT, Alphabet
from .entities import unescape
from .hashing import WORD_SEED, extend, find, finish

# Longer runs say no more: "heeeeelp" is "heeelp", and all phone numbers are alike.
_MAX_SAME_LETTERS, _MAX_DIGITS, _MAX_SAME_TOKENS = 3, 7, 3
_SPACE = ord(" ")


class Tokens(NamedTuple):
    """Post `p` has the tokens from `bounds[p]` up to `bounds[p + 1]`."""

    bounds: Ints
    hashes: Hashes
    kinds: Ints
    # A token's spelling lies in `letters`, or for an emoji or symbol in the alphabet's names.
    starts: Ints
    stops: Ints
    letters: Ints


def code_points(texts: Sequence[str]) -> tuple[Ints, Ints]:
    """All the texts end to end, with HTML entities undone, and the length of each."""
    texts = [unescape(text) if "&" in text else text for text in texts]
    joined = "".join(texts).encode("utf-32-le", "surrogatepass")
    return np.frombuffer(joined, np.uint32), np.fromiter(map(len, texts), np.int64, len(texts))


@kernel
def tokenise(alphabet: Alphabet, text: Ints, lengths: Ints) -> Tokens:
    size = len(text)
    tokens = Tokens(
        np.zeros(len(lengths) + 1, np.int64),
        np.empty(size, np.uint64),
        np.empty(size, np.uint8),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.uint32),
    )
    start = 0
    for post in range(len(lengths)):
        end = start + lengths[post]
        tokens.bounds[post + 1] = _read_post(
            alphabet, text, start, end, tokens, tokens.bounds[post]
        )
        start = end
    return tokens


@inline
def _read_post(alphabet: Alphabet, text: Ints, at: int, end: int, out: Tokens, first: int) -> int:
    """Append a post's tokens from position `first`, and return the position after them."""
    characters, switches = alphabet.characters, alphabet.switches
    count = first
    # The token at which an e-mail address would have begun, should an @ follow.
    mailbox = first
    hashtag_end = 0
    while at < end:
        code = text[np.uint64(at)]
        entry = scan.describe(characters, code)
        kind = entry >> CLASS_SHIFT
        if kind <= abc.SPACE:
            at += 1
            mailbox = count
            continue
        name, stop = abc.UNFINISHED, at + 1
        if (
            kind == abc.PUNCTUATION or scan.may_be_face(text, at, end)
        ) and entry & abc.OPENS_SEQUENCE:
            name, stop = scan.match_sequence(alphabet, text, at, end)
        if kind != abc.PUNCTUATION and name == abc.UNFINISHED:
            stop = _read_word(characters, text, at, end, at < hashtag_end, out, count)
            word_end = stop
            if stop < end and text[stop] in (scan.COLON, scan.DOT) and switches[abc.MASK_LINKS]:
                stop = scan.link_end(text, at, stop, end)
            if stop > word_end:
                name = abc.LINK
            elif (
                not switches[abc.DROP_STOP_WORDS]
                or find(alphabet.stop_words, out.hashes[count]) < 0
            ):
                count += 1
        elif code == scan.AT:
            if count > mailbox and scan.domain_end(alphabet, text, at + 1, end, True) > at + 1:
                name, count = abc.EMAIL, mailbox
                stop = scan.domain_end(alphabet, text, at + 1, end, True)
            elif switches[abc.MASK_USERS] and scan.name_end(characters, text, stop, end) > stop:
                name, stop = abc.USER, scan.handle_end(alphabet, text, stop, end)
        elif code == scan.HASH:
            hashtag_end = scan.name_end(characters, text, stop, end)
            if switches[abc.MASK_HASHTAGS] and hashtag_end > stop:
                name, stop = abc.HASHTAG, hashtag_end
        if name != abc.UNFINISHED:
            count = _add_name(alphabet, name, out, first, count)
        if kind > abc.DIGIT and code not in (scan.DOT, scan.HYPHEN, scan.PLUS, scan.UNDERSCORE):
            mailbox = count
        # Stepping over the usual one space here, without a branch, saves a misprediction.
        spaced = text[np.uint64(min(stop, end - 1))] == _SPACE
        mailbox = count if spaced else mailbox
        at = stop + spaced
    return count


@inline
def _read_word(
    characters: Ints, text: Ints, at: int, end: int, in_hashtag: bool, out: Tokens, index: int
) -> int:
    """Write the word that starts here as token `index`, and return where it ends."""
    out.starts[np.uint64(index)] = start = at
    # A hashtag's words part at a capital that follows a small letter.
    joints = abc.CAPITAL if in_hashtag else 0
    state, previous, before = WORD_SEED, abc.CAPITAL, 0
    # Most words are only letters, none three times running, and need none of the checks below.
    while at < end:
        entry = scan.describe(characters, text[np.uint64(at)])
        third = ((entry ^ previous) | (entry ^ before)) & abc.CODE_POINT == 0
        if (entry >> CLASS_SHIFT != abc.LETTER) | third | (entry & ~previous & joints != 0):
            break
        out.letters[np.uint64(at)] = letter = entry & abc.CODE_POINT
        state, previous, before = extend(state, letter), entry, previous
        at += 1
    written, has_letter = at, at > start
    repeats = np.int64((previous ^ before) & abc.CODE_POINT == 0)
    while at < end and text[np.uint64(at)] != _SPACE:
        entry = scan.describe(characters, text[np.uint64(at)])
        kind, letter = entry >> CLASS_SHIFT, entry & abc.CODE_POINT
        if kind != abc.LETTER and kind != abc.DIGIT:
            # "don't" and "dont" are one word.
            if kind == abc.IGNORED or (
                letter == scan.QUOTE and scan.in_word(characters, text, at + 1, end)
            ):
                at += 1
                continue
            if kind != abc.IDEOGRAPH or written > start:
                break
            end = at + 1
        elif has_letter and entry & ~previous & joints:
            break
        repeats = repeats + 1 if letter == previous & abc.CODE_POINT else 0
        if repeats < _MAX_SAME_LETTERS or (kind == abc.DIGIT and repeats < _MAX_DIGITS):
            out.letters[np.uint64(written)] = letter
            state = extend(state, letter)
            written += 1
        has_letter |= kind != abc.DIGIT
        previous = entry
        at += 1
    out.hashes[np.uint64(index)] = finish(state)
    out.kinds[np.uint64(index)] = abc.WORD if has_letter else abc.NUMBER
    out.stops[np.uint64(index)] = written
    return at


@inline
def _add_name(alphabet: Alphabet, name: int, out: Tokens, first: int, count: int) -> int:
    key = alphabet.name_hashes[name]
    repeats = 0
    while repeats < min(count - first, _MAX_SAME_TOKENS) and out.hashes[count - repeats - 1] == key:
        repeats += 1
    if repeats == _MAX_SAME_TOKENS:
        return count
    out.hashes[count] = key
    out.kinds[count] = alphabet.name_kinds[name]
    out.starts[count] = alphabet.name_bounds[name]
    out.stops[count] = alphabet.name_bounds[name + 1]
    return count + 1
