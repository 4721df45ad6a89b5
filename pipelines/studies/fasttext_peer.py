"""fastText, as a contender beside the backends."""

import re
from collections.abc import Callable, Sequence
from importlib import import_module
from tempfile import NamedTemporaryFile

import numpy as np

from ...models.arrays import Bools
from ...models.second.cleaning import clean
from ..training.dataset import Dataset

_PREFIX = "__label__"
_MARK = re.compile(r"[!-/:-@\[-`{-~¿¡…]")
# With fewer threads, training can end in NaN. Its threads race, so runs differ a little.
_SETTINGS = {"wordNgrams": 2, "minn": 3, "maxn": 5, "dim": 32, "bucket": 200_000, "thread": 12}
_POSTS_SEEN = 200_000


def train_fasttext(dataset: Dataset, seed: int) -> Callable[[Sequence[str]], Bools]:
    """A function from texts to the chosen columns of the dataset's one label."""
    single, width = dataset.schema.heads[0].kind == "single", dataset.schema.width
    with NamedTemporaryFile("w", encoding="utf-8") as file:
        # fastText learns in the file's order, which may be by class.
        for row in np.random.default_rng(seed).permutation(len(dataset)):
            # A row needs some label, so one with no class on gets a spare column.
            on = np.flatnonzero(dataset.targets[row] == 1).tolist() or [width]
            print(*(f"{_PREFIX}{column}" for column in on), _line(dataset.texts[row]), file=file)
        file.flush()
        model = import_module("fasttext").train_supervised(
            file.name,
            loss="softmax" if single else "ova",
            epoch=int(np.clip(_POSTS_SEEN // len(dataset), 10, 200)),
            lr=0.5,
            seed=seed,
            verbose=0,
            **_SETTINGS,
        )

    def choose(texts: Sequence[str]) -> Bools:
        found, _ = model.predict(list(map(_line, texts)), *((1, 0.0) if single else (-1, 0.5)))
        chosen = np.zeros((len(texts), width + 1), bool)
        for row, labels in enumerate(found):
            chosen[row, [int(label.removeprefix(_PREFIX)) for label in labels]] = True
        return chosen[:, :width]

    return choose


def _line(text: str) -> str:
    return _MARK.sub(r" \g<0> ", clean(text))
