"""Time one contender's `predict` on a freshly loaded model, in the contender's own environment.

`python -m benchmarks.time_predict CONTENDER MODEL SHAPE TEXTS COUNT` prints posts a second.
MODEL is a mode for Tocsin and a folder for a peer. TEXTS is a JSON array, repeated up to COUNT.
"""

import json
import sys
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path

Predict = Callable[[list[str]], Sequence]

SHAPES: dict[str, Callable[[Predict, list[str]], Sequence]] = {
    "batch": lambda predict, texts: predict(texts),
    "dicts": lambda predict, texts: list(predict(texts)),
    "singly": lambda predict, texts: [predict([text])[0] for text in texts],
}
# Loads compiled code and wakes both readers, yet leaves any memo of words all but empty.
WARM_UP = ["We need drinking water", "Good morning"]


def load(contender: str, model: str) -> Predict:
    if contender in ("fasttext", "fasttext-loop"):
        from .peers.fasttext_model import FastText

        peer = FastText(Path(model), "intention")
        if contender == "fasttext":
            return peer.predict
        return lambda texts: list(map(peer.predict_one, texts))
    if contender == "sklearn":
        from .peers.sklearn_model import Tfidf

        return Tfidf(Path(model), ["intention"]).predict
    import tocsin.models

    return tocsin.models.load(mode=model).predict


def main() -> None:
    contender, model, shape, file, count = sys.argv[1:]
    texts = list(islice(cycle(json.loads(Path(file).read_bytes())), int(count)))
    predict, run = load(contender, model), SHAPES[shape]
    run(predict, WARM_UP)
    start = time.perf_counter()
    results = run(predict, texts)
    seconds = time.perf_counter() - start
    if len(results) != len(texts):
        sys.exit(f"{len(results)} results for {len(texts)} texts")
    print(len(texts) / seconds)


if __name__ == "__main__":
    main()
