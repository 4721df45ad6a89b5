"""What a store keeps beside the models."""

import time
from typing import Literal

import msgspec

from ...models.errors import ModelError

FORMAT = 1
Kind = Literal["start", "promotion", "rollback", "refresh", "online"]
Outcome = Literal["promoted", "rejected", "held"]


class StoreError(ModelError):
    """A store cannot be reached, or lacks what was asked for."""


class Conflict(StoreError):
    """Someone else wrote to the store first."""


class Stored(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT


class Deployment(Stored, frozen=True, kw_only=True):
    """The one with the highest number is the pointer that workers follow."""

    number: int = 0
    version: str
    kind: Kind
    at: float = msgspec.field(default_factory=time.time)
    # When the version was first deployed.
    created_at: float = msgspec.field(default_factory=time.time)
    # The version without its online update.
    base: str
    # The version that the learner refreshes from, and compares with on the reference set.
    origin: str
    # The base was refreshed on the corrections that had arrived by this time.
    refreshed_until: float = 0
    # Corrections that arrived before this time are ignored.
    feedback_since: float = 0

    @property
    def held(self) -> bool:
        """After a rollback, only a person may deploy."""
        return self.kind == "rollback"


class Decision(Stored, frozen=True, kw_only=True):
    """What a guard made of a candidate."""

    kind: Literal["refresh", "online"]
    outcome: Outcome
    reason: str
    at: float = msgspec.field(default_factory=time.time)
    champion: str
    # Only a promoted candidate is stored, and so has a version.
    version: str | None = None
    corrections: int = 0
    # On held-out feedback, by the figure's name: the champion's and the challenger's.
    held_out: dict[str, tuple[float, float]] = {}
    # On the reference set, in points above the origin.
    reference: dict[str, float] = {}
