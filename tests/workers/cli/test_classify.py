import csv
import json

from support import run_tocsin


def classify(*arguments, **options):
    return run_tocsin("classify", "--mode", "fast", *arguments, **options)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_a_bad_line_is_named_and_the_rest_are_labelled(tmp_path):
    posts = tmp_path / "posts.jsonl"
    posts.write_text(
        '{"id":9007199254740993,"text":"We need water"}\n{"text":"cut\n{"text":"hi"}\n'
    )
    result = classify(posts)
    assert [record["id"] for record in lines(result)] == ["9007199254740993", "posts:3"]
    assert result.returncode == 1
    assert "posts.jsonl, line 2" in result.stderr


def test_standard_input_and_options_from_the_environment():
    post = '{"text": "We need water", "lang": "en"}\n'
    result = run_tocsin("classify", stdin=post, env={"TOCSIN_MODE": "fast", "TOCSIN_KEEP": "lang"})
    (record,) = lines(result)
    assert (record["aid"], record["reader"], record["lang"]) == ("need", "fast", "en")


def test_csv_keeps_the_other_columns_and_holds_no_formula(tmp_path):
    source, out = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text("Ward;Text;Note\n7;=1+1;\n9;We need food and water;@home\n")
    assert classify(source, "--out", out).returncode == 0
    with out.open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["text"], first["Ward"], second["Note"]) == ("'=1+1", "7", "'@home")
    assert (second["aid"], second["resources"]) == ("need", "water;food")


def test_the_input_is_never_overwritten(tmp_path):
    source = tmp_path / "in.csv"
    source.write_text("text\nhello\n")
    assert "overwritten" in classify(source, "--out", source).stderr
    assert source.read_text() == "text\nhello\n"


def test_a_table_shows_markup_and_escapes_as_text():
    shown = classify("--format", "table", "--text", "[red]\x1b[2J need water").stdout
    assert "[red]\ufffd[2J" in shown
    assert "\x1b" not in shown


def test_a_missing_file_gets_one_line_and_spares_the_last_result(tmp_path):
    (out := tmp_path / "out.csv").write_text("earlier")
    result = classify(tmp_path / "absent.jsonl", "--out", out)
    assert out.read_text() == "earlier"
    assert result.returncode == 1
    assert "absent.jsonl" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr


def test_json_is_not_passed_off_as_a_workbook(tmp_path):
    assert "name it .csv" in classify("--text", "hi", "--out", tmp_path / "out.xlsx").stderr
    assert not list(tmp_path.iterdir())


def test_a_mistyped_store_does_not_pass_in_silence(tmp_path):
    assert "uses the bundled model" in classify("--text", "hi", "--store", tmp_path / "typo").stderr


def test_explain_shows_the_deciding_terms():
    shown = run_tocsin("explain", "--mode", "fast", "Please send insulin").stdout
    assert "aid: need" in shown
    assert " insulin" in shown
