"""The kinds of plot that studies draw. Nothing here imports matplotlib."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...models.arrays import Floats
from .results import Plot


def dots(name: str, title: str, panels: Mapping[str, Mapping[str, Floats]], axis: str) -> Plot:
    """Each contender's mean over the folds and its standard error, in a panel for each part."""
    first = next(iter(panels.values()))
    order = sorted(first, key=lambda key: first[key].mean())

    def draw(figure: Any) -> None:
        figure.set_size_inches(3.5 + 3 * len(panels), 1.6 + 0.3 * len(order))
        row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        for axes, (panel, values) in zip(row, panels.items(), strict=True):
            folds = np.array([values[key] for key in order])
            error = folds.std(axis=1) / np.sqrt(max(1, folds.shape[1] - 1))
            axes.errorbar(folds.mean(axis=1), order, xerr=error, fmt="o", capsize=3)
            axes.set(title=panel, xlabel=f"{axis} ± standard error")
            axes.grid(alpha=0.3)

    return Plot(name, title, draw)


def lines(
    name: str, title: str, x: Sequence[Any], curves: Mapping[str, Any], **settings: Any
) -> Plot:
    """A line for each curve. `settings` go to the axes, such as `xlabel`."""

    def draw(figure: Any) -> None:
        figure.set_size_inches(7, 4.2)
        axes = figure.subplots()
        for label, y in curves.items():
            axes.plot(x, y, label=label, marker="o" if len(x) < 10 else None)
        axes.set(**settings)
        axes.grid(alpha=0.3)
        axes.legend()

    return Plot(name, title, draw)
