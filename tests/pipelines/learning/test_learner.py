from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.learning import (
    SCHEMA,
    event,
    flipped,
    need_precision,
    need_scores,
    small_model,
    two_reader_model,
    written,
)
from tocsin.models.errors import InputError
from tocsin.models.gate import Gate
from tocsin.pipelines.learning.corrections import decode_correction, read_correction
from tocsin.pipelines.learning.learner import Learner
from tocsin.pipelines.learning.watching import Watch
from tocsin.pipelines.reading.post import Unreadable

PLEA = {"id": "1", "text": "Well, that was the last of our zorblax", "aid": "need"}


def corrections(rows):
    return [read_correction(row, SCHEMA) for row in rows]


def test_one_correction_opens_the_gate_and_changes_the_second_readers_mind():
    model = replace(two_reader_model(), gate=Gate(aid_floor=0.3, sure=0, familiar=0))
    before = model.predict([PLEA["text"]])[0]
    after = Learner(model).teach([PLEA]).predict([PLEA["text"]])[0]
    assert (before["aid"], before["reader"]) == ("none", "fast")
    assert (after["aid"], after["reader"]) == ("need", "second")
    assert after["model"] != before["model"]


@pytest.mark.parametrize("model", [small_model, two_reader_model])
def test_it_generalises_to_posts_that_it_has_not_seen(model):
    unseen = event(200, seed=1)
    assert need_precision(model(), unseen) < 0.7
    assert need_precision(Learner(model()).teach(event(150)), unseen) > 0.95


def test_the_latest_correction_wins_and_a_repeat_counts_once():
    final = PLEA | {"aid": "availability"}
    learner = Learner(small_model())
    news = [learner.learn(corrections([row])) for row in (PLEA, PLEA, final, final)]
    once = Learner(small_model()).teach([final]).fast.score([PLEA["text"]])
    assert news == [1, 0, 1, 0]
    assert learner.teach([]).fast.score([PLEA["text"]]) == pytest.approx(once, abs=1e-3)


def test_a_withdrawn_correction_is_unlearnt():
    learner = Learner(small_model())
    learner.teach([PLEA])
    model = learner.teach([{"id": "1", "deleted": True}])
    assert need_scores(model, [PLEA]) == pytest.approx(need_scores(small_model(), [PLEA]), abs=0.01)


def test_an_output_record_is_feedback_and_so_is_a_very_long_post():
    text = "The weather is mild and the market is open. " * 200 + PLEA["text"]
    record = {"id": "9", "text": text} | small_model().predict([text])[0] | {"aid": "need"}
    assert Learner(small_model()).teach([record]).predict([text])[0]["aid"] == "need"


def test_flipped_labels_are_withheld_and_later_good_ones_are_not():
    learner, unseen = Learner(small_model()), written(500, seed=9)
    careless = [{key: row[key] for key in ("id", "text", "aid")} for row in written(600, seed=7)]

    model = learner.teach(flipped(careless))

    assert learner.propose().withheld == {"aid": "its latest corrections look careless"}
    assert need_scores(model, unseen) == pytest.approx(need_scores(small_model(), unseen), abs=0.02)
    good = [row | {"id": f"good-{row['id']}"} for row in written(500, seed=8)] + event(100)
    assert need_precision(learner.teach(good), event(200, seed=1)) > 0.9


def test_feedback_that_inverts_the_model_is_stopped_by_the_reference_set():
    needs = [row | {"aid": "none"} for row in written(4000) if row["aid"] == "need"]
    others = [row | {"aid": "need"} for row in written(500) if row["aid"] == "none"]
    learner, unseen = Learner(small_model()), written(500, seed=9)
    model = learner.teach(needs + others)
    assert learner.propose().withheld["aid"].startswith("cut to 0%")
    assert need_scores(model, unseen) == pytest.approx(need_scores(small_model(), unseen), abs=0.02)


def test_rolling_f1_scores_before_learning():
    watch = Watch(two_reader_model())
    learner = Learner(two_reader_model(), on_scored=watch.see_corrections)
    learner.learn(corrections([PLEA]))
    assert watch.rolling_f1()["need", "accurate"] == 0
    learner.learn(corrections(event(400)))
    assert watch.rolling_f1()["need", "accurate"] > 0.8
    assert watch.rolling_f1()["need", "fast"] > 0.8


def test_drift_is_seen_in_a_new_event_and_not_in_more_of_the_same():
    watch = Watch(model := small_model())
    watch.see_posts([row["text"] for row in written(5000, seed=3)], model)
    assert not watch.drifts
    watch.see_posts([row["text"] for row in event(500)], model)
    assert watch.drifts == {"scores", "unknown_words"}


def test_drift_is_seen_in_errors():
    watch = Watch(small_model())
    learner, rows = Learner(small_model(), on_scored=watch.see_corrections), written(1500)
    learner.learn(corrections(rows[:1000]))
    assert not watch.drifts
    learner.learn(corrections(flipped(rows[1000:], 0.5)))
    assert watch.drifts == {"errors"}


@pytest.mark.parametrize(
    ("value", "complaint"),
    [
        (b"\xff", "JSON|UTF-8"),
        (b"[1]", "not a JSON object"),
        (b'{"id": 1, "aid": "need"}', "no text"),
        (b'{"id": 1, "text": "x"}', "none of the labels"),
        (b'{"id": 1, "text": "x", "aid": "ned"}', "aid cannot be 'ned'"),
        (b'{"id": [], "text": "x", "aid": "need"}', "an id is"),
        (b'{"a":' + b"[" * 100_000, "nested"),
    ],
    ids=range(7),
)
def test_unreadable_feedback_says_why(value, complaint):
    with pytest.raises(Unreadable, match=complaint):
        decode_correction(value, None, SCHEMA)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text() | st.sampled_from(["need", "positive"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(), inner, max_size=2),
    max_leaves=3,
)


@given(st.dictionaries(st.sampled_from(["id", "text", "aid", "sentiment", "deleted"]), VALUES))
def test_any_row_is_refused_or_gives_targets(row):
    try:
        correction = read_correction(row, SCHEMA)
    except InputError:
        return
    assert np.isnan(SCHEMA.targets([correction.labels])).all() == (not correction.labels)
