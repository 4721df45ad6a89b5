"""Starts and stops a worker: topics, clients, metrics and signals."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer
from aiokafka.errors import KafkaError

from ...models.errors import TocsinError
from ...models.labels.tally import Tally
from ...models.model import Model
from ...pipelines.labelling.labeller import Feed, aid_feed, batch_of, label
from ...pipelines.reading.limits import MAX_RECORD_BYTES
from ...pipelines.reading.payloads import PayloadReader
from ...pipelines.reputation.entities import Entities
from ..kafka.connection import BrokerError, Connection
from ..kafka.sending import close_client, open_sender
from ..kafka.topics import Topic, open_topics
from ..monitoring.health import Health
from ..monitoring.server import new_registry, serve_monitoring
from ..options import split_names
from .loop import Loop
from .metrics import WorkerMetrics
from .routing import Router
from .settings import METRICS_PORT, WorkerSettings

log = logging.getLogger(__name__)

# Within the 30 s that Kubernetes allows by default.
_DRAIN_TIMEOUT_S = 20


@dataclass(frozen=True)
class _Outlets:
    output: Topic
    dead_letters: Topic
    feeds: Mapping[Topic, Feed]


def run_worker(
    connection: Connection, settings: WorkerSettings, current_model: Callable[[], Model]
) -> None:
    """Runs until SIGTERM or SIGINT. `current_model` is asked before each batch."""
    # Until the loop takes over, nothing is in flight and a stop is a clean exit.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    health = Health()
    registry = new_registry(health)
    metrics = WorkerMetrics(registry, current_model())
    with serve_monitoring(
        registry, health, settings.metrics_host, settings.metrics_port, METRICS_PORT
    ):
        outlets = _set_up_topics(connection, settings)
        _warm_up(current_model())
        try:
            asyncio.run(_serve(connection, settings, outlets, current_model, metrics, health))
        except* (TocsinError, KafkaError) as errors:
            error = errors.exceptions[0]
            raise BrokerError(f"{error}. Nothing undelivered was committed.") from error
    log.info("Stopped, with all that was taken delivered and committed")


def _set_up_topics(connection: Connection, settings: WorkerSettings) -> _Outlets:
    feeds: dict[str, Feed] = {settings.aid_topic_name: aid_feed} if settings.aid_topic_name else {}
    names = [settings.input, settings.output, settings.dead_letter_topic, *feeds]
    if settings.entities:
        names.append(f"{settings.output}.mentions")
        feeds[names[-1]] = Entities.load(settings.entities).feed
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BrokerError(f"the topic {repeated[0]!r} is given two jobs, and each needs its own")
    with open_topics(connection) as topics:
        source = topics.ensure(settings.input, settings.partitions)
        # Room for any input with its error, even one that only fitted compressed.
        roomy = {"max.message.bytes": 2 * max(source.max_message_bytes, MAX_RECORD_BYTES)}
        return _Outlets(
            topics.ensure(settings.output, source.partitions),
            topics.ensure(settings.dead_letter_topic, 1, roomy),
            {topics.ensure(name, 1): feed for name, feed in feeds.items()},
        )


def _warm_up(model: Model) -> None:
    """Compiling takes longer than the group waits for a heartbeat, so do it before joining."""
    labelled = label(model, batch_of(["We need water"]))
    Tally(model.schema).add(labelled.predictions.scores, labelled.predictions.chosen)
    # What is loaded by now lives for ever, and walking it would pause the loop.
    gc.freeze()


async def _serve(
    connection: Connection,
    settings: WorkerSettings,
    outlets: _Outlets,
    current_model: Callable[[], Model],
    metrics: WorkerMetrics,
    health: Health,
) -> None:
    consumer = AIOKafkaConsumer(
        **connection.client_options(),
        group_id=settings.group_name,
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        session_timeout_ms=int(settings.session_timeout_s * 1000),
        heartbeat_interval_ms=1000,
        rebalance_timeout_ms=60_000,
        # New partitions are noticed this soon.
        metadata_max_age_ms=10_000,
        fetch_max_wait_ms=50,
        fetch_max_bytes=8 * 2**20,
    )
    stopping = asyncio.Event()
    try:
        async with asyncio.timeout(None) as deadline:

            def stop() -> None:
                if not stopping.is_set():
                    deadline.reschedule(asyncio.get_running_loop().time() + _DRAIN_TIMEOUT_S)
                stopping.set()

            for number in (signal.SIGTERM, signal.SIGINT):
                asyncio.get_running_loop().add_signal_handler(number, stop)
            async with open_sender(connection, settings.compression) as sender:
                reader = PayloadReader(split_names(settings.keep), settings.text_field)
                router = Router(reader, sender, outlets.output, outlets.dead_letters, outlets.feeds)
                loop = Loop(consumer, router, current_model, metrics, health)
                await consumer.start()
                consumer.subscribe([settings.input], listener=loop)
                await loop.run(stopping)
    except TimeoutError as error:
        raise BrokerError(f"the last batch was not settled within {_DRAIN_TIMEOUT_S} s") from error
    finally:
        await close_client(consumer)
