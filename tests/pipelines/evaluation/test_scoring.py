import numpy as np
import pytest
from sklearn import metrics
from tocsin.models.labels.schema import AID, SENTIMENT
from tocsin.pipelines.evaluation.figures import Evaluation, headline
from tocsin.pipelines.evaluation.scoring import label_figures


def test_a_single_label_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    truth, scores = random.integers(3, size=500), random.dirichlet([1] * 3, 500)
    given, columns = scores.argmax(axis=1), np.eye(3, dtype=bool)
    figures = label_figures(SENTIMENT, columns[truth], scores, columns[given])
    expected = metrics.precision_recall_fscore_support(truth, given)
    found = [(c.precision, c.recall, c.f1, c.posts) for c in figures.classes.values()]
    np.testing.assert_allclose(np.transpose(found), expected)
    for average in ("macro", "micro", "weighted"):
        expected = metrics.f1_score(truth, given, average=average)
        assert getattr(figures, f"{average}_f1") == pytest.approx(expected)
    assert figures.confusion.counts == metrics.confusion_matrix(truth, given).tolist()


def test_both_counts_as_a_need_and_as_an_availability():
    truth = np.array([[1, 1], [1, 0], [0, 0]], bool)
    chosen = np.array([[1, 0], [1, 0], [0, 0]], bool)
    figures = label_figures(AID, truth, chosen * 0.9, chosen)
    points = headline(Evaluation("", 3, 0, {"aid": figures}))
    assert (points["need F1"], points["availability F1"]) == (100, 0)
    assert figures.confusion.counts[3] == [0, 1, 0, 0]


def test_ranking_figures():
    truth = np.zeros((2000, 2), bool)
    truth[[*range(30), *range(500, 510), *range(1500, 1510)], 0] = True
    scores = np.linspace([1, 1], [0, 0], 2000)
    figures = label_figures(AID, truth, scores, scores > 0.5)
    need = figures.classes["need"]
    assert (need.precision_at_100, need.recall_at_1000) == (0.3, 0.8)
    ranks = np.flatnonzero(truth[:, 0]) + 1
    assert figures.mean_average_precision == pytest.approx(np.mean(np.arange(1, 51) / ranks))
    assert figures.classes["availability"].average_precision is None


@pytest.mark.parametrize(("score", "error"), [(0.7, 0), (0.95, 0.25)])
def test_calibration_error_is_the_gap_between_score_and_outcome(score, error):
    truth = np.eye(3, dtype=bool)[[0] * 7 + [1] * 3]
    scores = np.tile([score, 1 - score, 0], (10, 1))
    figures = label_figures(SENTIMENT, truth, scores, scores > 0.5)
    assert figures.calibration_error == pytest.approx(error)


def test_a_class_that_the_model_lacks_counts_against_it():
    truth = np.array([[1, 0, 0], [0, 0, 0]], bool)
    chosen = np.array([[1, 0, 0]] * 2, bool)
    figures = label_figures(SENTIMENT, truth, chosen * 1.0, chosen)
    assert (figures.accuracy, figures.classes["neutral"].precision) == (0.5, 0.5)
    assert figures.confusion.classes[-1] == "(other)"
