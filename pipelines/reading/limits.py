"""How large an input may be, and the refusals past that."""

from typing import Any

from .post import Unreadable

# Four times the longest post on X.
MAX_TEXT_CHARS = 100_000
# One Kafka value, line, table row or element of a file's array. A page of 500 tweets is 2 to 4 MB.
MAX_RECORD_BYTES = 8 * 2**20
MAX_RECORD_ITEMS = 50_000
# Retweets repeat their original, so a page can hold more text than bytes.
MAX_RECORD_CHARS = 16_000_000
# Of the arrays and envelopes around a post, and of a field that is kept.
MAX_DEPTH = 64
# A workbook cannot be streamed, so this bounds its size once unzipped.
MAX_WORKBOOK_BYTES = 256 * 2**20
MAX_SHEET_CELLS = 30_000_000


def too_long(chars: int) -> Unreadable:
    return Unreadable(
        "too_long", f"the text has {chars:,} characters; the limit is {MAX_TEXT_CHARS:,}"
    )


def too_large() -> Unreadable:
    return Unreadable("too_large", f"the record is over the limit of {MAX_RECORD_BYTES >> 20} MiB")


def too_many() -> Unreadable:
    return Unreadable("too_large", f"the record is over the limit of {MAX_RECORD_ITEMS:,} items")


def too_much_text() -> Unreadable:
    return Unreadable(
        "too_large", f"the record's posts are over the limit of {MAX_RECORD_CHARS:,} characters"
    )


def too_deep() -> Unreadable:
    return Unreadable("too_deep", f"the JSON is nested past the limit of {MAX_DEPTH} levels")


def check_depth(value: Any, depth: int = 0) -> None:
    """Refuses decoded JSON that would overflow the stack of whoever encodes it again."""
    if depth > MAX_DEPTH:
        raise too_deep()
    for inner in value.values() if type(value) is dict else value:
        if type(inner) in (dict, list):
            check_depth(inner, depth + 1)
