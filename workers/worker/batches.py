"""Changes how aiokafka unpacks what it fetched. It has no hooks for this, so its version is pinned.

Left alone, it raises for ever at a batch that it cannot read, inflates a batch to any size, limits
a take by count only, and spends longer copying each record than it did reading it.
"""

import logging
import struct
import sys
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from types import SimpleNamespace
from typing import Any

import cramjam
import numpy as np
from aiokafka.consumer import fetcher
from aiokafka.record import default_records
from aiokafka.record._protocols import DefaultRecordProtocol
from aiokafka.record.default_records import DefaultRecord
from aiokafka.record.memory_records import MemoryRecords

from ...models.arrays import Ints
from ..kafka.connection import BrokerError
from ..kafka.sending import Headers

log = logging.getLogger(__name__)

Record = DefaultRecordProtocol

MAX_INFLATED_BYTES = 128 * 2**20
# A batch's first offset, its length after that field, and its last offset less the first.
_HEADER = struct.Struct(">qi11xi")
_BEFORE_LENGTH = 12


def install() -> None:
    fetcher.__dict__.update(MemoryRecords=_Fetch, FetchResult=Take)
    # Snappy and LZ4 cannot inflate by more than 255 times. The other two have no such bound.
    bounded = {f"{name}_decode": partial(_inflate, name) for name in ("gzip", "zstd")}
    for reader in (default_records.DefaultRecordBatch, default_records._DefaultRecordBatchPy):
        sys.modules[reader.__module__].__dict__.update(bounded)


class Take(fetcher.FetchResult):
    """Hands out a partition's records while there is `room`."""

    # The bytes of values that the current take may still add, over all partitions.
    room = 0
    _records: Iterator[Record] | None = None

    def getall(self, max_records: int | None = None) -> list[Any]:
        room, taken = Take.room, []
        if room <= 0 or not self.has_more() or not self.check_assignment(self._topic_partition):
            return taken
        self._records = self._records or _read(self._partition_records)
        for record in islice(self._records, max_records):
            taken.append(record)
            if (room := room - len(record.value or b"")) <= 0:
                break
        self._update_position()
        if room > 0 and len(taken) != max_records:
            self._partition_records = None
        Take.room = room
        return taken


class _Fetch:
    """The library's reader of batches, with the bytes kept for a second look."""

    def __init__(self, data: bytes) -> None:
        self.data, reader = data, MemoryRecords(data)
        self.has_next, self.next_batch = reader.has_next, reader.next_batch
        self.size_in_bytes = reader.size_in_bytes


def _read(source: Any) -> Iterator[Record]:
    source._consumer_record = lambda _, record: record
    # Its own generator refers back to it, which would keep the bytes until the next collection.
    source._records_iterator = None
    while True:
        try:
            yield from source._unpack_records()
            return
        except Exception as error:  # Each codec and parser has errors of its own.
            batch, last_offset, rest = _cut_out_failed(source, error)
        try:
            pending = [_LenientBatch(batch)]
            source._records = SimpleNamespace(has_next=pending.__len__, next_batch=pending.pop)
            yield from source._unpack_records()
        except Exception as error:
            yield _as_one_record(source, batch, last_offset, error)
        source._records = _Fetch(rest)


def _cut_out_failed(source: Any, error: Exception) -> tuple[bytes, int, bytes]:
    """The batch at the reading position, its last offset, and the bytes after it."""
    data, offset, start = source._records.data, source.next_fetch_offset, 0
    while start + _HEADER.size <= len(data):
        first, length, span = _HEADER.unpack_from(data, start)
        end = start + _BEFORE_LENGTH + length
        if length < _HEADER.size:
            break
        if first >= offset or first + span >= offset:
            last = first + span
            # The checksum covers the span and not the first offsets, so those are trusted more.
            if end + _HEADER.size <= len(data):
                last = min(last, _HEADER.unpack_from(data, end)[0] - 1)
            return data[start:end], max(last, first, offset), data[end:]
        start = end
    topic, partition = source._tp
    raise BrokerError(f"cannot read {topic}[{partition}] at offset {offset}: {error}")


def _as_one_record(source: Any, batch: bytes, last: int, error: Exception) -> Record:
    """Its value is binary, so it becomes a dead letter like any other."""
    topic, partition = source._tp
    note = f"offsets {source.next_fetch_offset} to {last}: {error}"
    log.warning("A batch of %s[%d] goes whole to the dead letters, %s", topic, partition, note)
    source.next_fetch_offset = last + 1
    headers: Headers = [("tocsin-batch", note.encode(errors="replace"))]
    return DefaultRecord(last, -1, 0, None, batch, headers)


class _LenientBytes(bytearray):
    def __getitem__(self, at: Any) -> Any:
        found = super().__getitem__(at)
        return _LenientBytes(found) if isinstance(at, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class _LenientBatch(default_records._DefaultRecordBatchPy):  # pyright: ignore[reportGeneralTypeIssues]
    """Brokers take header names that are not UTF-8, and such a record's post is still good."""

    def __iter__(self) -> Any:
        super().__iter__()
        self._buffer = _LenientBytes(self._buffer)
        return self


@cache
def _scratch() -> Ints:
    # Only the pages that are written to take memory.
    return np.empty(MAX_INFLATED_BYTES, np.uint8)


def _inflate(codec: str, data: bytes) -> bytes:
    try:
        size = getattr(cramjam, codec).decompress_into(bytes(data), _scratch())
    except cramjam.DecompressionError as error:
        _scratch.cache_clear()
        limit = f"{MAX_INFLATED_BYTES >> 20} MiB"
        raise ValueError(f"its {codec} data is damaged or inflates past {limit}") from error
    return _scratch()[:size].tobytes()
