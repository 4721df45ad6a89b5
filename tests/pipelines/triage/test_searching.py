import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tocsin.pipelines.triage.searching import TextColumn

WORDS = st.text("ab", max_size=3)


@given(st.lists(st.tuples(st.integers(0, 5), WORDS) | WORDS))
def test_a_repeated_search_finds_what_a_fresh_one_would(steps):
    column, texts = TextColumn(), []
    for number, step in enumerate(steps):
        if isinstance(step, str):
            among = (np.arange(len(texts)) + number) % 3 > 0
            expected = among & np.array([step in text for text in texts], bool)
            assert column.holding(step, among).tolist() == expected.tolist()
        else:
            slot = min(step[0], len(texts))
            column.put(slot, step[1])
            texts[slot : slot + 1] = [step[1]]
