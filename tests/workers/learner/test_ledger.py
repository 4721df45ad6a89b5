import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tocsin.models.errors import InputError
from tocsin.pipelines.learning.corrections import Correction
from tocsin.workers.learner.ledger import Ledger, Place
from tocsin.workers.learner.schedule import Schedule

FEEDBACK = st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["need", "none", None])))


@given(FEEDBACK, st.integers(0, 20))
def test_a_restart_from_any_offset_changes_nothing(feedback, resumed_at):
    records = [
        (Correction(post, "text", {"aid": aid}) if aid else Correction(post), Place(0, offset, 0))
        for offset, (post, aid) in enumerate(feedback)
    ]
    ledger = Ledger()
    entries = filter(None, [ledger.enter(*record) for record in records])
    table = {entry.key: msgspec.json.encode(entry) for entry in entries}

    restored = (ledger := Ledger()).restore(table.values())

    assert not any(ledger.enter(*record) for record in records[resumed_at:])
    held = {each.correction.id: each.correction.labels.get("aid") for each in restored}
    assert {post: held.get(post) for post in dict(feedback)} == dict(feedback)


@pytest.mark.parametrize(("setting", "due_at"), [("30m", 1900), ("0 3 * * *", 3 * 3600)])
def test_a_schedule_is_an_interval_or_a_cron_line(setting, due_at):
    schedule = Schedule(setting, now=100)
    assert [schedule.due(due_at - 1), schedule.due(due_at)] == [False, True]
    schedule.skip(due_at)
    assert not schedule.due(due_at + 1)


def test_drift_brings_a_refresh_forward_after_a_rest_unless_it_is_off():
    schedule, off = Schedule("1d", now=0), Schedule("off", now=0)
    for each in (schedule, off):
        each.ran(0)
        each.drifted()
    assert [schedule.due(10), schedule.due(300), off.due(10**9)] == [False, True, False]


@pytest.mark.parametrize("setting", ["", "soon", "0m", "61 * * * *", "0 0 30 2 *"])
def test_a_bad_schedule_is_refused(setting):
    with pytest.raises(InputError, match="--refresh takes"):
        Schedule(setting, now=0)
