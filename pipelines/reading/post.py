"""What a payload can hold."""

import msgspec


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
