import json

import numpy as np
import pytest
from support import run_tocsin
from support.learning import event, flipped, need_precision, small_model, trained, written
from tocsin.models import save
from tocsin.models.errors import InputError
from tocsin.models.labels.schema import Head, Schema
from tocsin.pipelines.learning.corrections import Arrival, is_held_out, read_correction
from tocsin.pipelines.learning.refresh import (
    RefreshSettings,
    challenge,
    refresh_from_feedback,
    refresh_from_files,
)
from tocsin.pipelines.learning.steward import Steward
from tocsin.pipelines.store.store import Store

SETTINGS = RefreshSettings()


@pytest.fixture
def store(tmp_path):
    save(small_model(), tmp_path / "model")
    (store := Store(str(tmp_path / "store"))).start(tmp_path / "model")
    return store


def deployed(store):
    return store.versions.load(store.current().version).model


def file_of(rows, folder):
    (path := folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return str(path)


def arrivals(rows, first=1):
    schema = small_model().schema
    return [Arrival(read_correction(row, schema), at) for at, row in enumerate(rows, first)]


def settle(steward, monkeypatch):
    monkeypatch.setattr("tocsin.pipelines.learning.steward._SHORTEST_GAP_S", 0)
    decision = steward.step()
    assert not steward.busy
    return decision


def test_the_command_learns_new_words_keeps_the_old_and_records_why(store, tmp_path):
    file, old = file_of(event(400), tmp_path), written(1000, seed=9)

    result = run_tocsin("refresh", file, "--store", store.files.name)

    model, (decision,) = deployed(store), store.decisions()
    assert result.stdout.splitlines()[-1].startswith(f"Promoted {model.version}"), result.stderr
    assert need_precision(model, event(200, seed=1)) > 0.95
    assert need_precision(model, old) > need_precision(small_model(), old) - 0.015
    assert model.predict(["zorblax"]).familiarity[0] == 1
    champion, challenger = decision.held_out["log loss, fast"]
    assert challenger < champion
    assert "need F1, fast" in decision.reference


def test_held_out_posts_never_reach_the_challenger():
    rows = event(300)
    secret = [row | {"text": f"xylophage {row['text']}"} for row in event(300, seed=2)]
    rows += [row for row in secret if is_held_out(row["text"])]
    corrections = [arrival.correction for arrival in arrivals(rows)]
    challenger = challenge(small_model(), small_model(), corrections, SETTINGS).challenger
    assert challenger.predict(["xylophage", "zorblax"]).familiarity.tolist() == [0, 1]


def test_flipped_labels_deploy_nothing(store, tmp_path):
    rows = [{key: row[key] for key in ("id", "text", "aid")} for row in written(1000, seed=7)]
    decision = refresh_from_files(store, [file_of(flipped(rows), tmp_path)], None, SETTINGS)
    assert (decision.outcome, decision.reason) == ("rejected", "the corrections look careless")
    assert [each.kind for each in store.history()] == ["start"]


def test_a_challenger_that_falls_back_on_the_users_reference_is_rejected(store, tmp_path):
    (tmp_path / "reference").mkdir()
    texts = [row["text"] for row in event(300, seed=1)] + [row["text"] for row in written(100)]
    said = zip(texts, small_model().predict(texts), strict=True)
    reference = [{"text": text, "aid": record["aid"]} for text, record in said]
    settings = RefreshSettings(file_of(reference, tmp_path / "reference"))
    decision = refresh_from_files(store, [file_of(event(400), tmp_path)], None, settings)
    assert decision.reason == "the challenger falls back on the reference set"
    assert len(store.history()) == 1


def test_too_few_rows_are_refused(store, tmp_path):
    with pytest.raises(InputError, match="needs 50 labelled posts, and has 10"):
        refresh_from_files(store, [file_of(event(10), tmp_path)], None, SETTINGS)


def test_a_model_with_labels_of_its_own_refreshes():
    schema = Schema((Head("team", "single", ("none", "need", "availability", "both")),))
    model = trained([row | {"team": row["aid"]} for row in written(1500)], schema)
    rows, unseen = [row | {"team": row["aid"]} for row in event(400)], event(200, seed=1)
    result = challenge(model, model, [read_correction(row, schema) for row in rows], SETTINGS)
    said = [record["team"] for record in result.challenger.predict(row["text"] for row in unseen)]
    assert np.mean([row["aid"] == team for row, team in zip(unseen, said, strict=True)]) > 0.9
    assert "team agreement, fast" in result.decision.reference


def test_a_rollback_sticks_until_a_promotion(store, tmp_path, monkeypatch):
    steward, first = Steward(store, SETTINGS), store.current().version
    for arrival in arrivals(event(5)):
        steward.add(arrival)
    assert settle(steward, monkeypatch).version == store.current().version != first

    store.rollback()
    steward.add(*arrivals(event(1, seed=1), first=100))
    assert settle(steward, monkeypatch).outcome == "held"
    refreshed = refresh_from_files(store, [file_of(event(300), tmp_path)], None, SETTINGS)
    assert (refreshed.outcome, store.current().version) == ("held", first)

    store.promote(drop_feedback=True)
    assert settle(steward, monkeypatch) is None
    assert store.current().version == first


def test_after_a_refresh_the_held_out_corrections_are_learnt_again(store, monkeypatch):
    # Online learning masters the slang at once, so the champion is kept from learning any.
    with monkeypatch.context() as patch:
        patch.setattr("tocsin.pipelines.learning.learner.Learner.catch_up", lambda *_: 0)
        decision = refresh_from_feedback(store, arrivals(event(300)), SETTINGS)
    assert decision.outcome == "promoted"
    steward, seen = Steward(store, SETTINGS), []
    steward.learner.on_scored = lambda scored: seen.append(len(scored.targets))
    steward.restore(arrivals(event(300)))

    settle(steward, monkeypatch)

    assert sum(seen) == sum(is_held_out(row["text"]) for row in event(300))
    assert store.current().base == decision.version != store.current().origin
