"""Train the peers' models on posts.jsonl: `python -m benchmarks.peers.train POSTS FOLDER`."""

import json
import sys
from pathlib import Path

from . import fasttext_model, sklearn_model
from .job import LABELS

if __name__ == "__main__":
    posts, folder = map(Path, sys.argv[1:])
    rows = [row for row in map(json.loads, posts.open("rb")) if row["split"] == "train"]
    fasttext_model.train(rows, LABELS, folder)
    sklearn_model.train(rows, LABELS, folder)
