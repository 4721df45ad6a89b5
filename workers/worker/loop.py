"""The batch loop: take, label, deliver, and only then commit."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
from aiokafka import ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import KafkaError, NoBrokersAvailable, UnknownTopicOrPartitionError

from ...models.arrays import Ints
from ...models.model import Model
from ..kafka.connection import BrokerError
from ..monitoring.health import Health
from .batches import Take
from .consumer import Consumer, Fetched
from .metrics import WorkerMetrics
from .offsets import Committer
from .routing import Routed, Router

log = logging.getLogger(__name__)

# A slow model gets batches that take this long, so that a stop or a rebalance never waits long.
_BATCH_TARGET_S = 0.2
_LEAST_BYTES = 4096
# What is taken at once if long posts suddenly follow cheap ones, without and with a second reader.
_MOST_BYTES = {False: 4 * 2**20, True: 2**19}
# Turns of the event loop that a delivery needs to reach the socket.
_TURNS_TO_SEND = 8
_WATCH_INTERVAL_S = 1
_PATIENCE_S = 5
_RECONNECT_AFTER_S = 30


class _Receipt(NamedTuple):
    """All that is needed of a batch's records once they are routed."""

    ends: dict[TopicPartition, int]
    sent_ms: Ints

    @classmethod
    def of(cls, fetched: Fetched) -> "_Receipt":
        sent_ms = [record.timestamp or -1 for run in fetched.values() for record in run]
        ends = {place: run[-1].offset + 1 for place, run in fetched.items()}
        return cls(ends, np.array(sent_ms, np.int64))


class Loop(ConsumerRebalanceListener):
    """One batch is labelled while the one before it is delivered, and no more are in flight."""

    def __init__(
        self,
        consumer: Consumer,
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
        self._sending_since: float | None = None
        self._joined = False

    async def run(self, stopping: asyncio.Event) -> None:
        """Returns once all that was taken is delivered and committed, after `stopping` is set
        or the sender is worn out."""
        room = _LEAST_BYTES
        async with asyncio.TaskGroup() as tasks:
            chores = [tasks.create_task(self._committer.keep_committing())]
            chores.append(tasks.create_task(self._watch()))
            while not (stopping.is_set() or self._router.sender.worn_out):
                self._health.turned()
                self._metrics.model = model = self._current_model()
                await self._committer.keep_up()
                if not (fetched := await self._consumer.take(room)):
                    await self._commit_positions()
                    continue
                async with self._in_hand:
                    started, size = time.monotonic(), room - Take.room
                    receipt = _Receipt.of(fetched)
                    routed = await self._route(model, fetched)
                    # Freed while they are in the processor's cache, for the next batch to reuse.
                    del fetched
                    fitting = int(size * _BATCH_TARGET_S / (time.monotonic() - started))
                    most = _MOST_BYTES[model.second is not None]
                    room = max(_LEAST_BYTES, min(fitting, 2 * room, most))
                    await self._delivered()
                    self._delivery = tasks.create_task(self._deliver(receipt, routed, started))
                for _ in range(_TURNS_TO_SEND):
                    await asyncio.sleep(0)
            await self._delivered()
            await self._committer.settle()
            for chore in chores:
                chore.cancel()

    async def _commit_positions(self) -> None:
        """Offsets that hold no record, such as a transaction's marker, are not lag."""
        await self._delivered()
        if self._joined:
            self._committer.delivered(self._consumer.positions())

    async def _route(self, model: Model, fetched: Fetched) -> Routed:
        if model.second:
            # It can take seconds over long posts, and heartbeats must go on meanwhile.
            return await asyncio.to_thread(self._router.route, model, fetched)
        return self._router.route(model, fetched)

    async def _deliver(self, receipt: _Receipt, routed: Routed, started: float) -> None:
        self._sending_since = time.monotonic()
        await self._router.sender.deliver(routed.parcels)
        self._sending_since = None
        ends, sent_ms = receipt
        self._committer.delivered(ends, len(sent_ms))
        # A producer's clock may be ahead of ours, and it may give no time.
        latencies_s = np.where(sent_ms >= 0, np.maximum(time.time() - sent_ms / 1000, 0), 0)
        self._metrics.delivered(routed, time.monotonic() - started, latencies_s)

    async def _delivered(self) -> None:
        if self._delivery:
            await self._delivery

    # The library awaits a coroutine here, though it declares a plain method.
    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        self._joined = False
        self._health.obstacle = "joining the consumer group"
        self._metrics.lag = {}
        async with self._in_hand:
            # Waiting, not awaiting: a delivery's failure is the loop's to raise.
            if self._delivery:
                await asyncio.wait([self._delivery])
            with suppress(TimeoutError):
                await asyncio.wait_for(self._committer.settle(), _PATIENCE_S)
            self._committer.forget()

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        self._joined = True
        self._health.obstacle = None
        held = ", ".join(f"{topic}[{number}]" for topic, number in sorted(assigned))
        log.info("Reading %s", held or "nothing: no partition is left for this worker")

    async def _watch(self) -> NoReturn:
        """Asks the brokers for the lag, which also shows whether they answer."""
        answered = time.monotonic()
        while True:
            held = self._consumer.assignment()
            lag, obstacle = await self._lag(held), None
            if lag is None:
                obstacle = "the brokers do not answer"
                if time.monotonic() - answered > _RECONNECT_AFTER_S:
                    await self._require_a_broker()
                    answered = time.monotonic()
            else:
                answered = time.monotonic()
                if answered - (self._sending_since or answered) > _PATIENCE_S:
                    obstacle = "the output is not acknowledged"
            if self._joined and held == self._consumer.assignment():
                self._require_the_input()
                if obstacle != self._health.obstacle:
                    log.warning("Kafka: %s", obstacle or "all is well again")
                self._metrics.lag = self._metrics.lag if lag is None else lag
                self._health.obstacle = obstacle
            await asyncio.sleep(_WATCH_INTERVAL_S)

    async def _lag(self, held: set[TopicPartition]) -> dict[tuple[str, int], int] | None:
        with suppress(KafkaError, TimeoutError):
            async with asyncio.timeout(_PATIENCE_S):
                ends = await self._consumer.end_offsets(list(held))
            positions = self._consumer.positions()
            return {at: max(0, end - positions[at]) for at, end in ends.items() if at in positions}
        return None

    async def _require_a_broker(self) -> None:
        """The library never goes back to --brokers, and the cluster may return at new addresses."""
        try:
            await asyncio.wait_for(self._consumer.topics(), _PATIENCE_S)
        except (KafkaError, TimeoutError):
            raise BrokerError("no broker answers") from NoBrokersAvailable()

    def _require_the_input(self) -> None:
        for topic in self._consumer.subscription():
            if self._consumer.partitions_for_topic(topic) is None:
                raise BrokerError(f"{topic} is gone") from UnknownTopicOrPartitionError()
