"""A small model, and an invented event that it has never heard of."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
from sklearn.metrics import average_precision_score
from tocsin.models import Model
from tocsin.models.fast.training import train_fast_reader
from tocsin.models.labels.schema import AID, SENTIMENT, Schema
from tocsin.pipelines.training.corpus import WRITTEN, read_rows

SCHEMA = Schema((SENTIMENT, AID))
_PLACES = ["Korvat", "Ilmen", "Dravik", "Oshkel", "Tumbra", "Velsk", "Andor", "Pirna"]
_OPENINGS = ["Heard from", "News from", "Just left", "This morning in", "Word from", "Back in"]
# The event's slang. Nothing else in a post gives its label away.
_SLANG = {
    "need": ["zorblax", "quimby low", "no frazzle"],
    "availability": ["wibbit", "snarfle here"],
    "none": ["plonk", "mimsy", "brillig again", "tove", "the borogove"],
}


def written(count, seed=0):
    return random.Random(seed).sample(read_rows(WRITTEN / "written.jsonl"), count)


def trained(rows, schema):
    fold = np.arange(len(rows)) % 4 == 0
    texts = [row["text"] for row in rows]
    return Model(train_fast_reader(texts, schema.targets(rows), schema, [fold]))


@cache
def small_model():
    return trained(written(3000), SCHEMA)


@cache
def model_without_aid():
    return trained(written(300), Schema((SENTIMENT,)))


@cache
def two_reader_model():
    """Its second reader is another linear one, which scores like any but cannot be loaded."""
    return replace(small_model(), second=trained(written(3000, seed=1), SCHEMA).fast)


def event(count, seed=0):
    chance, rows = random.Random(seed), []
    for number in range(count):
        aid = chance.choices(list(_SLANG), (3, 2, 5))[0]
        street = "".join(chance.choices("bdfgklmnprst", k=2)) + chance.choice(("ova", "en", "ik"))
        words = (_OPENINGS, _PLACES, [f"near {street}:"], _SLANG[aid], ["today", "they say", "now"])
        text = " ".join(map(chance.choice, words))
        rows.append({"id": f"{seed}-{number}", "text": text, "aid": aid})
    return rows


def flipped(rows, share=0.3):
    chance = random.Random(0)
    return [
        row | {"aid": chance.choice([aid for aid in _SLANG if aid != row["aid"]])}
        if chance.random() < share
        else row
        for row in rows
    ]


def need_scores(model, rows):
    return np.array([record["need_score"] for record in model.predict(r["text"] for r in rows)])


def need_precision(model, rows):
    return average_precision_score([row["aid"] == "need" for row in rows], need_scores(model, rows))
