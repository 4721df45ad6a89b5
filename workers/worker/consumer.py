"""aiokafka's consumer, with what the worker needs and it keeps private."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, cast

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import NoOffsetForPartitionError, OffsetOutOfRangeError, for_code
from aiokafka.protocol.commit import OffsetFetchRequest

from ..kafka.connection import Connection
from ..kafka.gaps import CountExpired, report_gap
from . import batches

Fetched = Mapping[TopicPartition, Sequence[batches.Record]]

# Enough to hide a round trip to the broker, and few enough to stay in the processor's cache.
_MOST_RECORDS = 1800
_POLL_MS = 100
_SEEK_TIMEOUT_S = 5


class Consumer(AIOKafkaConsumer):
    _coordinator: Any
    _fetcher: Any
    _subscription: Any

    def __init__(
        self,
        connection: Connection,
        group: str,
        session_timeout_s: float,
        count_expired: CountExpired,
    ) -> None:
        batches.install()
        super().__init__(
            **connection.client_options(),
            group_id=group,
            enable_auto_commit=False,
            # `take` goes to the earliest offset itself, because the library would not say so.
            auto_offset_reset="none",
            isolation_level="read_committed",
            session_timeout_ms=int(session_timeout_s * 1000),
            heartbeat_interval_ms=1000,
            rebalance_timeout_ms=60_000,
            # New partitions are noticed this soon.
            metadata_max_age_ms=5_000,
            fetch_max_wait_ms=50,
            fetch_max_bytes=8 * 2**20,
        )
        self.group, self._count_expired = group, count_expired

    async def start(self) -> None:
        await super().start()
        self._coordinator._send_req = partial(_ask_strictly, self._coordinator._send_req)

    async def take(self, most_bytes: int) -> Fetched:
        """Records up to the one that passes `most_bytes`, or none after a short wait."""
        batches.Take.room = most_bytes
        try:
            # `getmany` ignores its own time-out during a rebalance. It is only ever cancelled
            # while it waits, so it loses nothing.
            async with asyncio.timeout(1):
                taken = await self.getmany(timeout_ms=_POLL_MS, max_records=_MOST_RECORDS)
                return cast(Fetched, taken)
        except NoOffsetForPartitionError as error:
            await self._go_to_earliest(error.args[0], None)
        except OffsetOutOfRangeError as error:
            await self._go_to_earliest(*error.args[0].popitem())
        except TimeoutError:
            pass
        # If the task that fetches has died, `getmany` just finds nothing for ever.
        if self._fetcher.error_future.done():
            self._fetcher.error_future.result()
        return {}

    async def _go_to_earliest(self, place: TopicPartition, wanted: int | None) -> None:
        """If it does not get there, the error that led here comes again."""
        assignment = self._subscription.subscription.assignment
        with suppress(TimeoutError):
            async with asyncio.timeout(_SEEK_TIMEOUT_S):
                earliest = (await self.beginning_offsets([place]))[place]
            if not assignment.active:
                return
            self.seek(place, earliest)
            if wanted is not None:
                report_gap(place, wanted, earliest, self._count_expired)

    def positions(self) -> dict[TopicPartition, int]:
        """The next offset to take, in each partition where that is known."""
        assignment = self._subscription.subscription.assignment
        states = {place: assignment.state_value(place) for place in self.assignment()}
        return {at: state.position for at, state in states.items() if state.has_valid_position}

    @property
    def expelled(self) -> bool:
        return self._coordinator.generation < 0


async def _ask_strictly(ask: Callable[[Any], Any], request: Any) -> Any:
    """The library reads a coordinator's "not ready" as "no offsets", and would start from 0."""
    response = await ask(request)
    if isinstance(request, OffsetFetchRequest) and (code := getattr(response, "error_code", 0)):
        raise for_code(code)()
    return response
