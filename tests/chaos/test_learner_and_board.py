"""Models are swapped, and the learner and the board are killed, while posts flow."""

import signal
from dataclasses import replace

from support import produce, start_tocsin, unique_name
from support.boards import BoardClient
from support.learning import event
from support.workers import metrics_port, scrape
from tocsin.models import load, save
from tocsin.models.gate import Gate
from tocsin.pipelines.store.store import Store

from .traffic import NEED_EVERY


def test_swap_models(rig, tmp_path):
    store, model = Store(str(tmp_path / "store")), load(mode="fast")
    # The same weights behind another gate, so another version.
    save(replace(model, gate=Gate(aid_floor=0.123)), tmp_path / "other")
    first = store.start().version
    (worker,) = rig.start(1, "--store", tmp_path / "store")
    rig.surge(0.4)
    second = store.promote(tmp_path / "other").version
    worker.wait_for_log(f"Serving model {second}")
    rig.surge()
    store.rollback()
    worker.wait_for(lambda: worker.log.count(f"Serving model {first}") == 2, "the rollback")

    assert rig.audit("promote a model, then roll it back", interrupted=0).models == {first, second}


def test_kill_the_learner_and_the_board(rig, tmp_path):
    flow, feedback, store = rig.flow, unique_name("feedback"), ("--store", tmp_path / "store")
    common = ("--brokers", rig.cluster.bootstrap, "--labels", flow.output, "--feedback", feedback)

    def start():
        commands = [("learner", *store, "--refresh", "off"), ("board", "--port", 0)]
        return [rig.enter_context(start_tocsin(*c, *common, "--metrics-port", 0)) for c in commands]

    def corrections():
        return scrape(metrics_port(learner))["tocsin_corrections",]

    learner, board = start()
    rig.start(1, *store)
    client, rows = BoardClient.of(board), event(400)
    produce(rig.cluster, feedback, rows[:100])
    learner.wait_for(lambda: corrections() == 100, "the first corrections")
    (claimed, *_) = board.wait_for(client.cases, "a case")
    assert client.act(claimed, "claim")[0] == 200
    produce(rig.cluster, feedback, rows[100:300])
    rig.surge()
    for process in (learner, board):
        process.stop(signal.SIGKILL)
    learner, board = start()
    produce(rig.cluster, feedback, rows[300:])
    rig.finish()

    client, needs = BoardClient.of(board), range(0, rig.posts, NEED_EVERY)
    board.wait_for(lambda: client.get("cases")["total"] >= len(needs), "every need", 120)
    learner.wait_for(lambda: corrections() >= len(rows), "every correction")
    pages = (
        client.cases(order="oldest", offset=at, limit=500) for at in range(0, len(needs) + 1, 500)
    )
    cases = [case for page in pages for case in page]
    assert sorted((int(case["post_id"]), case["count"]) for case in cases) == [
        (n, 1) for n in needs
    ]
    assert [case["id"] for case in cases if case["status"] == "claimed"] == [claimed["id"]]
    assert corrections() == len(rows)
    assert (learner.stop(), board.stop()) == (0, 0)
    audit = rig.audit("kill -9 the learner and the board", interrupted=0)
    audit.note = (
        f"{len(cases):,} cases for {len(needs):,} pleas; {len(rows)} corrections, once each"
    )
