"""A labelled post, as the worker sends it and as the board keeps it."""

import re
from typing import Annotated, Literal

import msgspec

from ...models.errors import InputError
from .times import event_time

Aid = Literal["none", "need", "availability", "both"]
Score = Annotated[float, msgspec.Meta(ge=0, le=1)]
_WEB_LINK = re.compile(r"https?://[^\s\x00-\x1f]{1,2000}", re.IGNORECASE)


class Record(msgspec.Struct, gc=False):
    """An output record or a deletion. A user's own model may lack any of the labels."""

    id: str | int
    text: str | None = None
    deleted: bool = False
    created_at: str | None = None
    url: str | None = None
    aid: Aid = "none"
    need_score: Score = 0.5
    availability_score: Score = 0.5
    resources: tuple[str, ...] = ()
    urgent: bool = False
    urgent_score: Score = 0.0
    intention: str | None = None
    direction: str | None = None
    sentiment: str | None = None


class Report(msgspec.Struct, gc=False, array_like=True):
    id: str
    text: str
    written: float
    received: float
    url: str | None
    aid: Aid
    need_score: float
    availability_score: float
    resources: tuple[str, ...]
    urgent: bool
    urgent_score: float
    intention: str | None
    direction: str | None
    sentiment: str | None
    case: str = ""
    # Names it in its case, its row and its feedback: the id, unless another text has that too.
    key: str = ""

    @classmethod
    def of(cls, record: Record, now: float) -> "Report":
        return cls(
            str(record.id),
            record.text or "",
            event_time(record.created_at, now),
            now,
            web_link(record.url),
            record.aid,
            record.need_score,
            record.availability_score,
            record.resources,
            record.urgent,
            record.urgent_score,
            record.intention,
            record.direction,
            record.sentiment,
        )


_decoder = msgspec.json.Decoder(Record)


def read_record(value: bytes | None) -> Record:
    try:
        record = _decoder.decode(value or b"")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"not an output record: {error}") from error
    if record.text is None and not record.deleted:
        raise InputError("not an output record: it has no text")
    return record


def web_link(url: str | None) -> str | None:
    """A post's author may have chosen its link, so only http and https pass."""
    return url if url and _WEB_LINK.fullmatch(url) else None
