"""Which columns of a user's file are labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ...models.labels.schema import STANDARD
from ..reading.names import USUAL_NAMES, loose
from .cells import Cell, commas_separate, parts

FEWEST_POSTS, MOST_CLASSES = 10, 200
# A label with one of these names would overwrite a field of the output record.
_RECORD_FIELD = re.compile(r"id|text|created_at|url|model|reader|need|availability|.*_score")
_PERSON = r"(annotator|rater|coder|labell?er|judge|reviewer|worker|annotated|labell?ed)"
_PERSON_COLUMN = re.compile(rf"_?{_PERSON}(id|name|by)?")
# As in `sentiment_2`, `sentiment_rater_b` and `annotator3`.
_OPINION = re.compile(rf"(?P<label>.*?)[\s_.-]*({_PERSON}[\s_.-]*([a-z]|\d+)|(?<![\d-])\d)")
_ABOUT_THE_POST = re.compile(
    r"(.*[\s_.-])?"
    r"(id|ids|str|uuid|key|index|idx|row|split|fold|set|subset|partition|batch|sample|"
    r"lang|language|locale|idioma|source|platform|channel|file|dataset|event|collection|thread|"
    r"user|username|author|handle|name|email|phone|followers|verified|"
    r"date|time|timestamp|at|year|month|day|hour|week|"
    r"location|place|places|city|country|lat|latitude|lon|lng|longitude|geo|"
    r"count|likes|retweets|replies|shares|views|retweet|retweeted|favorited|truncated|"
    r"hashtags|mentions|urls|score|confidence|probability|weight|notes?|comments?|original)"
    r"|unnamed.*|_.*|.* \(column \d+\)|"
)
_POST_FIELDS = {loose(name) for names in USUAL_NAMES.values() for name in names}
_NOT_A_CLASS = re.compile(r"\d{4}-\d\d-\d\d|\d+[/.]\d+[/.]\d+|-?\d+\.\d|\d{5}|https?://|@\w|\{")
_PLAIN_NAMES = ("label", "labels", "class", "category", "target")
_LONGEST_CLASS, _MOST_WORDS = 80, 8


def label_name(column: str, with_aid: bool) -> str:
    """The column's name, with `_label` added if a record already has a field that it would take."""
    taken = _RECORD_FIELD.fullmatch(column) and (with_aid or column not in ("need", "availability"))
    return f"{column}_label" if taken else column


def person_column(columns: Iterable[str]) -> str | None:
    """The column that says who labelled a row."""
    return next((name for name in columns if _PERSON_COLUMN.fullmatch(loose(name))), None)


def opinion_columns(columns: Collection[str]) -> dict[str, list[str]]:
    """Numbered columns that may hold one person's label each, by the label's name."""
    found = defaultdict(list)
    for name in columns:
        if numbered := _OPINION.fullmatch(name):
            found[numbered["label"] or "label"].append(name)
    return {label: names for label, names in found.items() if len(names) > 1}


def named_like_a_label(name: str, columns: Collection[str]) -> bool:
    written_by_tocsin = name in ("model", "reader") and "model" in columns and "reader" in columns
    return not (
        written_by_tocsin
        or _ABOUT_THE_POST.fullmatch(name)
        or _PERSON_COLUMN.fullmatch(loose(name))
        or loose(name) in _POST_FIELDS
    )


def filled_like_a_label(name: str, counts: Mapping[Any, int]) -> bool:
    """Whether a column's cells, with how often each stands, are a few short names that recur."""
    cells: dict[Cell, int] = {cell: count for cell, count in counts.items() if cell is not None}
    if name in STANDARD or name in _PLAIN_NAMES or not cells:
        return bool(cells)
    filled = [cell for cell in cells if cell is not None]
    commas = commas_separate(filled)
    names = {part.casefold() for cell in filled for part in parts(cell, commas)}
    uses = sum(len(parts(cell, commas)) * cells[cell] for cell in filled)
    measured = len(names) > 12 and all(part.isdecimal() for part in names)
    return (
        0 < len(names) <= min(MOST_CLASSES, max(2, uses / 2))
        and not measured
        and all(len(part) <= _LONGEST_CLASS and part.count(" ") < _MOST_WORDS for part in names)
        and not any(map(_NOT_A_CLASS.match, names))
    )
