"""`predict` in Python, from raw text."""

import json
import sys
from functools import partial
from pathlib import Path

from ..harness.bench import Bench
from ..harness.table import Table, against_peers

ACCURATE_POSTS = 4_000
# Name: contender, and the lead over it that Tocsin aims for.
PEERS = {
    "fastText batch predict, one label": ("fasttext", "2x"),
    "fastText in a loop, one label": ("fasttext-loop", ""),
    "scikit-learn word + character TF-IDF, one label": ("sklearn", "30x"),
}


def _rate(bench: Bench, contender: str, model: str | Path, shape: str, count: int) -> float:
    texts = bench.scratch / "tweets.json"
    texts.write_text(json.dumps(bench.tweets))
    python = sys.executable if contender == "tocsin" else bench.peer_python("common")
    timer = [python, "-m", "benchmarks.time_predict"]
    return float(bench.run([*timer, contender, model, shape, texts, count]))


def predict(bench: Bench) -> Table:
    rate, distinct = partial(_rate, bench), len(bench.tweets)
    counts = {"fast": distinct, "accurate": bench.scaled(ACCURATE_POSTS)}
    trials = {
        f"Tocsin {mode}, six labels": partial(rate, "tocsin", mode, "batch", counts[mode])
        for mode in bench.modes
    }
    if "fast" in bench.modes:
        as_dicts = partial(rate, "tocsin", "fast", "dicts", distinct)
        trials["Tocsin fast, then `list()` for a dict a post"] = as_dicts
    for name, (peer, _) in PEERS.items():
        trials[name] = partial(rate, peer, bench.peer_models, "batch", distinct)
    note = (
        f"One call on {distinct:,} distinct tweets, each round in a new process with a newly"
        f" loaded model. Accurate mode reads {counts['accurate']:,}, half disaster and half brand."
    )
    targets = {name: target for name, (_, target) in PEERS.items()}
    return against_peers("Predict", note, bench.medians(trials), "Tocsin fast, six labels", targets)


def api(bench: Bench) -> Table:
    calls = bench.scaled(1_000)
    large = {"fast": bench.scaled(1_000_000), "accurate": bench.scaled(10_000)}
    rows = []
    for mode in bench.modes:
        rate = partial(_rate, bench, "tocsin", mode)
        trials = {
            "one post": partial(rate, "singly", calls),
            "many posts": partial(rate, "batch", large[mode]),
        }
        one, many = bench.medians(trials, max(1, bench.rounds // 2)).values()
        count = large[mode]
        rows.append(
            [mode, f"{1e6 / one:,.0f}", f"{count:,}", f"{count / many:.2f}", f"{many:,.0f}"]
        )
    note = (
        f"One post is the mean of {calls:,} calls on distinct tweets, result read. A call on more"
        f" than {len(bench.tweets):,} posts repeats them, so every word has been seen before."
    )
    header = ["mode", "one post, µs", "large call, posts", "seconds", "posts a second"]
    return Table("Python API", note, header, rows)
