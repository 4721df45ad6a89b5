"""Rolling F1, and drift in errors, scores and unknown words."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from river import drift, metrics, utils

from ...models.labels.decision import Decider
from ...models.labels.schema import AID
from ...models.model import Model
from .learner import Scored

_ROLLING_CORRECTIONS = 1000
_VALUES_TO_CONFIRM = 100
# With enough posts ADWIN sees any change at all, so a drift must also be this large.
_LEAST_CHANGE = {"errors": 0.1, "scores": 0.05, "unknown_words": 0.05}


class _Detector:
    """ADWIN finds where the mean changed, and the mean since then is set against the one before."""

    def __init__(self, signal: str) -> None:
        self._adwin, self._least = drift.ADWIN(), _LEAST_CHANGE[signal]
        self._either_way = signal == "scores"
        # The mean before the changes that have raised no alarm yet, so that small ones add up.
        self._before: float | None = None
        self._since: list[float] | None = None

    def drifted(self, values: Iterable[float]) -> bool:
        found = False
        for value in values:
            mean = self._adwin.estimation
            self._adwin.update(value)
            if self._since is None or self._before is None:
                if self._adwin.drift_detected:
                    self._before, self._since = mean if self._before is None else self._before, []
                continue
            self._since.append(value)
            if len(self._since) == _VALUES_TO_CONFIRM:
                change, self._since = float(np.mean(self._since)) - self._before, None
                found |= (abs(change) if self._either_way else change) >= self._least
                self._before = None if abs(change) >= self._least else self._before
        return found


class Watch:
    """`drifts` gathers the signals that drifted, until the caller clears it."""

    def __init__(self, model: Model) -> None:
        self.drifts: set[str] = set()
        self._model, self._decider = model, Decider(model.schema)
        self._detectors: dict[tuple[str, int], _Detector] = {}
        self._rolling: dict[tuple[str, str], Any] = {}

    def rolling_f1(self) -> dict[tuple[str, str], float]:
        """By label and mode. A single label's is macro-F1, and need and availability are apart."""
        return {names: metric.get() for names, metric in self._rolling.items()}

    def see_corrections(self, scored: Scored) -> None:
        model, fast = self._model, scored.scores[:, 0]
        chosen = {"fast": self._decider.choose(fast, model.fast.thresholds)}
        if model.second:
            reread = model.gate.passes(fast, scored.familiarity, model.schema)
            second = self._decider.choose(scored.scores[:, 1], model.second.thresholds)
            chosen["accurate"] = np.where(reread[:, None], second, chosen["fast"])
        for number, (head, columns) in enumerate(model.schema):
            known = ~np.isnan(scored.targets[:, columns.start])
            truth = scored.targets[known, columns] == 1
            for mode, choices in chosen.items():
                said = choices[known, columns]
                if head.kind == "single":
                    self._roll(head.name, mode, truth.argmax(1), said.argmax(1), metrics.MacroF1)
                elif head == AID:
                    for at, name in enumerate(head.classes):
                        self._roll(name, mode, truth[:, at], said[:, at], metrics.F1)
                else:
                    either = truth | said
                    self._roll(head.name, mode, truth[either], said[either], metrics.F1)
            wrong = chosen.get("accurate", chosen["fast"])[known, columns] != truth
            self._watch("errors", number, wrong.any(axis=1))

    def see_posts(self, texts: Sequence[str], deployed: Model) -> None:
        """Scores are this watch's own model's, so that learning does not pass for drift."""
        schema, scores = self._model.schema, self._model.fast.score(texts)
        for head, columns in schema:
            for column in range(columns.start, columns.stop) if head.kind != "multi" else ():
                self._watch("scores", column, scores[:, column])
        self._watch("unknown_words", 0, 1 - deployed.fast.read(texts)[1])

    def _roll(self, name: str, mode: str, truth: np.ndarray, said: np.ndarray, kind: type) -> None:
        for pair in zip(truth.tolist(), said.tolist(), strict=True):
            if (name, mode) not in self._rolling:
                self._rolling[name, mode] = utils.Rolling(kind, window_size=_ROLLING_CORRECTIONS)
            self._rolling[name, mode].update(*pair)

    def _watch(self, signal: str, number: int, values: np.ndarray) -> None:
        if (signal, number) not in self._detectors:
            self._detectors[signal, number] = _Detector(signal)
        if self._detectors[signal, number].drifted(values.astype(float).tolist()):
            self.drifts.add(signal)
