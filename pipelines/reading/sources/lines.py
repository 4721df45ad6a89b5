"""A record on each line: JSON Lines and plain text."""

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
        values = block.split(b"\n")
        if len(partial) <= MAX_RECORD_BYTES:
            partial += values[0]
        if len(values) > 1:
            values[0] = bytes(partial)
            partial = bytearray(values.pop())
            yield from _numbered(values, line)
            line += len(values)
    yield from _numbered([bytes(partial)], line)


def _numbered(values: list[bytes], first: int) -> Iterator[Records]:
    # A block is far below the limit, so only a line that began in an earlier one can pass it.
    if len(values[0]) > MAX_RECORD_BYTES:
        yield faulty(first, too_large())
        values[0] = b""
    lines = range(first, first + len(values))
    if not all(values) or any(map(bytes.isspace, values)):
        lines = [line for line, value in zip(lines, values, strict=True) if value.strip()]
        values = [value for value in values if value.strip()]
    if values:
        yield Records(values, lines, lines)
