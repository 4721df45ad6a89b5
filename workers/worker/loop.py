"""The batch loop: take, label, deliver, and only then commit."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import NoReturn

import numpy as np
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, ConsumerRecord, TopicPartition
from aiokafka.errors import KafkaError

from ...models.model import Model
from ..monitoring.health import Health
from .metrics import WorkerMetrics
from .offsets import Committer
from .routing import Routed, Router

log = logging.getLogger(__name__)

Fetched = Mapping[TopicPartition, Sequence[ConsumerRecord]]

# Enough to hide a round trip to the broker, and few enough to stay in the processor's cache.
_MOST_RECORDS = 1000
_FIRST_RECORDS = 16
# A slow model gets batches that take this long, so that a stop or a rebalance never waits long.
_BATCH_TARGET_S = 0.2
_POLL_MS = 100
# Turns of the event loop that a delivery needs to reach the socket.
_TURNS_TO_SEND = 8
_WATCH_INTERVAL_S = 1
_WATCH_TIMEOUT_S = 5


class Loop(ConsumerRebalanceListener):
    """One batch is labelled while the one before it is delivered, and no more are in flight."""

    def __init__(
        self,
        consumer: AIOKafkaConsumer,
        router: Router,
        current_model: Callable[[], Model],
        metrics: WorkerMetrics,
        health: Health,
    ) -> None:
        self._consumer, self._router = consumer, router
        self._current_model, self._metrics, self._health = current_model, metrics, health
        self._committer = Committer(consumer)
        self._in_hand = asyncio.Lock()
        self._delivery: asyncio.Task[None] | None = None
        self._joined = False

    async def run(self, stopping: asyncio.Event) -> None:
        """Returns after `stopping` is set and all that was taken is delivered and committed."""
        size = _FIRST_RECORDS
        async with asyncio.TaskGroup() as tasks:
            chores = [tasks.create_task(self._committer.keep_committing())]
            chores.append(tasks.create_task(self._watch()))
            while not stopping.is_set():
                self._health.turned()
                self._metrics.model = model = self._current_model()
                if not (fetched := await self._take(size)):
                    continue
                async with self._in_hand:
                    started = time.monotonic()
                    routed = await self._route(model, fetched)
                    each_s = (time.monotonic() - started) / sum(map(len, fetched.values()))
                    size = int(np.clip(_BATCH_TARGET_S / each_s, 1, min(2 * size, _MOST_RECORDS)))
                    await self._delivered()
                    self._delivery = tasks.create_task(self._deliver(fetched, routed, started))
                for _ in range(_TURNS_TO_SEND):
                    await asyncio.sleep(0)
            await self._drain()
            for chore in chores:
                chore.cancel()

    async def _take(self, size: int) -> Fetched:
        # `getmany` ignores its own time-out during a rebalance. It is only ever cancelled while
        # it waits, so it loses nothing.
        with suppress(TimeoutError):
            async with asyncio.timeout(1):
                return await self._consumer.getmany(timeout_ms=_POLL_MS, max_records=size)
        return {}

    async def _route(self, model: Model, fetched: Fetched) -> Routed:
        runs = list(fetched.values())
        if model.second:
            # It can take seconds over long posts, and heartbeats must go on meanwhile.
            return await asyncio.to_thread(self._router.route, model, runs)
        return self._router.route(model, runs)

    async def _deliver(self, fetched: Fetched, routed: Routed, started: float) -> None:
        await self._router.sender.deliver(routed.parcels)
        self._committer.delivered({place: run[-1].offset + 1 for place, run in fetched.items()})
        sent_ms = np.array([record.timestamp for run in fetched.values() for record in run], float)
        # A producer's clock may be ahead of ours, and -1 means that it gave no time.
        latencies_s = np.where(sent_ms < 0, 0, np.maximum(time.time() - sent_ms / 1000, 0))
        self._metrics.delivered(routed, time.monotonic() - started, latencies_s)

    async def _delivered(self) -> None:
        if self._delivery:
            await self._delivery

    async def _drain(self) -> None:
        async with self._in_hand:
            await self._delivered()
            await self._committer.commit()

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self._joined = False
        self._health.obstacle = "joining the consumer group"
        self._metrics.lag = {}
        await self._drain()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self._joined = True
        self._health.obstacle = None
        held = ", ".join(f"{topic}[{number}]" for topic, number in sorted(assigned))
        log.info("Reading %s", held or "nothing: the group has more workers than partitions")

    async def _watch(self) -> NoReturn:
        """Asks the brokers for the lag, which also shows whether they answer."""
        while True:
            held = self._consumer.assignment()
            try:
                async with asyncio.timeout(_WATCH_TIMEOUT_S):
                    ends = await self._consumer.end_offsets(list(held)) if held else {}
                    lag = {
                        at: max(0, end - await self._consumer.position(at))
                        for at, end in ends.items()
                    }
                obstacle = None
            except (KafkaError, TimeoutError):
                lag, obstacle = self._metrics.lag, "the brokers do not answer"
            if self._joined and held == self._consumer.assignment():
                if obstacle != self._health.obstacle:
                    log.warning("Kafka: %s", obstacle or "the brokers answer again")
                self._metrics.lag, self._health.obstacle = lag, obstacle
            await asyncio.sleep(_WATCH_INTERVAL_S)
