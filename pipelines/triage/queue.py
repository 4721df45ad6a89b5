"""The order of the queue, and its filters."""

from typing import Annotated, Literal

import msgspec
import numpy as np

from ...models.arrays import Ints
from ...models.labels.schema import RESOURCES
from .cases import ACTIVE, Status
from .columns import NEED, OFFER, STATUSES, Columns, resource_bits
from .wording import keys_of

Search = Annotated[str, msgspec.Meta(max_length=200)]
_STATUSES: dict[str, tuple[Status, ...]] = {
    "active": ACTIVE,
    "open": ("open",),
    "claimed": ("claimed",),
    "closed": ("resolved", "dismissed", "withdrawn"),
    "all": STATUSES,
}
_HALF_LIFE_S = 3600
_JUST_IN_S = 60
_URGENT_IN_SIGHT = 20
_MOST_SEARCH_WORDS = 8


class Query(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Literal["need", "offer"] = "need"
    status: Literal["active", "open", "claimed", "closed", "all"] = "active"
    order: Literal["priority", "newest", "oldest"] = "priority"
    resource: str = ""
    place: Search = ""
    text: Search = ""
    owner: Search = ""
    offset: Annotated[int, msgspec.Meta(ge=0, le=10**9)] = 0
    limit: Annotated[int, msgspec.Meta(ge=1, le=500)] = 50


def select(columns: Columns, query: Query) -> Ints:
    """The slots that pass the query's filters."""
    passing = columns.of_kind(NEED if query.kind == "need" else OFFER, _STATUSES[query.status])
    if query.resource:
        RESOURCES.encode(query.resource)
        passing &= (columns["resources"] & resource_bits([query.resource])).astype(bool)
    # A place is sought in the words too, so that one that was not recognised is still found.
    place = " ".join(keys_of(query.place))
    for part in filter(None, (place, *keys_of(query.text)[:_MOST_SEARCH_WORDS])):
        passing = columns.words.holding(part, passing)
    slots = np.flatnonzero(passing)
    if query.owner:
        owners = (columns.cases[slot].handling.owner for slot in slots.tolist())
        return slots[[owner == query.owner for owner in owners]]
    return slots


def ranked(columns: Columns, slots: Ints, order: str, now: float, most: int) -> Ints:
    """The first `most` of the slots, in order."""
    written = columns["written"][slots]
    if order == "priority":
        keys = -_priority(columns, slots, now)
    else:
        keys = written if order == "oldest" else -written
    if most < len(slots):
        # Ties at the cut all stay in, so that pages neither overlap nor skip.
        near = keys <= np.partition(keys, most)[most]
        slots, keys = slots[near], keys[near]
    return slots[np.argsort(keys, kind="stable")[:most]]


def _priority(columns: Columns, slots: Ints, now: float) -> np.ndarray:
    """Urgent before the rest, then by score and freshness, which each run from 0 to 1."""
    urgent = columns["urgent"][slots]
    score = np.where(columns["kind"] == OFFER, columns["offer_score"], columns["score"])[slots]
    freshness = np.exp2(np.minimum(columns["written"][slots] - now, 0) / _HALF_LIFE_S)
    priority = 3 * urgent + score + freshness
    if urgent.sum() <= _URGENT_IN_SIGHT:
        return priority
    # However long the queue, an urgent need is in sight when it arrives.
    waited = now - columns["received"][slots]
    just_in = urgent & (waited < _JUST_IN_S)
    return np.where(just_in, 6 + _JUST_IN_S - waited + priority / 1000, priority)
