"""Compares a model's labels and scores with the true labels."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace

import msgspec
import numpy as np
from sklearn.metrics import average_precision_score

from ...models.arrays import Bools, Floats, Ints
from ...models.errors import InputError
from ...models.labels.schema import AID_VALUES, Head
from ...models.model import Model
from ...models.predictions import Predictions
from ..training.dataset import Dataset
from .figures import Bin, ClassFigures, Confusion, Evaluation, Findings, LabelFigures

_BINS, _MOST_PARTS, _POSTS_A_STEP = 10, 100, 2000
UNKNOWN_CLASS = "(other)"


def evaluate(model: Model, dataset: Dataset) -> Evaluation:
    """Figures for each label that the model and the dataset share."""
    return judge(model.predict(dataset.texts), dataset, model.version)


def judge(predictions: Predictions, dataset: Dataset, version: str = "") -> Evaluation:
    """The same for predictions already made, one for each of the dataset's posts."""
    labels = {}
    for head, columns in predictions.schema:
        if head.name not in dataset.schema or not (rows := dataset.labelled(head.name)).any():
            continue
        if head not in dataset.schema.heads:
            raise InputError(f"the data's {head.name} classes are not the model's")
        truth = dataset.targets[rows, dataset.schema.columns(head.name)] > 0.5
        found = predictions.scores[rows, columns], predictions.chosen[rows, columns]
        labels[head.name] = label_figures(head, truth, *found)
    reread = float(predictions.reread.mean()) if len(dataset) else 0.0
    return Evaluation(version, len(dataset), reread, labels)


def predict(model: Model, texts: list[str], progress: Callable[[float], object]) -> Predictions:
    """`model.predict` in steps, after each of which `progress` gets the share that is done."""
    parts = []
    for start in range(0, len(texts), _POSTS_A_STEP):
        parts.append(model.predict(texts[start : start + _POSTS_A_STEP]))
        progress(min((start + _POSTS_A_STEP) / len(texts), 1))
    names = ("scores", "chosen", "reread", "familiarity")
    joined = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **joined)


def parts_by(dataset: Dataset, column: str) -> dict[str, Bools]:
    """The rows that have each value of a column, commonest first."""
    values = np.array(dataset.column(column), object)
    counts = Counter(values)
    if not any(counts):
        raise InputError(f"there is no column {column!r} to report by")
    if len(counts) > _MOST_PARTS:
        raise InputError(f"{column} has {len(counts):,} values, and the limit is {_MOST_PARTS}")
    return {f"{column}={value}": values == value for value, _ in counts.most_common()}


def findings(
    predictions: Predictions, dataset: Dataset, version: str, parts: Mapping[str, Bools]
) -> Findings:
    by = {
        name: judge(predictions.take(rows), dataset.take(rows), version)
        for name, rows in parts.items()
    }
    whole = msgspec.structs.asdict(judge(predictions, dataset, version))
    return Findings(**whole, by=by, agreement=dataset.agreement, notes=dataset.notes)


def label_figures(head: Head, truth: Bools, scores: Floats, chosen: Bools) -> LabelFigures:
    """From matrices with a column for each of the head's classes."""
    columns = zip(head.classes, truth.T, scores.T, chosen.T, strict=True)
    classes = {name: _class_figures(*column) for name, *column in columns}
    present = [figures for figures in classes.values() if figures.posts]
    if head.kind == "single":
        # The score in a record is that of its chosen class.
        stated = [(scores[chosen], truth[chosen])]
    else:
        stated = list(zip(scores.T, truth.T, strict=True))
    ranked = [figures.average_precision or 0 for figures in present]
    return LabelFigures(
        kind=head.kind,
        posts=len(truth),
        accuracy=float((truth == chosen).all(axis=1).mean()),
        macro_f1=_ratio(sum(figures.f1 for figures in present), len(present)),
        micro_f1=_ratio(2 * (truth & chosen).sum(), truth.sum() + chosen.sum()),
        weighted_f1=_ratio(sum(figures.f1 * figures.posts for figures in present), truth.sum()),
        mean_average_precision=float(np.mean(ranked)) if ranked else None,
        calibration_error=float(np.mean([_calibration_error(*pair) for pair in stated])),
        classes=classes,
        calibration=_bins(*map(np.concatenate, zip(*stated, strict=True))),
        confusion=None if head.kind == "multi" else _confusion(head, truth, chosen),
    )


def value_names(head: Head) -> list[str]:
    """What `value_numbers` stand for."""
    named = {"aid": AID_VALUES, "flag": ("false", "true")}
    return list(named.get(head.kind, (*head.classes, UNKNOWN_CLASS)))


def value_numbers(head: Head, on: Bools) -> Ints:
    if head.kind == "single":
        return np.where(on.any(axis=1), on.argmax(axis=1), len(head.classes))
    return on @ 2 ** np.arange(on.shape[1])


def _class_figures(truth: Bools, scores: Floats, chosen: Bools) -> ClassFigures:
    hits, posts, picked = (truth & chosen).sum(), int(truth.sum()), chosen.sum()
    counted = (posts, _ratio(hits, picked), _ratio(hits, posts), _ratio(2 * hits, posts + picked))
    if not posts:
        return ClassFigures(*counted, None, None, None)
    ranked = truth[np.argsort(-scores, kind="stable")]
    average = float(average_precision_score(truth, scores))
    return ClassFigures(
        *counted, average, float(ranked[:100].mean()), _ratio(ranked[:1000].sum(), posts)
    )


def _bins(scores: Floats, truth: Bools) -> list[Bin]:
    places = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return [
        Bin(int(inside.sum()), float(scores[inside].mean()), float(truth[inside].mean()))
        for inside in places == np.unique(places)[:, None]
    ]


def _calibration_error(scores: Floats, truth: Bools) -> float:
    gaps = (each.count * abs(each.score - each.observed) for each in _bins(scores, truth))
    return sum(gaps) / len(scores)


def _confusion(head: Head, truth: Bools, chosen: Bools) -> Confusion:
    names = value_names(head)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (value_numbers(head, truth), value_numbers(head, chosen)), 1)
    size = len(names) - (head.kind == "single" and not counts[-1].any())
    return Confusion(names[:size], counts[:size, :size].tolist())


def _ratio(part: float | np.number, whole: float | np.number) -> float:
    return float(part / whole) if whole else 0.0
