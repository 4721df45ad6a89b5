"""Mastodon's statuses and the events of its streaming API."""

import html
import re
from contextlib import suppress
from typing import Any

import msgspec

from ..dates import rfc3339
from ..post import Post, Skipped
from .flat import post_id

_POST_EVENTS = ("update", "status.update")
# These may hold a status that is addressed to the account.
_CARRYING_EVENTS = ("notification", "conversation")
_OTHER_EVENTS = (
    *("notifications_merged", "filters_changed", "announcement"),
    *("announcement.reaction", "announcement.delete", "encrypted_message"),
)
_EVENT_NAMES = "|".join(
    map(re.escape, (*_POST_EVENTS, *_CARRYING_EVENTS, *_OTHER_EVENTS, "delete"))
)
_SERVER_SENT = re.compile(rf"event: ?({_EVENT_NAMES})(?:\s+data: ?(.*))?", re.DOTALL)
# Servers sanitise and re-serialise a status, so any `<` in it opens a tag.
_TAG = re.compile(r"<(/?)([a-zA-Z0-9]*+)[^<>]*+>")
_BREAKS = {"br": "\n", "/li": "\n"} | {
    f"/{name}": "\n\n" for name in ("p", "blockquote", "pre", "div", "h1", "h2", "h3", "h4")
}


class Status(msgspec.Struct, gc=False):
    id: str | int | None = None
    content: str | None = None
    spoiler_text: str | None = None
    created_at: str | int | float | None = None
    url: str | None = None
    uri: str | None = None
    reblog: "Status | None" = None


_decode_status = msgspec.json.Decoder(Status).decode


def read_status(value: bytes | msgspec.Raw) -> Post | None:
    """A boost keeps its own id and date, with the text and link of what it boosts."""
    status = _decode_status(value)
    shown = status.reblog or status
    if shown.content is None:
        return None
    body = _TAG.sub(lambda tag: _BREAKS.get(tag[1] + tag[2].lower(), ""), shown.content)
    text = "\n\n".join(filter(None, (shown.spoiler_text, html.unescape(body).strip())))
    return Post(post_id(status.id), text, rfc3339(status.created_at), shown.url or shown.uri)


def open_envelope(record: dict[str, Any]) -> bytes | Skipped | None:
    """The status inside a streaming event, a skip for any other event, or None for no event."""
    event, payload = record.get("event"), record.get("payload")
    if event in _OTHER_EVENTS and record.keys() <= {"stream", "event", "payload"}:
        return Skipped()
    if event in _CARRYING_EVENTS and (inner := _as_object(payload)) is not None:
        return _carried(inner) or Skipped()
    if event == "delete" and (deleted := post_id(payload)):
        return Skipped(deleted)
    if event in _POST_EVENTS and type(payload) in (str, dict):
        return payload.encode() if isinstance(payload, str) else msgspec.json.encode(payload)
    # The HTTP stream, read a line at a time, gives an event's data without its name.
    return _carried(record)


def _as_object(payload: Any) -> dict[str, Any] | None:
    with suppress(msgspec.DecodeError):
        inner = msgspec.json.decode(payload) if type(payload) is str else payload
        return inner if type(inner) is dict else None
    return None


def _carried(record: dict[str, Any]) -> bytes | None:
    """The status of a mention or a conversation. A like or a boost carries the account's own."""
    status = record.get("status" if record.get("type") == "mention" else "last_status")
    return msgspec.json.encode(status) if type(status) is dict else None


def open_server_sent(text: str) -> bytes | Skipped | None:
    """The same for a frame, or one line of a frame, of the HTTP stream."""
    if text.startswith('data: {"'):
        return text[6:].encode()
    if frame := _SERVER_SENT.fullmatch(text):
        # Data that cannot be opened goes on, to be found damaged.
        data = frame[2] and frame[2].encode()
        return open_envelope({"event": frame[1], "payload": frame[2]}) or data or Skipped()
    return Skipped() if text == ":thump" else None
