import random

import numpy as np
import pytest
from support.labelled import written
from tocsin.models.errors import InputError
from tocsin.models.fast import training
from tocsin.pipelines.evaluation.scoring import evaluate
from tocsin.pipelines.training.dataset import dataset_of
from tocsin.pipelines.training.lessons import plan_lessons
from tocsin.pipelines.training.settings import Settings
from tocsin.pipelines.training.trainer import train


def trained(rows, **settings):
    return train(plan_lessons(dataset_of(rows)), Settings(**settings))


def test_held_out_scores_foretell_those_on_new_posts():
    model, scores = trained(written(600, "sentiment"))
    later = evaluate(model, dataset_of(written(500, "sentiment", start=600), schema=model.schema))
    assert later.labels["sentiment"].macro_f1 > 0.5
    foretold = scores["fast"].labels["sentiment"].macro_f1
    assert foretold == pytest.approx(later.labels["sentiment"].macro_f1, abs=0.08)


def test_retweets_cannot_inflate_the_score_of_random_labels():
    chance = random.Random(0)
    posts = [(row["text"], chance.choice("ab")) for row in written(200)]
    rows = [
        {"text": f"RT @u{n}: {text}", "topic": topic} for text, topic in posts for n in range(4)
    ]
    assert trained(rows).scores["fast"].labels["topic"].accuracy < 0.62


def test_dev_and_test_posts_and_their_retweets_are_not_learnt_from():
    rows = [row | {"split": "Train"} for row in written(40, "sentiment")]
    rows[0]["split"], rows[1]["split"], rows[2]["split"] = "TEST", "validation", None
    rows.append(rows[0] | {"id": "copy", "text": "RT @a: " + rows[0]["text"], "split": "train"})
    lessons = plan_lessons(dataset_of(rows))
    assert lessons.learn.ids == [row["id"] for row in rows[2:40]]
    assert lessons.exam and lessons.exam.ids == [rows[0]["id"]]
    assert len(plan_lessons(dataset_of(rows), ["all"]).learn) == 41


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (written(6, "intention"), "too few rows: intention has 6"),
        ([row | {"topic": "roads"} for row in written(30)], "only one class, 'roads'"),
        ([row | {"aid": "none"} for row in written(30)], "only one class, 'none'"),
        ([row | {"split": "test"} for row in written(30, "aid")], "--split all"),
    ],
)
def test_data_that_teaches_nothing_is_refused(rows, message):
    with pytest.raises(InputError, match=message):
        trained(rows)


def test_a_thin_label_is_left_out_unless_it_was_asked_for():
    rows = written(40, "sentiment")
    rows[0]["urgent"], rows[1]["urgent"] = True, False
    lessons = plan_lessons(dataset_of(rows))
    assert "urgent" not in lessons.learn.schema
    assert any(note.startswith("left out: too few rows: urgent") for note in lessons.learn.notes)
    with pytest.raises(InputError, match="urgent has 2"):
        plan_lessons(dataset_of(rows), strict=True)


def test_a_class_with_no_example_is_never_given_and_one_example_is_no_fault():
    rows = [row for row in written(150, "intention") if row["intention"] in ("inform", "engage")]
    model, _ = trained([*rows, {"text": "what does tocsin mean?", "intention": "clarify"}])
    texts = [row["text"] for row in written(300, start=150)] + ["", "zzz", "привет", "zzkq the"]
    given = {record["intention"] for record in model.predict(texts)}
    assert {"inform", "engage"} <= given <= {"inform", "engage", "clarify"}


@pytest.mark.parametrize("kinds", [1, 3, 6])
@pytest.mark.parametrize("copies", [5, 60])
def test_a_small_or_repetitive_file_is_still_learnt(kinds, copies):
    texts = {
        "billing": ["refund my card", "invoice is wrong", "charged twice"],
        "outage": ["no signal here", "internet went down", "cannot connect"],
    }
    texts["billing"] += ["price too high", "cancel this payment", "where is my receipt"]
    texts["outage"] += ["router keeps blinking", "line dead again", "wifi drops hourly"]
    rows = [
        {"text": f"{text} {number}", "topic": topic}
        for topic in texts
        for text in texts[topic][:kinds]
        for number in range(copies)
    ]
    records = trained(rows).model.predict([row["text"] for row in rows])
    assert [record["topic"] for record in records] == [row["topic"] for row in rows]


@pytest.mark.parametrize("search", ["none", "gwo", "ga"])
def test_the_cap_holds_and_a_seed_repeats(search):
    settings = {"search": search, "evaluations": 4, "max_features": 150, "seed": 3}
    first, second = (trained(written(80, "aid"), **settings).model.fast.linear for _ in range(2))
    assert 100 < len(first.terms) <= 150
    np.testing.assert_array_equal(first.coefficients, second.coefficients)


def test_the_solver_for_large_files_gives_the_same_labels(monkeypatch):
    rows, texts = written(400, "intention", "aid"), [row["text"] for row in written(200, start=400)]
    usual = trained(rows).model.predict(texts)
    monkeypatch.setattr(training, "_MOST_VALUES_FOR_LINEARSVC", 0)
    assert np.abs(trained(rows).model.predict(texts).scores - usual.scores).mean() < 0.01
