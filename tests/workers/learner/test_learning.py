"""A learner and workers, with the bundled model and an empty store, on real Kafka."""

import os
import signal
from contextlib import ExitStack
from pathlib import Path

import pytest
from support import (
    committed,
    count_records,
    create_topic,
    produce,
    read_json,
    read_topic,
    require,
    start_tocsin,
    wait_for,
)
from support.learning import event, need_precision, small_model, written
from support.workers import Flow, http_get, metrics_port, scrape
from tocsin.models import save
from tocsin.pipelines.store.store import Store

PLEA = {"id": "1", "text": "Well, that was the last of our zorblax", "aid": "need"}


class Learning:
    def __init__(self, kafka, folder, partitions=1):
        self.kafka, self.url = kafka, str(folder / "store")
        self.store, self.feedback = Store(self.url), create_topic(kafka, "feedback", partitions)
        self.group = f"tocsin-learner-{self.feedback}"

    def learner(self, *options, env=None):
        return start_tocsin(
            *("learner", "--brokers", self.kafka.bootstrap, "--store", self.url),
            *("--feedback", self.feedback, "--labels", "", "--metrics-port", 0, *options),
            env=env,
        )

    def send(self, rows):
        produce(self.kafka, self.feedback, rows, [row["id"] for row in rows])

    def learnt(self, learner, count):
        def decided():
            return [each for each in self.store.decisions() if each.corrections == count]

        return learner.wait_for(decided, f"a decision on {count} corrections")[-1]


@pytest.fixture
def small(tmp_path):
    save(small_model(), tmp_path / "small")
    return "--model", tmp_path / "small"


def test_a_correction_reaches_workers_in_both_modes_and_a_rollback_undoes_it(kafka, tmp_path):
    learning, posts = Learning(kafka, tmp_path), create_topic(kafka)
    flows = {mode: Flow(kafka, posts) for mode in ("fast", "accurate")}
    with ExitStack() as stack:
        learner = stack.enter_context(learning.learner())
        workers = {
            mode: stack.enter_context(flow.worker("--mode", mode, "--store", learning.url))
            for mode, flow in flows.items()
        }

        def labelled_by(version):
            for worker in workers.values():
                port = metrics_port(worker)
                worker.wait_for(lambda port=port: any(version in key for key in scrape(port)))
            produce(kafka, posts, [PLEA["text"]])
            count = count_records(kafka, posts)
            records = [read_json(kafka, flow.output, count)[-1] for flow in flows.values()]
            assert {record["model"] for record in records} == {version}
            return [record["need_score"] for record in records]

        before = labelled_by(learner.wait_for(learning.store.current, "a first model").version)
        learning.send([PLEA])
        after = labelled_by(learning.learnt(learner, 1).version)
        assert all(new > old + (1 - old) / 4 for old, new in zip(before, after, strict=True))
        assert labelled_by(learning.store.rollback().version) == before
        assert scrape(metrics_port(workers["fast"]))["tocsin_models_refused_total",] == 0
        assert learner.stop() == 0


def test_it_survives_bad_feedback_and_a_kill_and_counts_each_post_once(kafka, tmp_path, small):
    learning, rows = Learning(kafka, tmp_path, partitions=3), event(120)
    produce(kafka, learning.feedback, [b"\xff", {"id": "x", "text": "hi", "aid": "ned"}, b""])
    learning.send([*rows[:60], *rows[:10], PLEA | {"aid": "none"}, PLEA, PLEA | {"id": "gone"}])
    produce(kafka, learning.feedback, [None], ["gone"])
    with learning.learner(*small) as learner:
        learning.learnt(learner, 61)
        learner.wait_for(lambda: committed(kafka, learning.group) == 77, "the commits")
        samples = scrape(port := metrics_port(learner))
        assert http_get(port, "/readyz")[0] == 200
        learning.send(rows[60:])
        learner.stop(signal.SIGKILL)
    outcomes = [samples["tocsin_feedback_total", name] for name in ("accepted", "repeated", "dead")]
    assert outcomes == [64, 10, 3]
    assert 0 < samples["tocsin_rolling_f1", "need", "fast"] < 1
    letters = read_topic(kafka, f"{learning.feedback}.dead", 3)
    assert any(b"aid cannot be 'ned'" in dict(each.headers)["tocsin-error"] for each in letters)

    with learning.learner(*small) as learner:
        version = learning.learnt(learner, 121).version
        assert learner.stop() == 0
    model = learning.store.versions.load(version).model
    assert model.predict([PLEA["text"]])[0]["aid"] == "need"
    assert need_precision(model, event(200, seed=1)) > 0.95


def test_drift_in_the_labelled_posts_starts_a_refresh(kafka, tmp_path, small):
    learning, labels = Learning(kafka, tmp_path), create_topic(kafka, "labels")
    learning.send(event(200))
    with learning.learner(*small, "--labels", labels, "--refresh", "drift") as learner:
        port = metrics_port(learner)
        learning.learnt(learner, 200)
        usual = written(400)
        for number, posts in enumerate([usual[:200], usual[200:], event(200), event(200, 1)], 1):
            assert number > 2 or scrape(port)["tocsin_drift", "unknown_words"] == 0
            produce(kafka, labels, posts, partition=0)
            sampled = ("tocsin_drift_sampled_posts_total",)
            learner.wait_for(lambda n=number, key=sampled: scrape(port)[key] == 200 * n, "samples")
        learner.wait_for_log("Refresh (promoted|rejected)")
        samples = scrape(port)
    assert samples["tocsin_drift_events_total", "unknown_words"] == 1
    assert samples["tocsin_refresh_last_success_timestamp_seconds",] > 0
    assert samples["tocsin_decision_held_out", "log loss, fast", "challenger"] > 0


def test_a_killed_refresh_is_counted_and_leaves_nothing(kafka, tmp_path, small):
    require(Path("/proc/self/task").exists(), "finding a child process needs /proc")
    learning = Learning(kafka, tmp_path)
    learning.send(event(100))
    (scratch := tmp_path / "scratch").mkdir()
    with learning.learner(*small, "--refresh", "2s", env={"TMPDIR": str(scratch)}) as learner:
        children = Path(f"/proc/{learner.pid}/task/{learner.pid}/children")
        learner.wait_for_log("Refreshing on")
        os.kill(int(learner.wait_for(children.read_text, "a refresh")), signal.SIGKILL)
        learner.wait_for_log("The refresh failed")
        assert scrape(metrics_port(learner))["tocsin_refreshes_total", "failed"] == 1
        child = int(learner.wait_for(children.read_text, "another refresh"))
        learner.wait_for(lambda: len(list(Path(f"/proc/{child}/task").iterdir())) > 1, "its start")
        learner.stop(signal.SIGKILL)
        # Leaving this block would kill the refresh too, before it could.
        wait_for(lambda: not list(scratch.iterdir()), "the refresh to clear up after its parent")
    assert {each.kind for each in learning.store.history()} <= {"start", "online"}
