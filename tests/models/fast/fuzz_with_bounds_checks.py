"""Run by a test in a process of its own, since bounds checks are chosen when numba loads."""

import json
import random
from dataclasses import replace

from tocsin.models import Preprocessing, load
from tocsin.models.labels.tally import Tally
from tocsin.models.text.alphabet_builder import build_alphabet
from tocsin.models.text.counting import TermCounts

PIECES = [
    *"@#.:/_-+'’&;<>3xDTo0 \n\0\ud800\udfff\u200d\ufe0f\u0301\U0010ffff地🙏🏽🇳👨…ß",
    *("http", "https://", "www", ".com", "&#", "&amp;", "need", "Water", ":)", "the"),
]
chance = random.Random(0)
model = load(mode="fast")
unusual = Preprocessing(False, False, False, False, False, True, ("en",))
count = 0
for alphabet in (model.fast.alphabet, build_alphabet(unusual)):
    model = replace(model, fast=replace(model.fast, alphabet=alphabet))
    texts = ["".join(chance.choices(PIECES, k=chance.randrange(9))) for _ in range(3000)]
    runs = [piece * 3000 for piece in PIECES]
    # Alone, a post ends where its arrays do, so reading past its end is out of bounds.
    for batch in [*([text] for text in texts), texts, runs, []]:
        predictions = model.predict(batch)
        assert len([json.loads(line) for line in predictions.json_lines()]) == len(batch)
        Tally(model.schema).add(predictions.scores, predictions.chosen)
    model.fast.score(runs)
    TermCounts(alphabet, texts + runs)
    count += len(texts)
print(f"survived {count} posts")
