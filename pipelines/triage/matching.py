"""Finds the offers that best answer a need, by resource, place, wording and time."""

import math
from array import array
from collections import defaultdict
from functools import partial
from typing import NamedTuple

import numpy as np
import stopwordsiso

from ...models.arrays import Floats, Ints
from .cases import Case
from .columns import OFFER, Columns, position_of, resource_bits
from .places.gazetteer import Standing
from .wording import keys_of

_EMPTY_WORDS = frozenset(
    keys_of(" ".join(stopwordsiso.stopwords(["en", "es", "fr", "pt", "ru", "hi"])))
)
# Cutting words short stands in for a stemmer, in any language.
_STEM_LETTERS = 5
_MOST_TERMS, _USUAL_TERMS = 100, 6
# A term in one offer of a thousand tells no more than one in twenty: it is mostly a name.
_MOST_RARITY = 20
_NEAR_KM = 50
_KM_A_DEGREE = 111.2
_HALF_LIFE_S = 24 * 3600
# With no resource in common, this much of the wording must be.
_LEAST_WORDING = 0.25


class Weights(NamedTuple):
    resources: float = 0.25
    place: float = 0.15
    wording: float = 0.55
    time: float = 0.03
    confidence: float = 0.02


class Match(NamedTuple):
    offer: Case
    score: float


def _terms(case: Case) -> set[str]:
    words = case.gist.words.split() if case.gist else []
    telling = [word for word in words if word not in _EMPTY_WORDS and not word.isdigit()]
    return {word.removesuffix("s")[:_STEM_LETTERS] for word in telling[:_MOST_TERMS]}


def distance_km(here: tuple[float, float], latitudes: Floats, longitudes: Floats) -> Floats:
    """On a flat map, which is close enough for what is near. NaN where a position is unknown."""
    across = (longitudes - here[1]) * math.cos(math.radians(here[0]))
    return np.hypot(latitudes - here[0], across) * _KM_A_DEGREE


class Matcher:
    """An inverted index of offers. It only grows, and `Triage` builds it anew after expiry."""

    def __init__(self, columns: Columns) -> None:
        self._columns, self.weights = columns, Weights()
        self._by_term: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._by_place: dict[str, array[int]] = defaultdict(partial(array, "i"))
        self._indexed: set[int] = set()
        self._slots, self._lengths = array("i"), array("i")

    def add(self, slot: int) -> None:
        if slot in self._indexed:
            return
        self._indexed.add(slot)
        offer, number = self._columns.cases[slot], len(self._slots)
        terms = _terms(offer)
        self._slots.append(slot)
        self._lengths.append(len(terms))
        for term in terms:
            self._by_term[term].append(number)
        for place in offer.places:
            self._by_place[place.name].append(number)

    def best(self, need: Case, most: int = 5) -> list[Match]:
        """Among the offers that nobody has claimed or closed."""
        columns, weights = self._columns, self.weights
        slots = np.array(self._slots, np.int64)
        if not len(slots):
            return []
        wanted = resource_bits(need.labels().resources)
        shared = np.bitwise_count(columns["resources"][slots] & wanted) / max(wanted.bit_count(), 1)
        wording = self._wording(need)
        usable = (columns["kind"][slots] & OFFER).astype(bool) & (columns["status"][slots] == 0)
        usable &= (slots != columns.slots.get(need.id)) & (
            (shared > 0) | (wording >= _LEAST_WORDING)
        )
        chosen = np.flatnonzero(usable)
        slots = slots[chosen]
        apart_s = np.abs(columns["written"][slots] - need.first_written)
        scores = (
            weights.resources * shared[chosen]
            + weights.wording * wording[chosen]
            + weights.place * self._closeness(need, chosen, slots)
            + weights.time * np.exp2(-apart_s / _HALF_LIFE_S)
            + weights.confidence * columns["offer_score"][slots]
        )
        top = np.argpartition(-scores, most)[:most] if len(scores) > most else range(len(scores))
        return [
            Match(columns.cases[slots[at]], float(scores[at]))
            for at in sorted(top, key=lambda at: (-scores[at], slots[at]))
            # Distance can outweigh all that an offer has in common with the need.
            if scores[at] > 0
        ]

    def _wording(self, need: Case) -> Floats:
        """The share of the need's terms that each offer has, with rare terms weighing more."""
        found, total = np.zeros(len(self._slots), np.float32), 1e-9
        for term in sorted(_terms(need) & self._by_term.keys()):
            offers = np.frombuffer(self._by_term[term], np.int32)
            weight = math.log(1 + min(len(self._slots) / len(offers), _MOST_RARITY))
            found[offers] += weight
            total += weight
        # An offer that lists everything must not win by length alone.
        lengths = np.frombuffer(self._lengths, np.int32)
        return found / total / np.maximum(lengths / _USUAL_TERMS, 1) ** 0.25

    def _closeness(self, need: Case, chosen: Ints, slots: Ints) -> Floats:
        """1 in the same place, 0 if unknown, and down to -1 far away."""
        columns = self._columns
        km = distance_km(position_of(need), columns["latitude"][slots], columns["longitude"][slots])
        by_distance = np.nan_to_num(2 / (1 + km / _NEAR_KM) - 1)
        by_name = np.full(len(self._slots), -1, np.float32)
        for place in need.places:
            if place.name in self._by_place:
                offers = np.frombuffer(self._by_place[place.name], np.int32)
                # Sharing a country or a state says little.
                worth = 0.2 if place.standing == Standing.REGION else 1
                by_name[offers] = np.maximum(by_name[offers], worth)
        return np.maximum(by_distance, by_name[chosen])
