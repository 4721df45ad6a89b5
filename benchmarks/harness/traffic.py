"""The benchmark's own side of Kafka: filling topics, and watching them grow."""

import asyncio
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import cycle

from aiokafka import AIOKafkaProducer
from kafka import KafkaAdminClient, KafkaConsumer
from kafka.structs import TopicPartition

from .processes import BenchmarkError, Command, Contender

PARTITIONS = 4
STALL_TIMEOUT_S = 90
# The share of a backlog that counts as steady state, clear of start-up and of the ragged end.
STEADY = (0.15, 0.9)


class Traffic(ExitStack):
    def __init__(self, bootstrap: str, compression: str) -> None:
        super().__init__()
        self.bootstrap = bootstrap
        self.compression = compression
        self._admin = self.enter_context(closing(KafkaAdminClient(bootstrap_servers=bootstrap)))
        watcher = KafkaConsumer(bootstrap_servers=bootstrap, enable_auto_commit=False)
        self._watcher = self.enter_context(closing(watcher))

    @contextmanager
    def topic(self, records: Iterable[tuple[bytes, bytes]] = ()) -> Iterator[str]:
        """A new topic that holds the records. It is deleted afterwards with any named after it."""
        name = f"bench-{uuid.uuid4().hex[:8]}"
        self._admin.create_topics({name: {"num_partitions": PARTITIONS}})
        self.size(name)  # Waits until every partition has a leader.
        asyncio.run(self._fill(name, records))
        yield name
        self._admin.delete_topics([t for t in self._admin.list_topics() if t.startswith(name)])

    def producer(self) -> AIOKafkaProducer:
        return AIOKafkaProducer(
            bootstrap_servers=self.bootstrap,
            compression_type=None if self.compression == "none" else self.compression,
            max_batch_size=256_000,
        )

    async def _fill(self, topic: str, records: Iterable[tuple[bytes, bytes]]) -> None:
        async with self.producer() as producer:
            partitions, deliveries = cycle(range(PARTITIONS)), []
            batch = producer.create_batch()
            for key, value in records:
                while batch.append(key=key, value=value, timestamp=None) is None:
                    sent = await producer.send_batch(batch, topic, partition=next(partitions))
                    deliveries.append(sent)
                    batch = producer.create_batch()
            if batch.record_count():
                deliveries.append(await producer.send_batch(batch, topic, partition=0))
            await asyncio.gather(*deliveries)

    def size(self, topic: str) -> int:
        partitions = [TopicPartition(topic, number) for number in range(PARTITIONS)]
        return sum(self._watcher.end_offsets(partitions).values())

    @contextmanager
    def labelling(
        self, command: Command, source: str, cores: list[int]
    ) -> Iterator[tuple[list[Contender], str]]:
        """Run a worker on each core, in a new group. Gives the workers and their output topic."""
        with self.topic() as output, ExitStack() as stack:
            topics = ["--input", source, "--output", output, "--group", output]
            options = ["--brokers", self.bootstrap, "--compression", self.compression, *topics]
            full_command = [*command, *options]
            yield [stack.enter_context(Contender(full_command, core)) for core in cores], output

    def growth(
        self, workers: list[Contender], output: str, total: int
    ) -> Iterator[tuple[float, int]]:
        """The time and the topic's size whenever it has grown, until it holds exactly `total`."""
        size, grown_at = 0, time.perf_counter()
        while size < total:
            time.sleep(0.02)
            for worker in workers:
                worker.check_running()
            if (latest := self.size(output)) > size:
                size, grown_at = latest, time.perf_counter()
                yield grown_at, size
            elif time.perf_counter() - grown_at > STALL_TIMEOUT_S:
                raise workers[0].failure(f"stalled after {size:,} of {total:,} posts")
        time.sleep(0.3)  # Lets any surplus arrive.
        if (size := self.size(output)) != total:
            raise workers[0].failure(f"wrote {size:,} records for {total:,} posts")

    def rate(self, command: Command, source: str, cores: list[int]) -> float:
        """Posts a second, in steady state, while working through all of the source topic."""
        total = self.size(source)
        with self.labelling(command, source, cores) as (workers, output):
            return steady_rate(list(self.growth(workers, output, total)))


def steady_rate(growth: list[tuple[float, int]]) -> float:
    low, high = (share * growth[-1][1] for share in STEADY)
    steady = [(moment, size) for moment, size in growth if low <= size <= high]
    if len(steady) < 2:
        raise BenchmarkError("the backlog was too short to show a steady state")
    (start, first), (end, last) = steady[0], steady[-1]
    return (last - first) / (end - start)
