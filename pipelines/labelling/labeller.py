"""The one labelling function, behind the worker, `classify` and the demo."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import msgspec
import numpy as np

from ...models.labels.rendering import label_fields
from ...models.labels.schema import AID
from ...models.model import Model
from ...models.predictions import Predictions
from ..reading.post import Batch, Post

_encoder = msgspec.json.Encoder()
# A kept input field whose name the record uses too is renamed, not lost.
_CLASH_PREFIX = "input_"


@dataclass(frozen=True)
class Labelled:
    batch: Batch
    predictions: Predictions
    # The output record of each of the batch's posts, as JSON.
    records: list[bytes]


# Picks from a batch what one side topic gets, each value after the index of its input.
Feed = Callable[[Labelled], list[tuple[int, bytes]]]


def batch_of(texts: Sequence[str]) -> Batch:
    """Texts as posts numbered from 1."""
    # A command-line argument may hold bytes that are not UTF-8, and a record may not.
    clean = (text.encode(errors="replace").decode() for text in texts)
    posts = [Post(str(number), text, None) for number, text in enumerate(clean, 1)]
    return Batch(posts, range(len(posts)), None, [], [])


def label(model: Model, batch: Batch) -> Labelled:
    predictions = model.predict([post.text for post in batch.posts])
    openings = batch.posts if batch.kept is None else _with_kept(model, batch.posts, batch.kept)
    return Labelled(batch, predictions, predictions.json_lines(_encoder.encode_lines(openings)))


def _with_kept(model: Model, posts: list[Post], kept: list[dict]) -> list[dict]:
    labels = set(label_fields(model.schema))
    openings = msgspec.to_builtins(posts)
    for opening, fields in zip(openings, kept, strict=True):
        for name, value in fields.items():
            while name.lower() in labels or opening.get(name, value) != value:
                name = _CLASH_PREFIX + name
            opening[name] = value
    return openings


def aid_feed(labelled: Labelled) -> list[tuple[int, bytes]]:
    """The records of needs and offers, and `{"id": …, "deleted": true}` for each deletion."""
    batch, predictions = labelled.batch, labelled.predictions
    rows: list[int] = []
    if AID in predictions.schema.heads:
        need, offer = predictions.chosen[:, predictions.schema.columns(AID.name)].T
        rows = np.flatnonzero(need | offer).tolist()
    values = [(batch.origins[row], labelled.records[row]) for row in rows]
    deletions = [
        (origin, _encoder.encode({"id": skipped.deleted_id, "deleted": True}))
        for origin, skipped in batch.skipped
        if skipped.deleted_id
    ]
    return sorted(values + deletions, key=lambda entry: entry[0]) if deletions else values
