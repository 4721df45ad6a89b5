"""Alerts on RepLab's entities, as they were and with spikes planted."""

import random
from collections import defaultdict
from datetime import datetime
from itertools import groupby
from pathlib import Path

import msgspec
from tocsin.models import load
from tocsin.pipelines.reputation.mentions import Mention
from tocsin.pipelines.reputation.reputation import Alert, Reputation
from tocsin.pipelines.reputation.spikes import SpikeTest
from tocsin.pipelines.training.corpus import read_rows
from tocsin.pipelines.triage.changes import Changes
from tocsin.pipelines.triage.times import event_time, spell

from ..harness.table import Table

# RepLab has a few posts an hour for each entity.
WINDOW_S = 3600
SIZES = (10, 20, 40)
_NOW = 2e9
Stream = list[tuple[float, Mention]]


def streams(data: Path, tuning: bool) -> tuple[list[Stream], dict[str, list[Mention]]]:
    """Half of the entities, and posts to plant, all with the model's own labels."""
    rows = read_rows(data / "replab2013.jsonl")
    half = set(sorted({row["entity"] for row in rows})[0 if tuning else 1 :: 2])
    rows = [row for row in rows if row["entity"] in half]
    by_entity, pools = defaultdict(list), defaultdict(list)
    for row, labels in zip(rows, load().predict([row["text"] for row in rows]), strict=True):
        given = labels["intention"], labels["sentiment"]
        mention = Mention(row["id"], "", row["created_at"], None, *given, [row["entity"]])
        by_entity[row["entity"]].append((event_time(row["created_at"], _NOW), mention))
        pools["negative"] += [mention] if labels["sentiment"] == "negative" else []
        pools["influence"] += [mention] if labels["intention"] == "influence" else []
    return [sorted(stream, key=lambda entry: entry[0]) for stream in by_entity.values()], pools


def alerts_of(stream: Stream, test: SpikeTest) -> list[Alert]:
    reputation = Reputation(WINDOW_S, test)
    for _, minute in groupby(stream, key=lambda entry: entry[0] // 60):
        reputation.add((mention for _, mention in minute), _NOW, Changes())
    return reputation.alerts()


def detected(stream: Stream, pool: list[Mention], signal: str, size: int, test: SpikeTest) -> bool:
    """The spike lasts one window's length from a random moment, so it mostly spans two."""
    chance = random.Random(f"{stream[0][1].id} {signal} {size}")
    start = chance.choice(stream[len(stream) // 3 :])[0] + chance.uniform(0, WINDOW_S)
    end = start + 2 * WINDOW_S
    plain = [entry for entry in stream if start - 60 * WINDOW_S < entry[0] < end]
    plain.insert(0, stream[0])
    planted = []
    for number, source in enumerate(chance.sample(pool, size)):
        at = start + chance.uniform(0, WINDOW_S)
        fields = {"id": f"planted {number}", "entities": stream[0][1].entities}
        planted.append((at, msgspec.structs.replace(source, created_at=spell(at), **fields)))
    alerts = alerts_of(sorted(plain + planted, key=lambda entry: entry[0]), test)
    return any(
        alert.signal == signal
        and start - WINDOW_S < datetime.fromisoformat(alert.start).timestamp() < start + WINDOW_S
        for alert in alerts
    )


def measure(all_streams: list[Stream], pools: dict[str, list[Mention]], test: SpikeTest) -> list:
    unplanted = [alert for stream in all_streams for alert in alerts_of(stream, test)]
    lines = []
    for signal, pool in pools.items():
        found = (
            sum(detected(stream, pool, signal, size, test) for stream in all_streams)
            for size in SIZES
        )
        false_alarms = sum(alert.signal == signal for alert in unplanted)
        lines.append([signal, *(f"{n} of {len(all_streams)}" for n in found), str(false_alarms)])
    return lines


def spikes(data: Path, tuning: bool) -> Table:
    all_streams, pools = streams(data, tuning)
    windows = sum(len({at // WINDOW_S for at, _ in stream}) for stream in all_streams)
    note = (
        f"{len(all_streams)} entities, {sum(map(len, all_streams)):,} posts, {windows:,} one-hour"
        " windows with posts. Every alert with nothing planted counts as a false alarm."
    )
    header = ["signal", *(f"{size} posts planted" for size in SIZES), "false alarms"]
    return Table("Spikes", note, header, measure(all_streams, pools, SpikeTest()))
