"""Cases as columns of numbers, so that ranking or filtering them all takes milliseconds."""

from collections.abc import Iterable
from typing import get_args

import numpy as np

from ...models.labels.schema import AID_VALUES, RESOURCES
from .cases import Case, Status
from .places.gazetteer import Standing
from .searching import TextColumn
from .wording import keys_of

STATUSES: tuple[Status, ...] = get_args(Status)
NEED, OFFER = AID_VALUES.index("need"), AID_VALUES.index("availability")
_BITS = {name: 1 << position for position, name in enumerate(RESOURCES.classes)}
_FIELDS = {
    # 0 in a free slot.
    "kind": np.uint8,
    "status": np.uint8,
    "urgent": np.bool_,
    "resources": np.uint16,
    "score": np.float32,
    "offer_score": np.float32,
    "written": np.float64,
    "received": np.float64,
    "touched": np.float64,
    "latitude": np.float32,
    "longitude": np.float32,
    # `offer_changes` when the need's matches were last worked out, or 0.
    "matched": np.int64,
}


def resource_bits(resources: Iterable[str]) -> int:
    return sum(_BITS.get(name, 0) for name in resources)


def position_of(case: Case) -> tuple[float, float]:
    """That of its most local place with a known position, or NaN."""
    located = [place for place in case.places if place.latitude is not None]
    if not located:
        return np.nan, np.nan
    place = min(located, key=lambda place: (place.standing != Standing.LOCAL, place.standing))
    return place.latitude or 0.0, place.longitude or 0.0


class Columns:
    """Each case has a slot, which is its position in every column."""

    def __init__(self) -> None:
        self.slots: dict[str, int] = {}
        self.cases: list[Case] = []
        # Each case's words, and the full names of its places.
        self.words = TextColumn()
        self.offer_changes = 1
        self._free: list[int] = []
        self._arrays = {name: np.zeros(1024, kind) for name, kind in _FIELDS.items()}

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name][: len(self.cases)]

    def get(self, case_id: str) -> Case | None:
        return self.cases[self.slots[case_id]] if case_id in self.slots else None

    def put(self, case: Case) -> int:
        slot = self.slots.get(case.id)
        if slot is None:
            slot = self.slots[case.id] = self._free.pop() if self._free else self._grow(case)
        labels, handling = case.labels(), case.handling
        self.cases[slot] = case
        names = keys_of(" ".join(place.name for place in case.places))
        self.words.put(slot, " ".join((case.gist.words, *names)) if case.gist else "")
        values = (
            # What turned out to be nothing stays where it was first listed.
            AID_VALUES.index(labels.aid)
            or AID_VALUES.index(case.predicted.aid)
            or AID_VALUES.index(handling.was),
            STATUSES.index(handling.status),
            labels.urgent,
            resource_bits(labels.resources),
            (labels.need_score + labels.urgent_score) / 2,
            labels.availability_score,
            case.first_written,
            case.first_received,
            max(case.last_received, handling.changed),
            *position_of(case),
            0,
        )
        self.offer_changes += bool((values[0] | self._arrays["kind"][slot]) & OFFER)
        for array, value in zip(self._arrays.values(), values, strict=True):
            array[slot] = value
        return slot

    def drop(self, case_id: str) -> None:
        slot = self.slots.pop(case_id)
        self.cases[slot] = Case("")
        self.words.put(slot, "")
        self["kind"][slot] = 0
        self._free.append(slot)
        self.offer_changes += 1

    def of_kind(self, kind: int, statuses: Iterable[Status]) -> np.ndarray:
        wanted = np.isin(STATUSES, list(statuses))
        return (self["kind"] & kind).astype(bool) & wanted[self["status"]]

    def _grow(self, case: Case) -> int:
        if len(self.cases) == len(self._arrays["kind"]):
            self._arrays = {name: np.pad(old, (0, len(old))) for name, old in self._arrays.items()}
        self.cases.append(case)
        return len(self.cases) - 1
