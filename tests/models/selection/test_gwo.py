import threading

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks
from tocsin.models import Featuriser, GWOSelector, MRSelector, SWTransformer, TocsinError
from tocsin.models.labels.schema import STANDARD
from tocsin.models.selection.evidence import Evidence, family_signals
from tocsin.models.selection.searches import SEARCHES
from tocsin.models.text.terms import PAIR_FAMILY, WORD_FAMILY
from tocsin.pipelines.training.corpus import WRITTEN, read_rows

ROWS = read_rows(WRITTEN / "written.jsonl")[:1500]
TEXTS = [row["text"] for row in ROWS]
Y = np.array([row["intention"] for row in ROWS])


@pytest.fixture(scope="module")
def X():
    return Featuriser().fit_transform(TEXTS)


@parametrize_with_checks([GWOSelector(0.5, max_evaluations=4)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_seed_gives_one_selection_whatever_the_threads(X, search):
    one, three = (
        GWOSelector(500, max_evaluations=18, search=search, n_jobs=jobs).fit(X, Y)
        for jobs in (1, 3)
    )
    assert (one.support_ == three.support_).all() and one.support_.sum() == 500
    assert [step.fitness for step in one.history_] == [step.fitness for step in three.history_]


def test_in_a_pipeline_it_does_no_worse_than_mr_on_unseen_posts():
    # A few hundred posts cannot tell two selections apart, so this takes the whole file.
    rows = read_rows(WRITTEN / "written.jsonl")
    values = Featuriser().fit_transform([row["text"] for row in rows])
    classes = [row["intention"] for row in rows]

    def held_out(selector):
        model = make_pipeline(selector, SWTransformer(), LinearSVC(C=0.45, tol=0.1, random_state=0))
        return cross_val_score(model, values, classes, cv=3, scoring="f1_macro").mean()

    assert held_out(GWOSelector(0.1, max_evaluations=12)) >= held_out(MRSelector(0.1))


def test_the_fitness_finds_nothing_in_shuffled_labels(X):
    coin = np.random.default_rng(0).random(len(Y)) < 0.5
    assert GWOSelector(max_evaluations=16).fit(X, coin).fitness_ < 0.55


def test_groups_keep_copies_from_flattering_the_fitness(X):
    posts = np.tile(np.arange(400), 3)
    coin = (np.random.default_rng(0).random(400) < 0.5)[posts]
    selector = GWOSelector(max_evaluations=2)
    assert selector.fit(X[posts], coin).fitness_ > 0.7
    assert selector.fit(X[posts], coin, groups=posts).fitness_ < 0.6


def test_a_fold_learns_nothing_from_the_labels_that_it_holds_out(X):
    targets, learn = STANDARD.targets(ROWS), np.arange(1000)
    flipped = np.vstack([targets[:1000], 1 - targets[1000:]])
    first, second = (Evidence(X, each, learn, {}, 900, 0) for each in (targets, flipped))
    weighing = {"svm": 1, "mr": 1}
    assert (first.select(weighing) == second.select(weighing)).all()
    assert (first.weights == second.weights).all()


def test_partly_labelled_columns_share_one_selection(X):
    targets = STANDARD.targets(ROWS)
    targets[::2, :6] = targets[:, -1] = np.nan
    selector = GWOSelector(0.2, max_evaluations=4).fit(X, targets)
    assert selector.support_.sum() == X.shape[1] // 5
    assert 0.4 < selector.fitness_ < 1


def test_the_deployed_terms_are_favoured_but_others_still_enter(X):
    deployed = np.arange(X.shape[1]) % 10 == 0
    fresh = GWOSelector(max_evaluations=1).fit(X, Y).support_
    seeded = GWOSelector(max_evaluations=1, initial_mask=deployed).fit(X, Y).support_
    assert seeded[deployed].sum() > 1.2 * fresh[deployed].sum()
    assert seeded[~deployed].sum() > seeded.sum() / 2


def test_words_and_pairs_are_told_from_the_featurisers_values(X):
    families = Featuriser().fit(TEXTS).families_
    signals = family_signals(X)
    assert (signals["word"] == (families == WORD_FAMILY)).all()
    assert (signals["pair"] == (families == PAIR_FAMILY)).all()


def test_a_clone_reports_each_step_to_the_same_callback(X):
    class Bar:
        def __init__(self):
            self.lock, self.steps = threading.Lock(), []

        def show(self, step):
            self.steps.append(step)

    bar = Bar()
    selector = clone(GWOSelector(max_evaluations=10, callback=bar.show)).fit(X, Y)
    assert bar.steps == selector.history_
    assert [step.evaluation for step in bar.steps] == list(range(1, 11))
    assert bar.steps[-1].spent == 1


def test_when_time_is_up_the_first_wolf_still_selects(X):
    selector = GWOSelector(100, max_evaluations=10**6, max_seconds=1e-6).fit(X, Y)
    assert (len(selector.history_), selector.support_.sum()) == (1, 100)


@pytest.mark.parametrize(
    "setting",
    [
        {"max_features": 0},
        {"max_evaluations": 0},
        {"max_seconds": -1},
        {"search": "ants"},
        {"initial_mask": [True]},
    ],
)
def test_a_bad_setting_is_named(X, setting):
    with pytest.raises(TocsinError, match=next(iter(setting))):
        GWOSelector(**setting).fit(X, Y)


def test_one_group_cannot_be_cut_into_folds(X):
    with pytest.raises(TocsinError, match="two groups"):
        GWOSelector().fit(X, Y, groups=np.zeros(len(Y)))
