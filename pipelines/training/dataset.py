"""Labelled posts as a matrix of targets, from users' files or from rows in memory."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np

from ...models.arrays import Bools, Floats, Ints
from ...models.errors import InputError
from ...models.labels.schema import Schema
from ..reading.rows import Row, read_rows
from ..reading.sources.opening import Source, source_name
from .duplicates import near_duplicate_groups
from .sheet import Sheet
from .votes import Agreement


@dataclass(frozen=True, eq=False)
class Dataset:
    """One row for each post, after the labels of several people have been merged."""

    texts: list[str]
    schema: Schema
    # Ones and zeros in the schema's columns, and NaN where a post lacks the label.
    targets: Floats
    ids: list[str]
    # Retweets and near-duplicates share a number.
    groups: Ints
    # Each post's other columns, such as `split` and `lang`.
    fields: list[dict[str, Any]]
    # By label, where posts were labelled more than once.
    agreement: dict[str, Agreement] = field(default_factory=dict)
    # What the user should know of how the file was read.
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Ints | Bools | slice | Sequence[int]) -> "Dataset":
        chosen = np.arange(len(self))[rows]
        lists = {
            name: [getattr(self, name)[row] for row in chosen.tolist()]
            for name in ("texts", "ids", "fields")
        }
        return replace(self, targets=self.targets[chosen], groups=self.groups[chosen], **lists)

    def labelled(self, label: str | None = None) -> Bools:
        """Which posts have this label, or any label."""
        columns = self.schema.columns(label) if label else slice(None)
        return np.isfinite(self.targets[:, columns]).sum(axis=1) > 0

    def only(self, *labels: str) -> "Dataset":
        """These labels alone, and the posts that have any of them."""
        kept = [(head, columns) for head, columns in self.schema if head.name in labels]
        targets = np.hstack([self.targets[:, columns] for _, columns in kept])
        narrow = replace(self, schema=Schema(tuple(head for head, _ in kept)), targets=targets)
        return narrow.take(narrow.labelled())

    def classes(self, label: str) -> Ints:
        """Each post's class as one number, or -1 where it lacks the label.

        That is the class's position for a single label, and else has a bit for each column: so
        0 or 1 for a flag, and a position in `AID_VALUES` for aid.
        """
        head = next(head for head in self.schema.heads if head.name == label)
        on = self.targets[:, self.schema.columns(label)] == 1
        numbers = on.argmax(axis=1) if head.kind == "single" else on @ 2 ** np.arange(on.shape[1])
        return np.where(self.labelled(label), numbers, -1)

    def describe(self) -> list[str]:
        """A line for each label."""
        lines = []
        for head in self.schema.heads:
            size = len(head.classes)
            kinds = {"flag": "true or false", "aid": "need, availability, both or none"}
            kind = kinds.get(
                head.kind, f"{'one' if head.kind == 'single' else 'any'} of {size} classes"
            )
            line = f"{head.name}: {self.labelled(head.name).sum():,} posts, {kind}"
            lines.append(f"{line}; {agreed}" if (agreed := self.agreement.get(head.name)) else line)
        return lines

    def column(self, name: str) -> list[str]:
        """Another column's values, with "" where there is none."""
        return ["" if (value := row.get(name)) is None else str(value) for row in self.fields]


def load_dataset(
    paths: Source | Iterable[Source],
    labels: Sequence[str] = (),
    schema: Schema | None = None,
    text_field: str | None = None,
    *,
    lenient: bool = False,
) -> Dataset:
    """Read labelled files. Posts with no label at all are left out.

    With a `schema`, cells are read as its labels, or as those of them in `labels`. A class that it
    lacks is refused, unless `lenient`. Without one, the labels are the columns in `labels`, or
    else those that look like labels.
    """
    paths = [paths] if isinstance(paths, str | PathLike) else list(paths)
    rows = [row for path in paths for row in read_rows(path, text_field)]
    name = ", ".join(map(source_name, paths))
    if not rows:
        raise InputError(f"{name} holds no posts")
    return _dataset(Sheet(rows, name, lenient), labels, schema)


def dataset_of(
    rows: Iterable[Mapping[str, Any]], labels: Sequence[str] = (), schema: Schema | None = None
) -> Dataset:
    """The same from mappings with a `text` and labels. Rows merge only if they share an `id`."""
    wrapped = [
        Row(row["text"], {**row, "id": str(row.get("id", f"#{number}"))}, f"row {number}")
        for number, row in enumerate(rows, 1)
    ]
    return _dataset(Sheet(wrapped, "the data"), labels, schema)


def _dataset(sheet: Sheet, labels: Sequence[str], schema: Schema | None) -> Dataset:
    schema, targets = sheet.read(labels, schema)
    labelled = np.isfinite(targets).sum(axis=1) > 0
    if unlabelled := int((~labelled).sum()):
        sheet.notes.append(f"{unlabelled:,} post(s) have no label and are left out")
    posts = [post for post, kept in zip(sheet.posts, labelled, strict=True) if kept]
    texts = [post.text for post in posts]
    return Dataset(
        texts,
        schema,
        targets[labelled],
        [post.fields["id"] for post in posts],
        near_duplicate_groups(texts),
        [post.fields for post in posts],
        sheet.agreement,
        sheet.notes,
    )
