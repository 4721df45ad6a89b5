"""Labelled posts as a table that grows a batch at a time."""

from typing import IO, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...models.labels.schema import AID, AID_VALUES, RESOURCES, URGENT, Head, Schema
from ...pipelines.labelling.labeller import Labelled
from .terminal import printable

_AID_STYLES = {"need": "bold red", "both": "bold magenta", "availability": "green", "none": "dim"}
_LONGEST_TEXT = 400


class PostTable:
    def __init__(self, schema: Schema, stream: IO[str]) -> None:
        self._console = Console(file=stream)
        # These two are shown under aid, which leaves the text room in 80 columns.
        folded = (RESOURCES, URGENT) if AID in schema.heads else ()
        self._heads = [head for head in schema.heads if head not in folded]
        self._first = True

    def write(self, labelled: Labelled) -> None:
        if not labelled.records:
            return
        table = Table(box=box.SIMPLE_HEAD, show_header=self._first, show_edge=False, expand=True)
        table.add_column("post", ratio=1, overflow="fold")
        for head in self._heads:
            values = AID_VALUES if head == AID else head.classes
            width = min(max(map(len, (head.name, *values))), 20)
            table.add_column(Text(printable(head.name)), width=width, overflow="fold")
        for post, record in zip(labelled.batch.posts, labelled.predictions, strict=True):
            text = Text(printable(post.text))
            text.truncate(_LONGEST_TEXT, overflow="ellipsis")
            table.add_row(text, *(_cell(head, record) for head in self._heads))
        self._console.print(table)
        self._first = False


def _cell(head: Head, record: dict[str, Any]) -> Text:
    value = record[head.name]
    if head != AID:
        shown = ", ".join(value) if head.kind == "multi" else str(value)
        score = record.get(f"{head.name}_score")
        return Text.assemble(printable(shown), ("" if score is None else f"\n{score:.0%}", "dim"))
    cell = Text(value, _AID_STYLES[value])
    if value != "none":
        score = record["availability_score" if value == "availability" else "need_score"]
        cell.append(f"\n{score:.0%}" + (" URGENT" if record.get("urgent") is True else ""))
        cell.append("".join(f"\n{name}" for name in record.get("resources", ())), "not bold")
    return cell
