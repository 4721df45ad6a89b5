"""Events from Bluesky's Jetstream."""

import msgspec

from ..dates import rfc3339
from ..post import Entry, Post, Skipped, Unreadable

_POSTS = "app.bsky.feed.post"


class Commit(msgspec.Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    # Other collections give these names other types, so only a post's record is decoded.
    record: msgspec.Raw = msgspec.Raw(b"{}")


class Event(msgspec.Struct, gc=False):
    did: str
    kind: str
    time_us: int | None = None
    commit: Commit | None = None


class Record(msgspec.Struct, rename="camel", gc=False):
    text: object = None
    created_at: object = None


_decode_event = msgspec.json.Decoder(Event).decode
_decode_record = msgspec.json.Decoder(Record).decode


def read_event(value: bytes | msgspec.Raw) -> Entry | None:
    event = _decode_event(value)
    commit = event.commit
    if commit is None:
        return Skipped() if event.kind in ("identity", "account", "sync") else None
    if commit.collection != _POSTS:
        return Skipped()
    uri = f"at://{event.did}/{_POSTS}/{commit.rkey}"
    if commit.operation == "delete":
        return Skipped(uri)
    record = _decode_record(commit.record)
    if not isinstance(record.text, str):
        return Unreadable("no_text", "the Bluesky post has no text")
    created_at = rfc3339(record.created_at) or rfc3339(event.time_us)
    link = f"https://bsky.app/profile/{event.did}/post/{commit.rkey}"
    return Post(uri, record.text, created_at, link)
