"""Scores from the held-out logits that calibrate a reader, without favouring that calibration."""

import numpy as np

from ...models.arrays import Floats
from ...models.labels.activation import probabilities
from ...models.labels.calibration import choose_thresholds, fit_calibration
from ...models.labels.decision import Decider
from ...models.labels.rendering import Renderer
from ...models.predictions import Predictions
from ..training.dataset import Dataset
from ..training.splitting import folds
from .figures import Evaluation
from .scoring import judge


def judge_logits(logits: Floats, dataset: Dataset, seed: int = 0) -> Evaluation:
    """Each fold of the posts is labelled with the calibration and thresholds of the others."""
    schema = dataset.schema
    scores, chosen = np.empty(logits.shape, np.float32), np.empty(logits.shape, bool)
    for fold in folds(dataset, 5, seed):
        others = dataset.targets[~fold]
        found = probabilities(fit_calibration(logits[~fold], others, schema).apply(logits), schema)
        thresholds = choose_thresholds(found[~fold], others, schema)
        scores[fold], chosen[fold] = found[fold], Decider(schema).choose(found[fold], thresholds)
    reread, familiarity = np.zeros(len(logits), bool), np.ones(len(logits), np.float32)
    predictions = Predictions(schema, scores, chosen, reread, familiarity, Renderer(schema, ""))
    return judge(predictions, dataset)
