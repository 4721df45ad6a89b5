"""What a payload can hold."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from ...models.errors import InputError

Reason = Literal["encoding", "malformed", "no_text", "too_large", "too_long", "too_deep"]


class Post(msgspec.Struct, omit_defaults=True, gc=False):
    """The fields that open an output record. `created_at` is RFC 3339."""

    id: str
    text: str
    created_at: str | None
    url: str | None = None


class Skipped(msgspec.Struct, frozen=True):
    """A valid message that is no post, such as a like or a rate-limit notice."""

    # The post that it withdraws, if it is a deletion.
    deleted_id: str | None = None


class Unreadable(InputError):
    """A record that gives no post. `reason` is one of a few codes, fit for a metric label."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason: Reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


Entry = Post | Skipped | Unreadable


class Batch(msgspec.Struct):
    """What some values held. Each gives at least one post, skip or dead entry.

    `origins` and `kept` run beside `posts`. An origin, like the number in a skipped or dead
    entry, is the index of a value. No value is dead twice, but a page may give posts and be dead.
    """

    posts: list[Post]
    origins: Sequence[int]
    kept: list[dict[str, Any]] | None
    skipped: list[tuple[int, Skipped]]
    dead: list[tuple[int, Unreadable]]
