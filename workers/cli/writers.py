"""Writes labelled batches as JSON Lines, CSV or a table."""

import csv
import io
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

import msgspec

from ...models.labels.rendering import label_fields
from ...models.labels.schema import Schema
from ...pipelines.labelling.labeller import Labelled
from ...pipelines.reading.spreadsheet import safe_cell

Write = Callable[[Labelled], None]


@contextmanager
def open_writer(output_format: str, path: Path | None, schema: Schema) -> Iterator[Write]:
    with ExitStack() as stack:
        stream = stack.enter_context(path.open("wb")) if path else sys.stdout.buffer
        if output_format == "csv":
            yield stack.enter_context(_csv_writer(stream, schema, for_excel=path is not None))
        elif output_format == "table":
            from .table import PostTable

            text = io.TextIOWrapper(stream, "utf-8", write_through=True) if path else sys.stdout
            yield PostTable(schema, text).write
        else:
            yield lambda labelled: _write_lines(stream, labelled)


def _write_lines(stream: IO[bytes], labelled: Labelled) -> None:
    stream.write(b"\n".join([*labelled.records, b""]))
    stream.flush()


@contextmanager
def _csv_writer(stream: IO[bytes], schema: Schema, for_excel: bool) -> Iterator[Write]:
    """Records wait on disk, because the last may bring a column that the header must name."""
    labels = label_fields(schema)
    names = dict.fromkeys(["id", "text", "created_at"])
    with TemporaryFile() as waiting:

        def write(labelled: Labelled) -> None:
            _write_lines(waiting, labelled)
            for record in labelled.records:
                names.update(_field_names.decode(record))

        try:
            yield write
        finally:
            header = [*(name for name in names if name not in labels), *labels]
            # Excel takes a file for UTF-8 only if it starts with the byte-order mark.
            text = io.TextIOWrapper(stream, "utf-8-sig" if for_excel else "utf-8", newline="")
            rows = csv.writer(text)
            rows.writerow(map(safe_cell, header))
            waiting.seek(0)
            for record in map(msgspec.json.decode, waiting):
                rows.writerow([_cell(record.get(name)) for name in header])
            text.detach()


_field_names = msgspec.json.Decoder(dict[str, msgspec.Raw])


def _cell(value: Any) -> Any:
    kind = type(value)
    if kind is float:
        return value
    if kind is list and all(type(item) is str for item in value):
        value = ";".join(value)
    elif kind in (list, dict, bool):
        value = msgspec.json.encode(value).decode()
    return safe_cell(value)
