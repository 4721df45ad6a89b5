"""The latest correction of each post, as the learner's table keeps it."""

import math
import time
from collections.abc import Iterable

import msgspec

from ...models.errors import TocsinError
from ...pipelines.learning.corrections import Arrival, Correction

FORMAT = 1


class Place(msgspec.Struct, frozen=True):
    partition: int
    offset: int
    timestamp: float

    def follows(self, other: "Place") -> bool:
        if self.partition != other.partition:
            return self.timestamp >= other.timestamp
        # A topic that was made again starts from offset 0, but its times go on.
        return self.offset > other.offset or self.timestamp > other.timestamp + 60


class _Versioned(msgspec.Struct, frozen=True):
    format: int


class Entry(_Versioned, frozen=True):
    arrival: Arrival
    place: Place

    @property
    def key(self) -> bytes:
        # Recovery reads the partitions in no set order, so each keeps its own word on a post.
        return f"{self.place.partition}:{self.arrival.correction.id}".encode()


class Ledger:
    def __init__(self) -> None:
        self._entries: dict[str, Entry] = {}
        self._latest = 0.0

    def enter(self, correction: Correction, place: Place) -> Entry | None:
        """None for a redelivery, a repeat, or the withdrawal of nothing."""
        earlier = self._entries.get(correction.id)
        if earlier is None and not correction.labels:
            return None
        if earlier and (
            correction == earlier.arrival.correction or not place.follows(earlier.place)
        ):
            return None
        self._latest = max(time.time(), math.nextafter(self._latest, math.inf))
        entry = self._entries[correction.id] = Entry(
            FORMAT, Arrival(correction, self._latest), place
        )
        return entry

    def restore(self, values: Iterable[bytes]) -> list[Arrival]:
        """Returns those that are news, in the order that they first came."""
        news = []
        for entry in sorted(map(_decode, values), key=lambda entry: entry.arrival.at):
            earlier = self._entries.get(entry.arrival.correction.id)
            if earlier is None or earlier.arrival.at < entry.arrival.at:
                self._entries[entry.arrival.correction.id] = entry
                self._latest = max(self._latest, entry.arrival.at)
                news.append(entry.arrival)
        return news


def _decode(value: bytes) -> Entry:
    try:
        if (found := msgspec.json.decode(value, type=_Versioned).format) != FORMAT:
            raise TocsinError(
                f"the learner's table has format {found}, and this one reads {FORMAT}"
            )
        return msgspec.json.decode(value, type=Entry)
    except msgspec.DecodeError as error:
        raise TocsinError(f"the learner's table is damaged: {error}") from error
