import sys

import numpy as np
import pytest
from tocsin.models import TocsinError
from tocsin.pipelines.studies import features, preprocessing
from tocsin.pipelines.studies.filters import study_filters
from tocsin.pipelines.studies.search import study_search
from tocsin.pipelines.studies.task import Fold, Task, grouped_folds
from tocsin.pipelines.studies.weighting import SCHEMES, study_weighting
from tocsin.pipelines.training.dataset import dataset_of

CUES = {"water": "thirsty", "food": "hungry", "shelter": "homeless"}
VALUES = {
    "single": lambda name: name,
    "flag": lambda name: name == "water",
    "multi": lambda name: [name] if name == "food" else [name, "other"],
}


def task_of(kind="single", cue=CUES.get, posts=90):
    """Random words, and one cue that gives the class away."""
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bdkmptaiu"), 5)) for _ in range(60)]
    rows = [
        {"text": " ".join([*random.choice(words, 5), cue(name)]), "kind": VALUES[kind](name)}
        for name in list(CUES) * (posts // 3)
    ]
    dataset = dataset_of(rows, ["kind"])
    assert dataset.schema.heads[0].kind == kind
    return Task(dataset, grouped_folds(dataset, 2, 0))


def figures(results, name):
    table = next(table for table in results.tables if table.name == name)
    return {row[0]: float(row[1]) for row in table.rows}


@pytest.mark.parametrize("kind", VALUES)
def test_every_classifier_learns_every_kind_of_label(kind):
    results = study_weighting(task_of(kind))
    for classifier in ("svm", "logistic", "knn", "tree"):
        found = figures(results, f"weighting-{classifier}")
        assert found.keys() == SCHEMES.keys()
        assert found["TF-chi²"] > 95


def test_supervised_weights_and_filters_never_see_the_held_out_labels():
    task = task_of(cue=lambda _: "")
    assert max(figures(study_weighting(task, ["svm"]), "weighting-svm").values()) < 50
    assert max(figures(study_filters(task), "filters-10").values()) < 50
    assert max(figures(study_search(task, 0.1, 4), "search").values()) < 50


def test_filters_keep_the_cue():
    assert figures(study_filters(task_of()), "filters-3")["MR"] == 100


def test_the_searches_share_a_budget_and_their_curves_never_fall():
    results = study_search(task_of(), 0.1, 12)
    curves = np.array(results.tables[1].rows, float)
    assert curves.shape == (12, 6) and (np.diff(curves, axis=0) >= 0).all()
    assert figures(results, "search")["gwo"] == 100


def test_preprocessing_finds_the_switch_that_hides_the_cue():
    results = preprocessing.study_preprocessing(task_of(cue=lambda name: f"#{name}"), ["en"])
    assert len(figures(results, "preprocessing")) == 128
    effects = figures(results, "preprocessing-switches")
    assert effects.pop("hashtags") < -40
    assert max(map(abs, effects.values())) < 5


def test_parts_of_speech_join_the_unions(tmp_path):
    spacy = pytest.importorskip("spacy", reason="needs the pos extra")
    tagger = spacy.blank("en")
    rules = tagger.add_pipe("attribute_ruler")
    for cue, tag in zip(CUES.values(), ("ADJ", "NOUN", "VERB"), strict=True):
        rules.add([[{"ORTH": cue}]], {"POS": tag})
    tagger.to_disk(tmp_path)
    found = figures(features.study_features(task_of(), str(tmp_path)), "features-svm")
    assert (len(found), found["POS"]) == (7, 100)
    with pytest.raises(TocsinError, match="no spaCy model"):
        features.study_features(task_of(), str(tmp_path / "missing"))


def test_without_spacy_the_other_features_are_still_compared(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    results = features.study_features(task_of(), None)
    assert len(figures(results, "features-logistic")) == 3
    assert features.NO_TAGGER in results.notes
    with pytest.raises(TocsinError, match=r"\[pos\]"):
        features.study_features(task_of(), "en_core_web_sm")


def test_scores_are_macro_and_weighted_f1():
    task = task_of()
    held = np.array([0, 3, 1])
    logits = task.dataset.targets[[0, 0, 0]]
    assert task.score(Fold(held, held), logits) == pytest.approx([40, 160 / 3])


def test_too_few_rows_and_one_class_are_refused():
    dataset = task_of().dataset
    with pytest.raises(TocsinError, match="too few rows"):
        grouped_folds(dataset.take(slice(20)), 10, 0)
    with pytest.raises(TocsinError, match="one class"):
        grouped_folds(dataset.take(slice(None, None, 3)), 2, 0)
