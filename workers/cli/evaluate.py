import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ...models.errors import InputError
from ..options import ModelChoice, TextField, split_names
from .progress import say, show_progress


def evaluate(
    choice: ModelChoice,
    files: Annotated[list[str], Argument(help="Labelled posts: CSV, TSV, xlsx or JSON Lines.")],
    label: Annotated[
        list[str] | None,
        Option(
            help="A label to score, or NAME=COLUMN if its column has another name.",
            show_default="all that the model and the file share",
        ),
    ] = None,
    split: Annotated[
        list[str] | None,
        Option(
            help="Values of the split column to score, or all.",
            show_default="test, or else dev, or else all",
        ),
    ] = None,
    by: Annotated[
        str | None, Option(help="Also score each value of this column, such as lang.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Write JSON, not tables.")] = False,
    report: Annotated[
        Path | None, Option(help="Also write an HTML page with charts and the worst mistakes.")
    ] = None,
    text_field: TextField = None,
) -> None:
    """Score a model against labelled posts."""
    import msgspec

    from ...pipelines.evaluation import scoring, tables
    from ...pipelines.reading.names import field_name
    from ...pipelines.training.dataset import load_dataset
    from ...pipelines.training.splitting import held_out_splits, named_split
    from .figures import print_cells

    if report and report.resolve() in (Path(name).resolve() for name in files):
        raise InputError(f"{report} is an input too, and would be overwritten")
    model = choice.load()
    dataset = load_dataset(files, split_names(label), model.schema, text_field, lenient=True)
    names = split_names(split) or next(iter(held_out_splits(dataset)), ["all"])
    if not (rows := named_split(dataset, names)).all():
        note = f"scored the {' and '.join(names)} split: {rows.sum():,} of {len(rows):,} posts"
        dataset = replace(dataset.take(rows), notes=[*dataset.notes, note])
    if not len(dataset):
        raise InputError(f"no post in {', '.join(files)} has any of the model's labels")
    for note in dataset.notes:
        say(f"note: {note}")
    parts = scoring.parts_by(dataset, field_name(by)) if by else {}
    with show_progress() as progress:
        predictions = scoring.predict(
            model, dataset.texts, lambda done: progress("Labelling", done)
        )
    findings = scoring.findings(predictions, dataset, model.version, parts)
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(findings) + b"\n")
    else:
        for name, figures in findings.labels.items():
            agreed = f"; {findings.agreement[name]}" if name in findings.agreement else ""
            print_cells(tables.class_table(figures), name, tables.summary(figures) + agreed)
        print_cells(
            tables.headline_table({"all": findings} | findings.by), f"Model {model.version}"
        )
    if report:
        from ...pipelines.evaluation.report.page import render_report

        source = ", ".join(Path(name).name for name in files)
        page = render_report(findings, model, predictions, dataset, source)
        report.parent.mkdir(parents=True, exist_ok=True)
        report.write_text(page, encoding="utf-8", errors="replace")
        say(f"Wrote {report}")
