"""The second reader's accuracy, and its speed on one core beside the model that it was cut from.

Run as `python -m benchmarks.second_reader --data DIR`. The speed table needs the train extra.
"""

import argparse
import os
import resource
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import average_precision_score, f1_score
from tocsin.models import load
from tocsin.models.arrays import Floats
from tocsin.models.bundle.folder import BUNDLED
from tocsin.models.gate import Gate
from tocsin.models.labels.decision import Decider
from tocsin.models.labels.schema import STANDARD
from tocsin.models.online.remembering import remembering
from tocsin.models.second.reader import SecondReader
from tocsin.pipelines.training.corpus import Corpus, Row, read_rows
from tocsin.pipelines.training.languages import guess_language

from .harness.table import Table
from .harness.tweets import unseen_tweets

LANGUAGES = {"en": "English", "es": "Spanish", "hi": "Hindi and Nepali"}
NEED = STANDARD.columns("aid").start
FIGURES = {
    "need": slice(NEED, NEED + 1),
    "availability": slice(NEED + 1, NEED + 2),
    **{head.name: columns for head, columns in STANDARD if head.kind != "aid"},
}
TIMED_POSTS, ROUNDS = 1000, 3


def groups(rows: list[Row]) -> dict[str, np.ndarray]:
    languages = np.array([LANGUAGES.get(guess_language(row["text"]), "other") for row in rows])
    masks = {"all": np.ones(len(rows), bool)} | {n: languages == n for n in np.unique(languages)}
    return {f"{name} ({mask.sum():,})": mask for name, mask in masks.items() if mask.sum() >= 200}


def calibration_error(scores: Floats, targets: Floats, single: bool) -> float:
    """Expected calibration error in ten bins: of the top class, or of every column's score."""
    if single:
        scores, targets = scores.max(1), targets[np.arange(len(scores)), scores.argmax(1)]
    bins = np.minimum(scores.ravel() * 10, 9).astype(int)
    return np.abs(np.bincount(bins, (scores - targets).ravel())).sum() / scores.size


def accuracy(reader: SecondReader, rows: list[Row], split: str) -> Table:
    scores, targets = reader.score([row["text"] for row in rows]), STANDARD.targets(rows)
    chosen, masks, table = Decider(STANDARD).choose(scores, reader.thresholds), groups(rows), []
    for name, columns in FIGURES.items():
        known = ~np.isnan(targets[:, columns.start])
        average = "binary" if columns.stop - columns.start == 1 else "macro"
        f1s = [
            f1_score(
                targets[mask, columns], chosen[mask, columns], average=average, zero_division=0
            )
            for mask in (mask & known for mask in masks.values())
        ]
        single = name in ("intention", "direction", "sentiment")
        error = calibration_error(scores[known, columns], targets[known, columns], single)
        table.append([name, *(f"{100 * f1:.1f}" for f1 in f1s), f"{error:.3f}"])
    needs = targets[:, NEED] == 1
    note = (
        f"F1, or macro-F1 over a label's classes. It finds {chosen[needs, NEED].mean():.1%} of the"
        f" needs, and {needs[chosen[:, NEED]].mean():.1%} of those that it flags are needs."
    )
    return Table(f"posts.jsonl, {split}", note, ["label", *masks, "calibration error"], table)


def unseen_event(reader: SecondReader, rows: list[Row]) -> Table:
    scores, targets = reader.score([row["text"] for row in rows]), STANDARD.targets(rows)
    masks = groups(rows)

    def precision(column: int, mask: np.ndarray) -> str:
        return f"{100 * average_precision_score(targets[mask, column], scores[mask, column]):.1f}"

    table = [
        [name, *(precision(FIGURES[name].start, mask) for mask in masks.values())]
        for name in ("need", "availability")
    ]
    return Table("fire2017.jsonl", "Average precision.", ["label", *masks], table)


def gated(data: Path) -> Table:
    """The bundled model in accurate mode, beside its second reader alone."""
    model, table = remembering(load()), []
    files = {"test split": Corpus.load(data).test}
    files |= {name: read_rows(data / f"{name}.jsonl") for name in ("fire2017", "sanders")}
    for name, rows in files.items():
        texts, targets = (
            [row["text"] for row in rows],
            STANDARD.targets(rows if name != "sanders" else []),
        )
        served, alone = model.predict(texts), replace(model, gate=Gate()).predict(texts)
        figures = ["", "", ""]
        if len(targets):
            found = alone.chosen[:, NEED] & (targets[:, NEED] == 1)
            aid = STANDARD.columns("aid")
            precisions = average_precision_score(
                targets[:, aid], served.scores[:, aid], average=None
            )
            figures = [f"{(found & ~served.chosen[:, NEED]).sum()} of {found.sum()}"]
            figures += [f"{100 * each:.1f}" for each in precisions]
        table.append([name, f"{served.reread.mean():.0%}", *figures])
    header = ["posts", "re-read", "needs that the gate loses", "need AP", "availability AP"]
    return Table("The gate", gated.__doc__ or "", header, table)


def base_model_contenders(checkpoints: Path | None) -> dict[str, Callable[[list[str]], object]]:
    import torch
    from safetensors.torch import load_file
    from tocsin.models.second.encoder import load_encoder
    from tocsin.models.second.export import tokenise
    from tocsin.models.second.training import infer, pad
    from tocsin.pipelines.training.second_recipe import BASE_MODEL

    torch.set_num_threads(1)
    base, tokenizer = load_encoder(BASE_MODEL, STANDARD.width)
    if checkpoints:
        saved = load_file(checkpoints / "teacher.safetensors")
        base.load_state_dict({name: saved[f"full.{name}"] for name in base.state_dict()})
    base.eval().encoder.set_attn_implementation("sdpa")

    def in_float32(texts: list[str]) -> object:
        token_ids = sorted(tokenise(tokenizer, texts), key=len)
        batches = np.array_split(np.arange(len(texts)), len(texts) // 32 + 1)
        with torch.inference_mode():
            return [base(*pad(token_ids, rows)) for rows in batches]

    return {
        "base model, float32": in_float32,
        "base model, bfloat16": lambda texts: infer(base, tokenise(tokenizer, texts)),
    }


def speed(reader: SecondReader, tweets: list[str], checkpoints: Path | None) -> Table:
    def in_batches(size: int, texts: list[str]) -> object:
        return [reader.score(texts[start : start + size]) for start in range(0, len(texts), size)]

    reader.score(tweets[:TIMED_POSTS])
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    contenders = {
        f"second reader, batches of {size:,}": partial(in_batches, size) for size in (1000, 100, 1)
    } | base_model_contenders(checkpoints)
    rates = {name: [] for name in contenders}
    for _ in range(ROUNDS):
        for name, run in contenders.items():
            start = time.process_time()
            run(tweets[:TIMED_POSTS])
            rates[name].append(TIMED_POSTS / (time.process_time() - start))
    note = (
        f"Every post read, with no gate; the best of {ROUNDS} rounds, by processor time. The base"
        " model runs under transformers on batches of 32, sorted by length. Before torch was"
        f" loaded, this process had peaked at {megabytes:.0f} MB."
    )
    table = [[name, f"{max(values):,.0f}"] for name, values in rates.items()]
    return Table("Speed on one core", note, ["contender", "posts a second"], table)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.second_reader", description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, help="folder of posts, fire2017 and sanders .jsonl")
    add("--reader", type=Path, default=BUNDLED / "second", help="a saved second reader")
    add("--checkpoints", type=Path, help="the recipe's; without them the base model is untuned")
    add(
        "--only",
        choices=["dev", "test", "fire", "gate", "speed"],
        help="one table (dev is for tuning)",
    )
    options = parser.parse_args()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    reader, data = SecondReader.load(options.reader), options.data
    tables = {
        "dev": lambda: accuracy(reader, Corpus.load(data).dev, "dev"),
        "test": lambda: accuracy(reader, Corpus.load(data).test, "test"),
        "fire": lambda: unseen_event(reader, read_rows(data / "fire2017.jsonl")),
        "gate": lambda: gated(data),
        "speed": lambda: speed(reader, unseen_tweets(data), options.checkpoints),
    }
    for name in [options.only] if options.only else ["test", "fire", "gate", "speed"]:
        print(tables[name]().markdown(), flush=True)


if __name__ == "__main__":
    main()
