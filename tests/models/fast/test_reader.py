import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from tocsin.models import load
from tocsin.models.fast.explaining import features, reasons
from tocsin.models.fast.training import train_fast_reader
from tocsin.models.labels.schema import STANDARD, Head, Schema
from tocsin.models.selection.mr import MRSelector
from tocsin.models.text.counting import TermCounts
from tocsin.pipelines.training.corpus import WRITTEN, read_rows

ROWS = read_rows(WRITTEN / "written.jsonl")
TEXTS = [row["text"] for row in ROWS]


@pytest.fixture(scope="module")
def reader():
    return load(mode="fast").fast


def test_the_compiled_pass_gives_the_scores_of_the_training_matrix(reader):
    texts = TEXTS[::10]
    scores, familiarity = reader.read(texts)
    logits = features(reader, TermCounts(reader.alphabet, texts)) @ reader.linear.coefficients
    logits += reader.linear.bias
    trusted = familiarity >= 0.4
    assert trusted.mean() > 0.9
    for head, columns in reader.schema:
        own = logits[trusted, columns]
        expected = softmax(own, axis=1) if head.kind == "single" else expit(own)
        np.testing.assert_allclose(scores[trusted, columns], expected, atol=1e-4)


@given(st.lists(st.text(max_size=40) | st.sampled_from(TEXTS[:200]), max_size=8))
def test_a_batch_scores_as_its_posts_do_alone(reader, texts):
    together = reader.score(texts)
    assert np.isfinite(together).all()
    for text, row in zip(texts, together, strict=True):
        np.testing.assert_array_equal(reader.score([text])[0], row)


def test_scores_do_not_depend_on_what_was_read_before(reader):
    fresh = replace(reader).score(TEXTS[:50])
    letters = np.random.default_rng(0).integers(ord("a"), ord("z"), (70_000, 3, 8), np.uint8)
    letters[:, :, -1] = ord(" ")
    # More words than are remembered, in more posts than there are stamps.
    reader.score([post.tobytes().decode() for post in letters])
    np.testing.assert_array_equal(reader.score(TEXTS[:50]), fresh)


def test_the_reasons_for_a_need_add_up_to_its_log_odds(reader):
    text = "We are trapped and need water, water please"
    need = reader.schema.columns("aid").start
    total = sum(reason.weight for reason in reasons(reader, text)[need]) + reader.linear.bias[need]
    assert expit(total) == pytest.approx(reader.score([text])[0, need], abs=1e-4)


def test_training_repeats_with_a_seed_and_learns():
    rows, unseen = ROWS[:1500], ROWS[1500:2000]

    def train():
        fold = np.arange(len(rows)) % 4 == 0
        return train_fast_reader(TEXTS[:1500], STANDARD.targets(rows), STANDARD, [fold], seed=3)

    first, texts = train(), [row["text"] for row in unseen]
    np.testing.assert_array_equal(first.score(texts), train().score(texts))
    assert len(first.linear.terms) <= first.candidates / 3
    need = STANDARD.columns("aid").start
    scores, is_need = first.score(texts)[:, need], STANDARD.targets(unseen)[:, need] == 1
    assert scores[is_need].mean() > scores[~is_need].mean() + 0.15


def test_no_text_takes_the_compiled_code_out_of_bounds(tmp_path):
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": str(tmp_path)}
    script = Path(__file__).with_name("fuzz_with_bounds_checks.py")
    result = subprocess.run(
        [sys.executable, script], env=os.environ | checked, capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, "survived 6000 posts\n"), result.stderr


def test_a_teachers_doubt_is_learnt_as_doubt():
    schema = Schema((Head("urgent", "flag", ("urgent",)),))
    chances = {"trapped": 1.0, "stranded": 0.7, "delayed": 0.3, "cosy": 0.0}
    targets = np.array([[chance] for chance in chances.values()] * 30, np.float32)
    reader = train_fast_reader([*chances] * 30, targets, schema, [], selector=MRSelector(1.0))
    assert (np.diff(reader.score([*chances])[:, 0]) < -0.1).all()
