"""Posts from a file or from standard input."""

from collections.abc import Iterator, Sequence
from os import fspath
from pathlib import Path

from ...models.errors import InputError
from .payloads import PayloadReader
from .post import Batch, Unreadable
from .sources.opening import Source, read_records, source_name
from .sources.records import Records


def read_posts(
    path: Source, keep: Sequence[str] = (), text_field: str | None = None, keep_all: bool = False
) -> Iterator[Batch]:
    """Streams a file, or standard input for `-`. Each dead entry names its file and line.

    A post with no id is called `<file's stem>:<line or row>`. `keep_all` keeps every field but
    those that the post's own replace. Raises `InputError` if the file as a whole is unreadable.
    """
    return (batch for _, batch in read_batches(path, keep, text_field, keep_all))


def read_values(path: Source, text_field: str | None = None) -> Iterator[list[bytes]]:
    """Each read's records as Kafka values: JSON and text as they stand, a row as flat JSON."""
    for records in read_records(path, text_field):
        if records.fault:
            raise InputError(f"{records.place(source_name(path), 0)}: {records.fault}")
        yield [value.removesuffix(b"\n") for value in records.values]


def read_batches(
    path: Source, keep: Sequence[str], text_field: str | None, keep_all: bool
) -> Iterator[tuple[Records, Batch]]:
    """Each batch of `read_posts` with the records that its indexes point into."""
    name = source_name(path)
    stem = "stdin" if fspath(path) == "-" else Path(path).name.partition(".")[0]
    # A file's name may hold bytes that are not UTF-8, and an id may not.
    stem = stem.encode(errors="replace").decode()
    reader = PayloadReader(keep, text_field, keep_all)
    for records in read_records(path, text_field, keep):
        batch = reader.read(records.values, lambda index, at=records.numbers: f"{stem}:{at[index]}")
        if records.fault:
            batch.dead.append((0, records.fault))
        batch.dead = [
            (index, Unreadable(error.reason, f"{records.place(name, index)}: {error}"))
            for index, error in batch.dead
        ]
        yield records, batch
