"""What a study finds: tables with paired t-tests, and plots."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ttest_rel

from ...models.arrays import Floats

# For each contender, a row for each fold with its macro-F1 and weighted F1, in points.
Scores = Mapping[str, Floats]


class Table(NamedTuple):
    """`name` is the stem of its file. A table that is not `shown` goes only there."""

    name: str
    title: str
    header: list[str]
    rows: list[list[str]]
    shown: bool = True


class Plot(NamedTuple):
    """`draw` is given an empty matplotlib figure."""

    name: str
    title: str
    draw: Callable[[Any], object]


@dataclass
class Results:
    tables: list[Table] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def in_parts(scores: Mapping[tuple[str, str], Floats]) -> dict[str, Scores]:
    """Scores keyed by part and contender, as one `Scores` for each part."""
    parts: dict[str, dict[str, Floats]] = {}
    for (part, contender), values in scores.items():
        parts.setdefault(part, {})[contender] = values
    return dict(parts)


def macro(scores: Scores) -> dict[str, Floats]:
    return {key: values[:, 0] for key, values in scores.items()}


def paired_p(first: Floats, second: Floats) -> float:
    """Two-sided. Differences that do not vary leave the t statistic undefined."""
    gaps = first - second
    if np.ptp(gaps) < 1e-9:
        return 1.0 if len(gaps) < 2 or abs(gaps[0]) < 1e-9 else 0.0
    return float(ttest_rel(first, second).pvalue)


def holm(p_values: list[float]) -> Floats:
    """Raised so that the chance of any false finding among them stays within the level."""
    order = np.argsort(p_values)
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return raised.clip(max=1)[np.argsort(order)]


def paired_cells(pairs: Mapping[str, tuple[Floats, Floats]]) -> dict[str, list[str]]:
    """For each pair of scores by fold: the first's mean lead, p, and Holm's p over all pairs."""
    plain = [paired_p(*pair) for pair in pairs.values()]
    tests = zip(pairs.items(), plain, holm(plain), strict=True)
    return {
        name: [f"{np.mean(first - second):.2f}", f"{p:.4f}", f"{raised:.4f}"]
        for (name, (first, second)), p, raised in tests
    }


def comparison(name: str, title: str, scores: Scores, reference: str) -> Table:
    """The contenders, best first, each with its macro-F1 tested against `reference`'s."""
    f1 = macro(scores)
    tests = paired_cells({key: (f1[key], f1[reference]) for key in f1 if key != reference})
    rows = [
        [
            key,
            *(f"{x:.2f}" for x in (f1[key].mean(), f1[key].std(), scores[key][:, 1].mean())),
            *tests.get(key, ["", "", ""]),
        ]
        for key in sorted(f1, key=lambda key: -f1[key].mean())
    ]
    header = ["contender", "macro-F1", "sd", "weighted F1", "lead", "p", "Holm p"]
    return Table(name, f"{title}, against {reference}", header, rows)


def by_fold(name: str, parts: Mapping[str, Scores], part: str = "part") -> Table:
    """Every score behind the comparisons, for tests of one's own."""
    rows = [
        [group, key, str(fold), *(f"{value:.4f}" for value in values)]
        for group, scores in parts.items()
        for key, folds in scores.items()
        for fold, values in enumerate(folds, 1)
    ]
    header = [part, "contender", "fold", "macro-F1", "weighted F1"]
    return Table(f"{name}-folds", "Scores by fold", header, rows, shown=False)
