"""Starts, reconnects and stops a worker: topics, clients, metrics and signals."""

import asyncio
import gc
import logging
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from aiokafka.errors import (
    KafkaError,
    KafkaTimeoutError,
    MessageSizeTooLargeError,
    OutOfOrderSequenceNumber,
    UnknownProducerId,
)
from prometheus_client.registry import Collector

from ...models.labels.schema import AID
from ...models.labels.tally import Tally
from ...models.model import Model
from ...pipelines.labelling.labeller import Feed, aid_feed, batch_of, label
from ...pipelines.reading.limits import MAX_RECORD_BYTES
from ...pipelines.reading.payloads import PayloadReader
from ...pipelines.reputation.entities import Entities
from ..kafka.connection import BrokerError, Connection
from ..kafka.names import mentions_topic_of
from ..kafka.sending import close_client, open_sender
from ..kafka.topics import Topic, open_topics
from ..monitoring.health import Health
from ..monitoring.server import new_registry, serve_monitoring
from ..options import split_names
from .consumer import Consumer
from .loop import Loop
from .metrics import WorkerMetrics
from .routing import Router
from .settings import METRICS_PORT, WorkerSettings

log = logging.getLogger(__name__)

# With the clients' closing, within the 30 s that Kubernetes allows by default.
_DRAIN_TIMEOUT_S = 20
_SEND_TIMEOUT_S = 15
_RETRY_INTERVAL_S = 1
_OBJECTS_PER_COLLECTION = 20_000
# New clients mend these too. A bare KafkaError is aiokafka's "unexpected answer".
_PASSING = (KafkaError, KafkaTimeoutError, OutOfOrderSequenceNumber, UnknownProducerId)


@dataclass(frozen=True)
class _Outlets:
    output: Topic
    dead_letters: Topic
    feeds: dict[Topic, Feed]


def run_worker(
    connection: Connection,
    settings: WorkerSettings,
    current_model: Callable[[], Model],
    more_metrics: Collector | None = None,
) -> None:
    """Runs until SIGTERM or SIGINT. `current_model` is asked before each batch."""
    worker = _Worker(connection, settings, current_model)
    if settings.aid_topic_name and AID not in current_model().schema.heads:
        message = "The model lacks the standard aid label, so %s gets deletions and no pleas"
        log.warning(message, settings.aid_topic_name)
    if more_metrics:
        worker.registry.register(more_metrics)
    with serve_monitoring(
        worker.registry, worker.health, settings.metrics_host, settings.metrics_port, METRICS_PORT
    ):
        worker.run()
    log.info("Stopped, with all that was taken delivered and committed")


class _Worker:
    def __init__(
        self, connection: Connection, settings: WorkerSettings, current_model: Callable[[], Model]
    ) -> None:
        self._stop_asked = False
        self._exit_on_a_signal()
        self._connection, self._settings, self._current_model = connection, settings, current_model
        self._feeds = _feeds(settings)
        self.health = Health()
        self.registry = new_registry(self.health)
        self._metrics = WorkerMetrics(self.registry, current_model())

    def run(self) -> None:
        outlets = self._set_up_topics()
        _warm_up(self._current_model())
        while not self._stop_asked:
            try:
                asyncio.run(self._serve(outlets))
            except (BrokerError, KafkaError) as error:
                outlets = self._recover(error, outlets)

    def _exit_on_a_signal(self) -> None:
        """For while no loop runs: nothing is in flight then."""

        def leave(*_: object) -> None:
            # The flag is for when the exit lands in a compiler's callback, which swallows it.
            self._stop_asked = True
            sys.exit(0)

        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, leave)

    def _recover(self, error: Exception, outlets: _Outlets) -> _Outlets:
        """Waits until it is worth starting again from the committed offsets, or gives up."""
        self._exit_on_a_signal()
        cause = error if isinstance(error, KafkaError) else error.__cause__
        passing = type(cause) in _PASSING or getattr(cause, "retriable", False)
        if not self._stop_asked and (passing or isinstance(cause, MessageSizeTooLargeError)):
            log.warning("Reconnecting: %s", error)
            self._metrics.reconnections.inc()
            self.health.obstacle, self._metrics.lag = f"reconnecting: {error}", {}
            fresh = self._wait_for_topics()
            if passing or fresh != outlets:
                return fresh
        raise BrokerError(f"{error}. Nothing undelivered was committed.") from error

    def _wait_for_topics(self) -> _Outlets:
        while True:
            self.health.turned()
            time.sleep(_RETRY_INTERVAL_S)
            try:
                return self._set_up_topics()
            except BrokerError as error:
                if str(error) != self.health.obstacle:
                    log.warning("Still waiting: %s", error)
                self.health.obstacle = str(error)

    def _set_up_topics(self) -> _Outlets:
        settings = self._settings
        with open_topics(self._connection) as topics:
            source = topics.ensure(settings.input, settings.partitions)
            # Room for any input with its error, even one that only fitted compressed.
            roomy = {"max.message.bytes": 2 * max(source.max_message_bytes, MAX_RECORD_BYTES)}
            outlets = _Outlets(
                topics.ensure(settings.output, source.partitions),
                topics.ensure(settings.dead_letter_topic, 1, roomy),
                {topics.ensure(name, 1): feed for name, feed in self._feeds.items()},
            )
            # Otherwise each attempt would repeat its first batch in the partitions that are up.
            topics.wait_for_leaders([settings.output, settings.dead_letter_topic, *self._feeds])
        return outlets

    async def _serve(self, outlets: _Outlets) -> None:
        connection, settings, metrics = self._connection, self._settings, self._metrics
        events, stopping, loop = asyncio.get_running_loop(), asyncio.Event(), None
        events.set_exception_handler(_skip_closed_clients)
        consumer = Consumer(
            connection, settings.group_name, settings.session_timeout_s, metrics.expired.inc
        )
        deadline = asyncio.timeout(None)
        timed = False

        def stop() -> None:
            if timed and not stopping.is_set():
                deadline.reschedule(events.time() + (_DRAIN_TIMEOUT_S if loop else 0))
            self._stop_asked = True
            stopping.set()

        try:
            async with deadline:
                timed = True
                for number in (signal.SIGTERM, signal.SIGINT):
                    events.add_signal_handler(number, stop)
                async with open_sender(connection, settings.compression, _SEND_TIMEOUT_S) as sender:
                    reader = PayloadReader(split_names(settings.keep), settings.text_field)
                    router = Router(
                        reader, sender, outlets.output, outlets.dead_letters, outlets.feeds
                    )
                    await consumer.start()
                    loop = Loop(consumer, router, self._current_model, metrics, self.health)
                    consumer.subscribe([settings.input], listener=loop)
                    await loop.run(stopping)
        except ExceptionGroup as errors:
            first = errors.exceptions[0]
            raise first from first.__cause__
        except TimeoutError:
            if loop:
                message = f"Kafka did not settle the last batches within {_DRAIN_TIMEOUT_S} s"
                raise BrokerError(message) from None
        finally:
            timed = False
            await close_client(consumer)


def _feeds(settings: WorkerSettings) -> dict[str, Feed]:
    feeds: dict[str, Feed] = {settings.aid_topic_name: aid_feed} if settings.aid_topic_name else {}
    names = [settings.input, settings.output, settings.dead_letter_topic, *feeds]
    if settings.entities:
        names.append(mentions_topic_of(settings.output))
        feeds[names[-1]] = Entities.load(settings.entities).feed
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BrokerError(f"the topic {repeated[0]!r} is given two jobs, and each needs its own")
    return feeds


def _warm_up(model: Model) -> None:
    """Compiling takes longer than the group waits for a heartbeat, so do it before joining."""
    labelled = label(model, batch_of(["We need water"]))
    Tally(model.schema).add(labelled.predictions.scores, labelled.predictions.chosen)
    # What is loaded by now lives for ever, and walking it would pause the loop.
    gc.freeze()
    # A batch's records are freed by their counts, so looking among them for cycles finds none.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)


def _skip_closed_clients(events: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A client that is closed in an outage leaves failures that nobody is waiting for."""
    failure = context.get("exception")
    if failure and not isinstance(failure, KafkaError | OSError | asyncio.CancelledError):
        events.default_exception_handler(context)
