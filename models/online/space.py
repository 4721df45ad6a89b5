"""The numbers that a correction is linear in, exactly as the scorer will compute them."""

from collections.abc import Sequence

import numpy as np

from ..arrays import Floats
from ..fast.class_counts import unpack_counts
from ..fast.reader import FastReader
from ..fast.scorer import TRUSTED_SHARE
from ..labels.schema import AID, Schema
from ..model import Model
from ..text.terms import FAMILY_WORTH
from ..windows import cut

_SUREST = 1e-7


def single_columns(schema: Schema) -> Floats:
    return np.array([head.kind == "single" for head in schema.heads for _ in head.classes])


def trust(familiarity: Floats, schema: Schema) -> Floats:
    """The share of its terms' evidence that the scorer lets through, by post and column."""
    share = np.minimum(1, familiarity / TRUSTED_SHARE)[:, None]
    return np.where(single_columns(schema), share, (1 + share) / 2)


def logits(scores: Floats, schema: Schema) -> Floats:
    """Logits that give these scores."""
    scores = np.clip(scores.astype(np.float64), _SUREST**2, 1 - _SUREST)
    return np.log(scores) - np.where(single_columns(schema), 0, np.log1p(-scores))


def read_both(model: Model, texts: Sequence[str]) -> tuple[Floats, Floats]:
    """Logits by post, reader and column, with no gate, and each post's familiarity."""
    fast, familiarity = model.fast.read(texts)
    readers = [fast, model.second_scores(texts)] if model.second else [fast]
    return logits(np.stack(readers, axis=1), model.schema), familiarity


def telling_part(reader: FastReader, text: str) -> str:
    """A long post is served in windows, so its correction is learnt on the one that decides."""
    if len(parts := cut(text)) == 1:
        return text
    columns = reader.schema.columns(AID.name) if AID in reader.schema.heads else slice(None)
    return parts[reader.score(parts)[:, columns].max(axis=1).argmax()]


def class_centres(reader: FastReader) -> Floats:
    """The average training post of each class, by term and column, on the scale of an `Update`.

    A change at right angles to them leaves each class's old posts where they were, on average.
    """
    linear = reader.linear
    counts = unpack_counts(reader.class_counts, reader.schema.width, len(linear.terms))
    posts = np.maximum(counts.inside_with + counts.inside_without, 1)
    centres = counts.inside_with / posts * FAMILY_WORTH[linear.families]
    norms = np.sqrt(centres @ linear.sw_weights**2)
    return centres.T / np.where(norms > 0, norms, 1)
