import json

import msgspec
import pytest
from tocsin.pipelines.reading import limits
from tocsin.pipelines.reading.payloads import PayloadReader
from tocsin.pipelines.reading.post import Post, Skipped

BIG = 1169246717864136705
PLEA = "Six of us stuck on the roof, send a boat"
WHEN = "2027-01-02T10:00:00Z"


def read(*values, **options):
    """The batch, which must be the same before and after the reader has seen these fields."""
    encoded = [v if v is None or type(v) is bytes else json.dumps(v).encode() for v in values]
    reader = PayloadReader(**options)
    first, again = (reader.read(encoded, lambda index: f"at{index}") for _ in range(2))
    assert (first.posts, first.kept, first.skipped) == (again.posts, again.kept, again.skipped)
    assert [(i, e.reason) for i, e in first.dead] == [(i, e.reason) for i, e in again.dead]
    return again


def texts(*values, **options):
    return [post.text for post in read(*values, **options).posts]


def tweet(**fields):
    return {
        "created_at": "Sat Jan 02 10:00:00 +0000 2027",
        "id": float(BIG),
        "id_str": str(BIG),
        "text": "Six of us…",
        "user": {"id": 5, "screen_name": "roof_six"},
    } | fields


def status(**fields):
    return {
        "id": "7",
        "created_at": WHEN,
        "spoiler_text": "",
        "url": "https://example.social/@a/7",
        "content": "<p>Need water</p>",
        "reblog": None,
        "account": {"acct": "a"},
    } | fields


def commit(operation, collection="app.bsky.feed.post", **fields):
    inner = {"operation": operation, "collection": collection, "rkey": "3k", **fields}
    return {"did": "did:plc:a", "time_us": 1798884000000000, "kind": "commit", "commit": inner}


@pytest.mark.parametrize(
    "record",
    [
        {"id": str(BIG), "text": PLEA, "created_at": WHEN},
        {"ID": BIG, "Text": PLEA, "createdAt": "2027-01-02 10:00:00", "lang": "en"},
        {"tweet_id": BIG, "MESSAGE": PLEA, "timestamp": 1798884000000, "data": {"lat": 1}},
        {"id": BIG, "text": "", "body": PLEA, "Created At": 1798884000, "user": [1]},
        {"id": BIG, "tweet": PLEA, "date": WHEN, "items": ["rice"], "did": 1, "verb": "x"},
    ],
)
def test_flat_records_under_their_usual_names(record):
    assert read(record).posts == [Post(str(BIG), PLEA, WHEN)]


def test_flat_text_passes_unchanged_and_may_be_empty():
    assert texts({"text": " a &amp; <b> "}, {"text": ""}) == [" a &amp; <b> ", ""]


def test_fallback_ids_are_unique_within_an_array():
    batch = read(
        {"text": "a"}, {"id": "", "text": "b"}, [{"text": "c"}, "d"], {"id": 0, "text": "e"}
    )
    assert [post.id for post in batch.posts] == ["at0", "at1", "at2#1", "at2#2", "0"]
    assert list(batch.origins) == [0, 1, 2, 2, 3]


def test_a_date_that_makes_no_sense_costs_no_post():
    odd = ["soon", "2027-13-01T00:00:00Z", True, {"a": 1}, -5]
    batch = read(*({"text": "a", "created_at": date} for date in [WHEN, *odd]))
    assert [post.created_at for post in batch.posts] == [WHEN] + [None] * len(odd)


@pytest.mark.parametrize(
    "text",
    [
        "[URGENT] need water",
        "{help} us",
        "[12.5, 77.3] trapped",
        '"Help" she said',
        "112",
        "data: 5 hurt",
    ],
)
def test_plain_text_that_only_looks_like_json(text):
    assert read(text.encode()).posts == [Post("at0", text, None)]


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        (b'{"id": 1, "text": "need wa', "malformed"),
        (b'[{"text": "a"}, {"te', "malformed"),
        (b"{", "malformed"),
        (b"{'text': 'a'}", "malformed"),
        (b"\xff\xfe\x00", "encoding"),
        (b'{"text": "caf\xe9"}', "encoding"),
        (b"\x00\x00\x00\x00\x07\x02a", "encoding"),
        ({"temperature": 3}, "no_text"),
        ({"text": None}, "no_text"),
        ({}, "no_text"),
        ({"description": PLEA, "info": {"phone": "555"}}, "no_text"),
        ({"description": PLEA, "items": []}, "no_text"),
        ({"description": PLEA, "meta": {"result_count": 0}}, "no_text"),
        ({"description": PLEA, "event": "sos", "source": "sms", "target": "desk"}, "no_text"),
        ({"description": PLEA, "event": "notification"}, "no_text"),
        (b'event: notification\ndata: {"type": "mention", "sta', "malformed"),
        ({"text": "a" * (limits.MAX_TEXT_CHARS + 1)}, "too_long"),
        ({"text": "a", "pad": "a" * limits.MAX_RECORD_BYTES}, "too_large"),
        ([""] * (limits.MAX_RECORD_ITEMS + 1), "too_large"),
        (b"[" * 100 + b"]" * 100, "too_deep"),
        (b'{"text": "a", "pad": ' + b"[" * 200_000, "too_deep"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_dead_value_leaves_its_neighbours(value, reason):
    good = {"text": PLEA, "pad": 1}
    batch = read(good, value, good)
    assert list(batch.origins) == [0, 2]
    assert [(index, error.reason) for index, error in batch.dead] == [(1, reason)]


def test_json_from_lax_writers_keeps_the_plea():
    assert texts(
        b'{"text": "send a boat \\ud83d"}',
        b'{"text": "two\nlines", "score": NaN}',
        b'\xef\xbb\xbf{"text": "marked"}',
        b'{"text": "bad name", "user": "\xff"}',
        json.dumps({"text": "twice"}),
    ) == ["send a boat \ufffd", "two\nlines", "marked", "bad name", "twice"]


def test_v1_tweet_gives_its_exact_id_whole_text_and_link():
    long = tweet(extended_tweet={"full_text": "food &amp; water &amp;lt; ?a=1&copy=2"})
    link = f"https://x.com/roof_six/status/{BIG}"
    assert read(long).posts == [Post(str(BIG), "food & water &lt; ?a=1&copy=2", WHEN, link)]


def test_retweets_are_expanded_in_every_format():
    cut = "RT @roof_six: Six of…"
    reference = {"type": "retweeted", "id": "1"}
    original = {"id": "1", "text": "Six…", "note_tweet": {"text": PLEA}}
    assert (
        texts(
            tweet(text=cut, retweeted_status=tweet(extended_tweet={"full_text": PLEA})),
            {"statuses": [tweet(full_text=cut, retweeted_status=tweet(full_text=PLEA))]},
            {"id": "2", "text": cut, "referenced_tweets": [reference | original]},
            {
                "data": {"id": "2", "text": cut, "referenced_tweets": [reference]},
                "includes": {"tweets": [{"id": []}, original]},
            },
            {
                "id": "tag:search.twitter.com,2005:2",
                "verb": "share",
                "body": cut,
                "object": {"body": "Six…", "long_object": {"body": PLEA}},
            },
        )
        == [f"RT @roof_six: {PLEA}"] * 5
    )


def test_a_quote_keeps_its_own_text():
    quote = {
        "id": "2",
        "text": "look",
        "referenced_tweets": [{"type": "quoted", "id": "1", "text": "x"}],
    }
    assert texts(quote) == ["look"]


def test_bad_tweets_in_a_page_lose_no_other_and_die_once():
    page = b'{"data": [{"id": "1", "text": "a &gt; b"}, {"id": "2"}, {"text": "\xff"}, {"id": "4", "text": "d"}], "message": "ok"}'  # noqa: E501
    batch = read(page)
    assert [(post.id, post.text) for post in batch.posts] == [("1", "a > b"), ("4", "d")]
    assert [str(error)[:12] for _, error in batch.dead] == ["2 of 4 items"]


def test_retweets_cannot_multiply_a_page_without_bound():
    retweet = {"id": "2", "text": "RT", "referenced_tweets": [{"type": "retweeted", "id": "1"}]}
    page = {"data": [retweet] * 1000, "includes": {"tweets": [{"id": "1", "text": "a" * 90_000}]}}
    assert [error.reason for _, error in read(page).dead] == ["too_large"]


def test_a_bluesky_delete_names_the_post():
    batch = read(commit("create", record={"text": "a &amp; b", "createdAt": 5}), commit("delete"))
    uri = "at://did:plc:a/app.bsky.feed.post/3k"
    assert batch.posts == [
        Post(uri, "a &amp; b", WHEN, "https://bsky.app/profile/did:plc:a/post/3k")
    ]
    assert batch.skipped == [(1, Skipped(uri))]


def test_mastodon_html_warnings_boosts_and_envelopes():
    html = '<p>a &amp; &lt;b&gt;<br />c</p><p><a href="/t">#<span>flood</span></a></p>'
    assert texts(status(content=html, spoiler_text="Injury")) == ["Injury\n\na & <b>\nc\n\n#flood"]
    inner = json.dumps(status())
    batch = read(
        status(content="", url=None, reblog=status(id="6")),
        {"stream": ["public"], "event": "update", "payload": inner},
        f"event: status.update\ndata: {inner}\n\n".encode(),
    )
    assert batch.posts == [Post("7", "Need water", WHEN, "https://example.social/@a/7")] * 3


@pytest.mark.parametrize(
    ("value", "deleted_id"),
    [
        (None, None),
        (b"\r\n", None),
        (b":thump", None),
        ([], None),
        ({"limit": {"track": 5}}, None),
        ({"statuses": [], "search_metadata": {"count": 15}}, None),
        ({"event": "notification", "payload": {"type": "favourite", "status": status()}}, None),
        ({"meta": {"result_count": 0}}, None),
        ({"errors": [{"title": "operational-disconnect"}]}, None),
        ({"event": "notification", "payload": "{}"}, None),
        ({"did": "did:plc:a", "kind": "identity"}, None),
        (commit("create", "app.bsky.feed.like", record={"text": 1}), None),
        (commit("delete", "app.bsky.graph.follow"), None),
        ({"delete": {"status": {"id": float(BIG), "id_str": str(BIG)}}}, str(BIG)),
        ({"data": {"delete": {"tweet": {"id": "3"}}}}, "3"),
        ({"id": "3", "action": "delete", "reason": "protected"}, "3"),
        ({"verb": "delete", "object": {"id": "tag:search.twitter.com,2005:3"}}, "3"),
        ({"event": "delete", "payload": "7"}, "7"),
    ],
)
def test_messages_that_are_no_posts(value, deleted_id):
    batch = read(value)
    assert (batch.posts, batch.skipped, batch.dead) == ([], [(0, Skipped(deleted_id))], [])


def test_kept_fields_follow_their_posts():
    page = {"data": [{"id": "1", "text": "a", "n": 2}], "rules": [{"tag": "flood"}]}
    keep = ["n", "user.screen_name", "rules.0.tag"]
    assert read({"text": "a", "n": 2**70}, b"plain", tweet(), page, keep=keep).kept == [
        {"n": 2**70},
        {},
        {"user.screen_name": "roof_six"},
        {"n": 2, "rules.0.tag": "flood"},
    ]
    mixed = read(
        {"text": "a", "n": 2**70}, {"text": "b"}, None, {"text": "c", "n": [1]}, keep=["n"]
    )
    assert mixed.kept == [{"n": 2**70}, {}, {"n": [1]}]


def test_a_kept_field_too_deep_to_write_is_dead():
    batch = read(b'{"text": "a", "n": %s}' % (b"[" * 200 + b"]" * 200), keep=["n"])
    assert [error.reason for _, error in batch.dead] == ["too_deep"]


def test_text_field_is_the_only_one_used():
    batch = read({"text": "a", "Note": "b"}, {"text": "a"}, text_field="note")
    assert [post.text for post in batch.posts] == ["b"]
    assert "'note'" in str(batch.dead[0][1])
    assert texts({"sms": {"parts": ["c"]}}, text_field="sms.parts.0") == ["c"]
    assert texts(tweet(extended_tweet={"full_text": PLEA}), text_field="text") == [PLEA]


def test_one_odd_value_does_not_take_the_rest_off_the_typed_path(monkeypatch):
    reader = PayloadReader()
    unpack, unpacked = reader._unpacker.unpack, []
    monkeypatch.setattr(reader._unpacker, "unpack", lambda v: unpacked.append(v) or unpack(v))
    usual = [msgspec.json.encode({"Message": "a", "id": n, "lang": "en"}) for n in range(500)]
    batch = reader.read([b'{"text": "odd"}', *usual, b"plain", *usual], str)
    assert len(batch.posts) == 1002
    assert len(unpacked) == 3


def test_a_text_beside_a_container_is_a_post_too():
    assert texts({"message": PLEA, "data": {"comment": "gateway 3"}}) == ["gateway 3", PLEA]
    batch = read({"id": 1, "body": PLEA, "messages": [{"text": "Received"}]})
    assert batch.posts == [Post("at0#1", "Received", None), Post("1", PLEA, None)]


@pytest.mark.parametrize(
    ("event", "payload"),
    [
        (
            "notification",
            {"id": "1", "type": "mention", "account": {"acct": "a"}, "status": status()},
        ),
        ("conversation", {"id": "1", "unread": True, "last_status": status()}),
    ],
)
def test_a_mastodon_mention_or_direct_message_is_a_post(event, payload):
    data = json.dumps(payload)
    frames = (f"event: {event}\ndata: {data}".encode(), f"data: {data}".encode())
    batch = read({"stream": ["user"], "event": event, "payload": data}, *frames)
    assert batch.posts == [Post("7", "Need water", WHEN, "https://example.social/@a/7")] * 3
