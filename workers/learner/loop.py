"""The learner's round: learn, deploy, watch for drift, and start a refresh when one is due."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from typing import NoReturn

from ...models.errors import TocsinError
from ...pipelines.learning.corrections import Arrival
from ...pipelines.learning.refresh import FEWEST_CORRECTIONS, RefreshSettings
from ...pipelines.learning.steward import Steward
from ...pipelines.store.records import Conflict, Decision
from ..monitoring.health import Health
from .metrics import SIGNALS, LearnerMetrics
from .refreshing import Job, run_refresh
from .schedule import Schedule

log = logging.getLogger(__name__)

_ROUND_S = 0.5
_DRIFT_SHOWN_S = 900


class Loop:
    def __init__(
        self,
        steward: Steward,
        schedule: Schedule,
        job: tuple[str, RefreshSettings],
        metrics: LearnerMetrics,
        health: Health,
    ) -> None:
        self._steward, self._schedule, self._job = steward, schedule, job
        self._metrics, self._health = metrics, health
        self._drifted_at: dict[str, float] = dict.fromkeys(SIGNALS, -float("inf"))
        self._refresh: asyncio.Task[None] | None = None
        # Feedback up to this time has had its refresh.
        self._tried_until = 0.0
        self._last_reason = ""
        self.samples: deque[str] = deque(maxlen=2000)

    def recall(self, decisions: list[Decision]) -> None:
        """Takes up where the store says that an earlier run left off."""
        for decision in {each.kind: each for each in decisions}.values():
            self._metrics.show(decision)
            if decision.kind == "refresh":
                self._schedule.ran(decision.at)
        self._tried_until = self._steward.current.refreshed_until

    async def run(self, share: Callable[[], float | None]) -> NoReturn:
        """`share` is how much of the feedback topic is this learner's, or None in a rebalance."""
        try:
            while True:
                self._health.turned()
                self._health.obstacle = await self._round(share())
                idle = self._health.obstacle or not self._steward.busy or not share()
                await asyncio.sleep(_ROUND_S if idle else 0)
        finally:
            if self._refresh:
                self._refresh.cancel()
                await asyncio.wait([self._refresh])

    async def _round(self, share: float | None) -> str | None:
        """Returns what keeps the learner from its job. One with no share is a ready spare."""
        if share is None:
            return "joining the consumer group"
        if share < 1:
            return "another learner has part of the feedback topic: run one" if share else None
        try:
            if decision := await asyncio.to_thread(self._step):
                self._decided(decision)
        except TocsinError as error:
            self._metrics.store_errors.inc()
            if str(error) != self._health.obstacle:
                log.error("Cannot deploy for now: %s", error)
            return str(error)
        self._report()
        if self._refresh_is_due():
            self._refresh = asyncio.create_task(
                self._run_refresh([*self._steward.arrivals.values()])
            )
        return None

    def _step(self) -> Decision | None:
        if texts := [self.samples.popleft() for _ in range(len(self.samples))]:
            self._steward.watch.see_posts(texts, self._steward.learner.base)
            self._metrics.drift_sampled.inc(len(texts))
        return self._steward.step()

    def _report(self) -> None:
        steward, metrics = self._steward, self._metrics
        metrics.deployed(steward.current)
        metrics.corrections.set(steward.corrections)
        for names, f1 in steward.watch.rolling_f1().items():
            metrics.rolling_f1.labels(*names).set(f1)
        for head in steward.learner.base.schema.heads:
            metrics.withheld.labels(head.name).set(head.name in steward.withheld)
        while steward.watch.drifts:
            signal = steward.watch.drifts.pop()
            log.warning("Drift in %s", signal.replace("_", " "))
            metrics.drift_events.labels(signal).inc()
            self._drifted_at[signal] = time.monotonic()
            self._schedule.drifted()
        for signal, at in self._drifted_at.items():
            metrics.drift.labels(signal).set(time.monotonic() - at < _DRIFT_SHOWN_S)

    def _refresh_is_due(self) -> bool:
        steward = self._steward
        if (self._refresh and not self._refresh.done()) or steward.busy or steward.current.held:
            return False
        news = steward.latest_at > self._tried_until and steward.corrections >= FEWEST_CORRECTIONS
        if not news:
            self._schedule.skip(time.time())
        return news and self._schedule.due(time.time())

    async def _run_refresh(self, arrivals: list[Arrival]) -> None:
        started = time.monotonic()
        log.info("Refreshing on %d corrections", len(arrivals))
        try:
            with self._metrics.refreshing.track_inprogress():
                decision = await run_refresh(Job(*self._job, arrivals))
        except Conflict as error:
            log.info("Not refreshing: %s", error)
        except (TocsinError, OSError) as error:
            log.error("The refresh failed: %s", error)
            self._metrics.refreshes.labels("failed").inc()
        else:
            self._tried_until = arrivals[-1].at
            self._metrics.refresh_seconds.set(time.monotonic() - started)
            self._metrics.refreshes.labels(decision.outcome).inc()
            self._decided(decision)
        self._schedule.ran(time.time())

    def _decided(self, decision: Decision) -> None:
        self._metrics.decided(decision)
        what = "Refresh" if decision.kind == "refresh" else "Online update"
        if decision.version or decision.reason != self._last_reason:
            outcome = f"{decision.outcome} {decision.version or ''}".strip()
            log.info("%s %s: %s", what, outcome, decision.reason)
        self._last_reason = decision.reason
