"""End-to-end latency under a steady load."""

import asyncio
import time
from collections.abc import Iterator
from itertools import islice

import numpy as np
from aiokafka import AIOKafkaConsumer, TopicPartition

from ..harness.bench import Bench
from ..harness.processes import Contender
from ..harness.table import Table
from ..harness.traffic import PARTITIONS, STALL_TIMEOUT_S, Traffic
from ..harness.tweets import FIRST_ID, flat, records
from .streaming import worker

RATES = {"fast": 10_000, "accurate": 400}
TICK_S = 0.005
WARM_UP_S = 5
MEASURED_S = 20


async def _send(
    traffic: Traffic, topic: str, posts: Iterator[tuple[bytes, bytes]], due: np.ndarray
) -> None:
    """Send each tick's posts when they are due, to the partitions in turn."""
    async with traffic.producer() as producer:
        deliveries = []
        for tick, (moment, count) in enumerate(zip(*np.unique_counts(due), strict=True)):
            batch = producer.create_batch()
            for key, value in islice(posts, count):
                batch.append(key=key, value=value, timestamp=None)
            await asyncio.sleep(moment - time.perf_counter())
            deliveries.append(await producer.send_batch(batch, topic, partition=tick % PARTITIONS))
        await asyncio.gather(*deliveries)


async def _receive(consumer: AIOKafkaConsumer, count: int, process: Contender) -> np.ndarray:
    """When each post's labels were read, found by its key."""
    arrived, heard_at = np.full(count, np.nan), time.perf_counter()
    while count > 0 and time.perf_counter() - heard_at < STALL_TIMEOUT_S:
        process.check_running()
        batches: dict = await consumer.getmany(timeout_ms=500)
        for batch in batches.values():
            heard_at = time.perf_counter()
            arrived[[int(record.key) - FIRST_ID for record in batch]] = heard_at
            count -= len(batch)
    if count or np.isnan(arrived).any():
        raise process.failure("did not write each post once")
    return arrived


async def _delays_ms(
    bench: Bench, source: str, output: str, process: Contender, rate: int
) -> np.ndarray:
    count = rate * (WARM_UP_S + bench.scaled(MEASURED_S))
    async with AIOKafkaConsumer(bootstrap_servers=bench.traffic.bootstrap) as consumer:
        consumer.assign([TopicPartition(output, number) for number in range(PARTITIONS)])
        await consumer.seek_to_end()
        # Counting from when a post was due, not sent, keeps a held-up sender from hiding a pause.
        due = time.perf_counter() + 0.5 + np.arange(count) // round(rate * TICK_S) * TICK_S
        _, arrived = await asyncio.gather(
            _send(bench.traffic, source, records(bench.tweets, flat, count), due),
            _receive(consumer, count, process),
        )
    return (arrived - due)[rate * WARM_UP_S :] * 1_000


def latency(bench: Bench) -> Table:
    rows, traffic, first_posts = [], bench.traffic, 100
    for mode in bench.modes:
        with (
            traffic.topic(records(bench.tweets, flat, first_posts)) as source,
            traffic.labelling(worker(mode), source, bench.cores[:1]) as ([process], output),
        ):
            list(traffic.growth([process], output, first_posts))  # Waits until it is working.
            delays = asyncio.run(_delays_ms(bench, source, output, process, RATES[mode]))
        figures = (f"{delay:.1f}" for delay in np.percentile(delays, [50, 99, 100]))
        rows.append([mode, f"{RATES[mode]:,}", *figures, "50" if mode == "fast" else ""])
    note = (
        "Milliseconds from when a post is due to be sent until a consumer has read its labels,"
        f" over {bench.scaled(MEASURED_S)} s after {WARM_UP_S} s of warm-up. Sender and consumer"
        " share the broker's core."
    )
    return Table(
        "Latency", note, ["mode", "posts a second", "p50", "p99", "max", "p99 limit"], rows
    )
