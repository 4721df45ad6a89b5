"""Reads a long post in overlapping windows, so that one line of plea is not drowned in it."""

from collections.abc import Sequence

import numpy as np

from .arrays import Floats, Ints
from .labels.schema import AID, RESOURCES, Schema

LONGEST_WHOLE_POST = 400
_WINDOW = 160
_OVERLAP = 60


def cut(text: str) -> list[str]:
    """Windows that together cover the text. They end at a space where one is near."""
    if len(text) <= LONGEST_WHOLE_POST:
        return [text]
    windows, start = [], 0
    while start + _WINDOW < len(text):
        stop = _at_space(text, start + _WINDOW)
        windows.append(text[start:stop])
        start = _at_space(text, stop - _OVERLAP)
    return [*windows, text[start:]]


def _at_space(text: str, position: int) -> int:
    space = text.rfind(" ", position - 20, position)
    return position if space < 0 else space + 1


def cut_all(texts: Sequence[str]) -> tuple[list[str], Ints]:
    """Every text's windows, and the position of each text's first."""
    windows, firsts = [], []
    for text in texts:
        firsts.append(len(windows))
        windows += cut(text)
    return windows, np.array(firsts)


def merge(scores: Floats, firsts: Ints, schema: Schema) -> Floats:
    """A post needs or offers whatever any window does. Single labels take the windows' mean."""
    counts = np.diff(firsts, append=len(scores))
    merged = np.maximum.reduceat(scores, firsts)
    for head, columns in schema:
        if head.kind == "single":
            merged[:, columns] = np.add.reduceat(scores[:, columns], firsts) / counts[:, None]
        elif head == RESOURCES and AID in schema.heads:
            # Resource scores mean nothing in a window that is not about aid.
            aid = scores[:, schema.columns(AID.name)].max(axis=1)
            telling = aid >= np.repeat(np.maximum.reduceat(aid, firsts), counts) / 2
            merged[:, columns] = np.maximum.reduceat(scores[:, columns] * telling[:, None], firsts)
    return merged
