import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.metrics import average_precision_score
from sklearn.svm import LinearSVC
from tocsin.models.selection.fitness import smooth_score
from tocsin.models.selection.svm import SVM_C, LinearSVM, Rows
from tocsin.models.weighting.scaling import apply_weights

RANDOM = np.random.default_rng(0)
X = sparse.random(200, 40, density=0.15, format="csr", random_state=0)
# Eleven classes fill one block of lanes and part of another.
TARGETS = (X @ RANDOM.normal(size=(40, 11)) + RANDOM.normal(size=(200, 11)) > 0.7).astype("f")
TARGETS[::3, 9] = np.nan
LEARN, HELD = np.arange(150), np.arange(150, 200)


@pytest.mark.parametrize("column", [0, 7, 9, 10])
def test_it_solves_the_same_problem_as_linearsvc(column):
    svm, rows = LinearSVM(TARGETS, LEARN, 0), Rows.of(X)
    known = LEARN[~np.isnan(TARGETS[LEARN, column])]
    y = TARGETS[known, column].astype(int)
    balance = {0: 1, 1: np.sqrt((y == 0).sum() / y.sum())}
    theirs = LinearSVC(C=SVM_C, class_weight=balance, tol=1e-9).fit(X[known], y)
    ours = svm.logits(svm.fit(rows, 60), rows, HELD)[:, column]
    assert ours == pytest.approx(theirs.decision_function(X[HELD]), abs=1e-3)


def test_a_warm_start_continues_and_leaves_its_source_alone():
    svm, rows = LinearSVM(TARGETS, LEARN, 0), Rows.of(X)
    solved = svm.fit(rows, 60)
    duals = solved.duals.copy()
    assert svm.fit(rows, 1, solved).weights == pytest.approx(solved.weights, abs=1e-3)
    assert (solved.duals == duals).all()


@given(arrays(np.float32, (5, 6), elements=st.integers(0, 3)), arrays(bool, 6))
def test_selecting_and_weighting_in_one_pass_equals_the_two_steps(counts, mask):
    selected, weights = np.flatnonzero(mask), np.arange(6, dtype=np.float32)
    rows = Rows.of(sparse.csr_matrix(counts)).weighted(selected, weights)
    ours = sparse.csr_matrix((rows.values, rows.terms, rows.bounds), (5, rows.width))
    expected = apply_weights(counts[:, selected], weights[selected])
    np.testing.assert_allclose(ours.toarray(), expected.toarray(), rtol=1e-5)


def test_the_fitness_is_average_precision_and_f1_when_margins_are_wide():
    logits = 100 * np.array([[5.0], [4], [9], [3], [3], [1], [0]])
    truth = np.array([[1], [0], [np.nan], [0], [1], [0], [0]])
    precision = average_precision_score(np.delete(truth, 2), np.delete(logits, 2))
    # Two posts pass, the second of them on the threshold and so by half.
    assert smooth_score(logits, truth) == pytest.approx((precision + 2 / 3.5) / 2)
