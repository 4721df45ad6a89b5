"""Commits the offsets of delivered batches, without holding up the next batch."""

import asyncio
import logging
from collections.abc import Mapping
from typing import NoReturn

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

log = logging.getLogger(__name__)

# Bounds both the load on the coordinator and what a killed worker's successor repeats.
_COMMIT_INTERVAL_S = 0.05


class Committer:
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer
        self._due: dict[TopicPartition, int] = {}
        self._any_due = asyncio.Event()
        self._committing = asyncio.Lock()

    def delivered(self, offsets: Mapping[TopicPartition, int]) -> None:
        """Call only once all output for the records before these offsets is acknowledged."""
        self._due.update(offsets)
        self._any_due.set()

    async def keep_committing(self) -> NoReturn:
        while True:
            await self._any_due.wait()
            await self.commit()
            await asyncio.sleep(_COMMIT_INTERVAL_S)

    async def commit(self) -> None:
        async with self._committing:
            self._any_due.clear()
            due, self._due = self._due, {}
            try:
                if due:
                    await self._consumer.commit(due)
            except (CommitFailedError, IllegalStateError):
                log.warning("The group moved on before a commit, so its last batches will repeat")
