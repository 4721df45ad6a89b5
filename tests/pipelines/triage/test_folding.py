import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.boards import need

PLEA = (
    "Six of us stuck on the roof in Rockport, call 361-555-0142, "
    "send a boat before the water gets higher"
)
UNPLACED = (
    "Six of us are stuck on the roof with two small children, "
    "send a boat before the water gets any higher"
)


@pytest.mark.parametrize(
    "repeat",
    [
        PLEA,
        f"RT @someone: {PLEA}",
        f"PLEASE SHARE!! {PLEA.upper()} 🙏 https://example.com/a",
        f"Hi friends, {PLEA.replace('us stuck', 'us are still stuck')}, thank you",
        f"{PLEA} #flood #RescueNow via @other",
        PLEA.replace("361-555-0142", "(361) 555 0142"),
        f"RT @someone: {PLEA[:-9]}…",
    ],
)
def test_a_repeat_folds_in_either_order(new_board, repeat):
    for texts in ((PLEA, repeat), (repeat, PLEA)):
        board = new_board()
        assert board.add(need(1, texts[0]), need(2, texts[1])) == ["new", "folded"]
        assert "higher" in board.case("1").lead.text.lower()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (PLEA, PLEA.replace("Rockport", "Seadrift")),
        (PLEA, PLEA.replace("0142", "0143")),
        (PLEA, PLEA.replace("call 361-555-0142", "call")),
        (PLEA, f"{PLEA} #Houston"),
        (f"{PLEA} #northbank", f"{PLEA} #southbank"),
        (f"{PLEA} near xantho...", f"{PLEA} near yarrow..."),
        ("trapped at house 12 lane 5", "trapped at house 5 lane 12"),
        ("trapped in flat #12", "trapped in flat"),
        ("need water at the school", "need water at the north school"),
        ("we need water", "we do not need water"),
        (
            "we are trapped https://maps.example/?q=1,2",
            "we are trapped https://maps.example/?q=3,4",
        ),
        ("help https://example.com/a", "help https://example.com/b"),
        *(
            (f"{plea} https://t.co/A", f"{plea} https://t.co/B")
            for plea in (UNPLACED, f"{UNPLACED}...", "Trapped in Rockport. Our location:")
        ),
    ],
)
def test_different_pleas_stay_apart(board, one, other):
    assert board.add(need(1, one), need(2, other)) == ["new", "new"]


def test_a_cut_retweet_does_not_join_two_pleas(board):
    board.add(
        need(1, f"RT @a: {PLEA}…"), need(2, f"{PLEA} at xantho"), need(3, f"{PLEA} at yarrow")
    )
    assert board.case("2") is not board.case("3")


@given(st.lists(st.from_regex(r"[a-z]{3,9}x|[0-9]{1,11}", fullmatch=True), min_size=2, unique=True))
def test_pleas_that_differ_in_any_name_or_number_never_fold(new_board, names):
    outcomes = new_board().add(*(need(name, f"{PLEA} at {name}") for name in names))
    assert set(outcomes) == {"new"}


@pytest.mark.parametrize("plea", ["Send blankets to Rockport", "Need blankets, call 361-555-0142"])
def test_copies_with_new_short_links_fold_if_they_share_a_place_or_phone(board, plea):
    copies = (need(name, f"{plea} https://t.co/{name}") for name in "AB")
    assert board.add(*copies) == ["new", "folded"]


@pytest.mark.parametrize("ending", ["…", " https://t.c…", " https://t.co/A"])
def test_a_retweet_joins_the_plea_with_its_link_and_no_other(board, ending):
    pleas = (need(name, f"{UNPLACED} https://t.co/{name}") for name in "AB")
    assert board.add(need(1, f"RT @a: {UNPLACED}{ending}"), *pleas) == ["new", "folded", "new"]
