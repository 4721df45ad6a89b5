"""Writes a study's tables as CSV and its plots as PNG."""

import csv
from importlib.util import find_spec
from pathlib import Path

from ..reading.spreadsheet import safe_cell
from .results import Plot, Results

NO_PLOTS = "No plots were drawn: they need `pip install '.[study]'`."


def save(results: Results, folder: Path) -> list[Path]:
    """The files written. Without matplotlib the tables still are, and a note is added."""
    folder.mkdir(parents=True, exist_ok=True)
    written = []
    for table in results.tables:
        written.append(folder / f"{table.name}.csv")
        with written[-1].open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(map(safe_cell, row) for row in [table.header, *table.rows])
    if find_spec("matplotlib"):
        return written + [_draw(plot, folder / f"{plot.name}.png") for plot in results.plots]
    results.notes.append(NO_PLOTS)
    return written


def _draw(plot: Plot, path: Path) -> Path:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A dollar sign in a label's name is not the start of a formula.
    with rc_context({"text.parse_math": False, "axes.formatter.useoffset": False}):
        figure = Figure(layout="constrained")
        plot.draw(figure)
        figure.suptitle(plot.title)
        figure.savefig(path, dpi=110)
    return path
