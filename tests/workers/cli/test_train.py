import json
import re
from html.parser import HTMLParser

import pytest
from support import run_tocsin
from support.labelled import write_csv, written
from tocsin.models import load

MARKUP = "<img src=x onerror=alert(1)>[/b]"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds posts.csv, and the model trained on it."""
    folder = tmp_path_factory.mktemp("train")
    rows = written(400, "aid", "resources", "intention")
    for number, row in enumerate(rows):
        row["resources"] = ";".join(row["resources"])
        row["kind"] = MARKUP if row.pop("intention") == "influence" else "plain"
        row["split"], row["lang"] = "train" if number % 4 else "test", "ab"[number % 3 == 0]
        row["text"] += "" if number % 4 else " </td><script>alert(1)</script>"
    posts = write_csv(folder / "posts.csv", rows)
    done = run_tocsin("train", posts, "--out", folder / "model", "--no-symbols")
    assert done.returncode == 0, done.stderr
    assert "Training the fast reader: 100%" in done.stderr
    assert "need F1" in done.stdout
    return folder


def test_the_model_has_the_files_labels_and_a_card(folder):
    model = load(folder / "model")
    (record,) = model.predict(["We urgently need drinking water and food, please help"])
    assert record["aid"] in ("need", "both")
    assert 0 < record["kind_score"] <= 1
    assert not model.fast.preprocessing.symbols
    card = (folder / "model" / "README.md").read_text()
    assert "`posts.csv`" in card
    assert "100 posts of the test split" in card
    assert str(folder) not in card


def test_evaluate_scores_the_test_split_as_the_card_does_and_writes_a_safe_page(folder):
    report = folder / "new" / "report.html"
    options = ("--model", folder / "model", "--json", "--by", "Lang", "--report", report)
    done = run_tocsin("evaluate", folder / "posts.csv", *options)
    findings = json.loads(done.stdout)
    assert findings["posts"] == sum(part["posts"] for part in findings["by"].values()) == 100
    need = findings["labels"]["aid"]["classes"]["need"]
    assert round(100 * need["f1"], 1) == load(folder / "model").facts.figures["fast"]["need F1"]
    html = report.read_text()
    page = Page(html)
    assert page.tags.count("svg") == 6
    assert not {"script", "img", "link"} & set(page.tags)
    assert not re.search(r'(src|href)="[^#]', html)
    for text in (MARKUP, "<script>alert(1)</script>", "Confusion matrix", "Strongest n-grams"):
        assert text in page.text


def test_the_csv_that_classify_writes_is_read_back_as_labels(folder):
    model, labelled = ("--model", folder / "model"), folder / "labelled.csv"
    assert run_tocsin("classify", folder / "posts.csv", *model, "--out", labelled).returncode == 0
    done = run_tocsin("evaluate", labelled, *model, "--split", "all")
    assert done.stdout.count("accuracy 100.0") == 3
    assert MARKUP in done.stdout


def test_a_refusal_is_one_line_and_leaves_no_folder(tmp_path):
    posts = write_csv(tmp_path / "posts.csv", written(5, "intention"))
    done = run_tocsin("train", posts, "--out", tmp_path / "model")
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("tocsin: too few rows")
    assert not (tmp_path / "model").exists()


def test_promoting_a_model_without_aid_warns_that_the_board_gets_nothing(folder, tmp_path):
    run_tocsin("train", folder / "posts.csv", "--label", "kind", "--out", tmp_path / "kinds")
    for model, warned in ((folder / "model", False), (tmp_path / "kinds", True)):
        done = run_tocsin("models", "promote", model, "--store", tmp_path / "store")
        assert (done.returncode, "aid label" in done.stderr) == (0, warned)
