import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from tocsin.models.labels.activation import probabilities
from tocsin.models.labels.calibration import choose_thresholds, fit_calibration
from tocsin.models.labels.schema import AID, SENTIMENT, STANDARD, Schema

SCHEMA = Schema((SENTIMENT, AID))


def honest_sample(rows=8000):
    """Logits, and targets drawn with just the chances that they state."""
    random = np.random.default_rng(0)
    logits = random.normal([2, 0, -2, -2, -2], 2, (rows, 5))
    chances = probabilities(logits, SCHEMA)
    classes = (chances[:, :2].cumsum(1) < random.random((rows, 1))).sum(1)
    targets = np.hstack([np.eye(3)[classes], random.random((rows, 2)) < chances[:, 3:]])
    return logits, targets


@settings(derandomize=True, max_examples=30)
@given(arrays(np.float32, (3, STANDARD.width), elements=st.floats(-1e4, 1e4, width=32)))
def test_any_logits_give_probabilities(logits):
    scores = probabilities(logits, STANDARD)
    assert scores.dtype == np.float32
    assert ((scores >= 0) & (scores <= 1)).all()
    assert scores[:, STANDARD.columns("intention")].sum(1) == pytest.approx(1, abs=1e-5)


def test_calibration_undoes_overconfidence_and_bias():
    logits, targets = honest_sample()
    targets[::3, :3] = np.nan
    distorted = logits * [3, 3, 3, 0.5, 2] + [1, 0, -1, 2, -1]
    mended = fit_calibration(distorted, targets, SCHEMA).apply(distorted)
    assert np.abs(probabilities(mended, SCHEMA) - probabilities(logits, SCHEMA)).mean() < 0.01


@pytest.mark.parametrize("rows", [0, 20])
def test_a_head_with_no_labels_is_left_alone(rows):
    logits, targets = np.ones((rows, 5)), np.full((rows, 5), np.nan)
    scale, shift = fit_calibration(logits, targets, SCHEMA)
    assert (scale == 1).all() and (shift == 0).all()
    thresholds = choose_thresholds(probabilities(logits, SCHEMA), targets, SCHEMA)
    assert thresholds == pytest.approx([0.5, 0.5, 0.5, 0.35, 0.5])


def test_a_need_is_flagged_sooner_than_an_offer_with_the_same_scores():
    logits, targets = honest_sample()
    logits[:, 4], targets[:, 4] = logits[:, 3], targets[:, 3]
    need, offer = choose_thresholds(probabilities(logits, SCHEMA), targets, SCHEMA)[3:]
    assert 0.2 <= need < offer


def test_a_rare_class_gets_a_lower_threshold():
    logits, targets = honest_sample()
    common, _, rare = choose_thresholds(probabilities(logits, SCHEMA), targets, SCHEMA)[:3]
    assert rare < common
