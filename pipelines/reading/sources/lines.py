"""A record on each line: JSON Lines and plain text."""

import io
from collections.abc import Iterable, Iterator

from ..limits import MAX_RECORD_BYTES, too_large
from .records import Records, faulty


def line_records(blocks: Iterable[bytes]) -> Iterator[Records]:
    """The whole lines of each block, as soon as it arrives. Blank lines hold no record."""
    line = 1
    partial = bytearray()
    after_return = False
    for block in blocks:
        if after_return:
            block = block.removeprefix(b"\n")
        after_return = block.endswith(b"\r")
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        # Twice as fast as `split`. The line ends that it leaves are white space to the reader.
        values = io.BytesIO(block).readlines()
        rest = values.pop() if values and not block.endswith(b"\n") else b""
        if values:
            values[0] = bytes(partial) + values[0]
            partial.clear()
            yield from _numbered(values, line)
            line += len(values)
        if len(partial) <= MAX_RECORD_BYTES:
            partial += rest
    yield from _numbered([bytes(partial) + b"\n"], line)


def _numbered(values: list[bytes], first: int) -> Iterator[Records]:
    # A block is far below the limit, so only a line that began in an earlier one can pass it.
    if len(values[0]) > MAX_RECORD_BYTES:
        yield faulty(first, too_large())
        values[0] = b"\n"
    lines = range(first, first + len(values))
    if any(map(bytes.isspace, values)):
        lines = [line for line, value in zip(lines, values, strict=True) if value.strip()]
        values = [value for value in values if value.strip()]
    if values:
        yield Records(values, lines, lines)
