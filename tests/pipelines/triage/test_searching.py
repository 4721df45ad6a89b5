from hypothesis import given
from hypothesis import strategies as st
from tocsin.pipelines.triage.searching import TextColumn

WORDS = st.text("ab", max_size=3)


@given(st.lists(st.tuples(st.integers(0, 5), WORDS) | WORDS))
def test_a_repeated_search_finds_what_a_fresh_one_would(steps):
    column, texts = TextColumn(), []
    for step in steps:
        if isinstance(step, str):
            assert column.holding(step).tolist() == [step in text for text in texts]
        else:
            slot = min(step[0], len(texts))
            column.put(slot, step[1])
            texts[slot : slot + 1] = [step[1]]
