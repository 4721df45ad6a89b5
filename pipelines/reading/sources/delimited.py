"""CSV, TSV and their kin."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from ..limits import MAX_RECORD_BYTES, too_large
from ..post import Unreadable
from .records import Records
from .tables import HEADER_ROWS, Table, header_score, no_header

SEPARATORS = ",\t;|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)")


def split_header(line: str, text_field: str | None) -> tuple[int, str, list[str]]:
    """The score, separator and cells of the line's best reading as a header."""
    readings = []
    for separator in SEPARATORS:
        cells = next(
            csv.reader([line[:50_000].rstrip("\r\n")], delimiter=separator, skipinitialspace=True)
        )
        readings.append((header_score(cells, text_field), separator, cells))
    return max(readings, key=lambda reading: (reading[0], len(reading[2])))


class _Lines:
    """The lines of a text, with their ends, where those of a bad row can be read again."""

    def __init__(self, blocks: Iterable[str]) -> None:
        self._blocks = iter(blocks)
        self._partial = ""
        self.ready: deque[str] = deque()
        self.row: list[str] = []
        self.row_size = 0

    def __iter__(self) -> Iterator[str]:
        while self.ready or self.fill():
            line = self.ready.popleft()
            self.row.append(line)
            self.row_size += len(line)
            if self.row_size > MAX_RECORD_BYTES:
                raise csv.Error
            yield line

    def fill(self) -> bool:
        """Reads on until there is another line, or the text ends."""
        for block in self._blocks:
            # A final return may be half of a line end.
            end = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
            if end:
                self.ready += _LINE.findall(self._partial + block[:end])
                self._partial = block[end:]
                return True
            if len(self._partial) <= MAX_RECORD_BYTES:
                self._partial += block
        last, self._partial = self._partial, ""
        self.ready += _LINE.findall(last + "\n") if last else []
        return bool(last)


def delimited_records(
    name: str, blocks: Iterable[str], text_field: str | None, keep: Sequence[str]
) -> Iterator[Records]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_BYTES))
    lines = _Lines(blocks)
    while True:
        top = [split_header(line, text_field) for line in list(lines.ready)[:HEADER_ROWS]]
        if any(score for score, _, _ in top) or len(top) == HEADER_ROWS or not lines.fill():
            break
    if not any(line.strip() for line in lines.ready):
        return
    position = max(range(len(top)), key=lambda position: top[position][0])
    score, separator, header = top[position]
    if not score:
        raise no_header(name, max((cells for _, _, cells in top[:5]), key=len), text_field)
    padded = f"{separator} " in lines.ready[position]
    for _ in range(position + 1):
        lines.ready.popleft()
    rows = _rows(lines, position + 2, separator, padded, len(header))
    yield from Table(name, header, text_field, keep).records(rows, "line")


def _rows(
    lines: _Lines, line: int, separator: str, padded: bool, width: int
) -> Iterator[tuple[int, list[str] | Unreadable]]:
    reread = 0
    while True:
        try:
            for cells in csv.reader(
                lines, delimiter=separator, skipinitialspace=padded, strict=True
            ):
                if separator == "\t" and _are_whole_rows(lines.row, width):
                    raise csv.Error
                # With one column there is nothing to separate, so a comma belongs to the text.
                yield line, [separator.join(cells)] if width == 1 else cells
                line += len(lines.row)
                lines.row, lines.row_size = [], 0
                if not lines.ready:
                    yield line, []
            return
        except csv.Error:
            # A stray quote must not swallow the rows below: take its line literally, and go on.
            first, *rest = lines.row
            reread += lines.row_size - len(first)
            if reread > 2 * MAX_RECORD_BYTES + 1000 * line:
                yield (
                    line,
                    Unreadable(
                        "malformed", "its quotes never pair up; the rest of the file was not read"
                    ),
                )
                return
            lines.ready.extendleft(reversed(rest))
            lines.row, lines.row_size = [], 0
            yield line, _literal(first.rstrip("\r\n"), separator, width)
            line += 1


def _are_whole_rows(lines: list[str], width: int) -> bool:
    """TSV is often written with no quoting, and then two stray quotes can join separate rows."""
    return len(lines) > 1 and width > 1 and all(line.count("\t") == width - 1 for line in lines)


def _literal(text: str, separator: str, width: int) -> list[str] | Unreadable:
    if len(text) >= MAX_RECORD_BYTES:
        return too_large()
    cells = text.split(separator) if width > 1 else [text]
    if len(cells) == width:
        return cells
    return Unreadable("malformed", "a quote is never closed, or one inside a text is not doubled")
