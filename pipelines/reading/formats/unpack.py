"""From one value, of any shape, to the posts, skips and faults in it."""

import codecs
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Raw

from .. import limits
from ..names import candidates, listing
from ..post import Entry, Post, Skipped, Unreadable
from . import bluesky, mastodon, twitter
from .flat import read_flat

Json = bytes | Raw
# An entry, and the JSON object that it was read from.
Found = tuple[Entry, Json | None]

_CONTAINERS = ("data", "statuses", "results", "tweets", "posts", "messages", "items", "tweet")
_SIGNS = twitter.TWEET_SIGNS | {"spoiler_text", "reblog"}
# These count only in a record that has no `text`.
_WEAK_SIGNS = frozenset({*_CONTAINERS, "did", "verb", "account"})
# An API's word on how a request went, as in {"message": "ok", "data": [...]}.
_NO_NEWS = ("", "ok", "success")
# What a cut or damaged document starts with, and "[URGENT] need water" does not.
_JSON_START = re.compile(
    rb"""[\[\s]*+(\{\s*+(["'}]|$)|$)|\[\s*+"[^"]*+("\s*+(,|$)|$)|\[[\d\s.-]++,[\d\s,.-]*+$"""
)
_SURROGATE = re.compile("[\ud800-\udfff]")


class Message(twitter.Tweet, gc=False):
    """A tweet, which is the largest payload and so is scanned once, or the signs of another."""

    did: Raw = Raw()
    verb: Raw = Raw()
    account: Raw = Raw()
    spoiler_text: Raw = Raw()
    reblog: Raw = Raw()
    includes: Raw = Raw()
    data: Raw = Raw()
    statuses: Raw = Raw()
    results: Raw = Raw()
    tweets: Raw = Raw()
    posts: Raw = Raw()
    messages: Raw = Raw()
    items: Raw = Raw()
    tweet: Raw = Raw()


_decode_message = msgspec.json.Decoder(Message).decode
_decode_any = msgspec.json.Decoder(float_hook=float).decode
_decode_fields = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_items = msgspec.json.Decoder(list[Raw]).decode


def only_flat(names: frozenset[str], text_field: str | None) -> bool:
    """Whether every object with text and no fields but these is read as flat JSON."""
    if not names.isdisjoint(_SIGNS):
        return False
    holders = candidates(names, text_field)["text"][:1]
    # A layout takes only a string as its text, which is no container whatever its name.
    return holders == ["text"] or names.difference(holders).isdisjoint(_WEAK_SIGNS)


class Unpacker:
    """Reads any value, one at a time. `flat_names` are the fields of the last, if it was flat."""

    def __init__(self, text_field: str | None) -> None:
        self._text_field = text_field
        # Naming the field that a platform uses anyway must not cut its long posts short.
        self._field_first = text_field not in (None, "text", "full_text", "content", "body")
        self.flat_names: frozenset[str] | None = None

    def unpack(self, value: bytes | None) -> list[Found]:
        """At least one entry. Never raises."""
        self.flat_names = None
        if value is None:
            return [(Skipped(), None)]
        if len(value) > limits.MAX_RECORD_BYTES:
            return [(limits.too_large(), None)]
        try:
            return self._value(value, 0) or [(Skipped(), None)]
        except Unreadable as error:
            return [(error.with_traceback(None), None)]
        except RecursionError:
            return [(limits.too_deep(), None)]

    def _value(self, value: bytes, depth: int) -> list[Found]:
        value = value.removeprefix(codecs.BOM_UTF8).strip()
        if not value or value == b"null":
            return []
        if value[0] not in b'{["':
            return self._plain(value, depth)
        try:
            return self._document(value, depth)
        except Unreadable:
            raise
        except (msgspec.DecodeError, ValueError):
            pass
        try:
            return self._document(_mended(_text(value)), depth)
        except Unreadable:
            raise
        except (msgspec.DecodeError, ValueError) as error:
            if _JSON_START.match(value):
                raise _malformed(error) from None
        return self._plain(value, depth)

    def _document(self, value: bytes, depth: int) -> list[Found]:
        if value[0] == ord("{"):
            return self._object(value, depth, {})
        return _bounded(self._json(value, depth, {}))

    def _plain(self, value: bytes, depth: int) -> list[Found]:
        text = _text(value)
        if text[0] < "\t":
            raise Unreadable("encoding", "the record is binary, not JSON or text")
        if text.startswith(("event:", "data:", ":")) and (inner := mastodon.open_server_sent(text)):
            return self._opened(inner, depth)
        return [(Post("", text, None), None)]

    def _opened(self, inner: bytes | Skipped, depth: int) -> list[Found]:
        if depth > limits.MAX_DEPTH:
            raise limits.too_deep()
        return [(inner, None)] if isinstance(inner, Skipped) else self._value(inner, depth + 1)

    def _json(
        self, value: Json, depth: int, included: Mapping[str, twitter.Tweet], in_data: bool = False
    ) -> Iterator[Found]:
        if depth > limits.MAX_DEPTH:
            raise limits.too_deep()
        opening = memoryview(value)[0]
        if opening == ord("{"):
            yield from self._object(value, depth, included, in_data)
        elif opening == ord("["):
            items = _decode_items(value)
            if len(items) > limits.MAX_RECORD_ITEMS:
                raise limits.too_many()
            for item in items:
                try:
                    yield from self._json(item, depth + 1, included, in_data)
                except (msgspec.DecodeError, UnicodeError) as error:
                    yield _malformed(error), None
            if not items:
                yield Skipped(), None
        elif opening == ord('"'):
            text = msgspec.json.decode(value, type=str)
            if text.startswith('{"'):  # JSON that its producer serialised twice
                try:
                    yield from self._opened(text.encode(), depth)
                except Unreadable as error:
                    yield error, None
            else:
                yield Post("", text, None), None
        else:
            yield Unreadable("no_text", "an item is neither an object nor a string"), None

    def _object(
        self, value: Json, depth: int, included: Mapping[str, twitter.Tweet], in_data: bool = False
    ) -> list[Found]:
        if self._field_first and (found := self._flat(self._record(value), value, depth)):
            return found
        inside: list[Found] = []
        try:
            message = _decode_message(value)
            if entry := _platform_entry(message, value, included, in_data):
                return [(entry, value)]
        except (msgspec.DecodeError, UnicodeError):
            pass  # It uses one of a platform's names for something else, or fails again below.
        else:
            if message.text is None:
                inside = _bounded(self._contents(message, depth))
        # Bare strings beside a text are its tags or the like, and no posts of their own.
        if any(type(entry) is Post and source is not None for entry, source in inside):
            return inside + self._beside(value)
        record = self._record(value)
        if found := self._flat(record, value, depth):
            return found
        if inner := mastodon.open_envelope(record):
            return self._opened(inner, depth)
        if not inside:
            return [(twitter.read_notice(record) or self._no_text(record), None)]
        empty = all(entry == Skipped() for entry, _ in inside)
        if empty and twitter.unknown_fields(record).difference(_CONTAINERS):
            return [(self._no_text(record), None)]
        return inside

    def _beside(self, value: Json) -> list[Found]:
        """A wrapper's own text, which may be the plea, with only a note or a reply inside."""
        fields = _decode_fields(value)
        texts = candidates(fields, self._text_field)["text"]
        # Most wrappers have none, and are not decoded a second time.
        if not any(memoryview(fields[name])[0] == ord('"') for name in texts):
            return []
        post = read_flat(self._record(value), self._text_field)
        return [(post, value)] if post and post.text.lower() not in _NO_NEWS else []

    def _contents(self, message: Message, depth: int) -> Iterator[Found]:
        included = twitter.included_tweets(message.includes) if message.includes else {}
        for name in _CONTAINERS:
            if (inner := getattr(message, name)) and memoryview(inner)[0] in b"{[":
                yield from self._json(inner, depth + 1, included, in_data=name == "data")

    def _record(self, value: Json) -> dict[str, Any]:
        try:
            return _decode_any(value)
        except (msgspec.DecodeError, UnicodeError):
            # Bad bytes outside the text cost no post, here as in a layout, which skips them.
            fields = _decode_fields(value)
        texts = candidates(fields, self._text_field)["text"][:1]
        record = {name: _decode_any(fields[name]) for name in texts}
        for name, field in fields.items():
            with suppress(msgspec.DecodeError, UnicodeError):
                record[name] = _decode_any(field)
        return {name: record.get(name) for name in fields}

    def _flat(self, record: dict[str, Any], value: Json, depth: int) -> list[Found]:
        post = read_flat(record, self._text_field)
        if post and depth == 0:
            self.flat_names = frozenset(record)
        return [(post, value)] if post else []

    def _no_text(self, record: dict[str, Any]) -> Unreadable:
        if named := candidates(record, self._text_field)["text"]:
            return Unreadable("no_text", f"the field {listing(named[:1])} is not a string")
        wanted = "text field" if self._text_field is None else f"field {self._text_field!r}"
        return Unreadable(
            "no_text", f"no {wanted} among {listing(record)}; name one with --text-field"
        )


def _platform_entry(
    message: Message, value: Json, included: Mapping[str, twitter.Tweet], in_data: bool
) -> Entry | None:
    # A v2 tweet may have nothing but an id and a text, and then only its envelope tells.
    is_v2 = in_data and type(message.id) is str and message.id.isdecimal()
    if (is_v2 or message.has_signs()) and (post := twitter.read_tweet(message, included)):
        return post
    if message.spoiler_text or message.reblog:
        return mastodon.read_status(value)
    if message.text is not None:
        return None
    if message.did:
        return bluesky.read_event(value)
    if message.verb:
        return twitter.read_activity(value)
    if message.account and b'"acct"' in bytes(message.account):
        return mastodon.read_status(value)
    return None


def _bounded(entries: Iterator[Found]) -> list[Found]:
    found: list[Found] = []
    chars = 0
    for item in entries:
        found.append(item)
        chars += len(item[0].text) if isinstance(item[0], Post) else 0
        if len(found) > limits.MAX_RECORD_ITEMS:
            raise limits.too_many()
        if chars > limits.MAX_RECORD_CHARS:
            raise limits.too_much_text()
    return found


def _malformed(error: Exception) -> Unreadable:
    cause = str(error)
    if isinstance(error, json.JSONDecodeError):
        cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1} of the record"
    return Unreadable("malformed", f"the JSON is cut short or damaged: {cause}")


def _text(value: bytes) -> str:
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        raise Unreadable(
            "encoding", f"the record is not UTF-8, from byte {error.start + 1}"
        ) from None


def _mended(text: str) -> bytes:
    """Strict JSON from what lax writers emit: half an emoji, NaN, a raw line break in a string."""
    document = json.loads(text.removesuffix(","), strict=False, parse_constant=lambda _: None)
    return _SURROGATE.sub("\ufffd", json.dumps(document, ensure_ascii=False)).encode()
