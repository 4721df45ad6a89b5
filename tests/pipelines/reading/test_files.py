import gzip
import io
import json
import os
import sys
import zipfile
from itertools import chain

import pytest
from tocsin.models.errors import InputError
from tocsin.pipelines.reading import limits
from tocsin.pipelines.reading.files import read_posts, read_values
from tocsin.pipelines.reading.payloads import PayloadReader
from tocsin.pipelines.reading.post import Post
from tocsin.pipelines.reading.rows import Row, read_rows

POSTS = [
    Post("1169246717864136705", "On the roof, send a boat", "2027-01-13T00:00:00Z"),
    Post("2", 'Agua en "Peñalolén"\npor favor', "2027-01-14T12:00:00Z"),
]
RECORDS = [{"id": p.id, "text": p.text, "created_at": p.created_at} for p in POSTS]
JSONL = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
CSV = (
    "id,text,created_at\n"
    '1169246717864136705,"On the roof, send a boat",2027-01-13\n'
    '2,"Agua en ""Peñalolén""\npor favor",2027-01-14 12:00\n'
)


def separated(separator):
    return CSV.replace(",", separator).replace(f"roof{separator}", "roof,")


def workbook(*sheets, corner="C9"):
    """An xlsx file whose tables start at B3."""

    def cell(place, value):
        if isinstance(value, str):
            return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'
        return f'<c r="{place}"><v>{value}</v></c>'

    content = io.BytesIO()
    numbers = range(len(sheets))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(
            "_rels/.rels",
            f'<Relationships><Relationship Id="w" Type="{kind}/officeDocument" '
            'Target="xl/workbook.xml"/></Relationships>',
        )
        names = "".join(f'<sheet name="S{n}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
        archive.writestr(
            "xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>'
        )
        links = "".join(
            f'<Relationship Id="r{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>'
            for n in numbers
        )
        archive.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        for n, rows in enumerate(sheets):
            body = "".join(
                f'<row r="{r}">'
                + "".join(cell(f"{c}{r}", value) for c, value in zip("BCD", row, strict=False))
                + "</row>"
                for r, row in enumerate(rows, 3)
            )
            sheet = f'<dimension ref="A1:{corner}"/><sheetData>{body}</sheetData>'
            archive.writestr(f"xl/worksheets/{n}.xml", f"<worksheet>{sheet}</worksheet>")
    return content.getvalue()


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return save


def read(path, **options):
    batches = list(read_posts(path, **options))
    return [p for b in batches for p in b.posts], [str(e) for b in batches for _, e in b.dead]


SAME_POSTS = {
    "lines.jsonl": JSONL,
    "windows.jsonl": "\ufeff" + JSONL.replace("\n", "\r\n\r\n").rstrip(),
    "powershell.jsonl": JSONL.encode("utf-16"),
    "comment.jsonl": "// exported today\n" + JSONL,
    "zipped.jsonl.gz": gzip.compress(JSONL.encode()),
    "array.json": json.dumps(RECORDS),
    "pretty.json": json.dumps(RECORDS, indent=2),
    "objects.json": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped.json": json.dumps({"posts": RECORDS}, indent=2),
    "plain.csv": CSV,
    "no-extension": CSV,
    "zipped.CSV.gz": gzip.compress(CSV.encode()),
    "excel.csv": "\ufeffsep=;\r\n" + separated(";") + ";;\r\n",
    "unicode.txt": separated("\t").encode("utf-16"),
    "spaced.csv": separated(", "),
    "title.csv": "Message\n\n" + CSV.replace("id,text,created_at", "Tweet ID ,TEXT,Created At,"),
    "dates.csv": CSV.replace("2027-01-13", "13/01/2027").replace("2027-01-14 12:00", "46401.5"),
    "ids.csv": CSV.replace("\n2,", "\n2.0,").replace("\n116", "\n'116"),
    "joined.csv": CSV.replace("\n2,", "\nid,text,created_at\n2,"),
    "book.xlsx": workbook(
        [["Notes"]],
        [["Floods"], ["id", "text", "date"], [POSTS[0].id, POSTS[0].text, 46400]],
        [["ID", "Text", "Date"], [2, POSTS[1].text, 46401.5]],
    ),
}


@pytest.mark.parametrize("name", SAME_POSTS)
def test_every_way_of_saving_gives_the_same_posts(save, name):
    save(name, SAME_POSTS[name])
    assert read(name) == (POSTS, [])
    assert [row.text for row in read_rows(name)] == [post.text for post in POSTS]
    assert PayloadReader().read(list(chain(*read_values(name))), str).posts == POSTS


def test_archive_from_x(save):
    tweets = [{"tweet": {"id_str": "5", "full_text": "a &amp; b"}}]
    save("tweets.js", "window.YTD.tweets.part0 = " + json.dumps(tweets, indent=2))
    assert read("tweets.js") == ([Post("5", "a & b", None, "https://x.com/i/status/5")], [])


def test_plain_lines_are_named_by_line(save):
    posts, _ = read(save("sms.txt", "please, message, someone\n\n[URGENT] water\n"))
    assert posts == [
        Post("sms:1", "please, message, someone", None),
        Post("sms:3", "[URGENT] water", None),
    ]


def test_replayed_json_is_unchanged(save):
    assert list(chain(*read_values(save("a.jsonl", '{ "text":"a" }\r\n{"cut\n')))) == [
        b'{ "text":"a" }',
        b'{"cut',
    ]
    assert list(chain(*read_values(save("a.json", '[{"n": 1.50} ,{}]')))) == [b'{"n": 1.50}', b"{}"]


@pytest.mark.parametrize(
    ("name", "content", "texts", "complaint"),
    [
        ("f.jsonl", '{"text": "a\n{"text": "b"}', ["b"], "line 1: the JSON is cut"),
        ("f.json", '[{"text": "a"},\n5,\n"b"]', ["a", "b"], "line 2: an item is neither"),
        ("f.json", '[{"text": "a"},\n{"text": "b"}', ["a", "b"], "line 2: the JSON is cut"),
        ("f.json", '[{"text": "a"},\n"text": "b"}]', ["a"], "rest of the file was not read"),
        ("f.csv", "id,text\n1,a, b\n2,c\n", ["c"], "line 2: the row has 3 cells"),
        ("f.csv", 'id,text\n1,"a, b\n2,c\n', ["c"], "line 2: a quote is never closed"),
        ("f.csv", "text\na\nañ\n".encode("cp1252"), ["a"], "line 3: the row is not UTF-8"),
        ("f.txt", "a" * 2 * limits.MAX_RECORD_BYTES + "\nb", ["b"], "line 1: the record is over"),
        (
            "f.csv",
            "text\n" + "a" * 2 * limits.MAX_RECORD_BYTES + "\nb",
            ["b"],
            "line 2: the record",
        ),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_record_is_named_and_the_rest_are_read(save, name, content, texts, complaint):
    posts, dead = read(save(name, content))
    assert [post.text for post in posts] == texts
    assert len(dead) == 1
    assert dead[0].startswith(f"{name}, line")
    assert complaint in dead[0]
    with pytest.raises(InputError, match=complaint):
        list(read_rows(name))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,words\n1,a\n", "no text column among 'id', 'words'"),
        ("text,Text\na,b\n", "two columns"),
        ("id,text\n1,\n", "every text in f.csv is blank"),
        ("%PDF-1.7", "is a PDF file"),
        (gzip.compress(CSV.encode())[:-9], "cannot read f.csv"),
        (b"PK\x03\x04 cut", "no readable workbook"),
        (workbook([["text"]], corner="XFD1048576"), "reaches XFD1048576"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_that_cannot_be_used_says_why(save, content, cause):
    with pytest.raises(InputError, match=cause):
        list(read_rows(save("f.csv", content)))


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        read(tmp_path / "none.csv")


def test_stray_quotes_and_a_lone_column_lose_nothing(save):
    posts, _ = read(save("f.tsv", 'id\ttext\n1\t"Help" she said\n2\t"open\n3\tc"\n'))
    assert [post.text for post in posts] == ['"Help" she said', '"open', 'c"']
    assert read(save("f.csv", "words\na, b\n"), text_field="Words")[0] == [
        Post("f:1", "a, b", None)
    ]


def test_rounded_ids_and_two_way_dates_are_not_guessed(save, caplog):
    posts, _ = read(save("f.csv", "id,text,date\n1.16925E+18,a,01/02/2027\n1.16925E+18,b,\n"))
    assert posts == [Post("f:1", "a", None), Post("f:2", "b", None)]
    assert ["rounded the id" in m or "either way round" in m for m in caplog.messages] == [True] * 2
    assert read(save("g.xlsx", workbook([["id", "text"], [10**18 + 1, "a"]])))[0][0].id == "g:1"


def test_kept_columns(save):
    save("f.csv", "ID,Message,Home Town,Zip\n1,a,Kochi,007\n")
    assert next(read_posts("f.csv", keep_all=True)).kept == [{"Home Town": "Kochi", "Zip": "007"}]
    assert next(read_posts("f.csv", keep=["home_town"])).kept == [{"home_town": "Kochi"}]


def test_rows_have_tidy_fields_and_a_place(save):
    save("f.csv", 'Text, AID ,Urgent\n"a\nb", need ,\n,none,\nc,none,TRUE\n')
    assert list(read_rows("f.csv")) == [
        Row("a\nb", {"aid": "need", "urgent": None, "id": "f:1"}, "f.csv, line 2"),
        Row("c", {"aid": "none", "urgent": "TRUE", "id": "f:3"}, "f.csv, line 5"),
    ]
    save("f.jsonl", '{"id": 4, "text": "a", "Resources": ["water "], "urgent": true}')
    assert next(read_rows("f.jsonl")).fields == {"id": "4", "resources": ["water"], "urgent": True}
    save("f.xlsx", workbook([["text"], ["a"]]))
    assert next(read_rows("f.xlsx")).place == "f.xlsx, sheet 'S0', row 4"


@pytest.mark.timeout(10)
@pytest.mark.parametrize("start", [b"help\n", b'{"text": "help"}\n', b"id,text\n1,help\n"])
def test_a_slow_pipe_is_not_waited_for(monkeypatch, start):
    reading, writing = os.pipe()
    with os.fdopen(reading) as stdin, os.fdopen(writing, "wb", buffering=0) as pipe:
        monkeypatch.setattr(sys, "stdin", stdin)
        pipe.write(start)
        assert next(read_posts("-")).posts[0].text == "help"
