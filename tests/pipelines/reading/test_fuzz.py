import json
import os
from typing import get_args

import msgspec
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from tocsin.models.errors import InputError
from tocsin.pipelines.reading.dates import rfc3339, rfc3339_column
from tocsin.pipelines.reading.files import read_posts
from tocsin.pipelines.reading.payloads import PayloadReader
from tocsin.pipelines.reading.post import Reason
from tocsin.pipelines.reading.sources.delimited import delimited_records
from tocsin.pipelines.reading.sources.documents import document_records
from tocsin.pipelines.reading.sources.lines import line_records

fuzz = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "150")),
    suppress_health_check=list(HealthCheck),
)

NAMES = st.sampled_from(
    [
        *("text", "Text", "message", "tweet", "content", "body", "full_text", "id", "ID", "_id"),
        *("id_str", "created_at", "date", "url", "link", "user", "data", "includes", "tweets"),
        *("retweeted_status", "referenced_tweets", "type", "did", "kind", "commit", "verb"),
        *("object", "reblog", "spoiler_text", "account", "event", "payload", "delete", 'a"b', "n"),
    ]
)
WORDS = st.sampled_from(["", "1", "help", "update", "delete", "share", "retweeted", "\ud83d", '{"'])
DATES = st.sampled_from(["2027-01-02T10:00:00Z", "2027-01-02 10:00:00", 1798884000, 1798884000123])
SCALARS = (
    WORDS | DATES | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
)
JSON = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=4),
    max_leaves=8,
)
RECORDS = st.dictionaries(NAMES, WORDS | JSON, max_size=4) | st.fixed_dictionaries(
    {"text": WORDS},
    optional=dict.fromkeys(["id", "_id", "body", "created_at", "date", "url"], SCALARS),
)
ENCODED = RECORDS.map(lambda record: json.dumps(record).encode())


@st.composite
def damaged(draw):
    value = draw(ENCODED)
    cut = draw(st.integers(0, len(value)))
    return value[:cut] + draw(st.binary(max_size=2)) + value[cut + draw(st.integers(0, 9)) :]


def pieces(*parts):
    return st.lists(st.sampled_from(parts), max_size=25).map(parts[0][:0].join)


def in_blocks(content, size):
    return [content[start : start + size] for start in range(0, len(content), size)]


def flattened(chunks):
    return [
        item
        for chunk in chunks
        for item in zip(chunk.values or [chunk.fault.reason], chunk.lines, strict=True)
    ]


@fuzz
@given(
    st.lists(ENCODED | damaged() | st.binary(max_size=12) | st.none(), max_size=6),
    st.sampled_from([(), ("n", "id"), ("user.id", 'a"b')]),
    st.sampled_from([None, "body", "user.text"]),
)
def test_every_value_is_accounted_for_whatever_came_before(values, keep, text_field):
    values *= 2
    batch = PayloadReader(keep, text_field).read(values, lambda _: "x")
    alone = [PayloadReader(keep, text_field).read([value], lambda _: "x") for value in values]
    assert all(one.posts or one.skipped or one.dead for one in alone)
    assert batch.posts == [post for one in alone for post in one.posts]
    assert list(batch.origins) == [n for n, one in enumerate(alone) for _ in one.posts]
    assert (batch.kept or []) == [kept for one in alone for kept in one.kept or []]
    assert [n for n, _ in batch.dead] == [n for n, one in enumerate(alone) if one.dead]
    assert all(error.reason in get_args(Reason) for _, error in batch.dead)
    assert all(type(post.id) is type(post.text) is str and post.id for post in batch.posts)
    msgspec.json.encode([batch.posts, batch.kept, [str(error) for _, error in batch.dead]])


@fuzz
@given(
    st.from_regex(
        r"\A[02]0[02]0-[01][02]-[03][01][T ][02][04]:[06]0:[06]0(\.123)?(Z|\+[02][04]:[069]0)?\Z"
    )
    | st.text("0123456789:-/ TZJanPM+.", max_size=24)
    | SCALARS,
    DATES | st.just("2027-01-02T10:00:00+01:00"),
)
def test_a_column_of_dates_equals_each_alone(value, usual):
    column = [usual, value]
    dates = rfc3339_column(column)
    assert dates == [rfc3339(value) for value in column]
    assert dates == [rfc3339(date) for date in dates]


@fuzz
@given(st.lists(RECORDS, max_size=4), st.sampled_from([None, 1]), st.integers(1, 30))
def test_an_array_splits_into_its_elements_at_any_block_size(records, indent, size):
    content = json.dumps(records, indent=indent).encode()
    found = flattened(document_records(in_blocks(content, size)))
    assert [json.dumps(json.loads(value)) for value, _ in found] == list(map(json.dumps, records))


@fuzz
@given(pieces("a", ",", '"', "\n", "\r", " "), st.integers(1, 5))
def test_lines_and_rows_do_not_depend_on_block_size(text, size):
    expected = [
        (line + b"\n", n) for n, line in enumerate(text.encode().splitlines(), 1) if line.strip()
    ]
    assert flattened(line_records(in_blocks(text.encode(), size))) == expected
    table = "id,text\n" + text
    whole = flattened(delimited_records("f", [table], None, ()))
    assert flattened(delimited_records("f", in_blocks(table, size), None, ())) == whole


@fuzz
@given(
    pieces(
        *(
            b"id,text\n",
            b"text",
            b"date",
            b",",
            b"\t",
            b'"',
            b"\n",
            b"\r",
            b"\x00",
            b"\xff",
            b"\xff\xfe",
        ),
        *(b"[", b"]", b"{", b"}", b'{"text":"a"}', b"1e99", b"\x1f\x8b", b"PK\x03\x04", b"//"),
    ),
    st.sampled_from(["f.csv", "f.json"]),
)
def test_any_file_is_read_or_refused_by_name(tmp_path, content, name):
    (tmp_path / name).write_bytes(content)
    try:
        errors = [e for b in read_posts(tmp_path / name, keep_all=True) for _, e in b.dead]
    except InputError as error:
        errors = [error]
    assert all(name in str(error) for error in errors)
