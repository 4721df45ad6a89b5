"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from python_calamine import CalamineError, CalamineWorkbook

from ....models.errors import InputError
from ..limits import MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES
from .records import Records
from .tables import HEADER_ROWS, Table, header_score, no_header

_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')


def workbook_records(
    name: str, blocks: Iterable[bytes], text_field: str | None, keep: Sequence[str]
) -> Iterator[Records]:
    """The rows of every sheet that has a text column."""
    count = 0
    has_table = False
    widest: list[str] = []
    for sheet, rows in _sheets(name, blocks):
        top = list(islice(rows, HEADER_ROWS))
        scores = [header_score(cells, text_field) for _, cells in top]
        if not any(scores):
            widest = max([widest, *(list(filter(None, cells)) for _, cells in top[:5])], key=len)
            continue
        has_table = True
        position = scores.index(max(scores))
        table = Table(name, top[position][1], text_field, keep)
        body = chain(top[position + 1 :], rows)
        for records in table.records(body, f"sheet {sheet!r}, row", count):
            count = records.numbers[-1] if records.numbers else count + 1
            yield records
    if widest and not has_table:
        raise no_header(name, widest, text_field)


def _sheets(
    name: str, blocks: Iterable[bytes]
) -> Iterator[tuple[str, Iterator[tuple[int, list[str]]]]]:
    content = io.BytesIO()
    for block in blocks:
        content.write(block)
        _check_size(name, content.tell())
    try:
        if zipfile.is_zipfile(content):
            _check_parts(name, zipfile.ZipFile(content))
        content.seek(0)
        workbook = CalamineWorkbook.from_filelike(content)
        for title in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(title, load_merged_cells=False)
            if sheet.start is not None:
                yield title, enumerate(([*map(_text, row)] for row in sheet.iter_rows()), 1)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{name} is no readable workbook ({error}); unzip an archive, or remove a password"
        ) from None


def _check_parts(name: str, archive: zipfile.ZipFile) -> None:
    _check_size(name, sum(part.file_size for part in archive.infolist()))
    # A sheet is loaded as a full grid, so one stray cell in a far corner could take all memory.
    for part in archive.infolist():
        with archive.open(part) as stream:
            corner = _LAST_CELL.search(stream.read(4096))
        if corner:
            letters = enumerate(reversed(corner[1]))
            columns = sum((letter - ord("@")) * 26**place for place, letter in letters)
            if columns * int(corner[2]) > MAX_SHEET_CELLS:
                raise InputError(
                    f"{name} has a sheet that reaches {(corner[1] + corner[2]).decode()}, over the "
                    f"limit of {MAX_SHEET_CELLS:,} cells; clear stray cells, or save it as CSV"
                )


def _check_size(name: str, size: int) -> None:
    if size > MAX_WORKBOOK_BYTES:
        limit = MAX_WORKBOOK_BYTES >> 20
        raise InputError(f"{name} is over the limit of {limit} MiB unzipped; save it as CSV")


def _text(cell: object) -> str:
    """The cell as it would stand in a CSV file."""
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float) and cell.is_integer():
        # A spreadsheet holds 15 digits, and more would make a rounded id look exact.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return str(cell)
