"""A guess at a post's language, for data that does not say."""

import re
from functools import cache

import stopwordsiso

from ...models.second.cleaning import clean

# English comes first, so that it wins a tie.
_LATIN = ("en", "es", "fr", "pt", "it", "tl")
_SCRIPTS = {"hi": re.compile("[\u0900-\u097f]"), "ru": re.compile("[\u0400-\u04ff]")}
_WORD = re.compile(r"[^\W\d]{2,}")


def guess_language(text: str) -> str:
    """An ISO 639-1 code, from script and stop words. All Devanagari counts as Hindi."""
    for language, script in _SCRIPTS.items():
        if script.search(text):
            return language
    words = [word for word in _WORD.findall(clean(text)) if word != "http"]
    return max(_LATIN, key=lambda language: sum(word in _stop_words(language) for word in words))


def is_english(text: str) -> bool:
    return guess_language(text) == "en"


@cache
def _stop_words(language: str) -> set[str]:
    return stopwordsiso.stopwords(language)
