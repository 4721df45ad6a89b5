"""What to do when a group's offset is outside its partition's log."""

import asyncio
import logging
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

from aiokafka.errors import KafkaError

from .connection import BrokerError

log = logging.getLogger(__name__)

CountExpired = Callable[[int], None]

_WATCH_INTERVAL_S = 1


def report_gap(place: tuple[str, int], wanted: int, earliest: int, count: CountExpired) -> None:
    """For a reader that goes to the `earliest` offset, because the log has no `wanted`."""
    if wanted < earliest:
        count(earliest - wanted)
        message = "Kafka deleted offsets %d to %d of %s[%d] before they were read"
        log.error(message, wanted, earliest - 1, *place)
    else:
        log.warning("%s[%d] now ends before offset %d: reading it anew", *place, wanted)


class OffsetGuard:
    """Faust drops every record below the offset that it expects, even if the log has begun again,
    and says nothing of records that expired."""

    def __init__(self, app: Any, count_expired: CountExpired) -> None:
        self._app, self._count_expired = app, count_expired

    async def check(self, *signalled: Any, **details: Any) -> None:
        """For after each rebalance, so that it also covers a standby that takes over. The inputs
        must still be paused: records that flow during a seek stall Faust's commits."""
        consumer = self._app.consumer
        if not consumer.assignment():
            return
        if not (wanted := self._of_inputs(await consumer.seek_to_committed())):
            return
        starts, ends = await consumer.earliest_offsets(*wanted), await consumer.highwaters(*wanted)
        for place, offset in wanted.items():
            if not starts[place] <= offset <= ends[place]:
                await self._go_to(place, starts[place], offset)
                await consumer.seek(place, starts[place])

    async def watch(self) -> NoReturn:
        """Raises if a log shrinks or goes under the app, which only a restart mends."""
        app, consumer = self._app, self._app.consumer
        while True:
            await asyncio.sleep(_WATCH_INTERVAL_S)
            if not app.consumer_generation_id:
                continue
            # Whoever holds a table holds its inputs. Faust would wait, even once they are back.
            held = {place.topic for place in consumer.assignment()}
            if held and (gone := app.topics._acking_topics - held - app.tables.changelog_topics):
                raise BrokerError(f"{min(gone)} was deleted: restart to read it anew")
            # Noted before the ends are asked for, so that a log that grows is never behind.
            if app.rebalancing or not (read := self._of_inputs(consumer._read_offset)):
                continue
            with suppress(KafkaError):
                ends = await consumer.highwaters(*read)
                if behind := [place for place in read if read[place] > ends[place]]:
                    for place, start in (await consumer.earliest_offsets(*behind)).items():
                        await self._go_to(place, start, read[place])
                    raise BrokerError(f"{behind[0].topic} has begun again: restart to read it anew")

    def _of_inputs(self, offsets: Mapping[Any, int | None]) -> dict[Any, int]:
        held, changelogs = self._app.consumer.assignment(), self._app.tables.changelog_topics
        return {
            place: offset
            for place, offset in offsets.items()
            if offset is not None and offset >= 0 and place in held
            if place.topic not in changelogs
        }

    async def _go_to(self, place: Any, start: int, wanted: int) -> None:
        report_gap(place, wanted, start, self._count_expired)
        # At once, since the log may grow past the old offset before the next start.
        await self._app.consumer._commit({place: start})
