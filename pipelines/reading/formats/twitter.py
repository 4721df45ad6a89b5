"""Tweets from the v1.1 and v2 APIs, from X's archive and from Activity Streams."""

from collections.abc import Mapping
from typing import Any

import msgspec

from ..dates import rfc3339
from ..names import lookup
from ..post import Post, Skipped
from .flat import post_id

# A record with any of these is a tweet, and so its text is escaped.
TWEET_SIGNS = frozenset(
    {
        *("id_str", "extended_tweet", "retweeted_status", "note_tweet"),
        *("referenced_tweets", "edit_history_tweet_ids", "public_metrics"),
    }
)
_NOTICES = frozenset(
    {
        *("delete", "limit", "scrub_geo", "status_withheld", "user_withheld", "disconnect"),
        *("warning", "friends", "friends_str", "control", "info", "like", "favorite_events"),
        *("withheld", "drop", "undrop", "tweet_edit", "user_delete", "user_undelete"),
        *("user_protect", "user_unprotect", "user_suspend", "user_unsuspend"),
        "user_profile_modification",
    }
)
# What stands beside a notice or a page's items. Any other field could hold a plea.
_TRIMMINGS = frozenset(
    {
        *("meta", "errors", "includes", "matching_rules", "search_metadata", "__twarc"),
        *("for_user_id", "timestamp_ms", "next", "cursor", "count", "total", "requestParameters"),
    }
)
_USER_EVENT = frozenset({"event", "source", "target", "target_object", "created_at"})
_COMPLIANCE = frozenset({"id", "action", "created_at", "redacted_at", "reason"})


class User(msgspec.Struct, gc=False):
    screen_name: str | None = None
    username: str | None = None


class LongText(msgspec.Struct, gc=False):
    full_text: str | None = None
    text: str | None = None


class Tweet(msgspec.Struct, gc=False):
    """The fields that we use, of either version. The decoder skips the rest unparsed."""

    id: str | int | float | None = None
    id_str: str | int | None = None
    text: str | None = None
    full_text: str | None = None
    created_at: str | int | float | None = None
    url: str | None = None
    extended_tweet: LongText | str | None = None
    note_tweet: LongText | str | None = None
    user: User | str | int | None = None
    author: User | str | int | None = None
    retweeted_status: "Tweet | str | bool | None" = None
    referenced_tweets: "list[Reference] | str | None" = None
    edit_history_tweet_ids: msgspec.Raw = msgspec.Raw()
    public_metrics: msgspec.Raw = msgspec.Raw()

    def has_signs(self) -> bool:
        return bool(
            self.id_str
            or self.extended_tweet
            or self.retweeted_status
            or self.note_tweet
            or self.referenced_tweets
            or self.edit_history_tweet_ids
            or self.public_metrics
        )

    def whole_text(self) -> str | None:
        for long in (self.note_tweet, self.extended_tweet):
            if type(long) is LongText and (text := long.full_text or long.text):
                return text
        return self.full_text if self.text is None else self.full_text or self.text

    def handle(self) -> str | None:
        user = self.user or self.author
        return user.screen_name or user.username if type(user) is User else None


class Reference(Tweet, gc=False):
    """In a flattened tweet this holds the whole of the tweet referred to, otherwise its id."""

    type: str | None = None


class Includes(msgspec.Struct, gc=False):
    tweets: list[msgspec.Raw] = []


class ActivityText(msgspec.Struct, gc=False):
    body: str | None = None


class Activity(msgspec.Struct, rename={"posted_time": "postedTime"}, gc=False):
    id: str = ""
    verb: str | None = None
    body: str | None = None
    link: str | None = None
    posted_time: str | None = None
    long_object: ActivityText | None = None
    object: "Activity | None" = None

    def whole_text(self) -> str | None:
        return (self.long_object and self.long_object.body) or self.body


_decode_tweet = msgspec.json.Decoder(Tweet).decode
_decode_includes = msgspec.json.Decoder(Includes).decode
_decode_activity = msgspec.json.Decoder(Activity).decode


def included_tweets(includes: msgspec.Raw) -> dict[str, Tweet]:
    """The originals that come with a v2 page, by id. A bad one only leaves its retweets short."""
    tweets: dict[str, Tweet] = {}
    try:
        items = _decode_includes(includes).tweets
    except (msgspec.DecodeError, UnicodeError):
        return tweets
    for item in items:
        try:
            tweet = _decode_tweet(item)
        except (msgspec.DecodeError, UnicodeError):
            continue
        tweets[post_id(tweet.id)] = tweet
    return tweets


def read_tweet(tweet: Tweet, included: Mapping[str, Tweet]) -> Post | None:
    text = tweet.whole_text()
    original = tweet.retweeted_status
    if isinstance(tweet.referenced_tweets, list):
        for reference in tweet.referenced_tweets:
            if reference.type == "retweeted":
                original = included.get(post_id(reference.id), reference)
    if isinstance(original, Tweet):
        text = _retweet_text(text, original.whole_text(), original.handle())
    if text is None:
        return None
    tweet_id = post_id(tweet.id_str or tweet.id)
    url = tweet.url or None
    if url is None and tweet_id.isdecimal():
        handle = tweet.handle()
        url = (
            f"https://x.com/{handle if handle and handle.isidentifier() else 'i'}/status/{tweet_id}"
        )
    return Post(tweet_id, _unescape(text), rfc3339(tweet.created_at), url)


def read_activity(value: bytes | msgspec.Raw) -> Post | Skipped | None:
    activity = _decode_activity(value)
    target = activity.object
    if activity.verb == "delete" and target:
        return Skipped(target.id.rpartition(":")[2] or None)
    if not activity.id.startswith("tag:") and activity.posted_time is None:
        return None
    if activity.verb not in ("post", "share"):
        return Skipped()
    text = activity.whole_text()
    if activity.verb == "share" and target:
        text = _retweet_text(text, target.whole_text(), None)
    if text is None:
        return None
    tweet_id = activity.id.rpartition(":")[2]
    return Post(tweet_id, _unescape(text), rfc3339(activity.posted_time), activity.link)


def read_notice(record: dict[str, Any]) -> Skipped | None:
    """A message of Twitter's streams or compliance jobs that is no tweet."""
    for path in ("delete.status.id_str", "delete.status.id", "delete.tweet.id"):
        if deleted := post_id(lookup(record, path)):
            return Skipped(deleted)
    if record.get("action") == "delete" and "id" in record:
        return Skipped(post_id(record["id"]) or None)
    names = unknown_fields(record)
    is_notice = (
        all(name in _NOTICES and type(record[name]) in (dict, list) for name in names)
        if names
        else "errors" in record or lookup(record, "meta.result_count") == 0
    )
    scrubs = record.get("action") == "scrub_geo" and names <= _COMPLIANCE
    is_event = {"event", "source", "target"} <= names <= _USER_EVENT
    return Skipped() if is_notice or scrubs or is_event else None


def unknown_fields(record: dict[str, Any]) -> set[str]:
    return record.keys() - _TRIMMINGS


def _retweet_text(cut: str | None, original: str | None, handle: str | None) -> str | None:
    """A retweet's own text stops at 140 characters, so only its `RT @name: ` is of use."""
    if not original:
        return cut
    if cut and cut.startswith("RT @") and ": " in cut:
        return f"{cut.partition(': ')[0]}: {original}"
    return f"RT @{handle}: {original}" if handle else original


def _unescape(text: str) -> str:
    # Twitter escapes these three alone; `html.unescape` would also rewrite `?a=1&copy=2`.
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
