"""Why a post got its labels."""

from typing import Any

import msgspec
import numpy as np

from ...models import windows
from ...models.fast.explaining import reasons
from ...models.model import Model


class Evidence(msgspec.Struct):
    """The terms for and against one class, each with what it adds to the class's log-odds."""

    label: str
    value: str
    chosen: bool
    score: float
    supporting: list[tuple[str, float]]
    opposing: list[tuple[str, float]]


class Explanation(msgspec.Struct):
    record: dict[str, Any]
    evidence: list[Evidence]


def explain(model: Model, text: str, top: int = 5) -> Explanation:
    """Evidence on each chosen class, and always on need, availability and flags.

    The terms are the fast reader's, also where the second reader decided. In a long post they
    come from the window that scores highest for the class.
    """
    predictions = model.predict([text])
    parts = windows.cut(text)
    best_parts = model.fast.score(parts).argmax(axis=0)
    found = {part: reasons(model.fast, parts[part]) for part in np.unique(best_parts)}
    evidence = []
    for head, columns in model.schema:
        for column, value in enumerate(head.classes, columns.start):
            chosen = bool(predictions.chosen[0, column])
            if chosen or head.kind in ("aid", "flag"):
                ranked = [(term, round(by, 3)) for term, by in found[best_parts[column]][column]]
                supporting = [entry for entry in ranked[:top] if entry[1] > 0]
                opposing = [entry for entry in ranked[::-1][:top] if entry[1] < 0]
                score = round(float(predictions.scores[0, column]), 4)
                evidence.append(Evidence(head.name, value, chosen, score, supporting, opposing))
    return Explanation(predictions[0], evidence)
