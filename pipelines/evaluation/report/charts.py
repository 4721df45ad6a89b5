"""The report's charts, as inline SVG and shaded tables."""

from collections.abc import Iterable, Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np
from sklearn.metrics import precision_recall_curve

from ....models.arrays import Bools, Floats
from ....models.fast.explaining import Reason
from ..figures import Bin, Confusion
from .markup import table, tag

COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#56b4e9", "#7a4fbf", "#8c564b", "#6b7280", "#9a9a00"),
)
_LEFT, _TOP, _SIDE = 44, 10, 250
_MOST_POINTS = 200


def precision_recall(classes: Mapping[str, tuple[Bools, Floats]]) -> Element:
    """A curve for each class, from which posts have it and their scores."""
    curves, keys = [], []
    for (name, (truth, scores)), colour in zip(classes.items(), COLOURS, strict=False):
        precision, recall, _ = precision_recall_curve(truth, scores, drop_intermediate=True)
        kept = np.unique(np.linspace(0, len(recall) - 1, _MOST_POINTS).astype(int))
        curves.append(_line(zip(recall[kept], precision[kept], strict=True), colour))
        keys.append(tag("li", tag("i", style=f"background:{colour}"), name))
    plot = _plot("recall", "precision", curves)
    return tag("figure", tag("figcaption", "Precision and recall"), plot, tag("ul", *keys))


def reliability(bins: Sequence[Bin]) -> Element:
    largest = max(each.count for each in bins)
    marks = [_line([(0, 0), (1, 1)], "#9ca3af", stroke_dasharray="4 4")]
    marks.append(_line([(each.score, each.observed) for each in bins], COLOURS[0]))
    for each in bins:
        x, y = _place(each.score, each.observed)
        hint = tag(
            "title", f"{each.count:,} scores near {each.score:.0%}: {each.observed:.0%} true"
        )
        radius = round(2 + 5 * (each.count / largest) ** 0.5, 1)
        marks.append(tag("circle", hint, cx=x, cy=y, r=radius, fill=COLOURS[0]))
    plot = _plot("score", "share that came true", marks)
    return tag("figure", tag("figcaption", "Calibration"), plot)


def confusion_matrix(confusion: Confusion) -> Element:
    """Shaded by share of the row. Classes that are neither true nor predicted are left out."""
    counts = np.array(confusion.counts)
    used = np.flatnonzero(counts.sum(axis=0) + counts.sum(axis=1)).tolist()

    def cell(row: int, column: int) -> Element:
        share = counts[row, column] / max(counts[row].sum(), 1)
        shade = f"background:rgba({'0,114,178' if row == column else '213,94,0'},{share * 0.6:.2f})"
        return tag("td", f"{counts[row, column]:,}", style=shade, title=f"{share:.0%} of the row")

    header = ["true ↓ predicted →", *(confusion.classes[at] for at in used)]
    rows = ([confusion.classes[row], *(cell(row, column) for column in used)] for row in used)
    return tag("figure", tag("figcaption", "Confusion matrix"), table(header, rows, "matrix"))


def cloud(reasons: Sequence[Reason]) -> Element:
    most = max((reason.weight for reason in reasons), default=1)
    terms = (
        tag(
            "bdi",
            term,
            style=f"font-size:{0.8 + 0.6 * weight / most:.2f}em",
            title=f"{weight:+.2f}",
        )
        for term, weight in reasons
    )
    return tag("td", *terms, class_="cloud")


def _plot(across: str, up: str, marks: Iterable[Element]) -> Element:
    frame = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        frame += [
            _line(ends, "#8884", 1) for ends in ([(tick, 0), (tick, 1)], [(0, tick), (1, tick)])
        ]
        x, y = _place(tick, tick)
        frame.append(tag("text", f"{tick:g}", x=x, y=_TOP + _SIDE + 15, text_anchor="middle"))
        frame.append(tag("text", f"{tick:g}", x=_LEFT - 5, y=y + 4, text_anchor="end"))
    x, y = _place(0.5, 0.5)
    frame.append(tag("text", across, x=x, y=_TOP + _SIDE + 32, text_anchor="middle"))
    frame.append(tag("text", up, transform=f"translate(10 {y}) rotate(-90)", text_anchor="middle"))
    label = f"{up} against {across}"
    return tag("svg", *frame, *marks, viewBox="0 0 304 298", role="img", aria_label=label)


def _line(
    points: Iterable[tuple[float, float]], colour: str, width: int = 2, **style: str
) -> Element:
    placed = " ".join("{},{}".format(*_place(*point)) for point in points)
    return tag("polyline", points=placed, fill="none", stroke=colour, stroke_width=width, **style)


def _place(x: float, y: float) -> tuple[float, float]:
    return round(_LEFT + _SIDE * float(x), 1), round(_TOP + _SIDE * (1 - float(y)), 1)
