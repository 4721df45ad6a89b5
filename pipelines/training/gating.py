"""Sets the gate from how the two readers compare. It needs posts, and no labels."""

from collections.abc import Sequence

import numpy as np

from ...models.fast.reader import FastReader
from ...models.gate import Gate
from ...models.labels.decision import Decider
from ...models.labels.schema import AID
from ...models.reader import Reader

# The promise is 1%. A new disaster is stranger to the fast reader than any post we can try.
_NEEDS_LOST = 0.003
# The share of posts whose single label may differ from the second reader's.
_LABELS_CHANGED = 0.01
_FAMILIAR = 0.5


def fit_gate(fast: FastReader, second: Reader, texts: Sequence[str]) -> Gate:
    """The gate that passes fewest of these posts, which neither reader may have learnt from."""
    schema, decider = fast.schema, Decider(fast.schema)
    scores, familiarity = fast.read(texts)
    ours = decider.choose(scores, fast.thresholds)
    theirs = decider.choose(second.score(texts), second.thresholds)
    aid = schema.columns(AID.name)
    floor = float(np.quantile(scores[theirs[:, aid.start], aid].max(axis=1), _NEEDS_LOST))
    differing = np.array(
        [(ours != theirs)[:, span].any(axis=1) for head, span in schema if head.kind == "single"]
    )
    for sure in np.arange(0.3, 1, 0.01).round(2).tolist():
        gate = Gate(round(floor, 4), sure, _FAMILIAR)
        kept = ~gate.passes(scores, familiarity, schema)
        if (differing & kept).mean(axis=1).max() <= _LABELS_CHANGED:
            return gate
    return Gate()
