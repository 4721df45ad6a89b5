"""Packs messages into Kafka batches, and delivers them in order."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from itertools import chain
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, UnknownError, UnknownTopicOrPartitionError
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBase

from .connection import BrokerError, Compression, Connection
from .topics import Topic

# A header's value is bytes or None.
Headers = list[tuple[str, Any]]
Message = tuple[bytes | None, bytes | None, Headers]

_LARGEST_BATCH_BYTES = 2**20
# aiokafka's sequence numbers turn negative after twice this, and brokers refuse those.
_MOST_RECORDS_PER_PRODUCER = 2**30


class _Batch(BatchBuilder):
    def fill(self, messages: Iterable[Message]) -> Message | None:
        """Returns the first message that did not fit."""
        # The public `append` adds two Python calls for each message to the compiled one.
        append, now_ms, count = self._builder.append, int(time.time() * 1000), 0
        left = None
        for key, value, headers in messages:
            if append(count, now_ms, key, value, headers) is None:
                left = key, value, headers
                break
            count += 1
        self._relative_offset = count
        return left


class Parcel(NamedTuple):
    topic: str
    partition: int
    batch: BatchBuilder


class Sender:
    def __init__(self, producer: AIOKafkaProducer, compression: Compression) -> None:
        self._producer = producer
        self._codec = getattr(DefaultRecordBase, f"CODEC_{compression.upper()}")
        self._sent = 0

    @property
    def worn_out(self) -> bool:
        """Whether it is time to open a new sender."""
        return self._sent >= _MOST_RECORDS_PER_PRODUCER

    def pack(
        self, topic: Topic, partition: int, messages: Iterable[Message]
    ) -> tuple[list[Parcel], list[int]]:
        """Parcels that the topic will take, and the positions of messages too large for any.

        `partition` wraps round the topic's, so what shared a partition still does.
        """
        room, pending = usable_bytes(topic), iter(messages)
        batches, too_large, packed = [], [], 0
        message = next(pending, None)
        while message:
            batch = _Batch(min(room, _LARGEST_BATCH_BYTES), self._codec)
            message = batch.fill(chain([message], pending))
            # A batch takes its first message whatever the size, and then no more if it is over.
            if batch.size() > room:
                too_large.append(packed)
            else:
                batches.append(batch)
            packed += batch.record_count()
        partition %= topic.partitions
        return [Parcel(topic.name, partition, batch) for batch in batches], too_large

    async def deliver(self, parcels: Iterable[Parcel]) -> None:
        """Returns once every in-sync replica has them all. Retries while brokers are away; raises
        `BrokerError` on a refusal, or if a partition stays without a leader."""
        queues: dict[tuple[str, int], list[Parcel]] = defaultdict(list)
        for parcel in parcels:
            queues[parcel.topic, parcel.partition].append(parcel)
        await asyncio.gather(*map(self._deliver_in_order, queues.values()))

    async def _deliver_in_order(self, parcels: list[Parcel]) -> None:
        for topic, partition, batch in parcels:
            self._sent += batch.record_count()
            failure = f"cannot write to {topic}[{partition}]"
            try:
                acknowledged: Any = await self._producer.send_batch(
                    batch, topic, partition=partition
                )
                await acknowledged
            except AssertionError:
                raise BrokerError(f"{failure}: it is gone") from UnknownTopicOrPartitionError()
            except UnknownError as error:
                # aiokafka has no name for Kafka's INVALID_RECORD.
                hint = "the broker refuses the records, as a compacted topic does without keys"
                raise BrokerError(f"{failure}: {hint}") from error
            except KafkaError as error:
                raise BrokerError(f"{failure}: {error}") from error


def usable_bytes(topic: Topic) -> int:
    """The topic's limit, less what a codec can add to bytes that do not compress."""
    return topic.max_message_bytes - topic.max_message_bytes // 128 - 64


@asynccontextmanager
async def open_sender(
    connection: Connection, compression: Compression, timeout_s: int = 40
) -> AsyncIterator[Sender]:
    """`timeout_s` bounds one request, and the wait for a partition to have a leader."""
    # Idempotence implies acks=all, and keeps a retry from repeating or reordering a batch.
    producer = AIOKafkaProducer(
        **connection.client_options(),
        enable_idempotence=True,
        request_timeout_ms=timeout_s * 1000,
    )
    try:
        await producer.start()
        yield Sender(producer, compression)
    finally:
        await close_client(producer)


async def close_client(client: Any) -> None:
    """Whatever matters was acknowledged before this, so an absent broker is not waited for."""
    await asyncio.wait([asyncio.gather(client.stop(), return_exceptions=True)], timeout=3)
