"""Trains a model on a user's data, and measures it on posts that it did not learn from."""

import html
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ...models.arrays import Bools, Floats
from ...models.backends.settings import BackendSettings, credit
from ...models.backends.training import Backend, train_backend
from ...models.bundle.manifest import Facts
from ...models.errors import InputError
from ...models.fast.reader import FastReader
from ...models.fast.training import train_fast_reader
from ...models.model import Model
from ...models.selection.gwo import GWOSelector
from ...models.selection.mr import MRSelector
from ..evaluation.crossing import judge_logits
from ..evaluation.figures import Evaluation, headline
from ..evaluation.scoring import evaluate
from .columns import FEWEST_POSTS
from .dataset import Dataset
from .lessons import Lessons
from .settings import Progress, Settings
from .splitting import folds

# More held-out posts than this hardly change the calibration or the scores.
_ENOUGH_HELD_OUT, _ENOUGH_OF_A_LABEL = 4000, 500
_NEVER_LOGIT = -20


class Trained(NamedTuple):
    model: Model
    # By mode. Empty if the posts are too alike for any to be held out.
    scores: dict[str, Evaluation]


def train(
    lessons: Lessons,
    settings: Settings,
    sources: Sequence[str] = (),
    progress: Progress | None = None,
) -> Trained:
    """The model's card names `sources`, and gives the scores."""
    learn, exam = lessons.learn, lessons.exam
    progress = progress or (lambda *_: None)
    held = _calibration_folds(learn, settings)
    if not held and (settings.backend or settings.search != "none"):
        raise InputError(
            f"too few rows: a search or a backend needs {FEWEST_POSTS} posts that are not "
            "near-duplicates of one another"
        )
    fast, logits = _train_fast(learn, held, settings, progress)
    model = Model(fast)
    trials = {"fast": (logits, np.concatenate(list(map(np.flatnonzero, held))))} if held else {}
    if settings.backend:
        stage = f"Training the {settings.backend.name} backend"
        second, check = train_second(
            learn, settings.backend, settings.seed, lambda share: progress(stage, share)
        )
        model = Model(fast, second)
        trials["accurate"] = second.logits(learn.take(check).texts), np.flatnonzero(check)
    if exam:
        modes = {"fast": Model(fast)} | ({"accurate": model} if model.second else {})
        scores = {mode: evaluate(each, exam) for mode, each in modes.items()}
        measured_on = f"the {len(exam):,} posts of the {lessons.exam_name} split"
    else:
        scores = {
            mode: judge_logits(found, learn.take(rows), settings.seed)
            for mode, (found, rows) in trials.items()
        }
        counts = " and ".join(f"{each.posts:,} ({mode})" for mode, each in scores.items())
        measured_on = f"posts held out with their near-duplicates: {counts}"
    return Trained(
        replace(model, facts=_facts(learn, settings, sources, measured_on, scores)), scores
    )


def train_second(
    dataset: Dataset, backend: BackendSettings, seed: int, progress: Callable[[float], object]
) -> tuple[Backend, Bools]:
    """A calibrated backend, and the rows that calibrated it.

    It costs too much to fit twice, so it never learns from those rows.
    """
    check = folds(dataset, 5 if len(dataset) < 2000 else 10, seed)[0]
    lesson = _texts_and_targets(dataset.take(~check))
    second = train_backend(backend, *lesson, dataset.schema, seed, progress)
    second.calibrate(*_texts_and_targets(dataset.take(check)))
    second.thresholds = np.where(_unseen(dataset), np.float32(1), second.thresholds)
    return second, check


def _calibration_folds(dataset: Dataset, settings: Settings) -> list[Bools]:
    """As many of five folds as it takes to hold out enough posts with each label."""
    if len(np.unique(dataset.groups)) < FEWEST_POSTS:
        return []
    thinnest = min(dataset.labelled(head.name).sum() for head in dataset.schema.heads)
    count = int(np.ceil(5 * max(_ENOUGH_HELD_OUT / len(dataset), _ENOUGH_OF_A_LABEL / thinnest)))
    if settings.search != "none" and len(dataset) > 1000:
        count = min(count, 2)
    return folds(dataset, 5, settings.seed)[:count]


def _train_fast(
    dataset: Dataset, held: list[Bools], settings: Settings, progress: Progress
) -> tuple[FastReader, Floats]:
    """The reader, and the uncalibrated logits of the folds' rows."""
    fits, logits, steps = len(held) + 1, [], []

    def report() -> None:
        within = min(len(steps) / settings.evaluations, 1) * 0.9
        progress("Training the fast reader", (len(logits) + within) / fits)

    def on_step(step: object) -> None:
        steps.append(step)
        report()

    def on_fold(found: Floats) -> None:
        logits.append(found)
        steps.clear()
        report()

    selector: Any = MRSelector()
    if settings.search != "none":
        selector = GWOSelector(
            max_evaluations=settings.evaluations,
            max_seconds=settings.seconds and settings.seconds / fits,
            search="genetic" if settings.search == "ga" else settings.search,
            callback=on_step,
            random_state=settings.seed,
        )
    if settings.max_features:
        cap = "keep" if settings.search == "none" else "max_features"
        selector.set_params(**{cap: settings.max_features})
    report()
    reader = train_fast_reader(
        *_texts_and_targets(dataset),
        dataset.schema,
        held,
        preprocessing=settings.preprocessing,
        selector=selector,
        seed=settings.seed,
        groups=dataset.groups,
        on_fold=on_fold,
    )
    progress("Training the fast reader", 1)
    # A standard label keeps all its classes, but one with no example must never be given.
    unseen, linear = _unseen(dataset), reader.linear
    linear.coefficients[:, unseen], linear.bias[unseen] = 0, _NEVER_LOGIT
    reader.thresholds[unseen] = 1
    return reader, np.vstack([dataset.targets[:0], *logits])


def _unseen(dataset: Dataset) -> Bools:
    return ~(dataset.targets == 1).any(axis=0)


def _texts_and_targets(dataset: Dataset) -> tuple[list[str], Floats]:
    return dataset.texts, dataset.targets


def _facts(
    dataset: Dataset,
    settings: Settings,
    sources: Sequence[str],
    measured_on: str,
    scores: dict[str, Evaluation],
) -> Facts:
    names = ", ".join(f"`{' '.join(name.replace('`', ' ').split())}`" for name in sources)
    lines = [f"{len(dataset):,} labelled posts" + (f" from {names}" if names else "")]
    lines += [html.escape(line, quote=False) for line in dataset.describe()]
    if settings.backend and settings.backend.pretrained:
        # A path would tell the card's readers about the trainer's machine.
        shown = msgspec.structs.replace(
            settings.backend, pretrained=credit(settings.backend.pretrained)
        )
        settings = msgspec.structs.replace(settings, backend=shown)
    chosen = msgspec.to_builtins(settings)
    unused = ["preprocessing", *(["evaluations", "seconds"] if settings.search == "none" else [])]
    chosen = {
        key: value for key, value in chosen.items() if key not in unused and value is not None
    }
    return Facts(
        lines, measured_on, {mode: headline(each) for mode, each in scores.items()}, chosen
    )
