"""Flat JSON: any object with its text in a field."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Annotated, Any

import msgspec

from ..dates import rfc3339, rfc3339_column
from ..limits import MAX_TEXT_CHARS
from ..names import candidates, lookup
from ..post import Post

_TYPES: dict[str, Any] = {
    "text": Annotated[str, msgspec.Meta(max_length=MAX_TEXT_CHARS)],
    "id": str | int,
    "created_at": str | int | float,
    "url": str,
}
_MAX_NAMES = 200
# msgspec takes no quote, backslash or control character in the name of a struct's field.
STRUCT_NAME = re.compile(r'[^"\\\x00-\x1f]{1,200}')


def post_id(value: Any) -> str:
    """An id as a string, or "" for one that is missing or was rounded on its way here."""
    if type(value) is float and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value) if type(value) in (str, int) else ""


def read_flat(record: dict[str, Any], text_field: str | None) -> Post | None:
    """The post in a decoded object, if it has text."""
    found: dict[str, Any] = {}
    for role, names in candidates(record, text_field).items():
        values = [record[name] for name in names if record[name] not in (None, {}, [])]
        if role == "text":
            values = [value for value in values if type(value) is str]
        found[role] = next(filter(lambda value: value != "", values), values[0] if values else None)
    text, url = found["text"], found["url"]
    if text is None and text_field is not None:
        text = lookup(record, text_field)
    if type(text) is not str:
        return None
    link = url if type(url) is str and url else None
    return Post(post_id(found["id"]), text, rfc3339(found["created_at"]), link)


class Layout:
    """A typed decoder for objects with no fields but `names`: `read_flat`, ten times as fast.

    It refuses any record for which the two could differ, so that a post never depends on which
    records came before it.
    """

    def __init__(self, names: frozenset[str], text_field: str | None) -> None:
        self.names = names
        fields: list[Any] = []
        rename: dict[str, str] = {}
        for role, holders in candidates(sorted(names), text_field).items():
            if len(holders) > 1:
                # Were the best field absent or empty, the next one would count.
                filled = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_TEXT_CHARS)]
                fields.append((role, filled if role in ("text", "url") else filled | int))
            elif holders:
                kind = _TYPES[role]
                fields.append((role, kind) if role == "text" else (role, kind | None, None))
            if holders:
                rename[role] = holders[0]
        absent = dict.fromkeys(_TYPES.keys() - rename.keys())
        for position, name in enumerate(names.difference(rename.values())):
            fields.append((f"other{position}", msgspec.Raw, None))
            rename[f"other{position}"] = name
        shape = msgspec.defstruct(
            "Flat",
            fields,
            namespace=absent,
            rename=rename,
            kw_only=True,
            forbid_unknown_fields=True,
            gc=False,
        )
        self.decode: Callable[[Any], Any] = msgspec.json.Decoder(shape).decode


@lru_cache(maxsize=32)
def layout_of(names: frozenset[str], text_field: str | None) -> Layout | None:
    return Layout(names, text_field) if candidates(names, text_field)["text"] else None


def fit_layout(
    options: Iterable[frozenset[str]], value: bytes, text_field: str | None
) -> Layout | None:
    """The layout for the first set of names that decodes `value`."""
    for names in options:
        if len(names) > _MAX_NAMES or not all(map(STRUCT_NAME.fullmatch, names)):
            continue
        try:
            if layout := layout_of(names, text_field):
                layout.decode(value)
                return layout
        except (msgspec.MsgspecError, ValueError, RecursionError):
            continue
    return None


def flat_posts(records: list[Any], start: int, fallback_id: Callable[[int], str]) -> list[Post]:
    """Posts for what layouts decoded from the values at `start` and after."""
    dates = rfc3339_column([record.created_at for record in records])
    return [
        Post(
            fallback_id(index) if (given := record.id) is None or given == "" else f"{given}",
            record.text,
            date,
            record.url or None,
        )
        for index, record, date in zip(
            range(start, start + len(records)), records, dates, strict=True
        )
    ]
