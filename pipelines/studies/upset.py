"""Which contenders get which posts right, as a table and an UpSet plot."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...models.arrays import Bools
from .results import Plot, Table

_MOST_BARS = 20


def upset(name: str, title: str, right: Mapping[str, Bools]) -> tuple[Table, Plot]:
    """`right` says, for each contender, which posts it got right."""
    marks = np.array(list(right.values())).T
    sets, sizes = np.unique(marks, axis=0, return_counts=True)
    order = np.argsort(-sizes, kind="stable")
    rows = [[*(str(int(mark)) for mark in sets[at]), str(sizes[at])] for at in order]
    sets, sizes = sets[order[:_MOST_BARS]], sizes[order[:_MOST_BARS]]

    def draw(figure: Any) -> None:
        figure.set_size_inches(4.5 + 0.36 * len(sets), 3.4 + 0.3 * len(right))
        ratios = {
            "width_ratios": [1.6, 0.36 * len(sets) + 1],
            "height_ratios": [2.6, 0.3 * len(right)],
        }
        (corner, bars), (totals, grid) = figure.subplots(2, 2, sharex="col", **ratios)
        corner.set_axis_off()
        bars.bar_label(bars.bar(range(len(sets)), sizes, color="#0072b2"), fontsize=8)
        bars.set_ylabel("posts that just these get right")
        for column, members in enumerate(sets):
            grid.plot([column] * len(right), range(len(right)), "o", color="#dddddd")
            grid.plot([column] * members.sum(), np.flatnonzero(members), "o-", color="#222222")
        extent = (len(right) - 0.5, -0.5)
        grid.set(xticks=[], yticks=range(len(right)), yticklabels=list(right), ylim=extent)
        counts = totals.barh(range(len(right)), marks.sum(axis=0), color="#0072b2")
        totals.bar_label(counts, label_type="center", color="white", fontsize=8)
        totals.set(yticks=[], ylim=extent, xlim=(len(marks), 0), xlabel=f"right, of {len(marks):,}")
        for axes in (bars, totals, grid):
            axes.spines[:].set_visible(False)

    return Table(name, title, [*right, "posts"], rows, shown=False), Plot(name, title, draw)
