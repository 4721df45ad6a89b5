"""The backends, the fast reader and fastText side by side, for score and speed."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from typing import NamedTuple, get_args

import numpy as np
from msgspec.structs import replace

from ...models.arrays import Bools
from ...models.backends.settings import BackendName, BackendSettings
from ...models.backends.training import check_backend
from ...models.backends.word2vec import is_vector_file
from ...models.errors import InputError
from ...models.model import Model
from ..training.dataset import Dataset
from ..training.lessons import Lessons
from ..training.settings import Settings
from ..training.trainer import train, train_second
from .fasttext_peer import train_fasttext
from .results import Results, Table, by_fold, comparison
from .task import Task
from .upset import upset

FAST, FASTTEXT = "fast", "fasttext"
_POSTS_TIMED = 1000

Choose = Callable[[Sequence[str]], Bools]


class _Run(NamedTuple):
    scores: Sequence[float]
    right: Bools
    training_seconds: float
    posts_a_second: float


def study_backends(task: Task, names: Sequence[str], shared: BackendSettings, runs: int) -> Results:
    """On the first `runs` folds. Each backend takes those of the `shared` settings that suit it."""
    notes = []
    known = (FAST, *get_args(BackendName), FASTTEXT)
    if strangers := set(names).difference(known):
        raise InputError(f"there is no backend {min(strangers)!r}: there are {', '.join(known)}")
    names = names or known
    backends = [_settings(name, shared) for name in get_args(BackendName) if name in names]
    for backend in backends:
        check_backend(backend)
    with_fasttext = FASTTEXT in names and find_spec("fasttext") is not None
    if FASTTEXT in names and not with_fasttext:
        notes.append("fastText was left out: it needs `pip install fasttext`.")
    found: dict[str, list[_Run]] = defaultdict(list)
    folds, timed = task.folds[:runs], task.dataset.texts[:_POSTS_TIMED]
    for number, fold in enumerate(folds, 1):
        learn, held = task.dataset.take(fold.learn), task.dataset.take(fold.held)
        stage = f"Fold {number} of {len(folds)}"
        started = time.process_time()
        for name, choose in _contenders(task, learn, backends, with_fasttext, stage):
            training_seconds = time.process_time() - started
            chosen = choose(held.texts)
            started = time.process_time()
            choose(timed)
            rate = len(timed) / max(time.process_time() - started, 1e-6)
            right = (chosen == (held.targets == 1)).all(axis=1)
            scores = task.score(fold, chosen - 0.5).tolist()
            found[name].append(_Run(scores, right, training_seconds, rate))
            started = time.process_time()
    notes.append(
        f"{len(folds)} of the folds were run. Times are those of one core, and each model labels "
        "posts as it would be served."
    )
    return _results(task.label, found, notes)


def _settings(name: BackendName, shared: BackendSettings) -> BackendSettings:
    unusable = name == "encoder" and shared.pretrained and is_vector_file(shared.pretrained)
    pretrained = None if unusable else shared.pretrained
    lemmatise = shared.lemmatise and name in ("cnn", "lstm")
    return replace(shared, name=name, pretrained=pretrained, lemmatise=lemmatise)


def _contenders(
    task: Task, learn: Dataset, backends: list[BackendSettings], with_fasttext: bool, stage: str
) -> Iterator[tuple[str, Choose]]:
    """Each is trained when it is asked for."""
    task.progress(f"{stage}: {FAST}", 0)
    fast = train(Lessons(learn, None, ""), Settings(seed=task.seed)).model
    task.progress(f"{stage}: {FAST}", 1)
    yield FAST, _chooser(fast)
    for backend in backends:
        report = partial(task.progress, f"{stage}: {backend.name}")
        second, _ = train_second(learn, backend, task.seed, report)
        yield backend.name, _chooser(Model(fast.fast, second))
    if with_fasttext:
        yield FASTTEXT, train_fasttext(learn, task.seed)


def _chooser(model: Model) -> Choose:
    return lambda texts: model.predict(texts).chosen


def _results(label: str, found: dict[str, list[_Run]], notes: list[str]) -> Results:
    scores = {name: np.array([run.scores for run in runs]) for name, runs in found.items()}
    right = {name: np.concatenate([run.right for run in runs]) for name, runs in found.items()}
    rows = [
        [
            name,
            *(f"{value:.1f}" for value in (*scores[name].mean(axis=0), 100 * right[name].mean())),
            f"{np.median([run.training_seconds for run in runs]):.1f}",
            f"{np.median([run.posts_a_second for run in runs]):.0f}",
        ]
        for name, runs in found.items()
    ]
    header = ["contender", "macro-F1", "weighted F1", "accuracy", "training s", "posts a second"]
    tables = [Table("backends", f"Backends for {label}", header, rows)]
    if len(found[FAST]) > 1:
        tables.append(comparison("backends-tests", "Macro-F1", scores, FAST))
    sets, plot = upset("backends-upset", f"Who gets which posts right: {label}", right)
    return Results([*tables, sets, by_fold("backends", {label: scores}, "label")], [plot], notes)
