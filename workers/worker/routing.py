"""Turns consumed records into parcels for the output, side and dead-letter topics."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain

import numpy as np
from aiokafka import TopicPartition

from ...models.model import Model
from ...models.predictions import Predictions
from ...pipelines.labelling.labeller import Feed, label
from ...pipelines.reading.payloads import PayloadReader
from ...pipelines.reading.post import Unreadable
from ..kafka.connection import BrokerError
from ..kafka.dead_letters import dead_letter
from ..kafka.sending import Parcel, Sender, usable_bytes
from ..kafka.topics import Topic
from .batches import Record
from .consumer import Fetched


@dataclass(frozen=True)
class Routed:
    parcels: list[Parcel]
    # Of the posts that are written.
    predictions: Predictions
    # Records that held no post and nothing unreadable.
    skipped: int
    dead_reasons: list[str]


@dataclass(frozen=True)
class Router:
    reader: PayloadReader
    sender: Sender
    output: Topic
    dead_letters: Topic
    feeds: Mapping[Topic, Feed]

    def route(self, model: Model, fetched: Fetched) -> Routed:
        places, records = list(fetched), list(chain.from_iterable(fetched.values()))
        ends = list(accumulate(map(len, fetched.values())))

        def located(at: int) -> tuple[TopicPartition, Record]:
            return places[bisect_right(ends, at)], records[at]

        batch = self.reader.read([record.value for record in records], lambda at: _id(*located(at)))
        labelled = label(model, batch)
        dead = dict(batch.dead)
        parcels: list[Parcel] = []

        def pack(topic: Topic, origins: Sequence[int], values: Sequence[bytes]) -> list[int]:
            """Returns the positions of values that are too large, and kills their records."""
            left_out, start = [], 0
            for place, end in zip(places, ends, strict=True):
                stop = bisect_left(origins, end, start)
                sources = [records[origin] for origin in origins[start:stop]]
                keys, headers = [one.key for one in sources], [one.headers for one in sources]
                messages = zip(keys, values[start:stop], headers, strict=True)
                packed, too_large = self.sender.pack(topic, place.partition, messages)
                parcels.extend(packed)
                left_out += [start + position for position in too_large]
                start = stop
            for position in left_out:
                limit = f"the {topic.max_message_bytes:,} bytes that {topic.name} takes"
                dead[origins[position]] = Unreadable("too_large", f"its output is over {limit}")
            return left_out

        predictions = labelled.predictions
        if left_out := pack(self.output, batch.origins, labelled.records):
            predictions = predictions.take(np.delete(np.arange(len(predictions)), left_out))
        for topic, feed in self.feeds.items():
            if entries := feed(labelled):
                pack(topic, *zip(*entries, strict=True))
        parcels += self._dead_parcels([(*located(at), dead[at]) for at in sorted(dead)])
        skipped = {at for at, _ in batch.skipped}
        if skipped:
            skipped.difference_update(batch.origins, dead)
        return Routed(parcels, predictions, len(skipped), [why.reason for why in dead.values()])

    def _dead_parcels(self, dead: list[tuple[TopicPartition, Record, Unreadable]]) -> list[Parcel]:
        letters = (dead_letter(*entry, usable_bytes(self.dead_letters)) for entry in dead)
        parcels, too_large = self.sender.pack(self.dead_letters, 0, letters)
        if too_large:
            raise BrokerError(
                f"{self.dead_letters.name} has no room for the dead letter of "
                f"{_id(*dead[too_large[0]][:2])}: raise its max.message.bytes"
            )
        return parcels


def _id(place: TopicPartition, record: Record) -> str:
    return f"{place.topic}:{place.partition}:{record.offset}"
