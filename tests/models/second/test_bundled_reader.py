import json
import shutil
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tocsin.models.errors import ModelError
from tocsin.models.labels.schema import AID_VALUES, STANDARD
from tocsin.models.second.cleaning import clean
from tocsin.models.second.reader import SecondReader
from tocsin.pipelines.training.corpus import Corpus

FOLDER = Path(str(files("tocsin.models") / "bundled" / "second"))
LINES = Path(__file__).with_name("plain_cases.tsv").read_text("utf-8").splitlines()
CASES = [line.split("\t") for line in LINES]
TEXTS = [text for _, _, text in CASES]


@pytest.fixture(scope="module")
def reader():
    return SecondReader.load(FOLDER)


def labels(reader, text):
    ratios = reader.score([text])[0] / reader.thresholds
    need, offer = ratios[STANDARD.columns("aid")] >= 1
    found = {f"aid={AID_VALUES[need + 2 * offer]}"}
    for head, columns in STANDARD:
        if head.kind == "single":
            found.add(f"{head.name}={head.classes[ratios[columns].argmax()]}")
    return found | ({"urgent"} if ratios[STANDARD.columns("urgent")] >= 1 else set())


@pytest.mark.parametrize("language", ["en", "es", "fr", "pt", "ru", "hi"])
def test_plain_cases(reader, language):
    cases = [(label, text) for tongue, label, text in CASES if tongue == language]
    assert [(label, text) for label, text in cases if label not in labels(reader, text)] == []


def test_plain_cases_are_not_training_posts_except_the_two_stock_phrases(tmp_path):
    trained = {clean(row["text"]) for row in Corpus(tmp_path, [], [], []).written()}
    assert trained & set(map(clean, TEXTS)) <= {"i need coffee", "we no longer need water"}


@pytest.mark.parametrize(
    "text", ["", " \n", "\x00\ud800", "asdfghjkl", "xqzvt wkjhf pplmq", "ывапрол джфы", "8841 207"]
)
def test_nonsense_gets_no_confident_label(reader, text):
    scores = reader.score([text])[0]
    assert scores[: STANDARD.columns("aid").start].max() < 0.55
    assert scores[STANDARD.columns("aid")].max() < 0.05


def test_scores_are_the_same_alone_and_in_any_batch(reader):
    assert reader.batched
    together = reader.score(TEXTS)
    assert np.array_equal(together, np.vstack([reader.score([text]) for text in TEXTS]))
    assert np.array_equal(together[::-2], reader.score(TEXTS[::-2] * 2)[: len(TEXTS[::-2])])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text(st.characters(exclude_categories=()), max_size=400), max_size=3))
def test_any_text_gives_probabilities(reader, texts):
    scores = reader.score(texts)
    assert scores.shape == (len(texts), STANDARD.width) and scores.dtype == np.float32
    assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize("filler", ["ж щ ", "水電", "?!"])
def test_the_end_of_the_longest_window_is_read(reader, filler):
    start = (filler * 400)[:394]
    assert not np.array_equal(*reader.score([start + " water", start + " house"]))


def test_saving_and_loading_changes_nothing(reader, tmp_path):
    reader.save(tmp_path)
    copy = SecondReader.load(tmp_path)
    assert np.array_equal(copy.score(TEXTS[:5]), reader.score(TEXTS[:5]))
    assert np.array_equal(copy.thresholds, reader.thresholds)


@pytest.mark.parametrize("name", ["reader.json", "network.onnx", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_a_model_error(tmp_path, name):
    shutil.copytree(FOLDER, tmp_path, dirs_exist_ok=True)
    (tmp_path / name).write_bytes((FOLDER / name).read_bytes()[:500])
    with pytest.raises(ModelError, match="second reader"):
        SecondReader.load(tmp_path).score(["water"])
    (tmp_path / name).unlink()
    with pytest.raises(ModelError, match=name):
        SecondReader.load(tmp_path)


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "reader.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(ModelError, match="format 2"):
        SecondReader.load(tmp_path)


def test_it_fits_in_50_megabytes():
    assert sum(path.stat().st_size for path in FOLDER.iterdir()) < 50e6


def test_serving_imports_no_training_library():
    program = (
        "import sys, pathlib; from tocsin.models.second.reader import SecondReader;"
        "SecondReader.load(pathlib.Path(sys.argv[1])).score(['water']);"
        "print({'torch', 'transformers', 'onnx', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, FOLDER], text=True) == "set()\n"
