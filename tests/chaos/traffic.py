"""Numbered posts in, and what came out, with clients that share no code with the worker's."""

import asyncio
import threading
from concurrent.futures import Future

import msgspec
import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition

NEED_EVERY = 200
_CHATTER = b'{"id": "%d", "text": "Good morning everyone, what a lovely day for a walk"}'
# The phone number keeps each plea a case of its own.
_PLEA = b'{"id": "%d", "text": "We are trapped on the roof, please send a boat. Call 98%08d"}'
_LARGEST_BATCH = 2000
_TICK_S = 0.05
_LONGEST_S = 280


def post(number):
    return _CHATTER % number if number % NEED_EVERY else _PLEA % (number, number)


class Feeder(threading.Thread):
    """Sends posts 0 to `total` - 1: a trickle to every partition, or flat out when hurried."""

    def __init__(self, cluster, topic, total):
        super().__init__(daemon=True)
        self._brokers, self._topic, self.total = cluster.bootstrap, topic, total
        # Where each acknowledged post is.
        self.partition, self.offset = np.zeros(total, int), np.zeros(total, int)
        self.sent = self.hurry_to = 0
        self.outcome, self._cancel = Future(), None

    def run(self):
        try:
            self.outcome.set_result(asyncio.run(asyncio.wait_for(self._feed(), _LONGEST_S)))
        except BaseException as error:
            self.outcome.set_exception(error)

    def close(self):
        if self._cancel and self.is_alive():
            self._cancel()

    async def _feed(self):
        events, task = asyncio.get_running_loop(), asyncio.current_task()
        self._cancel = lambda: events.call_soon_threadsafe(task.cancel)
        async with AIOKafkaProducer(
            bootstrap_servers=self._brokers,
            enable_idempotence=True,
            max_batch_size=2**20,
            metadata_max_age_ms=500,
            request_timeout_ms=_LONGEST_S * 1000,
        ) as producer:
            while self.sent < self.total:
                hurried = self.sent < self.hurry_to
                each = min(_LARGEST_BATCH, self.total // 100) if hurried else 2
                partitions = sorted(await producer.partitions_for(self._topic))
                numbers = range(self.sent, min(self.sent + each * len(partitions), self.total))
                shares = {at: numbers[at :: len(partitions)] for at in partitions}
                await asyncio.gather(*(self._send(producer, *it) for it in shares.items() if it[1]))
                self.sent = numbers.stop
                await asyncio.sleep(0 if hurried else _TICK_S)

    async def _send(self, producer, partition, numbers):
        batch = producer.create_batch()
        for number in numbers:
            batch.append(key=None, value=post(number), timestamp=None)
        written = await (await producer.send_batch(batch, self._topic, partition=partition))
        self.partition[numbers] = partition
        self.offset[numbers] = written.offset + np.arange(len(numbers))


class _Labelled(msgspec.Struct):
    id: int
    model: str


def read_output(cluster, topic):
    """The id and the time of each record, in each partition's order, and the models named."""
    decode = msgspec.json.Decoder(_Labelled, strict=False).decode
    ids, times_ms, models = [], [], set()

    async def read():
        options = {"bootstrap_servers": cluster.bootstrap, "auto_offset_reset": "earliest"}
        async with AIOKafkaConsumer(topic, **options, fetch_max_wait_ms=50) as consumer:
            places = [TopicPartition(topic, at) for at in consumer.partitions_for_topic(topic)]
            total = sum((await consumer.end_offsets(places)).values())
            while len(ids) < total:
                for records in (await consumer.getmany(timeout_ms=100)).values():
                    labelled = [decode(record.value) for record in records]
                    ids.extend(one.id for one in labelled)
                    models.update(one.model for one in labelled)
                    times_ms.extend(record.timestamp for record in records)

    asyncio.run(asyncio.wait_for(read(), _LONGEST_S))
    return np.array(ids), np.array(times_ms), models
