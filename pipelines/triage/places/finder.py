"""Finds places by the gazetteer, and by how a post speaks of those that no gazetteer has."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..wording import Wording
from .gazetteer import Gazetteer, Place, Standing
from .ordinary import ordinary_words


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AT = _words("in at near around outside across en cerca em perto dans pres в около возле")
_TOWARDS = _AT | _words("to from of for into through hit hits de del desde para a no na do da из")
_ENDS_A_NAME = _words(
    """street st road rd avenue ave lane drive boulevard blvd highway hwy bridge square park
    county parish district province township village valley island islands beach bay harbour
    harbor river creek lake hill hills heights springs city nagar colony junction
    school college church temple mosque hospital clinic stadium airport station library hall"""
)
_STARTS_A_NAME = _words(
    """mount lake fort port ward sector route highway calle avenida colonia barrio plaza
    puente escuela colegio iglesia rua bairro praca rue quartier улица улице"""
)
_NO_PLACE_AFTER = _words(
    "hurricane cyclone storm typhoon huracan mr mrs ms dr president gov governor mayor pm sen"
)
_NEVER_PLACES = _words(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday jan feb aug sept oct nov dec
    english spanish facebook twitter whatsapp instagram god"""
)
_COMPASS = _words("north south east west northern southern eastern western central gulf bay")
_INSIDE_A_NAME = frozenset((" ", "-", ". ", ".", "'", "’"))
_SENTENCE_END = re.compile(r"[.!?:|\n]")
_MOST_WORDS = 4
_DISTINCT_LETTERS = 7


class Found(NamedTuple):
    written: str
    place: Place


class _Span(NamedTuple):
    start: int
    stop: int
    place: Place | None


class PlaceFinder:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._places, self._longest = gazetteer.places, gazetteer.longest
        self._codes = gazetteer.codes
        self._ordinary = ordinary_words() | _NEVER_PLACES | _COMPASS

    def find(self, wording: Wording) -> list[Found]:
        """Each place once, in the order of the post."""
        found: dict[str, Found] = {}
        for start, stop, place in self._spans(wording):
            written = wording.words[start] + "".join(
                wording.gaps[at] + wording.words[at] for at in range(start + 1, stop)
            )
            place = place or Place(written.title() if written.isupper() else written)
            found.setdefault(place.name, Found(written, place))
        return list(found.values())

    def _spans(self, wording: Wording) -> Iterator[_Span]:
        done = 0
        for at, (word, key) in enumerate(zip(wording.words, wording.keys, strict=True)):
            capital = word[0].isupper()
            if at < done or not (capital or key in self._places or key in self._longest):
                continue
            span = self._listed(wording, at, at == done > 0)
            if capital and not (span and span.place and span.place.standing == Standing.LOCAL):
                landmark = self._landmark(wording, at)
                if landmark and not (span and span.stop >= landmark.stop):
                    span = landmark
                span = span or self._unlisted(wording, at)
            if span:
                yield span
                done = span.stop

    def _listed(self, wording: Wording, start: int, follows_place: bool) -> _Span | None:
        keys, gaps = wording.keys, wording.gaps
        if coded := self._codes.get(wording.words[start]):
            before = _word_before(wording, start)
            cued = (before in _TOWARDS or before == "the") and wording.words[start - 1].islower()
            quiet = follows_place and not wording.words[start - 1].isupper()
            return _Span(start, start + 1, coded) if cued or quiet else None
        for stop in range(min(start + self._longest.get(keys[start], 1), len(keys)), start, -1):
            place = self._places.get(" ".join(keys[start:stop]))
            if place and _INSIDE_A_NAME.issuperset(gaps[start + 1 : stop]):
                span = _Span(start, stop, place)
                if self._is_meant(wording, span, place.standing, follows_place):
                    return span
        return None

    def _is_meant(
        self, wording: Wording, span: _Span, standing: Standing, follows_place: bool
    ) -> bool:
        start, stop, _ = span
        words, keys, gaps = wording.words, wording.keys, wording.gaps
        if standing == Standing.LOCAL:
            return True
        before = _word_before(wording, start)
        if before in _NO_PLACE_AFTER or keys[start] in _NEVER_PLACES or words[start].isdigit():
            return False
        single = stop - start == 1
        if single and (len(keys[start]) < 3 or keys[start] in _COMPASS):
            return False
        capital = not (words[start].islower() or words[stop - 1].islower())
        if self._ordinary.issuperset(keys[start:stop]):
            if not single:
                return capital or standing >= Standing.CITY
            alone = words[start].istitle() and not _capital_follows(wording, stop)
            cued = before in _AT and words[start - 1].islower()
            return alone and (cued or standing == Standing.REGION)
        if standing >= Standing.CITY or not single:
            return True
        if before in _AT or (follows_place and gaps[start].strip() == ","):
            return True
        if not capital and not gaps[start].endswith("#"):
            return False
        if self._in_longer_name(wording, start, stop):
            return False
        # A short name that stands alone is more often a person's or a storm's.
        distinct = len(keys[start]) >= _DISTINCT_LETTERS or gaps[stop].startswith(":")
        if before == "the" and standing == Standing.VILLAGE:
            return False
        return distinct or (before in _TOWARDS and gaps[start] == " ")

    def _in_longer_name(self, wording: Wording, start: int, stop: int) -> bool:
        """As a first name or a surname is."""
        beside = [(start - 1, start), (stop, stop)]
        return any(
            0 <= at < len(wording.words)
            and wording.gaps[gap] == " "
            and wording.words[at].istitle()
            and wording.keys[at] not in self._ordinary
            and wording.keys[at] not in self._places
            for at, gap in beside
        )

    def _landmark(self, wording: Wording, start: int) -> _Span | None:
        """Such as 14 Mill Road, Calle Olmo or Ward 7."""
        words, keys, gaps = wording.words, wording.keys, wording.gaps
        stop = _end_of_capitals(wording, start)
        if keys[start] in _STARTS_A_NAME:
            if stop - start > 1:
                return _Span(start, self._end_of_name(wording, start + 1), None)
            if start + 1 < len(words) and gaps[start + 1] == " " and words[start + 1].isdigit():
                return _Span(start, start + 2, None)
        opens_sentence = start == 0 or _SENTENCE_END.search(gaps[start])
        if keys[start] in _TOWARDS or keys[start] == "the":
            return None
        if keys[start] in self._ordinary and (opens_sentence or _is_headline(wording)):
            return None
        for last in range(stop - 1, start, -1):
            if keys[last] in _ENDS_A_NAME:
                numbered = start > 0 and gaps[start] == " " and words[start - 1].isdigit()
                return _Span(start - numbered, last + 1, None)
        return None

    def _unlisted(self, wording: Wording, start: int) -> _Span | None:
        """An unknown name after a word such as "in"."""
        key = wording.keys[start]
        if _word_before(wording, start) not in _AT or key in self._ordinary or len(key) < 4:
            return None
        if not wording.words[start].istitle():
            return None
        return _Span(start, self._end_of_name(wording, start), None)

    def _end_of_name(self, wording: Wording, start: int) -> int:
        stop, end = start + 1, _end_of_capitals(wording, start)
        while stop < end and wording.keys[stop] not in self._ordinary:
            stop += 1
        return stop


def _word_before(wording: Wording, at: int) -> str:
    return wording.keys[at - 1] if at and wording.gaps[at] in (" ", " #") else ""


def _capital_follows(wording: Wording, at: int) -> bool:
    return at < len(wording.words) and wording.gaps[at] == " " and wording.words[at][0].isupper()


def _end_of_capitals(wording: Wording, start: int) -> int:
    stop = start + 1
    while stop - start < _MOST_WORDS and _capital_follows(wording, stop):
        stop += 1
    return stop


def _is_headline(wording: Wording) -> bool:
    opening = wording.words[:12]
    return len(opening) > 5 and sum(map(str.islower, opening)) * 4 < len(opening)
