"""Keeps a store's deployed model in step with the feedback."""

import time
from collections import deque
from pathlib import Path

from msgspec.structs import replace

from ...models.model import Model
from ...models.online.corrector import Corrector
from ...models.online.remembering import remembering
from ..store.records import Conflict, Decision, Deployment
from ..store.store import Store
from ..store.versions import Loaded
from .corrections import Arrival
from .learner import Learner
from .reference import Reference
from .refresh import RefreshSettings
from .watching import Watch

MOST_CORRECTIONS = 100_000
# About a second of the second reader's time.
_CORRECTIONS_A_STEP = 1000
_SHORTEST_GAP_S, _LONGEST_GAP_S = 1.5, 5.0


class Steward:
    """All that it knows follows from the store and the arrivals, so it keeps nothing on disk.

    `add` may be called from any thread, and the rest from one at a time.
    """

    def __init__(self, store: Store, settings: RefreshSettings, first: Path | None = None) -> None:
        self._store, self._settings, self._first = store, settings, first
        self._inbox: deque[Arrival] = deque()
        self._pending: deque[Arrival] = deque()
        self._origin: Loaded | None = None
        self._proposed_at = 0.0
        # By post, oldest first.
        self.arrivals: dict[str, Arrival] = {}
        self.withheld: dict[str, str] = {}
        self._rebase(store.start(first))

    @property
    def busy(self) -> bool:
        return bool(self._inbox or self._pending)

    @property
    def corrections(self) -> int:
        return sum(bool(each.correction.labels) for each in self.arrivals.values())

    @property
    def latest_at(self) -> float:
        return next(reversed(self.arrivals.values())).at if self.arrivals else 0.0

    def add(self, arrival: Arrival) -> None:
        self._inbox.append(arrival)

    def step(self) -> Decision | None:
        """Learns some of what has arrived, and deploys it when the guards allow."""
        self._take_inbox()
        current = self._store.start(self._first)
        if _ground(current) != _ground(self.current):
            self._rebase(current)
        self._changed |= self.current.held and not current.held and bool(self.arrivals)
        self.current = current
        count = min(len(self._pending), _CORRECTIONS_A_STEP)
        taken = [self._pending.popleft() for _ in range(count)]
        self._changed |= self.learner.catch_up(taken, current) > 0
        if self._relearning:
            # Half of it would be a step back from what is deployed, and its drift is old news.
            self.watch.drifts.discard("errors")
            self._relearning = bool(self._pending)
        gap_s = _LONGEST_GAP_S if self._pending else _SHORTEST_GAP_S
        if not self._changed or self._relearning or time.monotonic() - self._proposed_at < gap_s:
            return None
        try:
            decision = self._deploy()
        except Conflict:
            return None
        self._changed, self._proposed_at = False, time.monotonic()
        if decision:
            self._store.record(decision)
        return decision

    def restore(self, arrivals: list[Arrival]) -> None:
        """Takes arrivals from before a restart, which the deployed model has learnt already."""
        self._inbox.extend(arrivals)
        self._relearning |= bool(arrivals)

    def _take_inbox(self) -> None:
        while self._inbox:
            arrival = self._inbox.popleft()
            self.arrivals.pop(arrival.correction.id, None)
            self.arrivals[arrival.correction.id] = arrival
            self._pending.append(arrival)
        while len(self.arrivals) > MOST_CORRECTIONS:
            del self.arrivals[next(iter(self.arrivals))]

    def _rebase(self, current: Deployment) -> None:
        versions = self._store.versions
        if not self._origin or self._origin.model.version != current.origin:
            loaded = versions.load(current.origin, "accurate", self._origin)
            origin = remembering(loaded.model)
            self._reference = self._settings.reference_for(origin)
            _warm_up(origin, self._reference)
            self._origin, self.watch = Loaded(loaded.manifest, origin), Watch(origin)
        self._base = versions.load(current.base, "accurate", self._origin)
        self.learner = Learner(self._base.model, self._reference, self.watch.see_corrections)
        self.current, self.withheld = current, {}
        self._pending = deque(self.arrivals.values())
        self._changed, self._relearning = False, bool(self._pending)

    def _deploy(self) -> Decision | None:
        current = self.current
        decision = Decision(
            kind="online",
            outcome="held",
            reason="a rollback holds the model",
            champion=current.version,
            corrections=self.corrections,
        )
        if current.held:
            return decision
        update, self.withheld, reference = self.learner.propose()
        version = current.base
        if update.columns.size:
            version = self._store.versions.add_update(self._base.manifest, update)
        if version != current.version:
            wanted = replace(current, version=version, kind="online", created_at=time.time())
            self.current = self._store.deploy(wanted, current.number)
        elif not self.withheld:
            return None
        reasons = "; ".join(f"{label}: {why}" for label, why in self.withheld.items())
        deployed = version != current.version and (version != current.base or not self.withheld)
        return replace(
            decision,
            outcome="promoted" if deployed else "rejected",
            reason=reasons or "nothing falls back",
            version=version if deployed else None,
            reference=reference,
        )


def _warm_up(origin: Model, reference: Reference) -> None:
    """Compiles, and reads the reference set, so that the first correction need not wait."""
    Corrector(origin).examples(["We need water"])
    reference.changes(origin, origin.schema.heads)


def _ground(deployment: Deployment) -> tuple[str, str, float, float]:
    """What an online update is built on."""
    return deployment.base, deployment.origin, deployment.refreshed_until, deployment.feedback_since
