import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from scipy.stats import chi2_contingency
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import mutual_info_classif
from sklearn.utils.estimator_checks import parametrize_with_checks
from tocsin.models import SWTransformer, TocsinError
from tocsin.models.weighting import baselines
from tocsin.models.weighting.contingency import contingency
from tocsin.models.weighting.sw import sw_weights

# The first term marks class 1, the second is spread evenly, and the third is rare.
X = sparse.csr_matrix([[1, 1, 1], [2, 1, 0], [1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 0]])
Y = np.array([1, 1, 1, 0, 0, 0])
FACTORS = [
    sw_weights,
    baselines.idf,
    baselines.probabilistic_idf,
    baselines.delta_idf,
    baselines.relevance_frequency,
    baselines.chi_squared,
    baselines.information_gain,
    baselines.odds_ratio,
    baselines.conf_weight,
    baselines.inverse_class_frequency,
]


@parametrize_with_checks([SWTransformer()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_sw_follows_the_documented_formula():
    # Smoothing adds 2 to each count, so the term's rate is 5/7 inside and 2/7 outside.
    expected = (1 + np.log(7 / 4)) * np.sqrt(np.log(1 + 5 / 2) * (1 + np.sqrt(5 / 7)))
    assert SWTransformer().fit(X, Y).weights_[0] == pytest.approx(expected, rel=1e-6)


def test_an_unknown_label_leaves_the_post_out_of_that_class_only():
    columns = np.array([[1, 1], [1, np.nan], [1, np.nan], [0, 0], [0, 0], [0, 1]])
    counts = np.array(contingency(X, columns))
    assert counts[:, 0, 0].tolist() == [3, 0, 0, 3]
    assert counts[:, 1, 0].tolist() == [1, 1, 0, 2]


@pytest.mark.parametrize("factor", FACTORS)
def test_a_lone_column_stays_one_column_and_weighs_like_two_classes(factor):
    counts = contingency(X, np.array([[1], [1], [1], [0], [0], [np.nan]]))
    assert counts.inside_with.shape == (1, 3)
    assert factor(counts) == pytest.approx(factor(contingency(X[:5], Y[:5])))


def test_several_columns_of_class_numbers_are_refused():
    with pytest.raises(TocsinError, match="ones, zeros and NaN"):
        SWTransformer().fit(X, np.c_[Y, 2 * Y])


def test_baselines_agree_with_scikit_learn_and_scipy():
    counts = contingency(X, Y)
    assert baselines.idf(counts) == pytest.approx(TfidfTransformer().fit(X).idf_)
    gain = mutual_info_classif(X.sign(), Y, discrete_features=True)
    assert baselines.information_gain(counts) == pytest.approx(gain, abs=1e-9)
    tables = np.array(counts)[:, 0].T.reshape(-1, 2, 2)
    statistics = [chi2_contingency(table, correction=False).statistic for table in tables]
    assert baselines.chi_squared(counts) == pytest.approx(statistics)


def test_the_other_baselines_on_counts_worked_by_hand():
    counts = contingency(X, Y)
    assert baselines.relevance_frequency(counts) == pytest.approx(np.log2([5, 3, 3]))
    assert baselines.probabilistic_idf(counts) == pytest.approx([0, 0, np.log(5)])
    assert baselines.odds_ratio(counts)[:2] == pytest.approx([np.log(25 / 4), 0])
    assert baselines.delta_idf(counts)[:2] == pytest.approx([np.log2(5 / 2), 0])
    assert baselines.inverse_class_frequency(counts) == pytest.approx(np.log2([3, 2, 3]))


def test_conf_weight_waits_for_evidence():
    assert not baselines.conf_weight(contingency(X, Y)).any()
    many = contingency(sparse.vstack([X] * 30), np.tile(Y, 30))
    assert (baselines.conf_weight(many) > 0).tolist() == [True, False, True]


@pytest.mark.parametrize("factor", FACTORS)
@given(
    arrays(np.int8, (6, 4), elements=st.integers(0, 3)),
    arrays(np.float32, (6, 3), elements=st.sampled_from([0, 1, np.nan])),
)
def test_every_weight_is_finite_and_not_negative(factor, counts, targets):
    weights = factor(contingency(counts, targets))
    assert weights.shape == (4,)
    assert np.isfinite(weights).all() and (weights >= 0).all()
