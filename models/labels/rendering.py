"""Writes labels as JSON, in compiled code. The one place that knows a record's label fields."""

from functools import cache
from itertools import accumulate, pairwise

import msgspec
import numpy as np

from ..arrays import Bools, Floats, Ints
from ..compiled import inline, leaf
from .schema import AID_VALUES, RESOURCES, Head, Schema

READERS = ("fast", "second")
# A record is written by steps, each over some columns and with some prepared pieces of text.
# CLASS: the chosen column's piece and its score. BITS: the piece that the choices number.
# LIST: the piece of each chosen column. SCORE: a piece and the columns' highest score.
_CLASS, _BITS, _LIST, _SCORE = range(4)
_SCORE_BYTES = len("0.0000")
_NEWLINE, _COMMA, _BRACE, _BRACKET, _DOT, _ZERO = b"\n,{].0"


@cache
def label_fields(schema: Schema) -> tuple[str, ...]:
    """The names of the fields that `Renderer` writes, in order."""
    scores, chosen = np.zeros((1, schema.width), np.float32), np.ones((1, schema.width), bool)
    (line,) = Renderer(schema, "").lines(scores, chosen, np.zeros(1, bool))
    return tuple(msgspec.json.decode(line))


class Renderer:
    def __init__(self, schema: Schema, version: str) -> None:
        pieces = [f',"model":{_json(version)},"reader":"{reader}"}}' for reader in READERS]
        steps = []
        for head, columns in schema:
            for action, span, texts in _steps(head, columns):
                steps.append((action, span.start, span.stop, len(pieces)))
                pieces += texts
        encoded = [piece.encode() for piece in pieces]
        self._steps = np.array(steps)
        self._pieces = np.frombuffer(b"".join(encoded), np.uint8)
        self._bounds = np.array([0, *accumulate(map(len, encoded))])
        self._room = len(self._pieces) + len(steps) * _SCORE_BYTES + schema.width

    def lines(
        self, scores: Floats, chosen: Bools, reread: Bools, openings: bytes | None = None
    ) -> list[bytes]:
        """A JSON object for each row. It opens with the fields of its line in `openings`."""
        openings = b"{}\n" * len(scores) if openings is None else openings
        source = np.frombuffer(openings, np.uint8)
        ends = np.flatnonzero(source == _NEWLINE)
        if len(ends) != len(scores):
            raise ValueError(f"{len(ends)} openings were given for {len(scores)} records")
        out = np.empty(len(source) + len(scores) * self._room, np.uint8)
        template = (self._steps, self._pieces, self._bounds)
        size = _render(*template, scores, chosen, reread, source, ends, out)
        written = out[:size].tobytes()
        return [written[start:stop] for start, stop in pairwise([0, *ends.tolist()])]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _steps(head: Head, columns: slice) -> list[tuple[int, slice, list[str]]]:
    field, score = f",{_json(head.name)}:", f",{_json(head.name + '_score')}:"
    if head.kind == "single":
        return [(_CLASS, columns, [field + _json(name) + score for name in head.classes])]
    if head.kind == "flag":
        return [(_BITS, columns, [field + "false", field + "true"]), (_SCORE, columns, [score])]
    if head.kind == "multi":
        listing = (_LIST, columns, [field + "[", *map(_json, head.classes)])
        return [listing] if head == RESOURCES else [listing, (_SCORE, columns, [score])]
    return [
        (_BITS, columns, [field + _json(value) for value in AID_VALUES]),
        *(
            (_SCORE, slice(column, column + 1), [f',"{name}_score":'])
            for column, name in enumerate(head.classes, columns.start)
        ),
    ]


@leaf
def _render(
    steps: Ints,
    pieces: Ints,
    bounds: Ints,
    scores: Floats,
    chosen: Bools,
    reread: Bools,
    openings: Ints,
    ends: Ints,
    out: Ints,
) -> int:
    """`ends` comes in as where each opening ends, and goes out as where each record does."""
    at = opening = 0
    for post in range(len(scores)):
        empty = ends[post] - opening <= len("{}")
        joint = at = at if empty else _copy(openings, opening, ends[post] - 1, out, at)
        opening = ends[post] + 1
        for step in range(len(steps)):
            action, start, stop = steps[step, 0], steps[step, 1], steps[step, 2]
            row, choice = scores[post, start:stop], chosen[post, start:stop]
            at = _write_step(action, steps[step, 3], pieces, bounds, row, choice, out, at)
        reader = np.int64(reread[post])
        at = _copy(pieces, bounds[reader], bounds[reader + 1], out, at)
        if empty:
            out[joint] = _BRACE
        ends[post] = at
    return at


@inline
def _write_step(
    action: int,
    piece: int,
    pieces: Ints,
    bounds: Ints,
    row: Floats,
    choice: Bools,
    out: Ints,
    at: int,
) -> int:
    offset, score = 0, np.float32(0)
    for column in range(len(row)):
        if action == _CLASS:
            offset = column if choice[column] else offset
            score = row[offset]
        elif action == _BITS:
            offset |= np.int64(choice[column]) << column
        else:
            score = max(score, row[column])
    at = _copy(pieces, bounds[piece + offset], bounds[piece + offset + 1], out, at)
    if action == _LIST:
        first = at
        for column in range(len(row)):
            if choice[column]:
                at = _copy(pieces, bounds[piece + column + 1], bounds[piece + column + 2], out, at)
                out[at] = _COMMA
                at += 1
        at -= at > first
        out[at] = _BRACKET
        return at + 1
    return at if action == _BITS else _write_score(score, out, at)


@inline
def _write_score(score: float, out: Ints, at: int) -> int:
    digits = np.uint32(min(score, 1) * 10_000 + 0.5 if score > 0 else 0)
    for place in (5, 4, 3, 2):
        out[np.uint64(at + place)] = _ZERO + digits % np.uint32(10)
        digits //= np.uint32(10)
    out[np.uint64(at)] = _ZERO + digits
    out[np.uint64(at + 1)] = _DOT
    return at + _SCORE_BYTES


@inline
def _copy(source: Ints, start: int, stop: int, out: Ints, at: int) -> int:
    # Unsigned positions need no check for negatives, so this loop is vectorised.
    for step in range(np.uint64(stop - start)):
        out[np.uint64(at) + step] = source[np.uint64(start) + step]
    return at + stop - start
