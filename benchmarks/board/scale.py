"""The board on real Kafka with 100,000 open cases: intake, answers, freshness and restart."""

import asyncio
import json
import os
import re
import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path
from urllib.error import URLError
from urllib.request import Request, urlopen

from tocsin.models import load
from tocsin.pipelines.training.corpus import read_rows
from tocsin.workers.kafka.connection import Connection
from tocsin.workers.kafka.replaying import send_values
from tocsin.workers.kafka.topics import open_topics

from deploy.kafka.broker import Cluster, free_port

from ..harness.processes import TOCSIN, Contender
from ..harness.table import Table

NEEDS, OFFERS = 100_000, 50_000
RATE, LOADED_S = 2000, 10
QUERIES = {
    "the first page": "cases",
    "a page far down": "cases?offset=90000",
    "by resource": "cases?resource=water",
    # A search that is repeated costs less, so each round's is new.
    "by place": "cases?place={word}",
    "by text": "cases?text={word}+{word}s",
}
WORDS = cycle(
    """chennai water food nepal houston tent blanket boat kerala medicine haiti shelter rice milk
    texas clothe doctor volunteer road family supply rescue school truck florida packet blood
    power diaper camp""".split()  # noqa: SIM905
)
_TIMEOUT_S = 600


def records(data: Path, extra: int) -> list[bytes]:
    """Real needs and offers, two to one, each made a case of its own by a number."""
    texts = [row["text"] for row in read_rows(data / "posts.jsonl") if row["aid"] != "none"]
    labelled = list(zip(texts, load(mode="fast").predict(texts), strict=True))
    needs, offers = (
        cycle([labels | {"text": text} for text, labels in labelled if labels["aid"] == aid])
        for aid in ("need", "availability")
    )
    mixed = map(next, cycle((needs, needs, offers)))
    return [
        json.dumps(record | {"id": str(number), "text": f"{number}: {record['text']}"}).encode()
        for number, record in enumerate(islice(mixed, NEEDS + OFFERS + extra))
    ]


class Board:
    def __init__(self, bootstrap: str) -> None:
        self.connection, self.port = Connection(bootstrap), free_port()
        with open_topics(self.connection) as topics:
            self.topic = topics.ensure("labels.aid", 1)

    def start(self) -> Contender:
        options = ["--brokers", self.connection.brokers, "--port", self.port, "--metrics-port", 0]
        self.process = Contender([TOCSIN, "board", *options], min(os.sched_getaffinity(0)))
        return self.process

    def send(self, values: list[bytes], rate: float | None = None) -> None:
        asyncio.run(send_values(self.connection, self.topic, values, rate, "none"))

    def ask(self, path: str, body: dict | None = None) -> dict:
        data, headers = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        with urlopen(Request(f"http://127.0.0.1:{self.port}/api/{path}", data, headers)) as answer:
            return json.load(answer)

    def size(self) -> int:
        try:
            status = self.ask("status")
        except URLError:
            return -1
        return status["open"] + status["claimed"] + status["offers"]

    def seconds_until(self, condition: Callable[[], object], pause_s: float = 0.2) -> float:
        started = time.perf_counter()
        while not condition():
            self.process.check_running()
            if time.perf_counter() - started > _TIMEOUT_S:
                raise self.process.failure("stalled")
            time.sleep(pause_s)
        return time.perf_counter() - started

    def processor_s(self) -> float:
        fields = re.sub(r".*\) ", "", Path(f"/proc/{self.process.pid}/stat").read_text()).split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def urgent_shown_s(self, name: str) -> float:
        """From before sending until the API lists it. The page asks every 0.6 s."""
        started = time.perf_counter()
        plea = {"id": name, "text": f"Trapped {name}", "aid": "need", "urgent": True}
        self.send([json.dumps(plea).encode()])
        self.seconds_until(lambda: self.ask(f"cases?text={name}")["total"], 0.05)
        return time.perf_counter() - started

    def timings_ms(self, rounds: int) -> dict[str, list[float]]:
        case = f"cases/{self.ask('cases')['cases'][0]['id']}"
        claim = {"action": "take_over", "responder": "benchmark"}
        timings = defaultdict(list)
        for _ in range(rounds):
            asks = {name: (path.format(word=next(WORDS)),) for name, path in QUERIES.items()}
            asks |= {"a case with its matches": (case,), "a claim, saved": (case, claim)}
            for name, ask in asks.items():
                started = time.perf_counter()
                self.ask(*ask)
                timings[name].append(1000 * (time.perf_counter() - started))
        return timings


def _spread(values: list[float], unit: str = "ms") -> str:
    return f"{statistics.median(values):,.0f} {unit}, at worst {max(values):,.0f}"


def scale(data: Path, tuning: bool) -> Table:
    values, total = records(data, RATE * LOADED_S), NEEDS + OFFERS
    with tempfile.TemporaryDirectory() as folder, Cluster(Path(folder)) as cluster:
        board = Board(cluster.bootstrap)
        board.send(values[:total])
        with board.start() as process, ThreadPoolExecutor(1) as pool:
            board.seconds_until(lambda: board.size() > 0)
            first, spent = board.size(), board.processor_s()
            took = board.seconds_until(lambda: board.size() == total)
            busy = (total - first) / (board.processor_s() - spent)
            idle = board.timings_ms(10)
            sending, fresh, loaded = pool.submit(board.send, values[total:], RATE), [], []
            while not sending.done():
                fresh.append(1000 * board.urgent_shown_s(f"probe{len(fresh)}x"))
                loaded += [ms for timings in board.timings_ms(1).values() for ms in timings]
                time.sleep(0.3)
            sending.result()
            whole = len(values) + len(fresh)
            behind = board.seconds_until(lambda: board.size() == whole, 0.05)
            memory = process.memory_mb("VmHWM")
            process.kill()
        with board.start():
            restart = board.seconds_until(lambda: board.size() == whole, 0.5)
            restart_work = board.processor_s()
    rows = [
        ["intake from a backlog", f"{(total - first) / took:,.0f} a second"],
        ["the same, by processor time", f"{busy:,.0f} a second"],
        *([name, _spread(timings)] for name, timings in idle.items()),
        [f"any of those while {RATE:,} a second arrive", _spread(loaded)],
        ["a new urgent need is listed, under that load", _spread(fresh)],
        [f"behind after {LOADED_S} s of that load", f"{behind:.1f} s"],
        ["peak memory", f"{memory:,.0f} MB"],
        ["from kill -9 until every case is back", f"{restart:.0f} s"],
        ["the same, by processor time", f"{restart_work:.0f} s"],
    ]
    note = f"{NEEDS:,} open needs and {OFFERS:,} offers, on one core. Medians."
    return Table("Scale", note, ["measure", "result"], rows)
