"""Samples the newest labelled posts, at a cost that does not grow with their rate."""

import asyncio
from collections import deque
from contextlib import suppress
from typing import NoReturn

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import KafkaError

from ..kafka.connection import Connection
from ..kafka.sending import close_client

_INTERVAL_S, _POSTS_A_SAMPLE, _LONGEST_TEXT = 1, 200, 400


class _Record(msgspec.Struct):
    text: str


async def keep_sampling(connection: Connection, topic: str, texts: deque[str]) -> NoReturn:
    """Joins no group and commits nothing. A topic that is missing gives no samples yet."""
    while True:
        consumer = AIOKafkaConsumer(
            **connection.client_options(), max_partition_fetch_bytes=2**17, fetch_max_wait_ms=200
        )
        try:
            with suppress(KafkaError):
                await consumer.start()
                await _sample(consumer, topic, texts)
        finally:
            await close_client(consumer)
        await asyncio.sleep(5 * _INTERVAL_S)


async def _sample(consumer: AIOKafkaConsumer, topic: str, texts: deque[str]) -> None:
    # Asking for a topic by name would let a broker create it, with the wrong partitions.
    while topic not in await consumer.topics():
        await asyncio.sleep(2 * _INTERVAL_S)
    consumer.subscribe([topic])
    read: dict[TopicPartition, int] = {}
    while True:
        await asyncio.sleep(_INTERVAL_S)
        ends = await consumer.end_offsets(list(held)) if (held := consumer.assignment()) else {}
        each = max(1, _POSTS_A_SAMPLE // max(1, len(ends)))
        for place, end in ends.items():
            if end > read.get(place, 0):
                consumer.seek(place, max(read.get(place, 0), end - each))
                fetched = await consumer.getmany(place, timeout_ms=1000, max_records=each)
                read[place] = end
                for record in fetched.get(place, ()):
                    with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                        text = msgspec.json.decode(record.value or b"", type=_Record).text
                        texts.append(text[:_LONGEST_TEXT])
