import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.boards import need, offer
from tocsin.models.errors import InputError
from tocsin.pipelines.triage.actions import Conflict
from tocsin.pipelines.triage.changes import StateError
from tocsin.pipelines.triage.match_feed import MatchFeed
from tocsin.pipelines.triage.reports import read_record
from tocsin.pipelines.triage.times import spell
from tocsin.pipelines.triage.views import case_view, csv_text

PLEA = "We need a boat in Rockport"


def test_the_queue_ranks_by_urgency_then_score_and_age(board):
    old = spell(board.now - 7200)
    board.add(
        need("old", "need rice", created_at=old),
        need("unsure", "need oil", need_score=0.6),
        need("sure", "need salt"),
        need("urgent", "need insulin", need_score=0.5, urgent=True, created_at=old),
        need("future", "need tea", need_score=0.7, created_at="2999-01-01T00:00:00Z"),
    )
    assert board.queue() == ["urgent", "sure", "future", "unsure", "old"]
    assert board.queue(order="oldest", limit=2) == ["old", "urgent"]


def test_a_new_urgent_need_tops_a_long_queue(board):
    board.add(*(need(n, f"trapped at {n}", urgent=True, urgent_score=1) for n in range(100)))
    board.now += 0.1
    board.add(need("new", "cut off", urgent=True, need_score=0.5))
    assert board.queue()[0] == "new"


def test_filters(board):
    board.add(
        need(1, "Necesitamos agua en Bogotá", resources=["water"]),
        need(2, "Need tents at xantho in TX", resources=["shelter"]),
        offer(3, "Water for Bogota", resources=["water"]),
    )
    assert board.queue(resource="water") == board.queue(place="BOGOTA") == ["1"]
    assert (
        board.queue(place="xantho")
        == board.queue(place="Texas")
        == board.queue(text="TENT need")
        == ["2"]
    )
    assert board.queue(kind="offer") == ["3"]
    board.act("2", "claim")
    assert (board.queue(owner="North desk"), board.queue(owner="x", text="gold")) == (["2"], [])
    with pytest.raises(InputError, match="resources cannot be"):
        board.queue(resource="gold")


def test_a_case_is_as_urgent_as_its_most_urgent_post(board):
    board.add(need(1, PLEA), need(2, f"SOS {PLEA}", urgent=True, resources=["rescue"]))
    view = case_view(board.case("1"))
    assert (view["count"], view["urgent"], view["resources"]) == (2, True, ("rescue",))


def test_a_claimed_case_can_only_be_taken_over(board):
    board.add(need(1, PLEA))
    board.act("1", "claim")
    with pytest.raises(Conflict, match="North desk has already claimed"):
        board.act("1", "claim", "South desk")
    assert board.act("1", "take_over", "South desk").handling.owner == "South desk"


def test_only_a_fresh_post_reopens_a_resolved_case(board):
    board.add(need(1, PLEA))
    board.act("1", "resolve")
    board.now += 600
    board.add(need(2, f"RT @a: {PLEA}"), need(3, PLEA, created_at=spell(board.now - 900)))
    assert board.queue() == []
    board.add(need(4, PLEA))
    assert board.queue() == ["1"]


def test_feedback_holds_only_what_was_asserted(board):
    board.add(need(1, PLEA, intention="inform", resources=["water"]))
    board.act("1", "dismiss")
    assert board.published("feedback") == {}
    board.act("1", "correct", urgent=True)
    board.act("1", "correct", resources=["rescue"])
    expected = {"id": "1", "text": PLEA, "urgent": True, "resources": ["rescue"]}
    assert board.published("feedback") == {"1": expected}


def test_a_correction_moves_the_case_and_can_be_undone(board):
    board.add(need(1, PLEA))
    board.act("1", "correct", aid="none")
    assert (board.queue(), board.queue(status="closed")) == ([], ["1"])
    board.act("1", "reopen")
    assert (board.queue(), board.published("feedback")) == (["1"], {"1": None})
    board.act("1", "correct", aid="availability")
    assert (board.queue(), board.queue(kind="offer")) == ([], ["1"])


@pytest.mark.parametrize("labels", [{}, {"aid": "maybe"}, {"colour": "red"}, {"aid": ["need"]}])
def test_a_wrong_correction_is_refused(board, labels):
    board.add(need(1, PLEA))
    with pytest.raises(InputError):
        board.act("1", "correct", **labels)


def test_a_deleted_posts_text_leaves_everything_and_stays_away(board):
    board.add(need(1, PLEA), need(2, f"RT @a: {PLEA}"), need(3, f"RT @b: {PLEA}"))
    case = board.act("1", "correct", urgent=True)
    board.delete("3")
    assert len(board.case("1").posts) == 2
    board.delete("1")
    board.restart()
    assert board.add(need(1, PLEA)) == ["repeated"]
    assert board.triage.columns.get(case.id).handling.status == "withdrawn"
    assert board.published("cases")[case.id]["status"] == "withdrawn"
    assert "Rockport" not in repr(board.changes)


def test_a_plea_stays_while_another_author_makes_it(board):
    board.add(need(1, PLEA), need(2, f"Please share: {PLEA}"))
    board.delete("1")
    assert board.queue() == ["2"]


def test_only_offers_and_closed_cases_expire(board):
    board.add(*(need(n, f"need {n} boats") for n in range(3)), offer(3, "boats to lend"))
    board.act("1", "claim")
    board.act("2", "resolve")
    board.triage.expire(board.now + 10**9, board.changes)
    board.add(offer(4, "spare boats"))
    for _ in range(2):
        assert sorted(board.queue(status="all")) == ["0", "1"]
        assert [match.offer.lead.id for match in board.triage.matcher.best(board.case("0"))] == [
            "4"
        ]
        board.restart()


@given(st.lists(st.integers(0, 11) | st.just("restart"), max_size=40))
def test_redelivery_and_restarts_change_no_count(new_board, steps):
    board = new_board()
    for step in steps:
        board.restart() if step == "restart" else board.add(need(step, f"{PLEA} {step % 3}"))
    posts = set(steps) - {"restart"}
    counts = [len(case.posts) for case in board.triage.columns.cases]
    assert (sum(counts), len(counts)) == (len(posts), len({post % 3 for post in posts}))


def test_state_of_another_format_is_refused(board):
    board.add(need(1, PLEA))
    board.changes.rows["post:1"] = b"\x02" + board.changes.rows["post:1"][1:]
    with pytest.raises(StateError, match="format 2"):
        board.restart()


def test_matches_prefer_what_is_near_and_leave_out_what_is_taken(board):
    water = {"resources": ["water"]}
    board.add(
        need("need", "We need drinking water in Rockport", **water),
        offer("far", "Drinking water to give in Nairobi", **water),
        offer("near", "Drinking water to give in Aransas Pass", **water),
        offer("other", "Blankets to give away", resources=["clothing"]),
    )
    feed = MatchFeed(board.triage)

    def matches():
        feed.advance(board.now, 1, board.changes)
        (published,) = board.published("matches").values()
        return [match["post_id"] for match in published["offers"]]

    assert matches() == ["near", "far"]
    board.act("near", "claim")
    assert matches() == ["far"]


def test_text_stays_text_in_the_export(board):
    text = '=HYPERLINK("x"),\n"need" water, call 07700 900123'
    board.add(need("-1+1", text, url="javascript:alert(1)"))
    case = board.act("-1+1", "claim", "@desk")
    (row,) = csv.DictReader(io.StringIO(csv_text([case], header=True).removeprefix("\ufeff")))
    assert (row["text"], row["owner"], row["post_id"]) == ("'" + text, "'@desk", "'-1+1")
    assert (row["phones"], row["url"]) == ("tel:07700 900123", "")


@pytest.mark.parametrize("value", [None, b"\xff", b"[]", b'{"id": "1"}', b'{"text": "x"}'])
def test_what_is_no_record_is_refused(value):
    with pytest.raises(InputError, match="not an output record"):
        read_record(value)


def test_two_texts_with_one_id_are_two_posts_and_are_deleted_together(board):
    posts = need(1, PLEA), need(1, "Out of insulin"), need(1, f"Please share: {PLEA}")
    assert board.add(*posts) == ["new", "new", "folded"]
    board.restart()
    assert board.add(*posts) == ["repeated"] * 3
    assert board.delete("1")
    board.restart()
    assert (board.add(*posts), board.queue()) == (["repeated"] * 3, [])
    assert not any(word in repr(board.changes) for word in ("Rockport", "insulin"))


def test_two_texts_with_one_id_have_their_own_feedback_and_expiry(board):
    board.add(need(1, PLEA))
    board.act("1", "correct", aid="none")
    board.add(need(1, "Out of insulin"))
    board.act("1", "correct", urgent=True)
    assert [row["text"] for row in board.published("feedback").values()] == [PLEA, "Out of insulin"]
    board.triage.expire(board.now + 1, board.changes)
    board.restart()
    assert board.add(need(1, "Out of insulin"), need(1, "Need tents")) == ["repeated", "new"]


def test_a_fresh_plea_joins_a_claimed_case_only_by_a_place_or_phone(board):
    first, second = "We are trapped on the roof, send a boat", "Trapped on roof please send a boat"
    assert board.add(need(1, first), need(2, second), need(3, PLEA)) == ["new", "folded", "new"]
    board.act("1", "claim")
    board.act("3", "claim")
    assert board.add(need(4, f"RT @a: {first}"), need(5, PLEA)) == ["folded", "folded"]
    assert board.add(need(6, second), need(7, first)) == ["new", "folded"]
    board.act("1", "resolve")
    assert board.queue(status="open") == ["6"]


@pytest.mark.parametrize(("action", "labels"), [("reopen", {}), ("correct", {"aid": "need"})])
def test_a_correction_is_withdrawn_under_the_id_that_it_was_sent_with(board, action, labels):
    board.add(need("copy", f"RT @a: {PLEA}"))
    board.act("copy", "correct", aid="none")
    board.act("copy", "dismiss")
    board.add(need("original", PLEA))
    board.restart()
    board.act("copy", action, **labels)
    standing = {name for name, row in board.published("feedback").items() if row}
    assert standing == ({"original"} if labels else set())


def test_a_boost_reopens_nothing_and_goes_with_its_original(board):
    link = "https://example.social/@a/1"
    board.add(need(2, PLEA, url=link), need(1, PLEA, url=link))
    board.act("1", "resolve")
    board.add(need(3, PLEA, url=link))
    assert board.queue() == []
    board.add(need(4, PLEA, url="https://example.social/@b/4"))
    board.delete("2")
    assert list(board.case("4").posts) == ["1", "3", "4"]
    board.delete("1")
    assert (board.queue(), list(board.case("4").posts)) == (["4"], ["4"])
