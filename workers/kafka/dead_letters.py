"""What an unreadable record becomes in a dead-letter topic."""

from aiokafka import TopicPartition
from aiokafka.record._protocols import DefaultRecordProtocol

from ...pipelines.reading.post import Unreadable
from .sending import Message

_LONGEST_ERROR = 300
# For a batch's own header and those that say why a letter is dead.
_DEAD_LETTER_OVERHEAD = 768


def dead_letter(
    place: TopicPartition, record: DefaultRecordProtocol, why: Unreadable, room: int
) -> Message:
    """The record as it came, with headers for the cause and the place."""
    notes = {
        "reason": why.reason,
        "error": str(why),
        "topic": place.topic,
        "partition": place.partition,
        "offset": record.offset,
    }
    headers = [
        (f"tocsin-{name}", str(note).encode(errors="replace")[:_LONGEST_ERROR])
        for name, note in notes.items()
    ]
    room -= _DEAD_LETTER_OVERHEAD
    key, value = record.key, record.value
    extras = sum(len(name.encode()) + len(data or b"") + 10 for name, data in record.headers)
    if len(key or b"") + len(value or b"") + extras <= room:
        return key, value, [*record.headers, *headers]
    # The whole record can still be read at its place in the input topic.
    return None, (value or b"")[: max(room, 0)], [*headers, ("tocsin-truncated", b"true")]
