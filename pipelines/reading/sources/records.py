"""What every kind of file is cut into."""

from collections.abc import Sequence

import msgspec

from ..post import Unreadable


class Records(msgspec.Struct):
    """Consecutive payloads of a file, or one stretch that could not be made into any.

    `lines` says where each starts, and `numbers` names one that has no id: its line in a file of
    lines, otherwise its position among the rows or elements.
    """

    values: list[bytes]
    lines: Sequence[int]
    numbers: Sequence[int]
    fault: Unreadable | None = None
    unit: str = "line"

    def place(self, name: str, index: int) -> str:
        return f"{name}, {self.unit} {self.lines[index]}"


def faulty(line: int, fault: Unreadable, unit: str = "line") -> Records:
    return Records([], [line], [], fault, unit)
