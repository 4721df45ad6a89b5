"""Kafka to Kafka through a backlog: beside the peers, by payload and workers, and memory."""

from contextlib import AbstractContextManager, ExitStack
from functools import partial

from ..harness.bench import Bench
from ..harness.processes import TOCSIN, Command
from ..harness.table import Table, against_peers
from ..harness.traffic import PARTITIONS, steady_rate
from ..harness.tweets import Payload, flat, records, twitter

# Backlogs are sized so that each contender works for some seconds.
BACKLOGS = {
    ("fast", flat): 1_500_000,
    ("fast", twitter): 300_000,
    ("accurate", flat): 12_000,
    ("accurate", twitter): 12_000,
}
# Name: environment, module, backlog, and the lead over it that Tocsin aims for.
PEERS = {
    "confluent-kafka batch loop + fastText": ("common", "confluent_loop", 600_000, "2x"),
    "Quix Streams + fastText": ("quix", "quix_app", 300_000, "3x"),
    "Faust agent + scikit-learn": ("common", "faust_app", 40_000, "40x"),
}
MEMORY_BACKLOGS = {"fast": 5_000_000, "accurate": 12_000}
MEMORY_LIMITS_MB = {"fast": 400, "accurate": 700}
EVEN_MIX = 8_000


def worker(mode: str) -> Command:
    return [TOCSIN, "worker", "--mode", mode, "--metrics-port", 0]


def _backlog(
    bench: Bench, count: int, payload: Payload = flat, mode: str = "fast"
) -> AbstractContextManager[str]:
    # Accurate mode's rate depends on the share of disaster tweets, so it gets a stated one.
    tweets = bench.tweets[:EVEN_MIX] if mode == "accurate" else bench.tweets
    return bench.traffic.topic(records(tweets, payload, bench.scaled(count)))


def kafka(bench: Bench) -> Table:
    contenders = {
        f"Tocsin {mode}": (worker(mode), _backlog(bench, BACKLOGS[mode, flat], mode=mode))
        for mode in bench.modes
    }
    for name, (environment, module, count, _) in PEERS.items():
        command = [bench.peer_python(environment), "-m", f"benchmarks.peers.{module}"]
        contenders[name] = ([*command, "--models", bench.peer_models], _backlog(bench, count))
    with ExitStack() as topics:
        rate = partial(bench.traffic.rate, cores=bench.cores[:1])
        rates = bench.medians(
            {
                name: partial(rate, command, topics.enter_context(backlog))
                for name, (command, backlog) in contenders.items()
            }
        )
    note = (
        f"Flat JSON, {PARTITIONS} partitions, compression {bench.compression}, acks=all, commit"
        " after delivery. Timed by the output topic's growth; outputs equalled inputs in count."
        " Tocsin writes six labels, and needs and offers to a second topic; the peers write"
        f" intention and aid. Backlogs repeat the {len(bench.tweets):,} tweets under new ids;"
        " accurate mode's is half disaster and half brand."
    )
    targets = {name: target for name, (*_, target) in PEERS.items()}
    return against_peers("Kafka to Kafka", note, rates, "Tocsin fast", targets)


def workers(bench: Bench) -> Table:
    rows = []
    for (mode, payload), count in BACKLOGS.items():
        if mode not in bench.modes:
            continue
        size = sum(len(value) for _, value in records(bench.tweets, payload, 1_000)) / 1_000
        name = f"{mode}, {payload.__name__} payload of {size:,.0f} bytes"
        with _backlog(bench, count, payload, mode) as source:
            rate = partial(bench.traffic.rate, worker(mode), source)
            trials = {f"{name}, on {n}": partial(rate, bench.cores[:n]) for n in (1, 2)}
            one, two = bench.medians(trials, max(1, bench.rounds // 2)).values()
        rows.append([name, f"{one:,.0f}", f"{two:,.0f}", f"{two / one:.2f}x"])
    sharing = " The second worker shares the broker's core." if len(bench.cores) == 2 else ""
    note = f"Posts a second, measured as for Kafka to Kafka.{sharing}"
    return Table("Workers and payloads", note, ["input", "one worker", "two", "gain"], rows)


def memory(bench: Bench) -> Table:
    rows, traffic, shares = [], bench.traffic, (0.1, 0.5, 1.0)
    for mode in bench.modes:
        total, growth, resident = bench.scaled(MEMORY_BACKLOGS[mode]), [], {}
        with (
            _backlog(bench, MEMORY_BACKLOGS[mode], mode=mode) as source,
            traffic.labelling(worker(mode), source, bench.cores[:1]) as ([process], output),
        ):
            for moment, size in traffic.growth([process], output, total):
                growth.append((moment, size))
                for share in shares:
                    if share not in resident and size >= share * total:
                        resident[share] = process.memory_mb("VmRSS")
            megabytes = [*resident.values(), process.memory_mb("VmHWM"), MEMORY_LIMITS_MB[mode]]
        rows.append([mode, *(f"{n:,.0f}" for n in (total, steady_rate(growth), *megabytes))])
    header = [
        "mode",
        "backlog",
        "posts a second",
        *(f"at {s:.0%}" for s in shares),
        "peak",
        "limit",
    ]
    note = "The worker's resident memory in MB as it works through a backlog."
    return Table("Memory", note, header, rows)
