"""The board's state and the only ways to change it. The Faust app and the demo both run one."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Mapping
from typing import NoReturn

import numpy as np

from ...models.errors import InputError, TocsinError
from ...pipelines.reputation.mentions import Mention, read_mentions
from ...pipelines.reputation.reputation import Reputation
from ...pipelines.triage.actions import Action
from ...pipelines.triage.cases import Case
from ...pipelines.triage.changes import Changes
from ...pipelines.triage.columns import NEED, OFFER, STATUSES
from ...pipelines.triage.deletions import RecentDeletions
from ...pipelines.triage.match_feed import MatchFeed
from ...pipelines.triage.places.finder import PlaceFinder
from ...pipelines.triage.reports import read_record
from ...pipelines.triage.triage import Triage
from ..monitoring.health import Health
from .metrics import BoardMetrics, count

log = logging.getLogger(__name__)

# Returns once the changes are durable.
Journal = Callable[[Changes], Awaitable[None]]

_TEND_INTERVAL_S = 0.25
_MATCHING_S = 0.025
_EXPIRY_INTERVAL_S = 3600
_COMPLAINT_INTERVAL_S = 10


class Unavailable(TocsinError):
    """The board cannot answer now, and says why."""


class NoSuchCase(TocsinError):
    pass


class Desk:
    """One change is made and saved at a time. If saving input fails, memory is ahead of the
    journal, and the process must end."""

    def __init__(
        self,
        finder: PlaceFinder,
        window_s: int,
        keep_s: float,
        journal: Journal,
        metrics: BoardMetrics,
        health: Health,
    ) -> None:
        self._finder, self._keep_s, self._journal = finder, keep_s, journal
        self.metrics, self.health = metrics, health
        self.triage, self.reputation = Triage(finder), Reputation(window_s)
        self._match_feed = MatchFeed(self.triage)
        self._deletions = RecentDeletions()
        self._turn = asyncio.Lock()
        self._complained = self._expired = -np.inf
        # Whether this process holds the state. If not, what is in memory may be out of date.
        self.open = False

    async def restore(self, rows: Mapping[str, bytes]) -> None:
        async with self._turn:
            triage, reputation = Triage(self._finder), Reputation(self.reputation.window_s)
            changes = Changes()
            await asyncio.to_thread(triage.restore, rows)
            await asyncio.to_thread(reputation.restore, rows, changes)
            self.triage, self.reputation, self._match_feed = triage, reputation, MatchFeed(triage)
            await self._save(changes)
            self.open = True

    async def close(self) -> None:
        """Returns when no change is under way."""
        async with self._turn:
            self.open = False

    async def take_aid(self, values: Iterable[bytes | None]) -> None:
        async with self._turn:
            changes, outcomes, now = Changes(), Counter[str](), time.time()
            for value in values:
                outcomes[self._take_record(value, now, changes)] += 1
            await self._save(changes)
        count(self.metrics.records, outcomes)

    async def take_mentions(self, values: Iterable[bytes | None]) -> None:
        mentions: list[Mention] = []
        for value in values:
            try:
                mentions += read_mentions(value)
            except InputError as error:
                self._complain(error)
                self.metrics.mentions.labels("unreadable").inc()
        async with self._turn:
            changes = Changes()
            outcomes, alerts = self.reputation.add(mentions, time.time(), changes, self._deletions)
            await self._save(changes)
        count(self.metrics.mentions, outcomes)
        count(self.metrics.alerts, Counter(alert.signal for alert in alerts))

    async def act(self, case_id: str, action: Action) -> Case:
        """Nobody sees the action until it is saved."""
        async with self._turn:
            changes = Changes()
            case = self.triage.propose(self.case(case_id), action, time.time(), changes)
            await self._save(changes)
            self.triage.put(case)
        self.metrics.actions.labels(action.action).inc()
        return case

    def case(self, case_id: str) -> Case:
        self.check_open()
        if case := self.triage.columns.get(case_id):
            return case
        raise NoSuchCase("there is no such case")

    def check_open(self) -> None:
        if not self.open:
            raise Unavailable(f"the board is not ready: {self.health.obstacle or 'starting'}")

    def tally(self) -> dict[str, int]:
        columns = self.triage.columns
        needs = columns["status"][(columns["kind"] & NEED).astype(bool)]
        by_status = np.bincount(needs, minlength=len(STATUSES)).tolist()
        return dict(zip(STATUSES, by_status, strict=True)) | {
            "urgent": len(self._urgent_since()),
            "offers": int(columns.of_kind(OFFER, ["open"]).sum()),
        }

    async def tend(self) -> NoReturn:
        """Publishes matches, expires what is old and sets the gauges."""
        while True:
            # A long restore holds the turn, and must not pass for a stall.
            if self.open:
                await self._tend_once()
            self.health.turned()
            await asyncio.sleep(_TEND_INTERVAL_S)

    async def _tend_once(self) -> None:
        async with self._turn:
            if not self.open:
                return
            changes, now = Changes(), time.time()
            if now - self._expired > _EXPIRY_INTERVAL_S:
                self._expired = now
                self.triage.expire(now - self._keep_s, changes)
            self._match_feed.advance(now, _MATCHING_S, changes)
            await self._save(changes)
            self._set_gauges(now)

    def _take_record(self, value: bytes | None, now: float, changes: Changes) -> str:
        try:
            record = read_record(value)
        except InputError as error:
            self._complain(error)
            return "unreadable"
        post_id = str(record.id)
        if record.deleted:
            self._deletions.add(post_id)
            self.reputation.delete(post_id, changes)
            return "deleted" if self.triage.delete(post_id, now, changes) else "ignored"
        return "ignored" if post_id in self._deletions else self.triage.add(record, now, changes)

    async def _save(self, changes: Changes) -> None:
        if changes:
            with self.metrics.write_s.time():
                await self._journal(changes)

    def _complain(self, error: InputError) -> None:
        if time.monotonic() - self._complained > _COMPLAINT_INTERVAL_S:
            self._complained = time.monotonic()
            log.warning("Skipped a record, and counted it as unreadable: %s", error)

    def _urgent_since(self) -> np.ndarray:
        columns = self.triage.columns
        return columns["received"][columns.of_kind(NEED, ["open"]) & columns["urgent"]]

    def _set_gauges(self, now: float) -> None:
        tally, metrics = self.tally(), self.metrics
        for status in STATUSES:
            metrics.cases.labels(status).set(tally[status])
        metrics.offers.set(tally["offers"])
        metrics.urgent.set(tally["urgent"])
        metrics.urgent_wait_s.set(now - self._urgent_since().min(initial=now))
        metrics.unmatched.set(self._match_feed.waiting)
