"""Lays out the report."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from ....models.fast.explaining import Reason
from ....models.labels.schema import Head
from ....models.model import Model
from ....models.predictions import Predictions
from ...training.dataset import Dataset
from ..evidence import strongest_terms, worst_mistakes
from ..figures import Findings, LabelFigures
from ..tables import class_table, headline_table, summary
from . import charts
from .markup import table, tag

_STYLE = Path(__file__).parent / "static" / "report.css"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_LARGEST_MATRIX, _LONGEST_TEXT = 40, 600


def render_report(
    findings: Findings, model: Model, predictions: Predictions, dataset: Dataset, source: str
) -> str:
    """`predictions` are the model's for the dataset, and `source` names the data."""
    terms = strongest_terms(model.fast, dataset.texts)
    sections, links = [], []
    for number, (head, columns) in enumerate(model.schema):
        if figures := findings.labels.get(head.name):
            parts = _label(head, figures, predictions, dataset, terms[columns])
            sections.append(tag("section", *parts, id=f"label-{number}"))
            links.append(tag("a", head.name, href=f"#label-{number}"))
    about = f"Model {findings.model} on {findings.posts:,} labelled posts."
    if findings.reread:
        about += f" The second reader decided {findings.reread:.0%} of them."
    notes = [*findings.notes, *(f"{name}: {each}" for name, each in findings.agreement.items())]
    title = f"Evaluation on {source}"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", _STYLE.read_text(encoding="utf-8")),
    )
    body = tag(
        "body",
        tag("h1", title),
        *(tag("p", line, class_="quiet") for line in (about, *notes)),
        tag("nav", *links),
        table(*headline_table({"all": findings, **findings.by})),
        *sections,
    )
    return "<!doctype html>\n" + tostring(
        tag("html", head, body, lang="en"), "unicode", method="html"
    )


def _label(
    head: Head,
    figures: LabelFigures,
    predictions: Predictions,
    dataset: Dataset,
    terms: list[list[Reason]],
) -> Iterator[Element]:
    yield tag("h2", head.name)
    yield tag("p", summary(figures), class_="quiet")
    yield table(*class_table(figures))
    rows = dataset.labelled(head.name)
    truth = dataset.targets[rows, dataset.schema.columns(head.name)] > 0.5
    scores = predictions.scores[rows, predictions.schema.columns(head.name)]
    commonest = sorted(range(len(head.classes)), key=lambda at: -truth[:, at].sum())
    curves = {
        head.classes[at]: (truth[:, at], scores[:, at]) for at in commonest if truth[:, at].any()
    }
    pictures = [charts.precision_recall(curves), charts.reliability(figures.calibration)]
    if figures.confusion and len(figures.confusion.classes) <= _LARGEST_MATRIX:
        pictures.insert(0, charts.confusion_matrix(figures.confusion))
    yield tag("div", *pictures, class_="charts")
    yield tag("h3", "Strongest n-grams")
    yield tag(
        "p",
        "The fast reader's, among those in these posts. [Brackets] mark parts of words.",
        class_="quiet",
    )
    clouds = (
        [name, charts.cloud(found)]
        for name, found in zip(head.classes, terms, strict=True)
        if found
    )
    yield table(["class", "terms"], clouds, "prose")
    if mistakes := worst_mistakes(head, predictions, dataset):
        yield tag("h3", "Worst mistakes")
        lines = (
            [each.truth, each.predicted, f"{each.score:.0%}", _post(each.text, each.id)]
            for each in mistakes
        )
        yield table(["true", "predicted", "sure", "post"], lines, "prose")


def _post(text: str, post_id: str) -> Element:
    shown = text if len(text) <= _LONGEST_TEXT else text[:_LONGEST_TEXT] + "…"
    return tag("td", tag("bdi", shown), " ", tag("small", post_id), class_="post")
