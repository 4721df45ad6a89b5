"""From scores to JSON, for any schema."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, softmax
from tocsin.models.labels.activation import probabilities
from tocsin.models.labels.decision import Decider
from tocsin.models.labels.rendering import Renderer
from tocsin.models.labels.schema import STANDARD, Head, Schema
from tocsin.models.labels.tally import Tally

LOGITS = arrays(np.float32, (5, STANDARD.width), elements=st.floats(-30, 30, width=32))


def records(schema, scores, openings=None):
    scores = np.array(scores, np.float32)
    chosen = Decider(schema).choose(scores, np.full(schema.width, 0.5))
    lines = Renderer(schema, "v1").lines(scores, chosen, np.zeros(len(scores), bool), openings)
    return [json.loads(line) for line in lines], chosen


@given(LOGITS)
def test_probabilities_are_a_softmax_or_a_sigmoid(logits):
    scores = probabilities(logits, STANDARD)
    for head, columns in STANDARD:
        own = logits[:, columns]
        expected = softmax(own, axis=1) if head.kind == "single" else expit(own)
        np.testing.assert_allclose(scores[:, columns], expected, atol=2e-5)


@given(LOGITS)
def test_a_record_is_consistent_and_is_a_valid_training_row(logits):
    scores = probabilities(logits, STANDARD)
    written, chosen = records(STANDARD, scores)
    np.testing.assert_array_equal(STANDARD.targets(written) == 1, chosen)
    for record, row in zip(written, scores, strict=True):
        assert bool(record["resources"]) == (record["aid"] != "none")
        assert record["aid"] in ("need", "both") or not record["urgent"]
        assert record["need_score"] == pytest.approx(row[STANDARD.columns("aid")][0], abs=6e-5)


@given(LOGITS)
def test_the_tally_counts_what_the_records_say(logits):
    scores = probabilities(logits, STANDARD)
    written, chosen = records(STANDARD, scores)
    tally = Tally(STANDARD)
    tally.add(scores, chosen)
    for (name, value), count in tally.labels().items():
        given_values = [np.ravel(record[name]).astype(str) for record in written]
        assert count == sum(value in np.char.lower(each) for each in given_values)
    for name, (bins, total) in tally.scores().items():
        assert bins.sum() == len(written)
        assert total == pytest.approx(sum(r[f"{name}_score"] for r in written), abs=1e-3)


def test_other_labels_get_a_name_and_a_score_and_stay_valid_json():
    schema = Schema(
        (
            Head('to"pic', "single", ("a\nb", "é")),
            Head("tags", "multi", ("x", "y", "z")),
            Head("spam", "flag", ("spam",)),
        )
    )
    (record,), _ = records(schema, [[0.25, 0.75, 0.5, 0.1, 1.0, 0.0]], b'{"id":"7"}\n')
    assert record == {
        **{"id": "7", 'to"pic': "é", 'to"pic_score': 0.75, "tags": ["x", "z"], "tags_score": 1.0},
        **{"spam": False, "spam_score": 0.0, "model": "v1", "reader": "fast"},
    }
