from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import require
from support.learning import SCHEMA, event, small_model, two_reader_model, written
from tocsin.models import load, save
from tocsin.models.errors import ModelError
from tocsin.models.fast.class_counts import unpack_counts
from tocsin.models.labels.activation import probabilities
from tocsin.models.online.corrector import Corrector
from tocsin.models.online.refit import refit
from tocsin.models.online.space import class_centres
from tocsin.models.online.update import shifted
from tocsin.models.selection.gwo import GWOSelector


def taught(model, rows):
    corrector = Corrector(model)
    examples, moves = corrector.examples([row["text"] for row in rows]), []
    for example, targets in zip(examples, SCHEMA.targets(rows), strict=True):
        moves.append(corrector.moves(corrector.score(example), targets, force=12))
        corrector.move(example, moves[-1])
    return corrector, examples, moves


def test_the_served_model_scores_as_the_corrector_does_with_both_readers():
    model, rows = two_reader_model(), event(40) + written(40, seed=5)
    corrector, _, _ = taught(model, rows)
    texts = [row["text"] for row in rows] + ["", "qqqq zzzz", "தண்ணீர் தேவை", "zorblax"]
    expected = np.array([corrector.score(example) for example in corrector.examples(texts)])

    updated = model.updated(corrector.update())

    assert updated.fast.score(texts) == pytest.approx(expected[:, 0], abs=0.01)
    assert updated.second_scores(texts) == pytest.approx(expected[:, 1], abs=0.01)
    assert np.abs(expected[:, 1] - model.second_scores(texts)).max() > 0.3


def test_opposite_moves_unlearn_exactly():
    corrector, examples, moves = taught(two_reader_model(), event(30))
    for example, move in zip(examples, moves, strict=True):
        corrector.move(example, -move)
    update = corrector.update()
    assert max(np.abs(update.fast).max(), np.abs(update.second).max()) < 1e-4


def test_labels_with_no_feedback_and_the_class_centres_stay_still():
    model, rows = small_model(), event(100)
    update = taught(model, rows)[0].update()
    texts, sentiment = [row["text"] for row in rows], SCHEMA.columns("sentiment")

    after = model.updated(update).fast.score(texts)

    assert after[:, sentiment] == pytest.approx(model.fast.score(texts)[:, sentiment], abs=0.01)
    centres = class_centres(model.fast)[:, update.columns]
    assert np.abs((centres * update.fast[: len(centres)]).sum(axis=0)).max() < 0.01


def test_an_updated_model_round_trips_and_knows_its_base(tmp_path):
    base = save(small_model(), tmp_path / "base")
    updated = save(base.updated(taught(base, event(20))[0].update()), tmp_path / "updated")
    loaded, texts = load(tmp_path / "updated"), [row["text"] for row in event(20, seed=1)]
    assert loaded.predict(texts) == updated.predict(texts) != base.predict(texts)
    assert loaded.base.predict(texts) == base.predict(texts)


def test_a_refitted_model_keeps_its_second_readers_shift_when_saved(tmp_path):
    bundled, rows = load(), event(80)
    require(bundled.second, "the bundled model has no second reader")
    texts, search = [row["text"] for row in rows], GWOSelector(max_evaluations=4, n_jobs=1)
    targets, terms = bundled.schema.targets(rows), bundled.fast.linear.terms
    fitted = refit(bundled, texts, targets, np.arange(len(texts)), ["Good morning"], terms, search)
    model = save(fitted.settled(fitted.update), tmp_path)
    assert load(tmp_path).predict(texts) == model.predict(texts)
    assert np.abs(model.second_scores(texts) - bundled.second_scores(texts)).max() > 0.3


def test_an_update_for_other_weights_is_refused(tmp_path):
    update = taught(small_model(), event(5))[0].update()
    model = small_model().updated(update)
    save(replace(model, online=(small_model(), update._replace(fast=update.fast[1:]))), tmp_path)
    with pytest.raises(ModelError, match="does not fit"):
        load(tmp_path)


def test_class_counts_say_nothing_of_rare_terms():
    fast = small_model().fast
    counts = unpack_counts(fast.class_counts, SCHEMA.width, len(fast.linear.terms))
    posts = (counts.inside_with + counts.outside_with).max(axis=0)
    assert posts[posts > 0].min() == 5
    assert (sum(counts) == 3000).all()


LOGITS = st.lists(st.floats(-6, 6), min_size=SCHEMA.width, max_size=SCHEMA.width)


@given(LOGITS, LOGITS)
def test_shifting_scores_adds_logits(own, added):
    one, other = np.array([own]), np.array([added])
    found = shifted(probabilities(one, SCHEMA), probabilities(other, SCHEMA), SCHEMA)
    assert found == pytest.approx(probabilities(one + other, SCHEMA), abs=1e-4)
