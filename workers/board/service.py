"""The board as a Faust app: two agents, one table, and the web page."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, NoReturn

from aiokafka.errors import KafkaError
from faust.types import TP
from prometheus_client.registry import Collector

from ...models.model import Model
from ...pipelines.labelling.explanation import explain
from ...pipelines.reading.limits import MAX_RECORD_BYTES
from ...pipelines.triage.changes import Changes, Outlet
from ...pipelines.triage.places.finder import PlaceFinder
from ...pipelines.triage.places.gazetteer import load_gazetteer
from ..kafka.connection import BrokerError, Connection
from ..kafka.faust_app import new_app, run_app
from ..kafka.names import mentions_topic_of
from ..kafka.sending import open_sender
from ..kafka.topics import Topic, open_topics
from ..monitoring.health import Health
from ..monitoring.server import new_registry, serve_monitoring
from .api import Api
from .desk import Desk
from .journal import KafkaJournal
from .metrics import BoardMetrics
from .server import address_of, serve
from .settings import METRICS_PORT, BoardSettings

log = logging.getLogger(__name__)

Take = Callable[[Iterable[bytes | None]], Awaitable[None]]

# Small enough that the page is answered between batches. A message of mentions holds hundreds.
_BATCH = {"aid": 250, "mentions": 10}
_LINGER_S = 0.05
_WATCH_INTERVAL_S, _WATCH_TIMEOUT_S = 1, 5
_DAY_S = 24 * 3600
_ROOMY = {"max.message.bytes": 2 * MAX_RECORD_BYTES}
# Compaction is also what removes a deleted post's text from the brokers.
_COMPACTED = _ROOMY | {"cleanup.policy": "compact", "max.compaction.lag.ms": 1000 * _DAY_S}


def run_board(
    connection: Connection,
    settings: BoardSettings,
    listener: socket.socket,
    token: str | None,
    current_model: Callable[[], Model],
    more_metrics: Collector | None = None,
) -> None:
    """Runs until SIGTERM or SIGINT. The model only explains."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    health = Health()
    registry = new_registry(health)
    metrics = BoardMetrics(registry)
    if more_metrics:
        registry.register(more_metrics)
    with serve_monitoring(
        registry, health, settings.metrics_host, settings.metrics_port, METRICS_PORT
    ):
        board = _Board(connection, settings, metrics, health)
        explain(current_model(), "We need water")
        gc.freeze()

        async def show() -> None:
            async with serve(listener, token, Api(board.desk, current_model)):
                log.info("The board is at %s", address_of(listener))
                await asyncio.Event().wait()

        board.app.add_future(show())
        run_app(board.app, connection, metrics.expired.inc)
    log.info("Stopped, with all that was taken saved")


class _Board:
    def __init__(
        self, connection: Connection, settings: BoardSettings, metrics: BoardMetrics, health: Health
    ) -> None:
        self._connection, self._health = connection, health
        finder = PlaceFinder(load_gazetteer(settings.places))
        self.app = app = new_app(connection, settings.group_name)
        self._table: Any = app.Table("state", key_type=bytes, value_type=bytes, partitions=1)
        self._inputs = {
            "aid": settings.aid_topic_name,
            "mentions": mentions_topic_of(settings.labels),
        }
        self._outlets, self._changelog = self._set_up_topics(settings)
        self._journal: asyncio.Future[KafkaJournal] = app.loop.create_future()
        self._next_offsets: dict[str, int] = {}
        keep_s = settings.keep_days * _DAY_S
        self.desk = Desk(finder, settings.window_s, keep_s, self._write, metrics, health)
        self._add_agent("aid", self.desk.take_aid)
        self._add_agent("mentions", self.desk.take_mentions)
        self._table.on_recover(self._recovered)
        app.on_partitions_revoked.connect(self._revoked)
        for chore in (self._hold_journal, self.desk.tend, self._watch):
            app.add_future(chore())

    def _set_up_topics(self, settings: BoardSettings) -> tuple[dict[Outlet, Topic], Topic]:
        with open_topics(self._connection) as topics:
            changelog = topics.ensure(self._table.changelog_topic.get_topic_name(), 1, _COMPACTED)
            for topic in (changelog, *(topics.ensure(name, 1) for name in self._inputs.values())):
                if topic.partitions != 1:
                    raise BrokerError(
                        f"{topic.name} has {topic.partitions} partitions, and the board needs it "
                        "to have one, so that one queue holds every case"
                    )
            outlets: dict[Outlet, Topic] = {
                "cases": topics.ensure(f"{settings.labels}.cases", 1, _COMPACTED),
                "matches": topics.ensure(f"{settings.labels}.matches", 1, _COMPACTED),
                "reputation": topics.ensure(f"{settings.labels}.reputation", 1, _COMPACTED),
                "alerts": topics.ensure(f"{settings.labels}.alerts", 1),
                "feedback": topics.ensure(settings.feedback, 1),
            }
        return outlets, changelog

    def _add_agent(self, feed: str, take: Take) -> None:
        async def read(stream: Any) -> None:
            async for events in stream.noack_take(_BATCH[feed], within=_LINGER_S):
                await take([event.message.value for event in events])
                self._next_offsets[feed] = events[-1].message.offset + 1
                for event in events:
                    await stream.ack(event)

        self.app.agent(self.app.topic(self._inputs[feed], allow_empty=True), name=feed)(read)

    async def _hold_journal(self) -> None:
        async with open_sender(self._connection, "none") as sender:
            store = self._table.data
            self._journal.set_result(KafkaJournal(sender, self._outlets, self._changelog, store))
            await asyncio.Event().wait()

    async def _write(self, changes: Changes) -> None:
        await (await self._journal).write(changes)

    async def _revoked(self, *signalled: Any, **details: Any) -> None:
        await self.desk.close()
        self._health.obstacle = "loading its cases"

    async def _recovered(self) -> None:
        if not self.app.assignor.assigned_actives():
            self._health.obstacle = "another board in its group holds the cases"
            log.warning("Standing by: %s", self._health.obstacle)
            return
        try:
            await self.desk.restore({key.decode(): row for key, row in self._table.data.items()})
        except Exception as error:
            # Faust would drop the error, and go on with an empty board.
            await self.app.crash(error)
            await asyncio.Event().wait()
        self._health.obstacle = None
        log.info("Ready, with %d cases", len(self.desk.triage.columns.slots))

    async def _watch(self) -> NoReturn:
        """Asks the brokers for the lag, which also shows whether they answer."""
        while True:
            await asyncio.sleep(_WATCH_INTERVAL_S)
            if not self.desk.open:
                self.desk.metrics.lag.clear()
                continue
            obstacle = None
            try:
                async with asyncio.timeout(_WATCH_TIMEOUT_S):
                    await self._measure_lag()
            except (KafkaError, TimeoutError):
                obstacle = "the brokers do not answer"
                # A save that waits for them holds up the desk, and a restart would not help.
                self._health.turned()
            if self.desk.open:
                self._health.obstacle = obstacle

    async def _measure_lag(self) -> None:
        consumer = self.app.consumer
        for feed, topic in self._inputs.items():
            place = TP(topic, 0)
            end = (await asyncio.shield(consumer.highwaters(place)))[place]
            done = self._next_offsets.get(feed) or await asyncio.shield(consumer.position(place))
            self.desk.metrics.lag.labels(feed).set(max(end - (done or 0), 0))
