"""What an evaluation finds. Every figure is a share from 0 to 1."""

import msgspec

from ..training.votes import Agreement


class ClassFigures(msgspec.Struct, frozen=True):
    # How many posts truly have the class.
    posts: int
    precision: float
    recall: float
    f1: float
    # These rank the posts by score, and are None if no post has the class.
    average_precision: float | None
    precision_at_100: float | None
    recall_at_1000: float | None


class Bin(msgspec.Struct, frozen=True):
    """Scores of about one size, and how often they came true."""

    count: int
    score: float
    observed: float


class Confusion(msgspec.Struct, frozen=True):
    classes: list[str]
    # A row for each true class and a column for each predicted one.
    counts: list[list[int]]


class LabelFigures(msgspec.Struct, frozen=True):
    """For aid, the classes are need and availability, and `both` counts as each."""

    kind: str
    posts: int
    # The share of posts whose whole label is right.
    accuracy: float
    # Averages are over the classes that some post truly has.
    macro_f1: float
    micro_f1: float
    weighted_f1: float
    mean_average_precision: float | None
    calibration_error: float
    classes: dict[str, ClassFigures]
    calibration: list[Bin]
    # None for a multi-label head.
    confusion: Confusion | None


class Evaluation(msgspec.Struct, frozen=True):
    model: str
    posts: int
    # The share of posts that the second reader decided.
    reread: float
    # Only the labels that some post has.
    labels: dict[str, LabelFigures]


class Findings(Evaluation, frozen=True):
    """What `tocsin evaluate --json` writes."""

    # The same figures for each value of another column.
    by: dict[str, Evaluation] = {}
    agreement: dict[str, Agreement] = {}
    notes: list[str] = []
    format: int = 1


CALIBRATION_ERROR = "calibration error"


def headline(evaluation: Evaluation) -> dict[str, float]:
    """The figures for a model card: F1 in points from 0 to 100, and the worst label's
    `CALIBRATION_ERROR` as a share, which is the only one where less is better.

    A figure is left out if no post has its class.
    """
    points = {}
    for name, label in sorted(evaluation.labels.items(), key=lambda item: item[1].kind != "aid"):
        present = {key: figures for key, figures in label.classes.items() if figures.posts}
        if label.kind in ("aid", "flag"):
            points |= {f"{key} F1": figures.f1 for key, figures in present.items()}
        elif label.kind == "single" and present:
            points[f"{name} macro-F1"] = label.macro_f1
        elif present:
            points[f"{name} micro-F1"] = label.micro_f1
    figures = {name: round(100 * value, 1) for name, value in points.items()}
    if errors := [label.calibration_error for label in evaluation.labels.values()]:
        figures[CALIBRATION_ERROR] = round(max(errors), 3)
    return figures
