"""Dates as RFC 3339. A time with no zone is UTC, and a date with two readings is no date."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache
from typing import Any

import msgspec

_RFC3339 = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?(Z|[+-]\d\d:[0-5]\d)", re.ASCII)
_NUMBER = re.compile(r"\d{9,19}(\.\d+)?", re.ASCII)
_TIME = re.compile(
    r"(?<![\d:+-])T?(\d\d?):(\d\d)(?::(\d\d)([.,]\d+)?)? ?([AP]M)? ?"
    r"(?:Z|UTC|GMT)? ?([+-]\d\d(?::?\d\d)?(?!\d))?"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[/.-](\d\d?)[/.-]\d\d")
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length].upper(): number
    for number, name in enumerate(_NAMES.split(), 1)
    for length in (3, 4, 9)
}
_WEEKDAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")
_DIGITS_TO_ZERO = bytes.maketrans(b"123456789", b"000000000")
_STRIDE = 256


def rfc3339(value: Any) -> str | None:
    """The instant that a JSON value names, or None. Valid RFC 3339 comes back as it is."""
    try:
        if type(value) is str:
            if _RFC3339.fullmatch(text := value) or _RFC3339.fullmatch(text := _from_sql(value)):
                datetime.fromisoformat(text)
                return text
            return _from_text(value) if 0 < len(value) < 64 else None
        if type(value) in (int, float):
            return _from_number(value)
    except (ValueError, OverflowError):
        pass
    return None


def rfc3339_column(values: list[Any]) -> list[str | None]:
    """`rfc3339` of each value, with no Python for each where a stretch is spelled alike."""
    dates: list[str | None] = []
    for start in range(0, len(values), _STRIDE):
        stretch = values[start : start + _STRIDE]
        dates += _all_at_once(stretch) or map(rfc3339, stretch)
    return dates


def swappable(text: str) -> bool:
    """Whether day and month could be either way round, as in 01/02/2027."""
    match = _DAY_AND_MONTH.match(text)
    return (
        match is not None and int(match[1]) != int(match[2]) and max(map(int, match.groups())) < 13
    )


def _all_at_once(values: list[Any]) -> list[Any] | None:
    first = values[0]
    if first is None:
        return values if values.count(None) == len(values) else None
    try:
        if type(first) is not str:
            scale = _per_second(min(values))
            return _from_epochs(values, scale) if scale == _per_second(max(values)) > 0 else None
        if not _RFC3339.fullmatch(first):
            if not _RFC3339.fullmatch(_from_sql(first)):
                return None
            values = list(map(_from_sql, values))
        shapes = "".join(values).encode().translate(_DIGITS_TO_ZERO)
        msgspec.convert(values, list[datetime])
    except (TypeError, AttributeError, ValueError, msgspec.ValidationError):
        return None
    return values if shapes == shapes[: len(values[0])] * len(values) else None


def _from_sql(text: str) -> str:
    return text.replace(" ", "T") + "Z"


def _per_second(epoch: float) -> int:
    """Between 1973 and 5138, an epoch's size tells seconds from their fractions. 0 outside."""
    for scale in (1, 10**3, 10**6, 10**9):
        if 10**8 * scale <= epoch < 10**11 * scale:
            return scale
    return 0


def _from_epochs(epochs: list[float], scale: int) -> list[str]:
    seconds = [epoch / scale for epoch in epochs]
    return msgspec.to_builtins(msgspec.convert(seconds, list[datetime], strict=False))


def _from_number(number: float) -> str | None:
    if scale := _per_second(number):
        return _from_epochs([number], scale)[0]
    return _from_text(str(int(number))) if 19000101 <= number <= 21000101 else None


# Posts arrive in time order, so neighbours often share a second.
@lru_cache(maxsize=1024)
def _from_text(text: str) -> str | None:
    text = text.strip().upper()
    if len(text) == 30 and text[19:26] == " +0000 " and text[4:7] in _MONTHS:  # Twitter's
        return rfc3339(f"{text[26:]}-{_MONTHS[text[4:7]]:02}-{text[8:10]}T{text[11:19]}Z")
    with suppress(ValueError):
        if not _NUMBER.fullmatch(text):
            return _spell(datetime.fromisoformat(text))
        if len(text) == 14 and text.isdigit() and text.startswith(("19", "20")):
            return _spell(datetime.fromisoformat(f"{text[:8]}T{text[8:]}"))
        return _from_number(float(text) if "." in text else int(text))
    clock = "00:00"
    if time := _TIME.search(text):
        hour, minute, second, fraction, half, offset = time.groups("")
        hour = int(hour) % 12 + 12 * (half == "PM") if half else int(hour)
        clock = f"{hour:02}:{minute}:{second or '00'}{fraction}{offset}"
        text = f"{text[: time.start()]} {text[time.end() :]}"
    days = set(_readings(text))
    return _spell(datetime.fromisoformat(f"{days.pop()}T{clock}")) if len(days) == 1 else None


def _readings(text: str) -> Iterator[date]:
    """Each day that the text could mean. An unknown word, such as a zone's name, leaves none."""
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(ST|ND|RD|TH)\b", "", text))
    words = [word for word in words if not word.startswith(_WEEKDAYS) and word != "AT"]
    if len(words) != 3:
        return
    orders = [(0, 1, 2)] if len(words[0]) == 4 and words[0].isdigit() else [(2, 1, 0), (2, 0, 1)]
    for order in orders:
        year, month, day = (words[position] for position in order)
        with suppress(ValueError):
            if len(year) == 4:
                yield date(int(year), _MONTHS.get(month) or int(month), int(day))


def _spell(moment: datetime) -> str | None:
    offset = moment.utcoffset()
    if offset is None:
        return moment.isoformat() + "Z"
    return None if offset.seconds % 60 else moment.isoformat().replace("+00:00", "Z")
