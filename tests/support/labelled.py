"""Labelled posts for tests, from the project's own written ones."""

import csv
import random
from functools import cache

from tocsin.pipelines.training.corpus import WRITTEN, read_rows


@cache
def _english():
    rows = [row for row in read_rows(WRITTEN / "written.jsonl") if row["lang"] == "en"]
    random.Random(0).shuffle(rows)
    return rows


def written(count, *labels, start=0):
    rows = _english()[start : start + count]
    return [{name: row[name] for name in ("id", "text", *labels)} for row in rows]


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list({name: None for row in rows for name in row}))
        writer.writeheader()
        writer.writerows(rows)
    return path
