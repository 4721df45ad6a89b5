import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks
from tocsin.models import MRSelector, TocsinError

Y = np.arange(40) < 20
WORD, NOISE, ONCE = Y * 1.0, np.arange(40) % 2, np.arange(40) == 0
X = sparse.csr_matrix(np.column_stack([0.3 * WORD, NOISE, WORD, ONCE]))


@parametrize_with_checks([MRSelector()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_evidence_ranks_first_and_a_word_stands_in_for_its_ngram():
    selector = MRSelector(1.0).fit(X, Y)
    assert selector.ranking_[:2].tolist() == [2, 3]
    assert not selector.get_support()[0]


@pytest.mark.parametrize(("keep", "count"), [(1, 1), (np.int64(2), 2), (0.5, 2), (0.01, 1)])
def test_keep_is_a_number_or_a_share(keep, count):
    assert MRSelector(keep).fit(X, Y).get_support().sum() == count


@pytest.mark.parametrize("keep", [0, -1, 2.5, float("nan"), "half"])
def test_a_senseless_size_is_refused(keep):
    with pytest.raises(TocsinError, match="keep"):
        MRSelector(keep).fit(X, Y)
