"""Writes the board's changes to Kafka: its output topics, then its table's changelog."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import dataclass

from aiokafka.partitioner import murmur2

from ...pipelines.triage.changes import FORMAT, Changes, Outlet
from ..kafka.connection import BrokerError
from ..kafka.sending import Message, Sender
from ..kafka.topics import Topic

# Faust's recovery waits to read the changelog's last record, and compaction drops a removal.
_LAST_ROW = ("end", bytes([FORMAT]))


@dataclass(frozen=True)
class KafkaJournal:
    """A Faust table sends each change alone, and does not say whether it arrived. So changes go
    to its changelog in acknowledged batches, and then into its store. Faust recovers the table."""

    sender: Sender
    outlets: Mapping[Outlet, Topic]
    changelog: Topic
    store: MutableMapping[bytes, bytes]

    async def write(self, changes: Changes) -> None:
        # A post that is in the changelog is a repeat after a crash, and gives no output again.
        await self._deliver(
            (self.outlets[outlet], key, value) for (outlet, key), value in changes.messages.items()
        )
        rows = list(changes.rows.items())
        if rows and rows[-1][1] is None:
            rows.append(_LAST_ROW)
        await self._deliver((self.changelog, key, row) for key, row in rows)
        for key, row in changes.rows.items():
            if row is None:
                self.store.pop(key.encode(), None)
            else:
                self.store[key.encode()] = row

    async def _deliver(self, entries: Iterable[tuple[Topic, str, bytes | None]]) -> None:
        groups: dict[tuple[Topic, int], list[Message]] = defaultdict(list)
        for topic, name, value in entries:
            key = name.encode()
            # Where any other Kafka client would put this key.
            partition = murmur2(key) & 0x7FFFFFFF if topic.partitions > 1 else 0
            groups[topic, partition % topic.partitions].append((key, value, []))
        parcels = []
        for (topic, partition), messages in groups.items():
            packed, too_large = self.sender.pack(topic, partition, messages)
            if too_large:
                raise BrokerError(
                    f"a record is too large for {topic.name}: raise max.message.bytes"
                )
            parcels += packed
        await self.sender.deliver(parcels)
