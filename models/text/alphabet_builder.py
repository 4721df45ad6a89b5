"""Builds an `Alphabet` from Unicode's data, the emoji package and the preprocessing switches."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import Any, cast

import emoji
import numpy as np
import stopwordsiso

from ..arrays import Hashes, Ints
from ..errors import InputError
from . import alphabet as abc
from .hashing import build_table, hash_word
from .preprocessing import Preprocessing

_EMOTICONS = {
    "🙂": ":) :-) =) :] (: ^^ ^_^ ^.^",
    "😃": ":D :-D =D",
    "😆": "xD XD xd",
    "😉": ";) ;-) ;D",
    "😛": ":P :-P :p :-p =P ;P ;p",
    "😘": ":* :-*",
    "😮": ":O :-O :o o_O O_o o.O O.o O_O",
    "😕": ":/ :-/ :\\ =/ :S :s",
    "😑": ":| :-| -_- -.- -__- ¬¬",
    "😞": ":( :-( =( :[ :c u.u",
    "😢": ":'( :'-( T_T T.T ;( ;_;",
    "🥲": ":')",
    "😠": ">:( >:-( >.< >_<",
    "😍": "*_* *-* *.*",
    "❤": "<3 <33 <333",
    "💔": "</3",
}
_LOOK_ALIKES = {
    **dict.fromkeys("‘’‚‛ʼ`´′", "'"),
    **dict.fromkeys("“”„‟«»″", '"'),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("。।۔", "."),
    **dict.fromkeys("、،", ","),
    "؟": "?",
}
# Accents, Arabic vowel signs, the nukta, variation selectors, the keycap and skin tones: writers
# use and omit them at will.
_OPTIONAL = re.compile("[\u0300-\u036f\u064b-\u0652\u093c\u20e3\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]")
# Han and kana are written without spaces, so each character is a word.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af]")


@cache
def build_alphabet(preprocessing: Preprocessing) -> abc.Alphabet:
    alphabet = _spelling(
        Preprocessing(
            preprocessing.emoticons, preprocessing.symbols, lowercase=preprocessing.lowercase
        )
    )
    languages = preprocessing.stop_words
    stop_words = [_fold(word, alphabet.characters) for word in _stop_words(languages)]
    switches = [preprocessing.usernames, preprocessing.links, preprocessing.hashtags]
    return alphabet._replace(
        stop_words=build_table(_hashes(stop_words)),
        switches=np.array([*switches, bool(stop_words)], np.uint8),
    )


@cache
def _spelling(preprocessing: Preprocessing) -> abc.Alphabet:
    """The costly tables, which depend on only three of the switches."""
    characters = _characters(preprocessing.lowercase).copy()
    meanings = _meanings(preprocessing, characters)
    placeholders = [(name, abc.SYMBOL) for name in abc.PLACEHOLDERS]
    names = {name: at for at, name in enumerate(dict.fromkeys([*placeholders, *meanings.values()]))}
    sequences = {text[:end]: abc.UNFINISHED for text in meanings for end in range(1, len(text))}
    sequences |= {text: names[meaning] for text, meaning in meanings.items()}
    openers = [ord(text[0]) for text in meanings]
    characters[np.isin(characters & abc.CODE_POINT, openers)] |= abc.OPENS_SEQUENCE
    spellings = [name for name, _ in names]
    return abc.Alphabet(
        characters=characters,
        sequences=build_table(_hashes(sequences), np.array(list(sequences.values()))),
        name_hashes=_hashes(spellings),
        name_kinds=np.array([kind for _, kind in names], np.uint8),
        name_bounds=np.cumsum([0, *map(len, spellings)]),
        name_letters=np.array([ord(letter) for name in spellings for letter in name], np.uint32),
        stop_words=np.empty(0, np.uint64),
        domain_endings=build_table(_hashes(abc.DOMAIN_ENDINGS)),
        switches=np.empty(0, np.uint8),
    )


def _hashes(words: Iterable[str]) -> Hashes:
    return np.array([hash_word(word) for word in words], np.uint64)


def _stop_words(languages: tuple[str, ...]) -> list[str]:
    for language in languages:
        if not stopwordsiso.has_lang(language):
            raise InputError(f"there is no list of stop words for the language {language!r}")
    return sorted({word.replace("'", "") for word in stopwordsiso.stopwords(languages)})


def _fold(text: str, characters: Ints) -> str:
    entries = (int(characters[min(ord(character), len(characters) - 1)]) for character in text)
    kept = (entry for entry in entries if entry >> abc.CLASS_SHIFT != abc.IGNORED)
    return "".join(chr(entry & abc.CODE_POINT) for entry in kept)


def _meanings(preprocessing: Preprocessing, characters: Ints) -> dict[str, tuple[str, int]]:
    """The name and token kind of each folded sequence."""
    meanings: dict[str, tuple[str, int]] = {}
    if preprocessing.symbols:
        marks = characters[characters >> abc.CLASS_SHIFT == abc.PUNCTUATION] & abc.CODE_POINT
        for mark in map(chr, np.unique(marks).tolist()):
            meanings[mark] = (_snake_case(unicodedata.name(mark, "symbol")), abc.SYMBOL)
    names = {
        _fold(picture, characters): _snake_case(cast(dict[str, Any], data)["en"])
        for picture, data in emoji.EMOJI_DATA.items()
        if "skin_tone" not in data["en"] and not picture[0].isascii()
    }
    for picture, name in names.items():
        if picture and not picture.isalnum():
            meanings[picture] = (name if preprocessing.emoticons else picture, abc.EMOJI)
    if preprocessing.emoticons:
        for picture, emoticons in _EMOTICONS.items():
            for emoticon in emoticons.split():
                typed = emoticon.lower() if preprocessing.lowercase else emoticon
                meanings[typed] = (names[picture], abc.EMOJI)
    return meanings


def _snake_case(name: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", name.lower()))


@cache
def _characters(lowercase: bool) -> Ints:
    entries = [_describe(chr(code), lowercase) for code in range(abc.CHARACTER_COUNT - 1)]
    return np.array([*entries, abc.IGNORED], np.uint32)


def _describe(character: str, lowercase: bool) -> int:
    category = unicodedata.category(character)
    if character.isspace() or category in ("Cc", "Cs") or character in "\u200b\ufffd":
        return abc.SPACE << abc.CLASS_SHIFT
    if category == "Cf" or _OPTIONAL.match(character):
        return abc.IGNORED << abc.CLASS_SHIFT
    if _UNSPACED.match(character):
        return abc.IDEOGRAPH << abc.CLASS_SHIFT | ord(character)
    plain = _LOOK_ALIKES.get(character) or _OPTIONAL.sub(
        "", unicodedata.normalize("NFKD", character)
    )
    if len(plain) != 1 or plain.isspace() or character in emoji.EMOJI_DATA:
        plain = character
    if plain.isdecimal():
        return abc.DIGIT << abc.CLASS_SHIFT | ord("0")
    if unicodedata.category(plain)[0] not in "LM" or character in emoji.EMOJI_DATA:
        return abc.PUNCTUATION << abc.CLASS_SHIFT | ord(plain)
    folded = plain.lower()[0].replace("ς", "σ") if lowercase else plain
    return abc.LETTER << abc.CLASS_SHIFT | abc.CAPITAL * plain.isupper() | ord(folded)
