"""What a step leaves to be saved and published. The board's state is a table of such rows."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import msgspec

from ...models.errors import TocsinError

Outlet = Literal["cases", "matches", "reputation", "alerts", "feedback"]
Row = TypeVar("Row")

# The first byte of every row. The rest is MessagePack.
FORMAT = 1


class StateError(TocsinError):
    """The saved state is damaged, or of a format that this version does not know."""


@dataclass
class Changes:
    # None removes a row, and withdraws a message.
    rows: dict[str, bytes | None] = field(default_factory=dict)
    messages: dict[tuple[Outlet, str], bytes | None] = field(default_factory=dict)

    def save(self, key: str, value: Any) -> None:
        self.rows[key] = None if value is None else bytes([FORMAT]) + msgspec.msgpack.encode(value)

    def publish(self, outlet: Outlet, key: str, value: Any) -> None:
        self.messages[outlet, key] = None if value is None else msgspec.json.encode(value)

    def __bool__(self) -> bool:
        return bool(self.rows or self.messages)


def read_row(key: str, row: bytes, kind: type[Row]) -> Row:
    if row[:1] != bytes([FORMAT]):
        raise StateError(
            f"the board's saved row {key!r} has format {int.from_bytes(row[:1])}, and this version "
            f"reads format {FORMAT}: run the version that wrote it, or set a new --board-group"
        )
    try:
        return msgspec.msgpack.decode(row[1:], type=kind)
    except msgspec.DecodeError as error:
        raise StateError(f"the board's saved row {key!r} is damaged: {error}") from error
