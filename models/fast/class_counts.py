"""How many training posts of each class held each term: what a model remembers of its data.

With them SW can be run again over old and new posts together, and new weights can be kept from
moving the old classes. They stay packed, because serving never needs them.
"""

import io
from zipfile import BadZipFile

import numpy as np

from ..errors import ModelError
from ..weighting.contingency import Contingency

# The counts of a rarer term would say something about a single post.
_FEWEST_POSTS = 5


def pack_counts(counts: Contingency) -> bytes:
    inside, having = counts.inside_with, counts.inside_with + counts.outside_with
    common = having.max(axis=0) >= _FEWEST_POSTS
    totals = [inside + counts.inside_without, counts.outside_with + counts.outside_without]
    kind = np.min_scalar_type(int(having.max()))
    file = io.BytesIO()
    np.savez_compressed(
        file,
        allow_pickle=False,
        inside=(inside * common).astype(kind),
        # A row for each term, because a label's columns then repeat and compress to nothing.
        having=np.ascontiguousarray((having * common).T, kind),
        totals=np.array(totals)[:, :, :1].round().astype(np.int64),
    )
    return file.getvalue()


def unpack_counts(packed: bytes, classes: int, terms: int) -> Contingency:
    """All zero for a model that kept none."""
    if not packed:
        return Contingency(*np.zeros((4, classes, terms), np.float32))
    try:
        with np.load(io.BytesIO(packed)) as arrays:
            inside, having, totals = (
                arrays[name].astype(np.float32) for name in ("inside", "having", "totals")
            )
        outside = having.T - inside.reshape(classes, terms)
    except (ValueError, KeyError, BadZipFile) as error:
        raise ModelError(f"the model's class counts are damaged: {error}") from error
    return Contingency(inside, totals[0] - inside, outside, totals[1] - outside)
