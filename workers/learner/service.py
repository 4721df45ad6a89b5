"""The learner's Faust app: an agent that files feedback, and tasks that learn from it."""

import asyncio
import logging
import signal
import sys
import time
from collections.abc import Sequence
from typing import Any

import msgspec

from ...pipelines.learning.corrections import decode_correction
from ...pipelines.learning.refresh import RefreshSettings
from ...pipelines.learning.steward import Steward
from ...pipelines.reading.post import Unreadable
from ...pipelines.store.store import Store
from ..kafka.connection import Connection
from ..kafka.dead_letters import dead_letter
from ..kafka.faust_app import App, new_app, run_app
from ..kafka.sending import usable_bytes
from ..kafka.topics import Topic, open_topics
from ..monitoring.health import Health
from ..monitoring.server import new_registry, serve_monitoring
from .ledger import Ledger, Place
from .loop import Loop
from .metrics import LearnerMetrics
from .sampling import keep_sampling
from .schedule import Schedule
from .settings import METRICS_PORT, LearnerSettings

log = logging.getLogger(__name__)

_MOST_RECORDS, _LONGEST_WAIT_S = 1000, 0.2


def run_learner(connection: Connection, settings: LearnerSettings) -> None:
    """Runs until SIGTERM or SIGINT."""
    # Until the app takes over, nothing is in flight and a stop is a clean exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    schedule, health = Schedule(settings.refresh, time.time()), Health()
    metrics = LearnerMetrics(registry := new_registry(health))
    address = settings.metrics_host, settings.metrics_port, METRICS_PORT
    with serve_monitoring(registry, health, *address):
        with open_topics(connection) as topics:
            feedback = topics.ensure(settings.feedback, 1)
            dead_letters = topics.ensure(settings.dead_letter_topic, 1)
        store = Store(settings.store)
        refreshing = RefreshSettings(settings.reference, settings.search_s)
        steward = Steward(store, refreshing, settings.model)
        loop = Loop(steward, schedule, (settings.store, refreshing), metrics, health)
        loop.recall(store.decisions())
        metrics.deployed(steward.current)
        app = new_app(connection, settings.group_name, producer_max_request_size=2**21)
        _Intake(app, feedback, dead_letters, steward, metrics)

        def share() -> float | None:
            if app.rebalancing:
                return None
            held = [place for place in app.consumer.assignment() if place.topic == feedback.name]
            return len(held) / feedback.partitions

        @app.task
        async def learn() -> None:
            log.info("Learning from %s, on model %s", feedback.name, steward.current.version)
            await loop.run(share)

        @app.task
        async def sample() -> None:
            if settings.labels:
                await keep_sampling(connection, settings.labels, loop.samples)

        run_app(app, connection, metrics.expired.inc)
    log.info("Stopped")


class _Intake:
    """Feedback is acknowledged only once it is in the table's changelog or the dead letters."""

    def __init__(
        self, app: App, feedback: Topic, dead: Topic, steward: Steward, metrics: LearnerMetrics
    ) -> None:
        self._app, self._dead, self._steward, self._metrics = app, dead, steward, metrics
        self._ledger = Ledger()
        self._table = app.Table(
            "corrections", key_type=bytes, value_type=bytes, partitions=feedback.partitions
        )
        self._table.on_recover(self._restore)
        app.agent(app.topic(feedback.name, allow_empty=True), name="feedback")(self._take)

    async def _restore(self) -> None:
        self._steward.restore(self._ledger.restore(self._table.values()))

    async def _take(self, stream: Any) -> None:
        async for events in stream.noack_take(_MOST_RECORDS, within=_LONGEST_WAIT_S):
            await self._file([event.message for event in events])
            for event in events:
                await stream.ack(event)

    async def _file(self, messages: Sequence[Any]) -> None:
        # Assigning to the table would send the same records, but never check that they arrived.
        send, changelog = self._app.producer.send, self._table.changelog_topic.get_topic_name()
        schema, deliveries, entries, dead = self._steward.learner.base.schema, [], [], 0
        for message in messages:
            try:
                correction = decode_correction(message.value, message.key, schema)
            except Unreadable as why:
                room = min(usable_bytes(self._dead), 2**20)
                key, value, headers = dead_letter(message.tp, message, why, room)
                deliveries.append(await send(self._dead.name, key, value, 0, None, headers))
                dead += 1
                continue
            place = Place(message.partition, message.offset, message.timestamp)
            if entry := self._ledger.enter(correction, place):
                value = msgspec.json.encode(entry)
                deliveries.append(
                    await send(changelog, entry.key, value, place.partition, None, [])
                )
                entries.append(entry)
        await asyncio.gather(*deliveries)
        for entry in entries:
            self._steward.add(entry.arrival)
        self._metrics.feedback.labels("accepted").inc(len(entries))
        self._metrics.feedback.labels("dead").inc(dead)
        self._metrics.feedback.labels("repeated").inc(len(messages) - len(entries) - dead)
