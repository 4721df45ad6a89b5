"""Every term weighting that the thesis names, under four classifiers."""

from collections.abc import Callable, Sequence

import numpy as np
from sklearn.preprocessing import normalize

from ...models.arrays import Floats, Sparse
from ...models.weighting import baselines
from ...models.weighting.contingency import Contingency, contingency
from ...models.weighting.sw import sw_weights
from .classifiers import classifiers_named
from .ngrams import count_ngrams, tokens_of
from .plots import dots
from .results import Results, by_fold, comparison, in_parts, macro
from .task import Fold, Task


def _unweighted(counts: Contingency) -> Floats:
    return np.ones(counts.inside_with.shape[1])


def _log(counts: Floats) -> Floats:
    return 1 + np.log(counts)


# What becomes of a term's count in a post, and the term's own factor.
SCHEMES: dict[str, tuple[Callable[[Floats], Floats], Callable[[Contingency], Floats]]] = {
    "SW": (np.asarray, sw_weights),
    "binary": (np.sign, _unweighted),
    "TF": (np.asarray, _unweighted),
    "log TF": (_log, _unweighted),
    "TF-IDF": (np.asarray, baselines.idf),
    "probabilistic IDF": (np.asarray, baselines.probabilistic_idf),
    "delta TF-IDF": (np.asarray, baselines.delta_idf),
    "TF-RF": (np.asarray, baselines.relevance_frequency),
    "TF-chi²": (np.asarray, baselines.chi_squared),
    "TF-IG": (np.asarray, baselines.information_gain),
    "TF-OR": (np.asarray, baselines.odds_ratio),
    "ConfWeight": (np.log1p, baselines.conf_weight),
    "TF-ICF": (np.asarray, baselines.inverse_class_frequency),
}


def weigh(X: Sparse, counts: Contingency, scheme: str) -> Sparse:
    local, factor = SCHEMES[scheme]
    weighted = X.copy()
    weighted.data = (local(X.data) * factor(counts)[X.indices]).astype(np.float32)
    weighted.eliminate_zeros()
    return normalize(weighted, copy=False)


def study_weighting(task: Task, classifiers: Sequence[str] = ()) -> Results:
    chosen, targets = classifiers_named(classifiers), task.dataset.targets
    everything = count_ngrams(tokens_of(task.dataset.texts), 2)

    def contend(fold: Fold) -> dict[tuple[str, str], Floats]:
        X = everything[:, fold.known_terms(everything)]
        counts, logits = contingency(X[fold.learn], targets[fold.learn]), {}
        for scheme in SCHEMES:
            weighted = weigh(X, counts, scheme)
            for name, classify in chosen.items():
                logits[name, scheme] = classify(weighted, targets, fold)
        return logits

    parts = in_parts(task.cross_validate(contend))
    tables = [
        comparison(f"weighting-{name}", f"Weightings under {name}", scores, "SW")
        for name, scores in parts.items()
    ]
    panels = {name: macro(scores) for name, scores in parts.items()}
    return Results(
        [*tables, by_fold("weighting", parts, "classifier")],
        [dots("weighting", f"Term weightings for {task.label}", panels, "macro-F1")],
        ["The terms are words and word pairs. Every scheme's rows have unit length."],
    )
