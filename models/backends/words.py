"""Words, stems and lemmas, for the backends that look up whole words."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

import stopwordsiso

from ..errors import InputError
from ..second.cleaning import clean

# `\w` alone would cut Indic words at each vowel sign.
WORD = re.compile(r"[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff]+")
_REMEMBERED_WORDS = 100_000


def lemmatised(text: str, language: str) -> str:
    lemma = _lemmatiser(language)
    return WORD.sub(lambda word: lemma(word[0]), clean(text))


def stems(text: str, language: str) -> list[str]:
    """The stems of a text's words, less stop words."""
    stop_words, stem = _stemmer(language)
    return [stem(word) for word in WORD.findall(clean(text)) if word not in stop_words]


@cache
def _lemmatiser(language: str) -> Callable[[str], str]:
    import simplemma

    try:
        simplemma.lemmatize("a", language)
    except ValueError:
        raise InputError(f"there is no lemmatiser for the language {language!r}") from None
    return lru_cache(_REMEMBERED_WORDS)(lambda word: simplemma.lemmatize(word, language).lower())


@cache
def _stemmer(language: str) -> tuple[set[str], Callable[[str], str]]:
    import Stemmer

    try:
        stemmer = Stemmer.Stemmer("porter" if language == "en" else language)
    except KeyError:
        raise InputError(f"there is no stemmer for the language {language!r}") from None
    return stopwordsiso.stopwords(language), stemmer.stemWord
