"""Commits the offsets of delivered batches, without holding up the next batch."""

import asyncio
import logging
from collections.abc import Mapping
from contextlib import suppress
from typing import NoReturn

from aiokafka import TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError, KafkaError

from ..kafka.connection import BrokerError
from .consumer import Consumer

log = logging.getLogger(__name__)

# Bounds both the load on the coordinator and what a killed worker's successor repeats.
_COMMIT_INTERVAL_S = 0.05
# Bounds what is repeated if commits stall while deliveries do not.
MOST_UNCOMMITTED = 27_000


class Committer:
    def __init__(self, consumer: Consumer) -> None:
        self._consumer = consumer
        self._latest: dict[TopicPartition, int] = {}
        self._due: dict[TopicPartition, int] = {}
        self._uncommitted = 0
        self._any_due, self._settled = asyncio.Event(), asyncio.Event()
        self._settled.set()
        self._attempt: asyncio.Timeout | None = None

    def delivered(self, offsets: Mapping[TopicPartition, int], records: int = 0) -> None:
        """Call only once all output for the records before these offsets is acknowledged."""
        if moved := offsets.items() - self._latest.items():
            self._latest.update(moved)
            self._due.update(moved)
            self._uncommitted += records
            self._settled.clear()
            self._any_due.set()

    async def settle(self) -> None:
        await self._settled.wait()

    async def keep_up(self) -> None:
        if self._uncommitted >= MOST_UNCOMMITTED:
            await self.settle()

    def forget(self) -> None:
        """Give up on what is not committed yet, because the partitions have moved on."""
        self._latest.clear()
        self._due.clear()
        if self._attempt and not self._attempt.expired():
            self._attempt.reschedule(0)

    async def keep_committing(self) -> NoReturn:
        while True:
            await self._any_due.wait()
            self._any_due.clear()
            due, self._due, records = self._due, {}, self._uncommitted
            if due and not await self._commit(due):
                log.warning("The group moved on before a commit, so its last batches will repeat")
            self._uncommitted -= records
            if not self._any_due.is_set():
                self._settled.set()
            await asyncio.sleep(_COMMIT_INTERVAL_S)

    async def _commit(self, due: Mapping[TopicPartition, int]) -> bool:
        # An empty group takes anyone's commit, so this one could undo a successor's work.
        if self._consumer.expelled:
            return False
        try:
            with suppress(CommitFailedError, IllegalStateError, TimeoutError):
                async with asyncio.timeout(None) as self._attempt:
                    await self._consumer.commit(due)
                return True
        except KafkaError as error:
            raise BrokerError(f"cannot commit for {self._consumer.group}: {error}") from error
        finally:
            self._attempt = None
        return False
