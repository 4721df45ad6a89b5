"""fastText with word bigrams and 16 dimensions, one model for each label."""

import tempfile
from pathlib import Path

import fasttext

PREFIX = "__label__"
# Small tables are quicker to look up, and these are the smallest tried that lost no accuracy.
SETTINGS = {"wordNgrams": 2, "dim": 16, "lr": 0.5, "bucket": 100_000, "minCount": 2}


def train(rows: list[dict], labels: list[str], folder: Path) -> None:
    for label in labels:
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
            file.writelines(f"{PREFIX}{row[label]} {_line(row['text'])}" for row in rows)
            file.flush()
            # With fewer threads, training can end in NaN.
            model = fasttext.train_supervised(file.name, thread=12, verbose=0, **SETTINGS)
        model.save_model(str(folder / f"{label}.bin"))


def _line(text: str) -> str:
    return text.replace("\n", " ") + "\n"


class FastText:
    """Calls the C++ bindings directly, since the Python wrapper costs a check for each text."""

    def __init__(self, folder: Path, label: str) -> None:
        self._model = fasttext.load_model(str(folder / f"{label}.bin")).f

    def predict(self, texts: list[str]) -> list[list[str]]:
        return self._model.multilinePredict([_line(text) for text in texts], 1, 0.0, "strict")[0]

    def predict_one(self, text: str) -> tuple[str, float]:
        """Quicker in a loop than `predict`, which builds an array for each text."""
        score, label = self._model.predict(_line(text), 1, 0.0, "strict")[0]
        return label[len(PREFIX) :], score
