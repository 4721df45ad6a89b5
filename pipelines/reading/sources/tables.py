"""The rows of a table as flat JSON, whether they come from CSV or from a workbook."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from decimal import Decimal

import msgspec

from ....models.errors import InputError
from ..dates import swappable
from ..limits import MAX_RECORD_BYTES, too_large
from ..names import candidates, field_name, listing, loose
from ..post import Unreadable
from .records import Records, faulty

log = logging.getLogger(__name__)

# How far down a header is looked for, under titles and export details.
HEADER_ROWS = 30
_BATCH_BYTES = 2**18
_DECIMAL = re.compile(r"[0-9]{1,20}([.,]0+|([.,][0-9]{1,20})?[eE]\+?[0-9]{1,2})")
_SERIAL_DATE = re.compile(r"[2-7][0-9]{4}([.,][0-9]+)?")


def header_score(cells: Sequence[str], text_field: str | None) -> int:
    """0 for a row that names no text column; more, the less it looks like a title."""
    found = candidates((cell for cell in cells if len(cell) < 200), text_field)
    if not found["text"]:
        return 0
    return sum(map(bool, found.values())) + (sum(bool(cell.strip()) for cell in cells) > 1)


def no_header(name: str, cells: Sequence[str], text_field: str | None) -> InputError:
    wanted = "text column" if text_field is None else f"column {text_field!r}"
    return InputError(
        f"{name} has no {wanted} among {listing(cells)}; "
        "call one 'text' in a header row, or name it with --text-field"
    )


class Table:
    """Turns rows of cells into records, undoing what a spreadsheet did to ids and dates."""

    def __init__(
        self, name: str, header: Sequence[str], text_field: str | None, keep: Sequence[str]
    ) -> None:
        self._name = name
        self._header = list(header)
        asked = {loose(path): path for path in keep}
        self._unnamed = [f"column {n}" for n, cell in enumerate(header, 1) if not cell.strip()]
        self._columns: list[str] = []
        taken: set[str] = set()
        for number, cell in enumerate(header, 1):
            column = asked.get(loose(cell)) or cell.strip() or f"column {number}"
            if field_name(column) in taken:
                if candidates([column], text_field)["text"]:
                    raise InputError(f"{name} has two columns called {column!r}; rename one")
                column = f"{column} (column {number})"
            taken.add(field_name(column))
            self._columns.append(column)
        found = candidates(self._columns, text_field)
        self._text, self._ids, self._dates = found["text"][0], found["id"], found["created_at"][:1]
        self._warned: set[str] = set()

    def records(
        self, rows: Iterable[tuple[int, list[str] | Unreadable]], unit: str, count: int = 0
    ) -> Iterator[Records]:
        """Rows are numbered from `count` + 1. An empty list of cells hands over what is ready."""
        values: list[bytes] = []
        lines: list[int] = []
        numbers: list[int] = []
        size = 0
        for line, cells in rows:
            value = None
            if isinstance(cells, Unreadable):
                value = cells
            elif "".join(cells).strip() and cells != self._header:
                value = self._value(cells, f"{unit} {line}")
            count += value is not None
            if isinstance(value, bytes):
                values.append(value)
                lines.append(line)
                numbers.append(count)
                size += len(value)
            if values and (size > _BATCH_BYTES or not cells or isinstance(value, Unreadable)):
                yield Records(values, lines, numbers, unit=unit)
                values, lines, numbers, size = [], [], [], 0
            if isinstance(value, Unreadable):
                yield faulty(line, value, unit)
        if values:
            yield Records(values, lines, numbers, unit=unit)

    def _value(self, cells: list[str], place: str) -> bytes | Unreadable:
        width = len(self._columns)
        row = dict(zip(self._columns, cells, strict=False))
        if self._text not in row or "".join(cells[width:]).strip():
            cause = f"the row has {len(cells)} cells and the header {width}"
            return Unreadable("malformed", f"{cause}; a text that holds the separator needs quotes")
        if len(cells) < width:
            row = dict.fromkeys(self._columns, "") | row
        for column in self._unnamed:
            if not row[column].strip():
                del row[column]
        for column in self._ids:
            row[column] = self._id(row[column].strip(), place)
        for column in self._dates:
            row[column] = self._date(row[column].strip(), place)
        try:
            value = msgspec.json.encode(row)
        except UnicodeEncodeError:
            return Unreadable("encoding", "the row is not UTF-8; save the file as CSV UTF-8")
        return value if len(value) <= MAX_RECORD_BYTES else too_large()

    def _id(self, cell: str, place: str) -> str:
        # Exports write ="123" or '123 to stop a spreadsheet from rounding an id.
        if (digits := cell.strip("=\"'")).isdecimal():
            return digits
        if not _DECIMAL.fullmatch(cell) or cell.replace("e", "").isdecimal():
            return cell
        number = Decimal(cell.replace(",", "."))
        if number.adjusted() < max(11, len(number.as_tuple().digits)):
            return str(int(number)) if number == int(number) else cell
        self._warn(
            "id",
            f"{place}: a spreadsheet rounded the id {cell}, so such rows are named by their "
            "number; export the column as text to keep the ids",
        )
        return ""

    def _date(self, cell: str, place: str) -> str:
        if _SERIAL_DATE.fullmatch(cell):
            seconds = round(float(cell.replace(",", ".")) * 86400)
            return (datetime(1899, 12, 30) + timedelta(seconds=seconds)).isoformat() + "Z"
        if "date" not in self._warned and swappable(cell):
            self._warn(
                "date",
                f"{place}: day and month could be either way round in {cell[:40]!r}, so such "
                "posts get no date; write dates as YYYY-MM-DD",
            )
        return cell

    def _warn(self, subject: str, message: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            log.warning("%s, %s", self._name, message)
