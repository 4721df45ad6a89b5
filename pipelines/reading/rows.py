"""Labelled rows, for training and evaluation."""

import unicodedata
from collections.abc import Iterator
from typing import Any

import msgspec

from ...models.errors import InputError
from .files import read_batches
from .names import field_name
from .post import Post
from .sources.opening import Source, source_name


class Row(msgspec.Struct):
    """A text, the fields beside it, and where it stands, as in "posts.csv, line 7".

    Fields go by their lower-case, trimmed names. A table's cells are trimmed strings, JSON values
    keep their types, and an empty cell is None. `id` is always there, as it is for any post, and
    `created_at` and `url` are where the row gives them.
    """

    text: str
    fields: dict[str, Any]
    place: str


def read_rows(path: Source, text_field: str | None = None) -> Iterator[Row]:
    """The rows of any file that `read_posts` takes, but for those with a blank text.

    Raises `InputError` at the first record that cannot be read: a model trained or scored on
    part of a file would pass for one of the whole.
    """
    name = source_name(path)
    blank = filled = 0
    for records, batch in read_batches(path, (), text_field, keep_all=True):
        if batch.dead:
            raise batch.dead[0][1]
        for post, origin, kept in zip(batch.posts, batch.origins, batch.kept or (), strict=True):
            if post.text.strip():
                filled += 1
                yield Row(post.text, _fields(post, kept), records.place(name, origin))
            else:
                blank += 1
    if blank and not filled:
        raise InputError(f"every text in {name} is blank; name the right one with --text-field")


def _fields(post: Post, kept: dict[str, Any]) -> dict[str, Any]:
    fields = {field_name(name): _tidy(value) for name, value in kept.items()}
    own = {"id": post.id, "created_at": post.created_at, "url": post.url}
    return fields | {name: value for name, value in own.items() if value is not None}


def _tidy(value: Any) -> Any:
    if type(value) is str:
        return unicodedata.normalize("NFKC", value.strip()) or None
    return [_tidy(item) for item in value] if type(value) is list else value
