"""The fixed posts on which a changed model must not fall back."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ...models.labels.schema import AID, STANDARD, Head
from ...models.model import Model
from ...models.online.space import read_both
from ...models.online.update import Update
from ...models.predictions import Predictions
from ..evaluation.figures import CALIBRATION_ERROR, Evaluation, headline
from ..evaluation.scoring import label_figures
from ..training.corpus import WRITTEN, Row, read_rows
from ..training.dataset import Dataset

# In points, and of agreement where the reference has only the model's own answers.
MOST_FALL, _MOST_DISAGREEMENT = 1.5, 10.0
# An update that falls back is tried again at these shares of its strength.
_SHARES = (1.0, 0.75, 0.5, 0.3, 0.15)
# But not if it falls this many times too far: a little of a ruinous update is still harm.
_HOPELESS = 8
_SURE = 0.8
_DOUBTFUL_LOGIT, _PRIOR_POSTS = 2.0, 5
# Set so that about as many real posts are flagged afterwards as before.
_REAL_OVER_WRITTEN = 0.5
_REFERENCE_POSTS, _REHEARSAL_POSTS = 2000, 3000


class Restrained(NamedTuple):
    update: Update
    # Of each label's change, by the label's name.
    shares: dict[str, float]
    # In points above the origin, at the last share that was tried.
    figures: dict[str, float]


@cache
def written_posts() -> tuple[list[Row], list[str]]:
    """The package's model-written posts: some to check on, and others to rehearse."""
    rows = [row for path in sorted(WRITTEN.glob("*.jsonl")) for row in read_rows(path)]
    rows = [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]
    rehearsed = rows[_REFERENCE_POSTS : _REFERENCE_POSTS + _REHEARSAL_POSTS]
    return rows[:_REFERENCE_POSTS], [row["text"] for row in rehearsed]


def modes(model: Model) -> Iterator[tuple[str, Model]]:
    yield "fast", replace(model, second=None) if model.second else model
    if model.second:
        yield "accurate", model


class Reference:
    """Compares models with `origin`, so that small falls cannot add up over many updates.

    Without a `dataset` it uses written posts. A model may have trained on those, so they show a
    fall and never a gain. For a label that they lack, the origin's own sure answers stand in.
    """

    def __init__(self, origin: Model, dataset: Dataset | None = None) -> None:
        self._origin, schema = origin, origin.schema
        rows = [] if dataset else written_posts()[0]
        self._texts = dataset.texts if dataset else [row["text"] for row in rows]
        labelled = dataset.schema if dataset else STANDARD
        targets = dataset.targets if dataset else STANDARD.targets(rows)
        self._reach = 1.0 if dataset else _REAL_OVER_WRITTEN
        self._baselines: dict[tuple[Head, str], dict[str, float]] = {}
        self._truth = {
            head: targets[:, columns]
            for head, columns in labelled
            if head in schema.heads and not np.isnan(targets[:, columns]).all()
        }

    def restrain(self, base: Model, update: Update) -> Restrained:
        """Keeps the largest share of each label's change that does not fall back."""
        schema, update = base.schema, self._levelled(base, update)
        shares, changes = np.zeros(schema.width), {}
        unsettled = taught = [
            head
            for head, columns in schema
            if np.isin(update.columns, np.arange(schema.width)[columns]).any()
        ]
        for share in _SHARES:
            if not unsettled:
                break
            for head in unsettled:
                shares[schema.columns(head.name)] = share
            found = self.changes(base.updated(update.scaled(shares)), unsettled)
            falls = {head: self._fall(head, found[head]) for head in unsettled}
            unsettled = [head for head in unsettled if 1 < falls[head] <= _HOPELESS]
            for head in falls:
                shares[schema.columns(head.name)] *= falls[head] <= 1
            changes |= {name: by for figures in found.values() for name, by in figures.items()}
        by_label = {head.name: float(shares[schema.columns(head.name).start]) for head in taught}
        return Restrained(update.scaled(shares), by_label, changes)

    def _levelled(self, base: Model, update: Update) -> Update:
        """Feedback that is mostly "none" lowers doubtful needs and offers in other events too.
        This raises all scores by what those lose, which leaves the ranking as it was learnt."""
        if AID not in base.schema.heads:
            return update
        aid = np.arange(base.schema.width)[base.schema.columns(AID.name)]
        if not (places := np.flatnonzero(np.isin(update.columns, aid))).size:
            return update
        before, after = (
            read_both(model, self._texts)[0][:, :, update.columns[places]]
            for model in (self._origin, base.updated(update))
        )
        doubtful = np.abs(before) < _DOUBTFUL_LOGIT
        lost = ((before - after) * doubtful).sum(axis=0) / (doubtful.sum(axis=0) + _PRIOR_POSTS)
        bias = update.bias.copy()
        bias[: len(lost), places] += self._reach * np.maximum(lost, 0)
        return update._replace(bias=bias)

    def changes(self, model: Model, heads: Iterable[Head]) -> dict[Head, dict[str, float]]:
        changes: dict[Head, dict[str, float]] = {head: {} for head in heads}
        for mode, reading in modes(model):
            after = reading.predict(self._texts)
            for head, found in changes.items():
                if (head, mode) not in self._baselines:
                    own = self._before[mode]
                    self._baselines[head, mode] = self._figures(head, own, own)
                before = self._baselines[head, mode]
                for name, value in self._figures(head, after, self._before[mode]).items():
                    found[f"{name}, {mode}"] = round(value - before[name], 1)
        return changes

    def _fall(self, head: Head, changes: dict[str, float]) -> float:
        """The worst, as a multiple of what is allowed."""
        limit = MOST_FALL if head in self._truth else _MOST_DISAGREEMENT
        return -min(changes.values(), default=0) / limit

    @cached_property
    def _before(self) -> dict[str, Predictions]:
        return {mode: model.predict(self._texts) for mode, model in modes(self._origin)}

    def _figures(self, head: Head, found: Predictions, origin: Predictions) -> dict[str, float]:
        columns = found.schema.columns(head.name)
        scores, chosen = found.scores[:, columns], found.chosen[:, columns]
        if head not in self._truth:
            odds = origin.scores[:, columns]
            sure = (np.maximum(odds, 1 - odds) >= _SURE).all(axis=1)
            differing = (chosen != origin.chosen[:, columns]).any(axis=1) & sure
            return {
                f"{head.name} agreement": 100 - 100 * float(differing.sum() / (sure.sum() or 1))
            }
        known = ~np.isnan(self._truth[head]).any(axis=1)
        label = label_figures(head, self._truth[head][known] == 1, scores[known], chosen[known])
        figures = headline(Evaluation("", len(scores), 0, {head.name: label}))
        del figures[CALIBRATION_ERROR]
        for name, each in label.classes.items() if head.kind == "aid" else ():
            if each.average_precision is not None:
                figures[f"{name} average precision"] = 100 * each.average_precision
        return figures
