"""Mastodon's statuses and the events of its streaming API."""

import html
import re
from typing import Any

import msgspec

from ..dates import rfc3339
from ..post import Post, Skipped
from .flat import post_id

_POST_EVENTS = ("update", "status.update")
_OTHER_EVENTS = (
    *("notification", "notifications_merged", "filters_changed", "announcement"),
    *("announcement.reaction", "announcement.delete", "encrypted_message"),
)
_EVENT_NAMES = "|".join(map(re.escape, (*_POST_EVENTS, *_OTHER_EVENTS, "delete", "conversation")))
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
    if event in _OTHER_EVENTS or (event == "conversation" and payload):
        return Skipped()
    if event == "delete" and (deleted := post_id(payload)):
        return Skipped(deleted)
    if event in _POST_EVENTS and type(payload) in (str, dict):
        return payload.encode() if isinstance(payload, str) else msgspec.json.encode(payload)
    return None


def open_server_sent(text: str) -> bytes | Skipped | None:
    """The same for a frame, or one line of a frame, of the HTTP stream."""
    if text.startswith('data: {"'):
        return text[6:].encode()
    if frame := _SERVER_SENT.fullmatch(text):
        return open_envelope({"event": frame[1], "payload": frame[2]}) or Skipped()
    return Skipped() if text == ":thump" else None
