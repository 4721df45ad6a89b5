"""Rebuilds the bundled model: `python -m tocsin.pipelines.training.recipe --data DIR`."""

import logging
import random
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from ...models.arrays import Floats
from ...models.bundle.folder import BUNDLED, save
from ...models.bundle.manifest import Facts
from ...models.fast.reader import FastReader
from ...models.fast.training import Costs, train_fast_reader
from ...models.labels.decision import Decider
from ...models.labels.schema import AID, RESOURCES, STANDARD
from ...models.model import Model
from ...models.second.reader import SecondReader
from ...models.selection.gwo import GWOSelector
from ..evaluation.figures import headline
from ..evaluation.scoring import evaluate
from .corpus import Corpus, Row
from .dataset import dataset_of
from .duplicates import near_duplicate_groups
from .gating import fit_gate
from .splitting import fold_numbers

log = logging.getLogger("tocsin.recipe")

_TERMS = 90_000
# With four times as many posts as were labelled, and soft labels, less restraint is needed.
_COSTS = Costs(C=0.7, balance=0.25)
_FOLDS, _PARTS = 2, 5
# Of the posts that the second reader labels for the fast one, these are kept back to set the gate.
_GATE_POSTS = 6000
_SOURCES = [
    "CrisisLex T6 and T26: Olteanu et al. 2014 and 2015 (MIT)",
    "RepLab 2013: its organisers (the text may not be distributed, and is not)",
    "IDRISI: Suwaileh, Elsayed and Imran 2023 (CC BY 4.0)",
    "Disaster response messages: Munro 2012 (CC BY 4.0), with its request flags",
    "NARMADA's Chennai posts: Hiware et al. 2020 (MIT)",
    "Tweet acts: Saha, Saha and Bhattacharyya 2019 (BSD-2)",
    "iSarcasmEval: Abu Farha et al. 2022 (MIT)",
]


def rebuild(
    data: Annotated[Path, typer.Option(help="The folder with posts.jsonl and its sources.")],
    out: Path = BUNDLED,
    seed: int = 0,
    second_reader: Annotated[
        Path | None, typer.Option(help="Take this second reader, and save hours of training.")
    ] = None,
) -> None:
    """Train both readers, set the gate, score the test split and save the model."""
    corpus = Corpus.load(data)
    if second_reader:
        second = SecondReader.load(second_reader)
    else:
        from .second_recipe import build_second_reader

        second = build_second_reader(data, seed)
    labelled = corpus.train + corpus.written()
    unlabelled = [row["text"] for row in corpus.unlabelled()]
    random.Random(seed).shuffle(unlabelled)
    fast = _fast_reader(labelled, len(corpus.train), unlabelled[_GATE_POSTS:], second, seed)
    gate = fit_gate(fast, second, [row["text"] for row in corpus.dev] + unlabelled[:_GATE_POSTS])
    model, test = Model(fast, second, gate), dataset_of(corpus.test, schema=STANDARD)
    facts = Facts(
        sources=[
            f"{len(corpus.train):,} model-labelled public posts, {len(corpus.written()):,} "
            f"model-written posts, and up to {len(unlabelled) - _GATE_POSTS:,} more public posts "
            "labelled by the second reader. The public posts come from:",
            *_SOURCES,
            f"The second reader's base model: {second.base_model}",
        ],
        measured_on=f"the {len(test):,} model-labelled posts of the test split",
        figures={
            "fast": headline(evaluate(Model(fast), test)),
            "accurate": headline(evaluate(model, test)),
        },
        settings={"seed": seed, "search": "gwo", "gate": gate},
    )
    log.info("Saved %s to %s", save(replace(model, facts=facts), out).version, out)


def _taught_targets(second: SecondReader, texts: list[str]) -> Floats:
    log.info("Labelling %d posts with the second reader", len(texts))
    scores = second.score(texts)
    aid = Decider(STANDARD).choose(scores, second.thresholds)[:, STANDARD.columns(AID.name)]
    scores[~aid.any(axis=1), STANDARD.columns(RESOURCES.name)] = np.nan
    return scores


def _fast_reader(
    labelled: list[Row], real: int, unlabelled: list[str], second: SecondReader, seed: int
) -> FastReader:
    """The first `real` of `labelled` are public posts, and only they set the calibration."""
    groups = near_duplicate_groups([row["text"] for row in labelled] + unlabelled)
    # A copy of a labelled post would teach nothing new, and would leak it into the folds.
    new = ~np.isin(groups, groups[: len(labelled)])
    unlabelled = list(compress(unlabelled, new[len(labelled) :]))
    groups = np.concatenate([groups[: len(labelled)], groups[new]])
    texts = [row["text"] for row in labelled] + unlabelled
    targets = np.vstack([STANDARD.targets(labelled), _taught_targets(second, unlabelled)])
    numbers, is_real = (
        fold_numbers(targets.round(), groups, _PARTS, seed),
        np.arange(len(texts)) < real,
    )
    log.info("Searching and fitting the fast reader")
    return train_fast_reader(
        texts,
        targets,
        STANDARD,
        [is_real & (numbers == number) for number in range(_FOLDS)],
        selector=GWOSelector(_TERMS, max_evaluations=16, random_state=seed),
        costs=_COSTS,
        seed=seed,
        groups=groups,
    )


if __name__ == "__main__":
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("tocsin").setLevel(logging.INFO)
    typer.run(rebuild)
