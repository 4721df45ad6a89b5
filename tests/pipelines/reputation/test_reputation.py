from hypothesis import given
from hypothesis import strategies as st
from tocsin.pipelines.reputation.mentions import Mention
from tocsin.pipelines.reputation.reputation import KEPT_WINDOWS, Reputation
from tocsin.pipelines.triage.changes import Changes
from tocsin.pipelines.triage.times import spell

START, NOW = 1_800_000_000, 1_900_000_000


def posts(minute, count, sentiment="neutral", intention="inform"):
    written = spell(START + 60 * minute + 30)
    names = (f"{minute} {sentiment} {intention} {number}" for number in range(count))
    return [
        Mention(name, f"text {name}", written, None, intention, sentiment, ["Z"]) for name in names
    ]


def usual(minutes):
    return [post for at in range(minutes) for post in posts(at, 8) + posts(at, at % 3, "negative")]


def restarted(changes, window_s=60):
    reputation = Reputation(window_s)
    reputation.restore({key: row for key, row in changes.rows.items() if row}, changes)
    return reputation


@given(
    st.lists(
        st.tuples(st.integers(0, 3), st.integers(1, 600), st.booleans()), min_size=1, max_size=6
    )
)
def test_counts_hold_under_late_posts_redelivery_and_restarts(steps):
    reputation, changes, volumes = Reputation(60), Changes(), {}
    for minute, count, restart in steps:
        reputation.add(posts(minute, count), NOW, changes)
        volumes[spell(START + 60 * minute)] = max(count, volumes.get(spell(START + 60 * minute), 0))
        reputation = restarted(changes) if restart else reputation
    windows = [window for window in reputation.series("Z", 4) if window["volume"]]
    assert {window["start"]: window["sentiment"]["neutral"] for window in windows} == volumes


def test_a_post_with_no_time_counts_once_whenever_it_comes_again():
    reputation, mention = Reputation(60), Mention("1", "text", entities=["Z"])
    assert reputation.add([mention], NOW, Changes())[0] == {"counted": 1}
    assert reputation.add([mention], NOW + 600, Changes())[0] == {"repeated": 1}


def test_a_spike_alerts_once_and_its_posts_are_kept():
    reputation, changes = Reputation(60), Changes()
    assert reputation.add(usual(30), NOW, changes)[1] == []
    (alert,) = reputation.add(posts(30, 50) + posts(30, 40, "negative"), NOW, changes)[1]
    assert (alert.signal, alert.count, alert.start) == ("negative", 40, spell(START + 1800))
    reputation = restarted(changes)
    assert reputation.add(posts(31, 90, "negative"), NOW, changes)[1] == []
    assert reputation.alerts() == [alert]
    assert "negative" in {post.sentiment for post in reputation.posts("Z", START + 1800)}
    (other,) = reputation.add(posts(32, 30, intention="influence"), NOW, changes)[1]
    assert other.signal == "influence"
    reputation.add(posts(30, 70, "negative"), NOW, changes)
    assert [alert.count for alert in reputation.alerts()] == [30, 70]


def test_more_of_the_same_mix_is_no_spike():
    surge = posts(30, 160) + posts(30, 20, "negative")
    assert Reputation(60).add(usual(30) + surge, NOW, Changes())[1] == []


def test_a_deleted_post_counts_but_is_not_shown():
    reputation, changes, (first, second) = Reputation(60), Changes(), posts(0, 2)
    reputation.add([first, second], NOW, changes, deleted={second.id})
    reputation = restarted(changes)
    reputation.delete(first.id, changes)
    assert (reputation.posts("Z", START), reputation.series("Z", 1)[0]["volume"]) == ([], 2)
    assert b"text" not in b"".join(filter(None, changes.rows.values()))


def test_state_is_bounded_and_a_post_older_than_it_is_late():
    reputation, changes = Reputation(60), Changes()
    for minute in range(KEPT_WINDOWS + 10):
        reputation.add(posts(minute, 1), NOW, changes)
    assert reputation.add(posts(0, 1), NOW, changes)[0] == {"late": 1}
    assert sum(map(bool, changes.rows.values())) == 2 * KEPT_WINDOWS
    assert restarted(changes, window_s=300).names() == []
    assert not any(changes.rows.values())
