import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support.labelled import written
from tocsin.pipelines.training.duplicates import near_duplicate_groups
from tocsin.pipelines.training.splitting import fold_numbers

PLEA = "Six families are stuck on the school roof near the old bridge and need a boat before dark"


def test_retweets_and_light_edits_share_a_group():
    copies = [
        PLEA,
        f"RT @river_watch: {PLEA} https://example.org/1",
        PLEA.upper() + "!!",
        PLEA[:78] + "…",
        f"Please share: {PLEA}",
        PLEA.replace("Six", "Seven"),
    ]
    others = ["We need water in town", "We need food in town", "🙏", "🔥", "…"]
    groups = near_duplicate_groups(copies + others)
    assert len(set(groups[: len(copies)])) == 1
    assert len(set(groups)) == 1 + len(others)


def test_unrelated_posts_are_not_chained_together():
    groups = near_duplicate_groups([row["text"] for row in written(1000)])
    assert np.bincount(groups).max() <= 5


@given(st.lists(st.text(max_size=30), max_size=8))
def test_any_text_shares_a_group_with_its_copy(texts):
    groups = near_duplicate_groups(texts * 2).tolist()
    assert groups[: len(texts)] == groups[len(texts) :]


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 20)), min_size=1),
    st.integers(2, 6),
    st.integers(0, 3),
)
def test_no_group_straddles_a_fold(rows, count, seed):
    classes, groups = np.array(rows).T
    numbers = fold_numbers(np.eye(3)[classes], groups, count, seed)
    assert len(set(zip(groups, numbers, strict=True))) == len(set(groups))
    assert len(set(numbers)) == min(count, len(set(groups)))


def test_a_rare_class_reaches_every_fold():
    classes = np.array([0] * 200 + [1] * 5 + [2] * 95)
    numbers = fold_numbers(np.eye(3)[classes], np.arange(300), 5)
    assert sorted(numbers[classes == 1]) == [0, 1, 2, 3, 4]
    assert np.bincount(numbers).tolist() == [60] * 5
