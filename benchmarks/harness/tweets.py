"""Real tweets that no model here was trained on, and the payloads that carry them."""

import random
from collections.abc import Callable, Iterator
from itertools import cycle, islice, zip_longest
from pathlib import Path

from msgspec.json import encode
from tocsin.pipelines.training.corpus import Corpus

UNSEEN_FILES = ("fire2017", "sanders")
FIRST_ID = 1_900_000_000_000_000_000
_ID_MARK = "98765432109876543210"

Payload = Callable[[str], dict]


def unseen_tweets(data: Path) -> list[str]:
    """Distinct texts. Disaster and brand tweets alternate while both last: a short run is even."""
    corpus = Corpus.load(data)
    groups = [sorted({row["text"] for row in corpus.other(name)}) for name in UNSEEN_FILES]
    for group in groups:
        random.Random(0).shuffle(group)
    return list(dict.fromkeys(text for pair in zip_longest(*groups) for text in pair if text))


def records(texts: list[str], payload: Payload, count: int) -> Iterator[tuple[bytes, bytes]]:
    """Keys and JSON values. The texts repeat in order; each record has an id of its own."""
    templates = [encode(payload(text)).split(_ID_MARK.encode()) for text in texts[:count]]
    for number, template in enumerate(islice(cycle(templates), count), FIRST_ID):
        key = b"%d" % number
        yield key, key.join(template)


def flat(text: str) -> dict:
    return {"id": _ID_MARK, "text": text, "created_at": "2027-01-02T10:00:00Z"}


def twitter(text: str) -> dict:
    """A retweet as Twitter's v1.1 API sends it, about 5 kB."""
    original = _status(FIRST_ID - 1, text, "valley_news")
    retweet = _status(int(_ID_MARK), f"RT @valley_news: {text}"[:140], "river_watch")
    return retweet | {"retweeted_status": original}


def _status(number: int, text: str, handle: str) -> dict:
    link = {"url": "https://t.co/a1B2c3D4e5", "expanded_url": f"https://example.org/{handle}/news"}
    mention = {"screen_name": handle, "name": handle, "id": 12, "id_str": "12", "indices": [3, 15]}
    replies = ("status_id", "status_id_str", "user_id", "user_id_str", "screen_name")
    return {
        "created_at": "Sat Jan 02 10:00:00 +0000 2027",
        "id": number,
        "id_str": str(number),
        "text": text,
        "source": '<a href="https://example.org/download/android" rel="nofollow">Android</a>',
        **dict.fromkeys(f"in_reply_to_{name}" for name in replies),
        "user": _user(handle),
        **dict.fromkeys(("geo", "coordinates", "place", "contributors")),
        **dict.fromkeys(("quote_count", "reply_count", "retweet_count", "favorite_count"), 17),
        "entities": {
            "hashtags": [{"text": "news", "indices": [20, 25]}],
            "urls": [link | {"display_url": "example.org/news", "indices": [90, 113]}],
            "user_mentions": [mention],
            "symbols": [],
        },
        **dict.fromkeys(("truncated", "is_quote_status", "favorited", "retweeted"), False),
        "filter_level": "low",
        "lang": "en",
    }


def _user(handle: str) -> dict:
    counts = ("followers", "friends", "listed", "favourites", "statuses")
    colours = ("background", "link", "sidebar_border", "sidebar_fill", "text")
    images = ("image_url", "image_url_https", "background_image_url", "background_image_url_https")
    flags = ("protected", "verified", "geo_enabled", "contributors_enabled", "is_translator")
    image = f"https://images.example.org/profile_images/{FIRST_ID}/{handle}_normal.jpg"
    return {
        "id": 2_244_994_945,
        "id_str": "2244994945",
        "name": handle.title(),
        "screen_name": handle,
        "location": "The valley",
        "url": f"https://example.org/{handle}",
        "description": "Local news, weather, roads and rivers, every day of the year. " * 2,
        "created_at": "Sat Dec 14 04:35:55 +0000 2013",
        **{f"{name}_count": 1_234 for name in counts},
        **{f"profile_{name}_color": "C0DEED" for name in colours},
        **{f"profile_{name}": image for name in (*images, "banner_url")},
        **dict.fromkeys((*flags, "default_profile", "default_profile_image"), False),
        **dict.fromkeys(("utc_offset", "time_zone", "following", "follow_request_sent")),
    }
