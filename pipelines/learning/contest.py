"""Sets a challenger against the champion, on feedback that neither trained on."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...models.arrays import Floats
from ...models.model import Model
from ...models.online.space import single_columns
from ..evaluation.scoring import label_figures
from .reference import modes

# A model can lower its loss by moving all scores alike, so it must rank about as well too.
_MOST_RANKING_FALL = 1.0


class Contest(NamedTuple):
    won: bool
    reason: str
    # The champion's and the challenger's, by name.
    figures: dict[str, tuple[float, float]]


def contest(champion: Model, challenger: Model, texts: Sequence[str], targets: Floats) -> Contest:
    """The challenger wins if its log loss, over the modes, is lower by more than a standard error
    and its average precision has not fallen."""
    figures, gains, rankings = {}, [], []
    for (mode, old), (_, new) in zip(modes(champion), modes(challenger), strict=True):
        (old_losses, old_ranking), (new_losses, new_ranking) = (
            _measure(model, texts, targets) for model in (old, new)
        )
        losses = (round(float(each.mean()), 4) for each in (old_losses, new_losses))
        figures[f"log loss, {mode}"] = (*losses,)
        figures[f"average precision, {mode}"] = round(old_ranking, 1), round(new_ranking, 1)
        gains.append(old_losses - new_losses)
        rankings.append(new_ranking - old_ranking)
    gain, on = np.mean(gains, axis=0), f"on {len(texts):,} held-out corrections"
    if not gain.mean() > gain.std() / np.sqrt(len(gain)):
        return Contest(False, f"the challenger is not clearly better {on}", figures)
    if np.mean(rankings) < -_MOST_RANKING_FALL:
        return Contest(False, f"the challenger ranks posts worse {on}", figures)
    return Contest(True, f"the challenger is better {on}", figures)


def _measure(model: Model, texts: Sequence[str], targets: Floats) -> tuple[Floats, float]:
    """Each post's log loss, and the mean average precision in points."""
    found = model.predict(texts)
    scores = found.scores.astype(np.float64).clip(1e-6, 1 - 1e-6)
    off = np.where(single_columns(model.schema), 0, (1 - targets) * np.log1p(-scores))
    precisions = []
    for head, columns in model.schema:
        if (known := ~np.isnan(targets[:, columns.start])).any():
            given = targets[known, columns] == 1, scores[known, columns]
            label = label_figures(head, *given, found.chosen[known, columns])
            if label.mean_average_precision is not None:
                precisions.append(100 * label.mean_average_precision)
    return -np.nansum(targets * np.log(scores) + off, axis=1), float(np.mean(precisions or [0]))
