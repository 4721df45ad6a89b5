"""A post as words, which places, folding and matching all read."""

import re
import unicodedata

import msgspec

from ...models.text.entities import unescape

_LINK = re.compile(r"(?:https?://|\bwww\.|\bpic\.twitter\.com/)\S*", re.IGNORECASE)
# An @ inside a word is an e-mail address, which tells two pleas apart and so stays.
_HANDLE = re.compile(r"@(?<![\w.]@)\w+(?:[.@-][A-Za-z0-9]\w*)*", re.ASCII)
# `\w` leaves out the vowel signs of Hebrew, Arabic, and Indic and South-East Asian scripts.
_WORD = re.compile(r"([\w\u0300-\u036f\u05b0-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0eff]+)")
_ACCENTS = re.compile(r"[\u0300-\u036f]")


class Wording(msgspec.Struct):
    # Without links and handles.
    text: str
    links: list[str]
    words: list[str]
    # The words without case or accents.
    keys: list[str]
    # What stands before each word, and after the last.
    gaps: list[str]


def read_wording(text: str) -> Wording:
    text = unescape(text)
    if links := _LINK.findall(text):
        text = _LINK.sub(" | ", text)
    text = _HANDLE.sub("@", text)
    parts = _WORD.split(text)
    words = parts[1::2]
    keys = plain("\n".join(words)).split("\n") if words else []
    return Wording(text, links, words, keys, parts[::2])


def plain(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text)).casefold()


def keys_of(name: str) -> list[str]:
    return _WORD.findall(plain(name))
