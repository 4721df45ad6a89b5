"""Measure what feedback gains on a new event, on real Kafka, from a fresh install.

FIRE 2017's folds 1 to 4 go to the feedback topic, and workers in both modes label fold 0.
"""

import argparse
import random
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from river import feature_extraction, linear_model, optim
from sklearn.metrics import average_precision_score
from tocsin.models import Model, load
from tocsin.models.labels.schema import AID
from tocsin.models.online.remembering import remembering
from tocsin.pipelines.evaluation.figures import CALIBRATION_ERROR, headline
from tocsin.pipelines.evaluation.scoring import evaluate
from tocsin.pipelines.learning.corrections import read_correction
from tocsin.pipelines.learning.learner import Learner
from tocsin.pipelines.learning.reference import modes
from tocsin.pipelines.store.records import Decision
from tocsin.pipelines.store.store import Store
from tocsin.pipelines.store.versions import Loaded
from tocsin.pipelines.training.corpus import Row, read_rows
from tocsin.pipelines.training.dataset import dataset_of

from deploy.kafka.broker import Child, Cluster

from .harness.bench import progress
from .harness.processes import TOCSIN, BenchmarkError
from .harness.table import Table

MODES = ("fast", "accurate")
COUNTS = (100, 500, 2000)
FLIPPED_SHARE = 0.3
RIVER = "river's bag of words"
LONGEST_WAIT_S = 900


def mean_precision(scores: np.ndarray, rows: Sequence[Row]) -> float:
    """Of need and availability, in points."""
    return 100 * float(average_precision_score([AID.encode(row["aid"]) for row in rows], scores))


def precision_by_mode(model: Model, rows: Sequence[Row]) -> dict[str, float]:
    texts, columns = [row["text"] for row in rows], model.schema.columns("aid")
    return {
        mode: mean_precision(reading.predict(texts).scores[:, columns], rows)
        for mode, reading in modes(model)
    }


class Deployment(ExitStack):
    """A learner on an empty store, and topics of its own."""

    def __init__(self, brokers: str, folder: Path, model: Path | None) -> None:
        super().__init__()
        self.name, self.store, self._brokers = folder.name, Store(str(folder)), brokers
        self._common = ["--brokers", brokers, "--store", folder, "--metrics-port", 0]
        self._common += ["--model", model] if model else []
        self._children: list[Child] = []
        self._log = self.enter_context(folder.with_suffix(".log").open("w+"))
        self._producer = self.enter_context(closing(KafkaProducer(bootstrap_servers=brokers)))
        self._outputs: dict[str, KafkaConsumer] = {}
        self._start("learner", "--feedback", f"{self.name}.feedback", "--refresh", "1s")
        self.wait(lambda: self._logged("Learning from"))

    def start_workers(self) -> None:
        for number, mode in enumerate(MODES, 1):
            topics = "--input", f"{self.name}.{mode}", "--output", f"{self.name}.{mode}.out"
            self._start("worker", "--mode", mode, "--partitions", 1, *topics)
            self.wait(lambda count=number: self._logged("Reading ") >= count)
            consumer = KafkaConsumer(bootstrap_servers=self._brokers, auto_offset_reset="earliest")
            self._outputs[mode] = self.enter_context(closing(consumer))
            consumer.assign([TopicPartition(topics[-1], 0)])

    def send(self, topic: str, rows: Sequence[Row]) -> None:
        for row in rows:
            self._producer.send(
                f"{self.name}.{topic}", msgspec.json.encode(row), row["id"].encode()
            )
        self._producer.flush()

    def labelled(self, mode: str, rows: Sequence[Row]) -> list[Row]:
        self.send(mode, [{"id": row["id"], "text": row["text"]} for row in rows])
        records: list[Row] = []

        def has_all() -> bool:
            for batch in self._outputs[mode].poll(timeout_ms=1000, max_records=10_000).values():
                records.extend(msgspec.json.decode(record.value) for record in batch)
            return len(records) >= len(rows)

        self.wait(has_all, pause_s=0)
        return records

    def learn(self, rows: Sequence[Row], total: int) -> tuple[Decision, float]:
        """Returns the refresh's decision on all feedback so far, and how long that run took."""
        self.send("feedback", rows)
        started: dict[int, float] = {}

        def refreshed() -> Decision | None:
            started.setdefault(self._logged("Refreshing on"), time.time())
            return self._latest("refresh", total)

        decision = self.wait(refreshed)
        if decision.version:
            self.wait(lambda: self._latest("online", total, decision.at))
        return decision, decision.at - max(at for at in started.values() if at < decision.at)

    def wait_for_workers(self) -> None:
        version = self.store.current().version
        for mode in MODES:
            probe = [{"id": "0", "text": "Hello"}]
            self.wait(lambda m=mode, rows=probe: self.labelled(m, rows)[0]["model"] == version)

    def wait(self, condition: Callable[[], Any], pause_s: float = 0.2) -> Any:
        deadline = time.monotonic() + LONGEST_WAIT_S
        while not (result := condition()):
            if time.monotonic() > deadline or any(c.poll() is not None for c in self._children):
                log = Path(self._log.name).read_text()[-2000:]
                raise BenchmarkError(f"a process stalled or ended:\n{log}")
            time.sleep(pause_s)
        return result

    def _latest(self, kind: str, total: int, after: float = 0) -> Decision | None:
        found = (each for each in self.store.decisions() if each.kind == kind and each.at > after)
        return next((each for each in found if each.corrections == total), None)

    def _logged(self, words: str) -> int:
        return Path(self._log.name).read_text().count(words)

    def _start(self, *arguments: Any) -> None:
        command = list(map(str, [TOCSIN, *arguments, *self._common]))
        self._children.append(self.enter_context(Child(command, stderr=self._log)))


class Event:
    def __init__(self, data: Path, model: Path | None, scratch: Path, brokers: str) -> None:
        fire = read_rows(data / "fire2017.jsonl")
        self.unseen = [row for row in fire if row["fold"] == 0]
        self.feedback = list({row["id"]: row for row in fire if row["fold"]}.values())
        random.Random(0).shuffle(self.feedback)
        self.counts = (*COUNTS, len(self.feedback))
        self.bundled = remembering(load(model))
        test = [row for row in read_rows(data / "posts.jsonl") if row["split"] == "test"]
        self._test = dataset_of(test, schema=self.bundled.schema)
        self._model, self._scratch, self._brokers = model, scratch, brokers

    @contextmanager
    def deployment(self, name: str) -> Iterator[Deployment]:
        with Deployment(self._brokers, self._scratch / name, self._model) as deployment:
            yield deployment

    def stored(self, store: Store, version: str) -> Model:
        """It shares the bundled second reader's remembered scores."""
        at_hand = Loaded(store.versions.manifest(self.bundled.version), self.bundled)
        return store.versions.load(version, "accurate", at_hand).model

    def old_figures(self, model: Model) -> dict[str, float]:
        return {
            f"{name}, {mode}": value
            for mode, reading in modes(model)
            for name, value in headline(evaluate(reading, self._test)).items()
            if name != CALIBRATION_ERROR
        }

    def steps(self, rows: list[Row]) -> Iterator[tuple[list[Row], int]]:
        for start, stop in zip((0, *self.counts), self.counts, strict=False):
            progress(f"  {stop:,} corrections")
            yield rows[start:stop], stop


def gain(event: Event, plot: Path | None) -> Table:
    curves = {
        mode: [value] for mode, value in precision_by_mode(event.bundled, event.unseen).items()
    }
    before, falls, refreshes = event.old_figures(event.bundled), [""], [""]
    speeds = ["100%"]
    with event.deployment("gain") as running:
        running.start_workers()
        for rows, total in event.steps(event.feedback):
            decision, took_s = running.learn(rows, total)
            running.wait_for_workers()
            for mode in MODES:
                records = running.labelled(mode, event.unseen)
                scores = [[each["need_score"], each["availability_score"]] for each in records]
                curves[mode].append(mean_precision(np.array(scores), event.unseen))
            after = event.old_figures(
                model := event.stored(running.store, running.store.current().version)
            )
            speeds.append(f"{_relative_speed(model, event):.0%}")
            change, name = min((after[name] - before[name], name) for name in before)
            falls.append(f"{change:+.1f} ({name})")
            refreshes.append(f"{decision.outcome}, {took_s:.0f} s")
    curves |= _without_kafka(event, curves)
    if plot:
        _draw(curves, (0, *event.counts), plot)
    rows = [[name, *(f"{value:.1f}" for value in values)] for name, values in curves.items()]
    rows += [["worst change on the test split", *falls], ["refresh", *refreshes]]
    rows.append(["speed of `predict`, fast mode", *speeds])
    note = "Mean of need and availability average precision on fold 0, by number of corrections."
    return Table("Gain", note, ["", "0", *(f"{count:,}" for count in event.counts)], rows)


def _relative_speed(model: Model, event: Event) -> float:
    texts, best_s = [row["text"] for row in event.feedback], [np.inf, np.inf]
    pair = [dict(modes(each))["fast"] for each in (event.bundled, model)]
    for which in (0, 1) * 7:
        started = time.thread_time()
        pair[which].predict(texts)
        best_s[which] = min(best_s[which], time.thread_time() - started)
    return best_s[0] / best_s[1]


def _without_kafka(event: Event, served: dict[str, list[float]]) -> dict[str, list[float]]:
    curves = {f"{mode}, no refresh": served[mode][:1] for mode in MODES} | {RIVER: [np.nan]}
    learner, words = Learner(event.bundled), feature_extraction.BagOfWords(ngram_range=(1, 2))
    peers = [linear_model.LogisticRegression(optim.AdaGrad(0.3)) for _ in AID.classes]
    unseen = [words.transform_one(row["text"]) for row in event.unseen]
    for rows, _ in event.steps(event.feedback):
        learner.learn(read_correction(row, event.bundled.schema) for row in rows)
        model = event.bundled.updated(learner.propose().update)
        for mode, value in precision_by_mode(model, event.unseen).items():
            curves[f"{mode}, no refresh"].append(value)
        for row in rows:
            for peer, truth in zip(peers, AID.encode(row["aid"]), strict=True):
                peer.learn_one(words.transform_one(row["text"]), truth)
        scores = [[peer.predict_proba_one(bag)[True] for peer in peers] for bag in unseen]
        curves[RIVER].append(mean_precision(np.array(scores), event.unseen))
    return curves


def _draw(curves: dict[str, list[float]], counts: Sequence[int], path: Path) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((7, 4), layout="constrained")).subplots()
    for name, values in curves.items():
        colour = {"fast": "C0", "accurate": "C1"}.get(name.partition(",")[0], "grey")
        axes.plot(values, "o--" if "," in name else "o-", color=colour, label=name)
    axes.set_xticks(range(len(counts)), [f"{count:,}" for count in counts])
    axes.set(xlabel="corrections", ylabel="mean average precision on fold 0")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def flipped(event: Event, _: Path | None) -> Table:
    chance, values, table = random.Random(0), ("none", *AID.classes), []
    rows = [
        row | {"aid": chance.choice([value for value in values if value != row["aid"]])}
        if chance.random() < FLIPPED_SHARE
        else row
        for row in event.feedback
    ]
    before, seen = precision_by_mode(event.bundled, event.unseen), 1
    with event.deployment("flipped") as running:
        for step, total in event.steps(rows):
            decision, _took_s = running.learn(step, total)
            new = [each for each in running.store.history() if each.number > seen]
            seen = running.store.current().number
            models = (event.stored(running.store, each.version) for each in new)
            scores = [precision_by_mode(model, event.unseen) for model in models]
            worst = (
                min((by[mode] - before[mode] for by in scores), default=None) for mode in MODES
            )
            changes = ("" if change is None else f"{change:+.1f}" for change in worst)
            table.append([f"{total:,}", str(len(new)), *changes, decision.reason])
    note = "Every version deployed, and the worst one's change in mean average precision."
    header = ["corrections", "versions deployed", *MODES, "refresh"]
    return Table(f"With {FLIPPED_SHARE:.0%} of labels flipped", note, header, table)


def swap(event: Event, _: Path | None) -> Table:
    """One post at a time goes to a worker and back, while its model changes."""
    table, posts = [], iter(event.unseen * 100)
    needs = (row | {"aid": "none"} for row in event.feedback if row["aid"] == "need")
    with event.deployment("swap") as running:
        running.start_workers()

        def watch(mode: str, change: Callable[[], object] | None) -> tuple[float, float]:
            running.wait_for_workers()
            version, slowest_s = running.store.current().version, 0.0
            change and change()
            started = time.monotonic()
            while time.monotonic() - started < (LONGEST_WAIT_S if change else 3):
                sent = time.monotonic()
                (record,) = running.labelled(mode, [next(posts)])
                slowest_s = max(slowest_s, time.monotonic() - sent)
                if record["model"] != version:
                    break
            return time.monotonic() - started, slowest_s

        def correct() -> None:
            running.send("feedback", [next(needs)])

        for mode in MODES:
            changes = {"none": None, "a correction": correct, "a rollback": running.store.rollback}
            for name, change in changes.items():
                took_s, slowest_s = watch(mode, change)
                took = f"{took_s:.1f}" if change else ""
                table.append([mode, name, took, f"{1000 * slowest_s:.0f}"])
            running.store.promote(drop_feedback=True)
    header = ["mode", "change", "seconds until it is served", "slowest round trip, ms"]
    return Table("Swapping", swap.__doc__ or "", header, table)


SECTIONS = {"gain": gain, "flipped": flipped, "swap": swap}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.learning", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="has fire2017 and posts .jsonl")
    parser.add_argument("--only", choices=SECTIONS, action="append", help="may be repeated")
    parser.add_argument("--model", type=Path, help="in place of the bundled one")
    parser.add_argument("--plot", type=Path, help="an image to write, which needs matplotlib")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory() as scratch, Cluster(Path(scratch, "kafka")) as cluster:
        event = Event(options.data, options.model, Path(scratch), cluster.bootstrap)
        for name in options.only or SECTIONS:
            progress(f"Measuring {name}")
            print(SECTIONS[name](event, options.plot).markdown(), flush=True)


if __name__ == "__main__":
    main()
