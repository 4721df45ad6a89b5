import sys
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from ...models.errors import InputError
from ..options import Keep, ModelChoice, TextField, split_names
from .terminal import printable

if TYPE_CHECKING:
    from ...pipelines.reading.post import Batch

_NOT_WRITTEN = (".xlsx", ".xls", ".ods", ".tsv", ".parquet", ".gz")


def classify(
    choice: ModelChoice,
    files: Annotated[
        list[str] | None, Argument(help="Files of posts, or - for standard input.")
    ] = None,
    text: Annotated[str | None, Option(help="One post to label.")] = None,
    output_format: Annotated[
        Literal["jsonl", "csv", "table"] | None,
        Option(
            "--format",
            help="CSV keeps the input's other columns.",
            show_default="a table on a terminal, else jsonl",
            case_sensitive=False,
        ),
    ] = None,
    out: Annotated[Path | None, Option(help="Write to this file. A .csv name means CSV.")] = None,
    keep: Keep = None,
    text_field: TextField = None,
) -> None:
    """Label posts from files, standard input or --text.

    A record that cannot be read is reported with its line, the rest are labelled, and the exit
    status is 1.
    """
    from ...pipelines.labelling.labeller import label
    from .writers import open_writer

    if not files and text is None:
        if sys.stdin.isatty():
            raise InputError("give a file, --text, or posts on standard input")
        files = ["-"]
    if (
        out
        and out.exists()
        and any(Path(name).exists() and out.samefile(name) for name in files or ())
    ):
        raise InputError(f"{out} is an input too, and would be overwritten")
    if out and not output_format:
        if out.suffix.lower() in _NOT_WRITTEN:
            raise InputError(f"cannot write a {out.suffix} file: name it .csv or .jsonl")
        output_format = "csv" if out.suffix.lower() == ".csv" else "jsonl"
    output_format = output_format or ("table" if sys.stdout.isatty() else "jsonl")
    model = choice.load()
    keep_all = output_format == "csv" and not keep
    skipped = dead = 0
    batches = _batches(files or [], text, split_names(keep), text_field, keep_all)
    # Read before the output is opened, so that a mistyped name does not wipe the last result.
    first = list(islice(batches, 1))
    with open_writer(output_format, out, model.schema) as write:
        for batch in chain(first, batches):
            write(label(model, batch))
            skipped, dead = skipped + len(batch.skipped), dead + len(batch.dead)
            for _, error in batch.dead:
                print(f"tocsin: {printable(str(error))}", file=sys.stderr)
    if skipped:
        print(f"tocsin: skipped {skipped:,} that are not posts, such as deletions", file=sys.stderr)
    if dead:
        raise InputError(f"{dead:,} record(s) could not be read; the rest were labelled")


def _batches(
    files: list[str], text: str | None, keep: list[str], text_field: str | None, keep_all: bool
) -> Iterator["Batch"]:
    from ...pipelines.labelling.labeller import batch_of

    if text is not None:
        yield batch_of([text])
    for name in files:
        from ...pipelines.reading.files import read_posts

        yield from read_posts(name, keep, text_field, keep_all)
