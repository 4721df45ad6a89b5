"""The labels of a model, and their columns in a matrix of scores or targets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from ..arrays import Floats
from ..errors import InputError

# The position of a value has one bit for each column of the aid head.
AID_VALUES = ("none", "need", "availability", "both")


class Head(msgspec.Struct, frozen=True):
    """One label, with a column for each of its classes.

    A `single` head takes exactly one class, a `multi` head a list of them, a `flag` head is
    true or false, and the `aid` head takes one of `AID_VALUES`.
    """

    name: str
    kind: Literal["single", "multi", "flag", "aid"]
    classes: tuple[str, ...]

    def encode(self, value: Any) -> list[bool]:
        """Which of this head's columns a row's value switches on."""
        if self.kind == "aid":
            self._check([value], AID_VALUES)
            return [value in (name, "both") for name in self.classes]
        if self.kind == "flag":
            self._check([value], (False, True))
            return [bool(value)]
        chosen = value if self.kind == "multi" and isinstance(value, list | tuple) else [value]
        self._check(chosen, self.classes)
        return [name in chosen for name in self.classes]

    def _check(self, values: Sequence[Any], allowed: Sequence[Any]) -> None:
        for value in values:
            if value not in allowed:
                choices = ", ".join(map(str, allowed))
                raise InputError(f"{self.name} cannot be {value!r}: it takes {choices}")


class Schema(msgspec.Struct, frozen=True):
    """Heads in order. Iterating gives each with its slice of the columns."""

    heads: tuple[Head, ...]

    def __iter__(self) -> Iterator[tuple[Head, slice]]:
        start = 0
        for head in self.heads:
            yield head, slice(start, start + len(head.classes))
            start += len(head.classes)

    def __contains__(self, name: str) -> bool:
        return any(head.name == name for head in self.heads)

    @property
    def width(self) -> int:
        return sum(len(head.classes) for head in self.heads)

    def columns(self, name: str) -> slice:
        return {head.name: columns for head, columns in self}[name]

    def targets(self, rows: Sequence[Mapping[str, Any]]) -> Floats:
        """Ones and zeros for each row, and NaN in the columns of a label that it leaves out."""
        targets = np.full((len(rows), self.width), np.nan, np.float32)
        for head, columns in self:
            for index, row in enumerate(rows):
                # Resources are learnt given aid, so a post with no aid says nothing about them.
                moot = head == RESOURCES and AID in self.heads and row.get("aid") == "none"
                if row.get(head.name) is not None and not moot:
                    targets[index, columns] = head.encode(row[head.name])
        return targets


# The commonest class comes first, because it wins a tie.
INTENTION = Head(
    "intention", "single", ("inform", "influence", "emotional", "stylish", "engage", "clarify")
)
DIRECTION = Head("direction", "single", ("third_party", "audience", "self", "addressee"))
SENTIMENT = Head("sentiment", "single", ("neutral", "positive", "negative"))
AID = Head("aid", "aid", ("need", "availability"))
RESOURCES = Head(
    "resources",
    "multi",
    (
        *("water", "food", "shelter", "medical", "rescue"),
        *("clothing", "power", "transport", "volunteers", "other"),
    ),
)
URGENT = Head("urgent", "flag", ("urgent",))
STANDARD = Schema((INTENTION, DIRECTION, SENTIMENT, AID, RESOURCES, URGENT))
