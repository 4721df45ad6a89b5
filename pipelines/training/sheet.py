"""The rows of labelled files, read column by column into targets for each post."""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np

from ...models.arrays import Floats
from ...models.errors import InputError
from ...models.labels.schema import AID, RESOURCES, STANDARD, Head, Schema
from ..reading.names import field_name, listing
from ..reading.rows import Row
from . import columns
from .cells import Cell, read_cell
from .heads import Choice, Encoder, infer_head
from .votes import Agreement, agreement, majority

# As `read_rows` makes for a row with no id of its own.
_MADE_UP_ID = re.compile(r"(?P<stem>.*):\d+")
# Typed, because 1, 1.0 and True are equal as keys.
_read_plain_cell = lru_cache(4096, typed=True)(read_cell)


class Sheet:
    def __init__(self, rows: list[Row], name: str, lenient: bool = False) -> None:
        self._rows, self._name, self._lenient = rows, name, lenient
        self._columns = list({column: None for row in rows for column in row.fields})
        self._person = columns.person_column(self._columns)
        self._aliases: dict[str, str] = {}
        self._cells: dict[str, list[Cell]] = {}
        numbers: dict[Hashable, int] = {}
        self._post_of = [numbers.setdefault(self._key(row), len(numbers)) for row in rows]
        # The first row of each post.
        self.posts = [rows[at] for at in np.unique(self._post_of, return_index=True)[1]]
        self.agreement: dict[str, Agreement] = {}
        self.notes: list[str] = []

    def read(self, labels: Sequence[str], schema: Schema | None) -> tuple[Schema, Floats]:
        """A label is a column's name, or `NAME=COLUMN` to read a column under another name."""
        pairs = [list(map(field_name, label.split("=", 1))) for label in labels]
        self._aliases = {pair[0]: pair[-1] for pair in pairs}
        labels = list(self._aliases)
        schema, sources = self._match(labels, schema) if schema else self._infer(labels)
        for first, *_ in sources.values():
            if twin := next((c for c in self._columns if c.startswith(f"{first} (column ")), None):
                self.notes.append(
                    f"two columns are called {first}, and the first is read; "
                    f"for the other, give --label '{first}={twin}'"
                )
        targets = np.full((len(self.posts), schema.width), np.nan, np.float32)
        for head, span in schema:
            if head.name in sources:
                targets[:, span] = self._targets(head, sources[head.name])
        if AID in schema.heads and RESOURCES in schema.heads:
            # Resources are learnt given aid. A post with no aid says nothing about them, and nor
            # does a record whose aid was corrected while its resources stayed empty.
            aid, resources = (targets[:, schema.columns(head.name)] for head in (AID, RESOURCES))
            resources[(aid == 0).all(axis=1) | (resources == 0).all(axis=1)] = np.nan
        return schema, targets

    def _key(self, row: Row) -> Hashable:
        """Rows are one post if their text is the same, unless ids alone tell them apart."""
        own = row.fields["id"]
        made_up = (found := _MADE_UP_ID.fullmatch(own)) and found["stem"] in row.place
        return row.text, None if self._person or made_up else own, str(row.fields.get("split"))

    def _infer(self, labels: list[str]) -> tuple[Schema, dict[str, list[str]]]:
        found = {label: self._require(label) for label in labels} or self._guess()
        heads, sources = [], {}
        # In a fixed order, so that a model does not depend on that of the columns.
        usual = [head.name for head in STANDARD.heads if head.name in found]
        for label in [*usual, *sorted(found.keys() - usual)]:
            names = found[label]
            head = infer_head(columns.label_name(label, "aid" in found), self._counts(names))
            if not head.classes:
                raise InputError(f"{label} is empty in every row of {self._name}")
            if head.name != label:
                self.notes.append(f"{label} is called {head.name}, as records use its name")
            elif label in STANDARD and head not in STANDARD.heads:
                self.notes.append(f"{label} has classes of its own, not the standard ones")
            if head.name in sources:
                raise InputError(f"two labels would be called {head.name}: rename one")
            heads.append(head)
            sources[head.name] = names
        return Schema(tuple(heads)), sources

    def _guess(self) -> dict[str, list[str]]:
        opinions = columns.opinion_columns(self._columns)
        numbered = {label: names for label in opinions if (names := self._source(label))}
        merged = {name for label in numbered for name in opinions[label]}
        options = {name: [name] for name in self._columns if name not in merged} | numbered
        found = {
            label: names
            for label, names in options.items()
            if columns.named_like_a_label(label, self._columns)
            and columns.filled_like_a_label(label, self._counts(names))
        }
        # A column that never varies is a label only if nothing else is.
        varied = {
            label: names
            for label, names in found.items()
            if len(self._counts(names).keys() - {None}) > 1
        }
        if not found and len(self._rows) < columns.FEWEST_POSTS:
            raise InputError(
                f"too few rows: {self._name} has {len(self._rows)}, and no column looks like a "
                "label; name one with --label"
            )
        if not found:
            raise InputError(
                f"no column of {self._name} looks like a label; name one with --label: "
                f"it has {listing(self._columns)}"
            )
        found = varied or found
        unused = [
            name for name in options if name not in (*found, "id", "created_at", "url", "split")
        ]
        if unused := [name for name in unused if not name.endswith("_score")]:
            self.notes.append(f"not taken as labels: {listing(unused)}")
        return found

    def _match(self, labels: list[str], schema: Schema) -> tuple[Schema, dict[str, list[str]]]:
        known = listing(head.name for head in schema.heads)
        by_column = {}
        for head in schema.heads:
            plain = head.name.removesuffix("_label")
            renamed = columns.label_name(plain, True) == head.name not in self._columns
            by_column[plain if renamed else head.name] = head.name
        for label in labels:
            if label not in by_column:
                raise InputError(f"the model has no label {label!r}: it has {known}")
            self._require(label)
        sources = {by_column[c]: names for c in labels or by_column if (names := self._source(c))}
        if self._rows and not sources:
            raise InputError(
                f"{self._name} has none of the model's labels ({known}): "
                f"it has {listing(self._columns)}"
            )
        return schema, sources

    def _require(self, label: str) -> list[str]:
        if names := self._source(label):
            return names
        raise InputError(
            f"{self._name} has no label column {self._aliases[label]!r}: "
            f"it has {listing(self._columns)}"
        )

    def _source(self, label: str) -> list[str]:
        """The label's own column, or else one for each person who gave it."""
        label = self._aliases.get(label, label)
        if label in self._columns:
            return [label]
        names = columns.opinion_columns(self._columns).get(label, [])
        # People mostly agree, whereas `topic_1` and `topic_2` list different topics.
        pairs = zip(*map(self._column, names[:2]), strict=True)
        same = [str(a).casefold() == str(b).casefold() for a, b in pairs if None not in (a, b)]
        return names if same and np.mean(same) >= 0.2 else []

    def _column(self, name: str) -> list[Cell]:
        if name not in self._cells:
            values = (row.fields.get(name) for row in self._rows)
            self._cells[name] = [
                read_cell(value) if type(value) in (list, dict) else _read_plain_cell(value)
                for value in values
            ]
        return self._cells[name]

    def _counts(self, names: list[str]) -> Counter[Cell]:
        return sum((Counter(self._column(name)) for name in names), Counter())

    def _targets(self, head: Head, names: list[str]) -> Floats:
        encoder = Encoder(head, self._lenient)
        choices: dict[Cell, Choice | None] = {}
        ballots: list[dict[Hashable, Choice]] = [{} for _ in self.posts]
        for name in names:
            for row, post, cell in zip(self._rows, self._post_of, self._column(name), strict=True):
                if cell not in choices:
                    try:
                        choices[cell] = encoder(cell)
                    except InputError as error:
                        raise InputError(f"{row.place}: {error}") from None
                if (choice := choices[cell]) is not None:
                    person = row.fields.get(self._person or "") if len(names) == 1 else None
                    # Someone who labels a post twice has changed their mind.
                    ballots[post][len(ballots[post]) if person is None else str(person)] = choice
        if encoder.strangers:
            unknown = f"{head.name} has classes that the model lacks"
            unknown += f" ({listing(sorted(encoder.strangers))})"
            if not any(any(choice) for choice in choices.values() if choice):
                raise InputError(f"{unknown}, and none of its own ({listing(head.classes)})")
            outcome = "count as mistakes" if head.kind == "single" else "are not scored"
            self.notes.append(f"{unknown}; they {outcome}")
        if agreed := agreement(ballots):
            self.agreement[head.name] = agreed
        blank = (np.nan,) * len(head.classes)
        merged = [choice or blank for choice in majority(head, ballots)]
        return np.array(merged, np.float32).reshape(len(ballots), len(blank))
