"""Which field of a record, or column of a table, holds the text, the id, the date and the link."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

# For each field of a post, the names that it goes by, best first.
USUAL_NAMES = {
    "text": (
        *("full_text", "text", "tweet_text", "post_text", "message_text", "raw_content"),
        *("tweet", "content", "message", "body", "post", "msg", "sms", "comment", "sentence"),
        *("texto", "mensaje", "mensagem", "texte", "текст"),
    ),
    "id": ("id_str", "id", "tweet_id", "post_id", "status_id", "message_id", "_id"),
    "created_at": (
        *("created_at", "timestamp", "timestamp_ms", "created", "created_utc", "posted_at"),
        *("published_at", "datetime", "date", "time", "ts", "fecha"),
    ),
    "url": ("url", "permalink", "tweet_url", "post_url", "link"),
}


def field_name(name: str) -> str:
    """The lower-case, trimmed name under which a labelled row holds a field."""
    return unicodedata.normalize("NFKC", name).strip().lower()


def loose(name: str) -> str:
    """The same for `created_at`, `createdAt` and `Created At`."""
    return re.sub(r"(?<=.)[\s_-]+", "", field_name(name))


def candidates(names: Iterable[str], text_field: str | None) -> dict[str, list[str]]:
    """For each field of a post, those of `names` that may hold it, best first."""
    names = tuple(names)
    # Only ordinary names are remembered, so that odd records cannot fill memory.
    find = _candidates if sum(map(len, names)) < 2000 else _candidates.__wrapped__
    return find(names, text_field)


def lookup(record: Any, path: str, missing: Any = None) -> Any:
    """The value under a name, or else down a dotted path such as `user.urls.0`."""
    if path in record:
        return record[path]
    for step in path.split("."):
        if type(record) is dict and step in record:
            record = record[step]
        elif type(record) is list and step.isdecimal() and int(step) < len(record):
            record = record[int(step)]
        else:
            return missing
    return record


def listing(names: Iterable[str]) -> str:
    """Names for a message: quoted, on one line and of bounded length."""
    names = list(names)
    shown = ", ".join(repr(name[:30]) for name in names[:12])
    return (shown or "none") + (", …" if len(names) > 12 else "")


_RANKS = {
    loose(name): (role, rank)
    for role, usual in USUAL_NAMES.items()
    for rank, name in enumerate(usual)
}


@lru_cache(maxsize=256)
def _candidates(names: tuple[str, ...], text_field: str | None) -> dict[str, list[str]]:
    ranks = _RANKS
    if text_field is not None:
        ranks = {name: rank for name, rank in ranks.items() if rank[0] != "text"}
        ranks[loose(text_field)] = ("text", 0)
    # Among spellings of one name, the one asked for wins, and then the lower-case one.
    ranked = sorted(
        (rank, name != text_field, name.swapcase(), name)
        for name in names
        if (rank := ranks.get(loose(name)))
    )
    return {role: [name for rank, *_, name in ranked if rank[0] == role] for role in USUAL_NAMES}
