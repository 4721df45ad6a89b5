"""Which of a dataset's posts and labels a model may learn from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...models.errors import InputError
from ...models.labels.schema import Head
from ..evaluation.scoring import value_names
from ..reading.names import listing
from .columns import FEWEST_POSTS
from .dataset import Dataset
from .splitting import held_out_splits, named_split

_FEW_EXAMPLES = 5


class Lessons(NamedTuple):
    learn: Dataset
    # The file's own test rows, or else its dev rows, and what it calls them.
    exam: Dataset | None
    exam_name: str


def plan_lessons(dataset: Dataset, splits: Sequence[str] = (), strict: bool = False) -> Lessons:
    """Keep dev and test rows, and posts like them, out of training, unless `splits` names them.

    A label that cannot be learnt is dropped with a note, or refused if `strict` or the only one.
    """
    kinds, notes = held_out_splits(dataset), list(dataset.notes)
    held = named_split(dataset, [name for names in kinds for name in names])
    wanted = named_split(dataset, splits) if splits else ~held
    held &= ~wanted
    alike = wanted & np.isin(dataset.groups, dataset.groups[held])
    if held.any():
        notes.append(f"{held.sum():,} dev and test post(s) are not learnt from")
    if alike.any():
        notes.append(f"nor are {alike.sum():,} retweet(s) or near-duplicate(s) of them")
    if held.any() and not (wanted & ~alike).any():
        raise InputError(
            "every post is a dev or test post, or like one; to learn from them, give --split all"
        )
    learn = dataset.take(wanted & ~alike)
    faults = {head.name: fault for head in learn.schema.heads if (fault := _fault(learn, head))}
    usable = [head.name for head in learn.schema.heads if head.name not in faults]
    if faults and (strict or not usable):
        raise InputError(next(iter(faults.values())))
    notes += [f"left out: {fault}" for fault in faults.values()]
    learn = learn.only(*usable)
    notes += _thin_classes(learn)
    learn = replace(learn, notes=notes)
    for names in kinds:
        if len(exam := dataset.take(named_split(dataset, names) & held).only(*usable)):
            return Lessons(learn, exam, " and ".join(names))
    return Lessons(learn, None, "")


def _fault(dataset: Dataset, head: Head) -> str | None:
    rows = dataset.labelled(head.name)
    if (count := int(rows.sum())) < FEWEST_POSTS:
        return f"too few rows: {head.name} has {count} labelled post(s), and needs {FEWEST_POSTS}"
    targets = dataset.targets[rows, dataset.schema.columns(head.name)]
    if (targets != targets[0]).any():
        return None
    if head.kind == "multi":
        only = [name for name, on in zip(head.classes, targets[0], strict=True) if on]
    else:
        only = [value_names(head)[dataset.classes(head.name).max()]]
    blanks = "" if rows.all() else "; an empty cell means not labelled"
    return f"{head.name} has only one class, {listing(only)}, and needs at least two{blanks}"


def _thin_classes(dataset: Dataset) -> list[str]:
    notes = []
    for head, columns in dataset.schema:
        counts = dict(zip(head.classes, (dataset.targets[:, columns] == 1).sum(0), strict=True))
        if thin := [name for name, count in counts.items() if 0 < count < _FEW_EXAMPLES]:
            notes.append(f"{head.name}: fewer than {_FEW_EXAMPLES} posts of {listing(thin)}")
        if absent := [name for name, count in counts.items() if not count]:
            notes.append(f"{head.name}: no post of {listing(absent)}, so it is never given")
    return notes
