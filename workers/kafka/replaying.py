"""Sends a file's records to a topic, at full speed or at a set rate."""

import asyncio
import time
from collections.abc import Iterable, Iterator

from .connection import BrokerError, Compression, Connection
from .sending import open_sender
from .topics import Topic

_MOST_VALUES = 4000
_MOST_BYTES = 4 * 2**20
_TICK_S = 0.005


async def send_values(
    connection: Connection,
    topic: Topic,
    values: Iterable[bytes | None],
    rate: float | None,
    compression: Compression,
) -> int:
    """Deals the values round the partitions, and returns how many were acknowledged.

    None says that the next value may be long in coming, so those before it go at once.
    """
    sent, started = 0, time.monotonic()
    most = min(max(1, int(rate * _TICK_S)), _MOST_VALUES) if rate else _MOST_VALUES
    pending, ways = iter(values), topic.partitions
    async with open_sender(connection, compression) as sender:
        while True:
            # When behind, take more at once, so that acknowledgements do not cap the rate.
            owed = int((time.monotonic() - started) * rate) - sent if rate else 0
            if not (
                chunk := await asyncio.to_thread(_take, pending, max(most, min(owed, _MOST_VALUES)))
            ):
                return sent
            if rate:
                await asyncio.sleep(started + sent / rate - time.monotonic())
            parcels = []
            for first in range(min(ways, len(chunk))):
                messages = ((None, value, []) for value in chunk[first::ways])
                packed, too_large = sender.pack(topic, sent + first, messages)
                if too_large:
                    number = sent + first + too_large[0] * ways + 1
                    raise BrokerError(
                        f"record {number:,} is over the {topic.max_message_bytes:,} bytes that "
                        f"{topic.name} takes; the first {sent:,} were sent"
                    )
                parcels += packed
            await sender.deliver(parcels)
            sent += len(chunk)


def _take(values: Iterator[bytes | None], most: int) -> list[bytes]:
    chunk, size = [], 0
    for value in values:
        if value is not None:
            chunk.append(value)
            size += len(value)
        if chunk and (value is None or len(chunk) == most or size > _MOST_BYTES):
            break
    return chunk
