"""All 128 combinations of the seven preprocessing switches."""

from collections.abc import Sequence
from itertools import compress, product

import numpy as np

from ...models.arrays import Floats
from ...models.text.alphabet_builder import build_alphabet
from ...models.text.featuriser import Featuriser
from ...models.text.preprocessing import Preprocessing
from .classifiers import FastRecipe
from .plots import dots
from .results import Results, Table, by_fold, comparison, macro, paired_cells
from .task import Task

SWITCHES = Preprocessing.__struct_fields__
COMBINATIONS = list(product((False, True), repeat=len(SWITCHES)))


def name_of(switches: Sequence[object]) -> str:
    return " + ".join(compress(SWITCHES, switches)) or "none"


def study_preprocessing(task: Task, stop_words: Sequence[str]) -> Results:
    # An unknown language is refused now, and not halfway through.
    build_alphabet(Preprocessing(stop_words=tuple(stop_words)))
    scores = {}
    for done, switches in enumerate(COMBINATIONS):
        on = dict(zip(SWITCHES, switches, strict=True))
        languages = tuple(stop_words) if on.pop("stop_words") else ()
        scores[name_of(switches)] = _score(task, Preprocessing(**on, stop_words=languages), done)
    default = name_of([getattr(Preprocessing(), switch) for switch in SWITCHES])
    ranking = comparison("preprocessing", "Combinations", scores, default)
    f1, states = np.array(list(macro(scores).values())), np.array(COMBINATIONS).T
    pairs = {
        switch: (f1[on].mean(axis=0), f1[~on].mean(axis=0))
        for switch, on in zip(SWITCHES, states, strict=True)
    }
    effects = Table(
        "preprocessing-switches",
        "Each switch on against off, over the 64 settings of the others",
        ["switch", "lead", "p", "Holm p"],
        [[switch, *cells] for switch, cells in paired_cells(pairs).items()],
    )
    gains = {"on against off": {switch: on - off for switch, (on, off) in pairs.items()}}
    return Results(
        [ranking, effects, by_fold("preprocessing", {"+".join(stop_words): scores}, "stop words")],
        [dots("preprocessing", f"Preprocessing for {task.label}", gains, "change in macro-F1")],
        ["The terms, SW and the SVM are the fast reader's. The reference is its default setting."],
    )


def _score(task: Task, preprocessing: Preprocessing, done: int) -> Floats:
    X = Featuriser(preprocessing).fit_transform(task.dataset.texts)
    return task.cross_validate(
        lambda fold: {"": FastRecipe(X, task.dataset.targets, fold).logits()},
        lambda share: task.progress("Trying combinations", (done + share) / len(COMBINATIONS)),
    )[""]
