from importlib.util import find_spec

import numpy as np
import pytest
from support.labelled import written
from tocsin.models.backends.settings import BackendSettings
from tocsin.models.errors import InputError
from tocsin.pipelines.studies.backends import study_backends
from tocsin.pipelines.studies.saving import save
from tocsin.pipelines.studies.task import Task, grouped_folds
from tocsin.pipelines.studies.upset import upset
from tocsin.pipelines.training.dataset import dataset_of

SHARED = BackendSettings("embedding")


def task(label):
    dataset = dataset_of(written(200, label))
    return Task(dataset, grouped_folds(dataset, 4, 0))


@pytest.mark.parametrize("label", ["intention", "aid"])
def test_contenders_are_scored_on_the_same_posts(tmp_path, label):
    study = task(label)
    results = study_backends(study, ["embedding", "fasttext"], SHARED, runs=2)
    summary, _, sets, _ = results.tables
    peers = ["fasttext"] if find_spec("fasttext") else []
    assert [row[0] for row in summary.rows] == ["fast", "embedding", *peers]
    assert any("left out" in note for note in results.notes) == (not peers)
    counts = np.array(sets.rows, int)
    assert counts[:, -1].sum() == sum(len(fold.held) for fold in study.folds[:2])
    accuracy = 100 * np.average(counts[:, :-1], axis=0, weights=counts[:, -1])
    assert [row[3] for row in summary.rows] == [f"{value:.1f}" for value in accuracy]
    assert accuracy.min() > 25
    assert tmp_path / "backends.csv" in save(results, tmp_path)


def test_upset_counts_each_post_once():
    right = {"a": np.array([1, 1, 1, 0], bool), "b": np.array([1, 0, 0, 0], bool)}
    assert upset("", "", right)[0].rows == [["1", "0", "2"], ["0", "0", "1"], ["1", "1", "1"]]


def test_an_unknown_backend_is_refused():
    with pytest.raises(InputError, match="no backend 'gru'"):
        study_backends(task("aid"), ["gru"], SHARED, runs=1)
