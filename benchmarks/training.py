"""Times `tocsin train` on 30,000 posts with six labels, and on ten times as many.

    python -m benchmarks.training --data DIR

The larger file holds every distinct real post in DIR, topped up with posts spliced from two
others, and labelled by the model of the first run.
"""

import argparse
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path

from msgspec.json import encode
from tocsin.models import load
from tocsin.models.labels.schema import STANDARD
from tocsin.pipelines.training.corpus import read_rows

from .harness.processes import TOCSIN, BenchmarkError

POSTS = 30_000
LABELS = [head.name for head in STANDARD.heads]


def write_posts(path: Path, texts: list[str], labels: list[dict]) -> None:
    with path.open("wb") as file:
        for number, (text, given) in enumerate(zip(texts, labels, strict=True)):
            row = {"id": number, "text": text} | {name: given[name] for name in LABELS}
            file.write(encode(row) + b"\n")


def many_texts(data: Path, count: int) -> list[str]:
    chance = random.Random(0)
    rows = (row for path in sorted(data.glob("*.jsonl")) for row in read_rows(path))
    real = list(dict.fromkeys(row["text"] for row in rows if row.get("text", "").strip()))
    chance.shuffle(real)
    texts = real[:count]
    while len(texts) < count:
        first, second = (text.split() for text in chance.sample(real, 2))
        texts.append(" ".join(first[: len(first) // 2] + second[len(second) // 2 :]))
    return texts


def time_training(file: Path, out: Path, posts: int) -> None:
    started = time.monotonic()
    command = [TOCSIN, "train", file, "--out", out]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise BenchmarkError(f"training on {posts:,} posts failed")
    print(
        f"{posts:,} posts: {time.monotonic() - started:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss * 1024 / 1e9:.2f} GB",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--times", type=int, default=10, help="1 skips the larger run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        file, out = Path(scratch) / "posts.jsonl", Path(scratch) / "model"
        rows = read_rows(options.data / "posts.jsonl")[:POSTS]
        write_posts(file, [row["text"] for row in rows], rows)
        time_training(file, out, len(rows))
        if options.times > 1:
            texts = many_texts(options.data, POSTS * options.times)
            write_posts(file, texts, list(load(out).predict(texts)))
            time_training(file, out, len(texts))


if __name__ == "__main__":
    main()
