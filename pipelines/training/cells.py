"""What a label cell says, however a spreadsheet or a data frame wrote it."""

import re
from collections.abc import Collection
from typing import Any

import msgspec

from ..reading.spreadsheet import safe_cell

# A class, several of them, or None for a row that is not labelled.
Cell = str | tuple[str, ...] | None

YES = frozenset({"true", "yes", "y", "1", "sí", "si", "sim", "oui", "да"})
NO = frozenset({"false", "no", "n", "0", "não", "non", "нет"})
_BLANK = re.compile(r"|nan|null|n/a|<na>|#(n/a|name\?|div/0!|(value|ref|num|null)!)", re.IGNORECASE)
_DECIMAL = re.compile(r"-?\d{1,9}(\.\d+)?(E[+-]0\d)|-?\d{1,9}\.0+", re.IGNORECASE)
_SEPARATOR = re.compile(r"[;|]")
_QUOTED = re.compile(r"'([^']*)'")


def read_cell(value: Any) -> Cell:
    if isinstance(value, list | tuple):
        return tuple(name for item in value if (name := _name(item)))
    name = _name(value)
    if name and name[0] == "[" and name[-1] == "]":
        try:
            return read_cell(msgspec.json.decode(name, type=list[str | int | float | bool]))
        except msgspec.DecodeError:
            # pandas writes a list with single quotes.
            return read_cell(_QUOTED.findall(name)) or name
    return name


def parts(cell: str | tuple[str, ...], commas: bool = False) -> tuple[str, ...]:
    """The classes in a cell of a multi-label column."""
    if isinstance(cell, tuple):
        return cell
    pieces = _SEPARATOR.split(cell.replace(",", ";") if commas else cell)
    return tuple(filter(None, map(str.strip, pieces)))


def commas_separate(cells: Collection[str | tuple[str, ...]]) -> bool:
    """Whether commas stand between classes, and not inside names like "Roads, bridges"."""
    names = {name.casefold() for cell in cells if isinstance(cell, str) for name in parts(cell)}
    pieces = [piece for name in names for piece in set(parts(name, commas=True))]
    return len(set(pieces)) < len(pieces)


def folded(name: str) -> str:
    """The same for `Third party` and `third_party`."""
    return re.sub(r"(?<=\w)[\s-]+(?=\w)", "_", name.casefold())


def _name(value: Any) -> str | None:
    if value is None:
        return None
    name = str(value).lower() if isinstance(value, bool) else str(value).strip()
    if name.startswith("'") and safe_cell(name[1:]) == name:
        name = name[1:]
    if _DECIMAL.fullmatch(name) and float(name).is_integer():
        return str(int(float(name)))
    return None if _BLANK.fullmatch(name) else name
