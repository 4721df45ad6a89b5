"""The figures as rows of text, for the terminal and the report alike."""

from collections.abc import Mapping

from .figures import CALIBRATION_ERROR, Evaluation, LabelFigures, headline

# A header and rows.
Cells = tuple[list[str], list[list[str]]]


def headline_table(evaluations: Mapping[str, Evaluation]) -> Cells:
    """A column for each evaluation, or a row for each if there are many."""
    columns = [
        {"posts": f"{each.posts:,}"}
        | {
            name: f"{value:.3f}" if name == CALIBRATION_ERROR else f"{value:.1f}"
            for name, value in headline(each).items()
        }
        for each in evaluations.values()
    ]
    names = dict.fromkeys(name for column in columns for name in column)
    cells = [
        ["", *evaluations],
        *([name, *(each.get(name, "") for each in columns)] for name in names),
    ]
    if len(columns) > len(names):
        cells = [list(row) for row in zip(*cells, strict=True)]
    return cells[0], cells[1:]


def class_table(label: LabelFigures) -> Cells:
    """Classes that no post has are left out."""
    shown = {"precision": "precision", "recall": "recall", "F1": "f1", "AP": "average_precision"}
    if label.kind == "aid":
        shown |= {"P@100": "precision_at_100", "R@1000": "recall_at_1000"}
    rows = [
        [name, f"{each.posts:,}", *(_points(getattr(each, key)) for key in shown.values())]
        for name, each in label.classes.items()
        if each.posts
    ]
    return ["class", "posts", *shown], rows


def summary(label: LabelFigures) -> str:
    parts = [f"{label.posts:,} posts", f"accuracy {_points(label.accuracy)}"]
    if label.mean_average_precision is not None:
        parts += [
            f"macro-F1 {_points(label.macro_f1)}",
            f"MAP {_points(label.mean_average_precision)}",
        ]
    return ", ".join([*parts, f"calibration error {label.calibration_error:.3f}"])


def _points(share: float) -> str:
    return f"{100 * share:.1f}"
